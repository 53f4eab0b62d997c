// Package optimize rewrites a plan into one that gives the same rows for less work.
package optimize

import (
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
	root = order.Dynamic(pushTop(root, 0), stats)
	return gather(dropColumns(root, true))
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

// bottomUp rewrites each node after its inputs.
func bottomUp(n plan.Node, rewrite func(plan.Node) plan.Node) plan.Node {
	return rewrite(plan.MapInputs(n, func(input plan.Node) plan.Node { return bottomUp(input, rewrite) }))
}

// gather puts an exchange above the largest subtrees that work on each row of a table alone.
func gather(n plan.Node) plan.Node {
	if isRowwise(n) {
		return &plan.Exchange{Input: n}
	}
	return plan.MapInputs(n, gather)
}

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
