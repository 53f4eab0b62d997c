package order

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/joingraph"
)

const (
	// pairBudget bounds an exhaustive search to a few milliseconds.
	pairBudget = 12_000
	// fewTrees can be searched within the budget however they are linked.
	fewTrees = 9
)

// best returns a cheap tree of all the leaves: the cheapest without needless
// cross products, if there is time to find it.
func (s *search) best() *tree {
	trees := s.leaves()
	joined, ok := s.exhaustive(trees)
	if !ok {
		joined, _ = s.exhaustive(s.greedy(trees, fewTrees))
	}
	return s.greedy(joined, 1)[0]
}

// greedy joins the pair with the smallest result until only so many trees are
// left. Linked pairs go first.
func (s *search) greedy(trees []*tree, leave int) []*tree {
	for len(trees) > leave {
		best, ok := s.smallest(trees, true)
		if !ok {
			// Some pair is legal: an attached leaf needs only leaves that come before it.
			best, _ = s.smallest(trees, false)
		}
		trees = append(slices.DeleteFunc(trees, func(t *tree) bool { return best.leaves.Covers(t.leaves) }), &best)
	}
	return trees
}

func (s *search) smallest(trees []*tree, linked bool) (best tree, found bool) {
	for i, a := range trees {
		for _, b := range trees[i+1:] {
			if linked && a.linked&b.leaves == 0 {
				continue
			}
			if t, ok := s.join(a, b); ok && (!found || t.rows < best.rows || t.rows == best.rows && t.cost < best.cost) {
				best, found = t, true
			}
		}
	}
	return best, found
}

// exhaustive joins each connected group of trees in its cheapest way, unless
// that exceeds the budget. Its sets hold positions in trees, not leaves.
func (s *search) exhaustive(trees []*tree) (joined []*tree, ok bool) {
	best, g := map[joingraph.Set]*tree{}, make(links, len(trees))
	for i, a := range trees {
		best[joingraph.Only(i)] = a
		for j, b := range trees {
			if a.linked&b.leaves != 0 {
				g[i] |= joingraph.Only(j)
			}
		}
	}
	pairs := 0
	if !g.eachPair(func(_, _ joingraph.Set) bool { pairs++; return pairs <= pairBudget }) {
		return nil, false
	}
	g.eachPair(func(a, b joingraph.Set) bool {
		if left, right := best[a], best[b]; left != nil && right != nil {
			t, ok := s.join(left, right)
			if known := best[a|b]; ok && known == nil {
				best[a|b] = new(t)
			} else if ok && t.cost < known.cost {
				*known = t // nothing is built on it yet
			}
		}
		return true
	})
	for rest := upTo(len(trees) - 1); rest != 0; {
		group := g.component(rest.First())
		if t := best[group]; t != nil {
			joined = append(joined, t)
		} else { // an attached leaf needs a cross product first
			for i := range group.All() {
				joined = append(joined, trees[i])
			}
		}
		rest &^= group
	}
	return joined, true
}
