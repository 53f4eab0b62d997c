// Package optimize rewrites a plan into one that gives the same rows for less work.
package optimize

import (
	"slices"

	"github.com/cistern-db/cistern/sql/plan"
)

// Plan returns an equivalent of root with the same output columns.
func Plan(root plan.Node) plan.Node {
	root = pushFilters(root, nil)
	needed := columnSet{}
	for _, c := range root.Output() {
		needed[c.ID] = true
	}
	return gather(dropColumns(pushTop(root, 0), needed))
}

// withInput returns a copy of n over the rewrite of its input.
func withInput(n plan.Node, rewrite func(plan.Node) plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Filter:
		return &plan.Filter{Input: rewrite(n.Input), Conditions: n.Conditions}
	case *plan.Project:
		return &plan.Project{Input: rewrite(n.Input), Columns: n.Columns, Exprs: n.Exprs}
	case *plan.Aggregate:
		return &plan.Aggregate{Input: rewrite(n.Input), Columns: n.Columns, Keys: n.Keys, Calls: n.Calls}
	case *plan.Sort:
		return &plan.Sort{Input: rewrite(n.Input), Keys: n.Keys, Top: n.Top}
	case *plan.Limit:
		return &plan.Limit{Input: rewrite(n.Input), Offset: n.Offset, Count: n.Count}
	case *plan.Exchange:
		return &plan.Exchange{Input: rewrite(n.Input)}
	default:
		return n
	}
}

// pushTop tells each sort how many of its rows are read. A top of 0 means all.
func pushTop(n plan.Node, top int64) plan.Node {
	below := int64(0)
	switch n := n.(type) {
	case *plan.Limit:
		below = max(n.Offset+n.Count, 0) // a sum that wraps is no limit
	case *plan.Project:
		below = top
	case *plan.Sort:
		return &plan.Sort{Input: pushTop(n.Input, 0), Keys: n.Keys, Top: top}
	}
	return withInput(n, func(input plan.Node) plan.Node { return pushTop(input, below) })
}

// gather puts an exchange above the largest subtrees that work on each row of a table alone.
func gather(n plan.Node) plan.Node {
	if isRowwise(n) {
		return &plan.Exchange{Input: n}
	}
	return withInput(n, gather)
}

func isRowwise(n plan.Node) bool {
	switch n.(type) {
	case *plan.Scan:
		return true
	case *plan.Filter, *plan.Project:
		return slices.ContainsFunc(plan.Inputs(n), isRowwise)
	default:
		return false
	}
}
