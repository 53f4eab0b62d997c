// Package fact tells what is sure to be true of a plan's rows, whatever the tables hold.
package fact

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
)

// Output is n.Output(), in time linear in the depth of a tree of joins.
func Output(n plan.Node) []plan.Column { return appendOutput(nil, n) }

func appendOutput(columns []plan.Column, n plan.Node) []plan.Column {
	switch n := n.(type) {
	case *plan.Filter:
		return appendOutput(columns, n.Input)
	case *plan.With:
		return appendOutput(columns, n.Input)
	case *plan.Join:
		switch {
		case n.Columns != nil || n.NoColumns:
		case n.Kind == plan.Semi || n.Kind == plan.Anti:
			return appendOutput(columns, n.Left)
		case n.Kind == plan.Mark:
			return append(appendOutput(columns, n.Left), n.Mark)
		case n.Kind != plan.RightSemi && n.Kind != plan.RightAnti:
			return appendOutput(appendOutput(columns, n.Left), n.Right)
		}
	}
	return append(columns, n.Output()...)
}

// Columns returns the set of n's output columns.
func Columns(n plan.Node) scalar.Columns {
	set := scalar.Columns{}
	for _, c := range Output(n) {
		set.Add(c.ID)
	}
	return set
}

// MatchesOnce reports whether each left row of j has at most one match.
func MatchesOnce(j *plan.Join) bool {
	fixed := scalar.Columns{}
	fix(fixed, j.Conditions, Columns(j.Right))
	return atMostOne(j.Right, fixed)
}

// fix adds the columns of own that conditions equate with something else.
func fix(fixed scalar.Columns, conditions []*plan.Expr, own scalar.Columns) {
	for _, e := range conditions {
		if inside, _, ok := scalar.Sides(e, own); ok && inside.Op == plan.OpColumn {
			fixed.Add(inside.Column)
		}
	}
}

// atMostOne reports whether no two rows of n agree on the fixed columns.
func atMostOne(n plan.Node, fixed scalar.Columns) bool {
	switch n := n.(type) {
	case *plan.Values:
		return len(n.Rows) <= 1
	case *plan.Aggregate:
		return !slices.ContainsFunc(n.Columns[:len(n.Keys)], func(c plan.Column) bool { return !fixed[c.ID] })
	case *plan.Limit:
		return n.Count <= 1 || atMostOne(n.Input, fixed)
	case *plan.Filter:
		fix(fixed, n.Conditions, Columns(n))
		return atMostOne(n.Input, fixed)
	case *plan.Project:
		for i, e := range n.Exprs {
			if e.Op == plan.OpColumn && fixed[n.Columns[i].ID] {
				fixed.Add(e.Column)
			}
		}
		return atMostOne(n.Input, fixed)
	case *plan.Sort:
		return atMostOne(n.Input, fixed)
	case *plan.Draw:
		return atMostOne(n.Input, fixed)
	case *plan.Window:
		return atMostOne(n.Input, fixed)
	case *plan.With:
		return atMostOne(n.Input, fixed)
	case *plan.Join:
		switch n.Kind {
		case plan.Semi, plan.Anti, plan.Mark, plan.Single:
			return atMostOne(n.Left, fixed)
		case plan.Inner, plan.LeftOuter:
			return atMostOne(n.Left, fixed) && MatchesOnce(n)
		}
	}
	return false
}

// NotNull reports whether e is never NULL in a row of n.
func NotNull(n plan.Node, e *plan.Expr) bool {
	if e.Op != plan.OpColumn {
		return e.Op == plan.OpConst && !e.Value.Null
	}
	rejects := func(conditions []*plan.Expr) bool {
		return slices.ContainsFunc(conditions, func(c *plan.Expr) bool {
			return scalar.RejectsNulls(c, func(id plan.ColumnID) bool { return id == e.Column })
		})
	}
	switch n := n.(type) {
	case *plan.Scan:
		return slices.Contains(n.NotNull, e.Column) || rejects(n.Filters)
	case *plan.Filter:
		return rejects(n.Conditions) || NotNull(n.Input, e)
	case *plan.Project:
		at := plan.Position(n.Columns, e.Column)
		return at >= 0 && NotNull(n.Input, n.Exprs[at])
	case *plan.Aggregate:
		at := plan.Position(n.Columns, e.Column)
		if at >= len(n.Keys) {
			return n.Calls[at-len(n.Keys)].IsCount()
		}
		return at >= 0 && NotNull(n.Input, n.Keys[at])
	case *plan.Sort:
		return NotNull(n.Input, e)
	case *plan.Limit:
		return NotNull(n.Input, e)
	case *plan.Join:
		switch n.Kind {
		case plan.Inner:
			return rejects(n.Conditions) || NotNull(n.Left, e) || NotNull(n.Right, e)
		case plan.LeftOuter, plan.Single, plan.Semi, plan.Anti, plan.Mark:
			return NotNull(n.Left, e)
		}
	}
	return false
}
