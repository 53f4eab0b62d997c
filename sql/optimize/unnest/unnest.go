// Package unnest turns Dependent joins into ordinary ones, after Neumann and
// Kemper's "Unnesting Arbitrary Queries".
//
// Joins are taken from the innermost out, so the right side of the one at hand
// holds no other. Where the conditions that read outer columns can be pulled up
// into the join, that is all. Otherwise the right side is computed once for the
// domain: the distinct values that the left side has in those columns.
package unnest

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/fact"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// Plan returns an equivalent of root that has no Dependent join.
func Plan(root plan.Node, ids *plan.IDs) plan.Node { return unnester{ids}.node(root, nil) }

type unnester struct{ ids *plan.IDs }

// node returns the rows of n that pass conditions. It applies them below the
// joins of subqueries where it can, so that a domain has only values that are needed.
func (u unnester) node(n plan.Node, conditions []*plan.Expr) plan.Node {
	if f, ok := n.(*plan.Filter); ok {
		return u.node(f.Input, scalar.Conjuncts(slices.Concat(f.Conditions, conditions)...))
	}
	j, ok := n.(*plan.Join)
	if !ok || !j.Dependent && j.Kind != plan.Mark && j.Kind != plan.Single {
		return filter(plan.MapInputs(n, func(input plan.Node) plan.Node { return u.node(input, nil) }), conditions)
	}
	var below, above []*plan.Expr
	added := fact.Columns(j.Right)
	if j.Kind == plan.Mark {
		added.Add(j.Mark.ID)
	}
	for _, e := range conditions {
		unguarded := len(above) == 0 && j.Kind != plan.Inner
		if keepsLeft(j.Kind) && !scalar.Reads(e, added.Has) && (unguarded || scalar.MayLink(e) || !scalar.CanFail(e)) {
			below = append(below, e)
		} else {
			above = append(above, e)
		}
	}
	c := *j
	c.Left, c.Right, c.Dependent = u.node(j.Left, below), u.node(j.Right, nil), false
	if c.Kind == plan.Mark && c.Test == nil && len(c.Conditions) == 0 {
		c.Right = forExistence(c.Right)
	}
	if relax(&c); drawsAlone(c.Right) { // as in MySQL, (SELECT UUID()) is new for each row
		if n := (puller{}).oneRow(&c); n != nil {
			return filter(n, above)
		}
	}
	if j.Dependent {
		return filter(u.join(&c), above)
	}
	return filter(&c, above)
}

// keepsLeft reports whether each row of a join comes from a row of its left side.
func keepsLeft(kind plan.JoinKind) bool {
	return kind != plan.RightOuter && kind != plan.FullOuter && kind != plan.RightSemi && kind != plan.RightAnti
}

// relax drops the check for a second match where there can be none.
func relax(j *plan.Join) *plan.Join {
	if j.Kind == plan.Single && fact.MatchesOnce(j) {
		j.Kind = plan.LeftOuter
	}
	return j
}

// forExistence strips what does not change whether n has a row.
func forExistence(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Project:
		return forExistence(n.Input)
	case *plan.Sort:
		return forExistence(n.Input)
	case *plan.Limit:
		if n.Offset == 0 && n.Count > 0 {
			return forExistence(n.Input)
		}
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			return forExistence(n.Input)
		}
	}
	return n
}

// join may change j.
func (u unnester) join(j *plan.Join) plan.Node {
	free := freeColumns(j.Right)
	p := puller{ids: u.ids, correlation: correlate(j.Right, free)}
	if j.Kind == plan.LeftOuter {
		p.optional = nullWhenEmpty(j.Right)
	}
	if right, conditions, ok := p.pull(j.Right); ok {
		j.Right, j.Conditions = right, append(conditions, j.Conditions...)
		return relax(j)
	}
	if n := p.oneRow(j); n != nil {
		return n
	}
	if !keepsLeft(j.Kind) {
		j.Dependent = true // it has no meaning, and exec refuses it
		return j
	}
	if p.draws() { // rows with equal values must not share what is drawn
		number := u.ids.Column("row_number", types.Of(types.BigInt))
		j.Left = plan.Numbered(j.Left, number)
		free.Add(number.ID)
	}
	return overDomain(j, free, u.ids)
}

func filter(n plan.Node, conditions []*plan.Expr) plan.Node {
	if len(conditions) == 0 {
		return n
	}
	return &plan.Filter{Input: n, Conditions: conditions}
}

// extend returns n with further columns.
func extend(n plan.Node, columns []plan.Column, exprs []*plan.Expr) plan.Node {
	kept := fact.Output(n)
	return &plan.Project{Input: n, Columns: slices.Concat(kept, columns), Exprs: append(scalar.Refs(kept), exprs...)}
}

// groupAlso returns n over input with further keys, and the columns that hold them.
func groupAlso(n *plan.Aggregate, input plan.Node, keys []*plan.Expr, ids *plan.IDs) (*plan.Aggregate, []plan.Column) {
	columns := columnsFor(keys, ids)
	c := *n
	c.Input, c.Keys, c.Columns = input, slices.Concat(keys, n.Keys), slices.Concat(columns, n.Columns)
	return &c, columns
}

func columnsFor(exprs []*plan.Expr, ids *plan.IDs) []plan.Column {
	columns := make([]plan.Column, len(exprs))
	for i, e := range exprs {
		columns[i] = ids.Column(scalar.Name(e), e.Type)
	}
	return columns
}

func idsOf(columns []plan.Column) []plan.ColumnID {
	ids := make([]plan.ColumnID, len(columns))
	for i, c := range columns {
		ids[i] = c.ID
	}
	return ids
}

// withEmptyGroups gives each row of left the calls of its group or, if it has
// none, their values over no rows: a count is then 0, not NULL.
func withEmptyGroups(left plan.Node, groups *plan.Aggregate, conditions []*plan.Expr, ids *plan.IDs) plan.Node {
	renamed := *groups
	renamed.Columns = slices.Clone(groups.Columns)
	p := &plan.Project{
		Input:   &plan.Join{Kind: plan.LeftOuter, Left: left, Right: &renamed, Conditions: conditions},
		Columns: fact.Output(left),
	}
	p.Exprs = scalar.Refs(p.Columns)
	for i, call := range groups.Calls {
		c := &renamed.Columns[len(groups.Keys)+i]
		p.Columns = append(p.Columns, *c)
		value := c.Ref()
		if call.IsCount() {
			*c = ids.Column(c.Name, c.Type)
			value = plan.Apply(plan.OpCoalesce, c.Type, c.Ref(), scalar.Int(0))
		}
		p.Exprs = append(p.Exprs, value)
	}
	return p
}
