package distribute

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/plan"
)

// sift estimates the share of a source's rows that each join's filter passes.
func (p *planner) sift(uses []plan.DynamicUse, source *estimate.Relation) map[plan.DynamicID]float64 {
	shares := map[plan.DynamicID]float64{}
	for _, use := range uses {
		if keys, ok := p.keys[use.ID]; ok {
			shares[use.ID] = estimate.Found(source.Column(use.Column), keys)
		}
	}
	return shares
}

// rows estimates what is left of n, which is placed as in, after dynamic filters.
// They often stem from one condition, so only the best of them counts.
func (p *planner) rows(n plan.Node, in placed) float64 {
	share := 1.0
	for _, passed := range in.sifted {
		share = min(share, passed)
	}
	return share * p.estimates.Of(n).Rows
}

// mergeFilters tells the first exchange on each way from a join to a scan to
// merge the join's filter, unless every node has all of it.
func (p *planner) mergeFilters(n plan.Node, partial []plan.PartialFilter) plan.Node {
	switch n := n.(type) {
	case *plan.Join:
		c := *n
		c.Right = p.mergeFilters(n.Right, partial)
		// Rows that each node reads for itself differ between nodes, if partial filters sift them.
		_, received := n.Right.(*plan.Exchange)
		differs := !received && slices.ContainsFunc(partial, func(f plan.PartialFilter) bool { return uses(n.Right, f.ID) })
		for _, key := range n.Keys {
			if key.Dynamic != 0 && (differs || !p.whole[key.Dynamic]) {
				partial = append(slices.Clip(partial), plan.PartialFilter{ID: key.Dynamic, Type: key.Right.Type})
			}
		}
		c.Left = p.mergeFilters(n.Left, partial)
		return &c
	case *plan.Exchange:
		c := *n
		c.Input = p.mergeFilters(n.Input, nil)
		c.Filters = slices.DeleteFunc(slices.Clone(partial), func(f plan.PartialFilter) bool { return !uses(n.Input, f.ID) })
		return &c
	default:
		return plan.MapInputs(n, func(input plan.Node) plan.Node { return p.mergeFilters(input, partial) })
	}
}

func uses(root plan.Node, id plan.DynamicID) (found bool) {
	is := func(use plan.DynamicUse) bool { return use.ID == id }
	plan.Walk(root, func(n plan.Node) {
		switch n := n.(type) {
		case *plan.Scan:
			found = found || slices.ContainsFunc(n.Dynamic, is)
		case *plan.Read:
			found = found || slices.ContainsFunc(n.Dynamic, is)
		}
	})
	return found
}
