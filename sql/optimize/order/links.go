package order

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/joingraph"
)

// links is an undirected graph: the neighbours of each vertex.
type links []joingraph.Set

func upTo(i int) joingraph.Set { return joingraph.Only(i)<<1 - 1 }

func (g links) neighbours(set joingraph.Set) (all joingraph.Set) {
	for i := range set.All() {
		all |= g[i]
	}
	return all &^ set
}

func (g links) component(i int) (set joingraph.Set) {
	for more := joingraph.Only(i); more != 0; more = g.neighbours(set) {
		set |= more
	}
	return set
}

// eachPair visits each two connected sets that border on each other once, after
// all the pairs that make up either. It is Moerkotte and Neumann's DPccp.
// It stops, and returns false, when visit does.
func (g links) eachPair(visit func(a, b joingraph.Set) bool) bool {
	complements := func(a joingraph.Set) bool {
		excluded := a | upTo(a.First())
		next := g.neighbours(a) &^ excluded
		for i := range next.All() {
			if !g.from(i, excluded|next&upTo(i), func(b joingraph.Set) bool { return visit(a, b) }) {
				return false
			}
		}
		return true
	}
	for i := range slices.Backward(g) {
		if !g.from(i, upTo(i), complements) {
			return false
		}
	}
	return true
}

// from visits each connected set that has vertex i, and nothing else that is excluded.
func (g links) from(i int, excluded joingraph.Set, visit func(joingraph.Set) bool) bool {
	return visit(joingraph.Only(i)) && g.grow(joingraph.Only(i), excluded, visit)
}

func (g links) grow(set, excluded joingraph.Set, visit func(joingraph.Set) bool) bool {
	next := g.neighbours(set) &^ excluded
	for more := range next.Subsets() {
		if !visit(set | more) {
			return false
		}
	}
	for more := range next.Subsets() {
		if !g.grow(set|more, excluded|next, visit) {
			return false
		}
	}
	return true
}
