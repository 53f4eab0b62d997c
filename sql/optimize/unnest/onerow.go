package unnest

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/fact"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
)

// nullWhenEmpty returns the Aggregate without keys that n is computed from, if
// n is all NULL when that has no input. An outer join then needs no such row.
func nullWhenEmpty(n plan.Node) *plan.Aggregate {
	null := scalar.Columns{}
	var source func(plan.Node) *plan.Aggregate
	source = func(n plan.Node) *plan.Aggregate {
		switch n := n.(type) {
		case *plan.Filter:
			return source(n.Input)
		case *plan.Project:
			a := source(n.Input)
			for i, e := range n.Exprs {
				null[n.Columns[i].ID] = scalar.IsNullWhen(e, null.Has)
			}
			return a
		case *plan.Aggregate:
			if len(n.Keys) == 0 {
				for i, call := range n.Calls {
					null[n.Columns[i].ID] = !call.IsCount()
				}
				return n
			}
		}
		return nil
	}
	if a := source(n); a != nil && !slices.ContainsFunc(n.Output(), func(c plan.Column) bool { return !null[c.ID] }) {
		return a
	}
	return nil
}

// oneRow unnests a join whose right side always has exactly one row, or returns nil.
func (p puller) oneRow(j *plan.Join) plan.Node {
	always := len(j.Conditions) == 0 && (j.Kind == plan.LeftOuter || j.Kind == plan.Mark)
	if !always && j.Kind != plan.Inner {
		return nil
	}
	switch n := p.beside(j.Left, j.Right); {
	case n == nil:
		return nil
	case j.Kind != plan.Mark:
		return filter(n, j.Conditions)
	case j.Test == nil:
		return extend(j.Left, []plan.Column{j.Mark}, []*plan.Expr{scalar.Bool(true)})
	default:
		return extend(n, []plan.Column{j.Mark}, []*plan.Expr{j.Test})
	}
}

// beside gives each row of left the columns of the one row of right, or returns nil.
func (p puller) beside(left, right plan.Node) plan.Node {
	switch n := right.(type) {
	case *plan.Values:
		if len(n.Rows) == 1 {
			return extend(left, n.Columns, n.Rows[0])
		}
	case *plan.Project:
		if input := p.beside(left, n.Input); input != nil {
			kept := fact.Output(left)
			return &plan.Project{Input: input, Columns: slices.Concat(kept, n.Columns), Exprs: append(scalar.Refs(kept), n.Exprs...)}
		}
	case *plan.Draw:
		if input := p.beside(left, n.Input); input != nil {
			return plan.MapInputs(n, func(plan.Node) plan.Node { return input })
		}
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			return nil
		}
		if groups, conditions, ok := p.aggregate(n); ok {
			return withEmptyGroups(left, groups, conditions, p.ids)
		}
	}
	return nil
}

// drawsAlone reports whether n is a query without FROM that has a Draw.
func drawsAlone(n plan.Node) bool {
	project, ok := n.(*plan.Project)
	if !ok {
		return false
	}
	n = project.Input
	for d, ok := n.(*plan.Draw); ok; d, ok = n.(*plan.Draw) {
		n = d.Input
	}
	_, alone := n.(*plan.Values)
	return alone && n != project.Input && len(n.Output()) == 0
}
