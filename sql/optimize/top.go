package optimize

import (
	"slices"

	"github.com/cistern-db/cistern/sql/plan"
)

// maxBranchTop is the most rows for which sorting each branch of a union, and
// then their leading rows together, beats one sort.
const maxBranchTop = 10_000

// pushTop tells each sort how many of its rows are read. A top of 0 means all.
func pushTop(n plan.Node, top int64) plan.Node {
	below := int64(0)
	switch n := n.(type) {
	case *plan.Limit:
		below = max(n.Offset+n.Count, 0) // a sum that wraps is no limit
	case *plan.Project, *plan.Union:
		below = top
	case *plan.With:
		c := *n
		c.Definition, c.Input = pushTop(n.Definition, 0), pushTop(n.Input, top)
		return &c
	case *plan.Sort:
		input := n.Input
		if top > 0 && top <= maxBranchTop {
			input = limitBranches(input, n.Keys, top)
		}
		return &plan.Sort{Input: pushTop(input, 0), Keys: n.Keys, Top: top}
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return pushTop(input, below) })
}

// limitBranches keeps only the leading rows of each table that a union reads,
// so that each scan can skip what sorts after them.
func limitBranches(n plan.Node, keys []plan.SortKey, top int64) plan.Node {
	switch n := n.(type) {
	case *plan.Project:
		below := slices.Clone(keys)
		for i, key := range keys {
			e := n.Exprs[plan.Position(n.Columns, key.Column)]
			if e.Op != plan.OpColumn {
				return n
			}
			below[i].Column = e.Column
		}
		return &plan.Project{Input: limitBranches(n.Input, below, top), Columns: n.Columns, Exprs: n.Exprs}
	case *plan.Union:
		union := &plan.Union{Columns: n.Columns, Branches: slices.Clone(n.Branches)}
		for i, b := range n.Branches {
			below := slices.Clone(keys)
			for k, key := range keys {
				below[k].Column = b.From[plan.Position(n.Columns, key.Column)]
			}
			if isRowwise(b.Input) {
				union.Branches[i].Input = &plan.Limit{Input: &plan.Sort{Input: b.Input, Keys: below}, Count: top}
			} else {
				union.Branches[i].Input = limitBranches(b.Input, below, top)
			}
		}
		return union
	default:
		return n
	}
}
