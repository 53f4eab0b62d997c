// Package optimize rewrites a plan into one that gives the same rows for less work.
package optimize

import (
	"github.com/cistern-db/cistern/sql/optimize/distribute"
	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/optimize/order"
	"github.com/cistern-db/cistern/sql/optimize/push"
	"github.com/cistern-db/cistern/sql/optimize/unnest"
	"github.com/cistern-db/cistern/sql/plan"
)

// Plan returns an equivalent of root with the same output columns. stats may be nil.
func Plan(root plan.Node, stats estimate.Tables) plan.Node {
	ids := plan.NewIDs(root)
	root = inlineShared(unnest.Plan(inlineShared(root), ids)) // first, so that unnesting sees into CTEs
	root = mergeProjects(dropColumns(push.Filters(root), false))
	root = order.Joins(mergeProjects(groupEarly(root, ids, stats)), stats)
	root = order.Dynamic(pushTop(bottomUp(root, dropFence), 0), stats)
	return dropColumns(root, true)
}

// Required makes only the changes without which root cannot run.
func Required(root plan.Node) plan.Node {
	return bottomUp(unnest.Plan(root, plan.NewIDs(root)), func(n plan.Node) plan.Node {
		if j, ok := n.(*plan.Join); ok {
			return order.Keys(j)
		}
		return n
	})
}

// Distribute returns a plan that so many nodes run together, and whose rows come out on
// the first. root is from Plan or Required, and is itself the result if it reads no divided table.
func Distribute(root plan.Node, nodes int, stats estimate.Tables, divided func(table uint64) bool) plan.Node {
	return distribute.Plan(root, nodes, stats, divided)
}

// dropFence is for when no condition will move any more.
func dropFence(n plan.Node) plan.Node {
	if limit, ok := n.(*plan.Limit); ok && limit.Fence {
		return limit.Input
	}
	return n
}

// bottomUp rewrites each node after its inputs.
func bottomUp(n plan.Node, rewrite func(plan.Node) plan.Node) plan.Node {
	return rewrite(plan.MapInputs(n, func(input plan.Node) plan.Node { return bottomUp(input, rewrite) }))
}

// isRowwise reports whether n works on each row of a table alone.
func isRowwise(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Scan:
		return true
	case *plan.Filter:
		return isRowwise(n.Input)
	case *plan.Project:
		return isRowwise(n.Input)
	default:
		return false
	}
}
