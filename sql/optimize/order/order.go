// Package order decides how a plan's joins run: their order, their keys, which
// side is held, and which scans the held keys filter.
package order

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/optimize/joingraph"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
)

// Joins returns root with each tree of joins in its cheapest order, and with
// Keys. No join of root is Dependent or has had its columns chosen.
func Joins(root plan.Node, stats estimate.Tables) plan.Node {
	columns := root.Output()
	root = reorder(root, estimate.New(root, stats))
	if slices.Equal(root.Output(), columns) {
		return root
	}
	return &plan.Project{Input: root, Columns: columns, Exprs: scalar.Refs(columns)}
}

func reorder(n plan.Node, e *estimate.Estimator) plan.Node {
	below := func(input plan.Node) plan.Node { return reorder(input, e) }
	if joingraph.IsTree(n) {
		g := joingraph.Of(n)
		s := newSearch(g, e.Joins(g))
		return s.build(s.best(), below)
	}
	j, ok := n.(*plan.Join)
	if !ok {
		return plan.MapInputs(n, below)
	}
	ordered := plan.MapInputs(j, below).(*plan.Join)
	if j.Kind == plan.FullOuter && len(j.Keys) == 0 && e.Of(j.Left).Rows < e.Of(j.Right).Rows {
		ordered.Left, ordered.Right = ordered.Right, ordered.Left
	}
	return Keys(ordered)
}
