// Package order decides how a plan's joins run: their order, their keys, which
// side is held, and which scans the held keys filter.
package order

import (
	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/plan"
)

// Joins returns root with Keys for each of its joins.
func Joins(root plan.Node, stats estimate.Tables) plan.Node {
	root = plan.MapInputs(root, func(input plan.Node) plan.Node { return Joins(input, stats) })
	if j, ok := root.(*plan.Join); ok {
		return Keys(j)
	}
	return root
}
