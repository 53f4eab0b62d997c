package order

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/joingraph"
)

const (
	// pairBudget bounds an exhaustive search to a millisecond or two.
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
// that exceeds the budget. It is Moerkotte and Neumann's DPccp, which visits
// each pair of connected sets once, after all that either is made of.
// Its sets hold positions in trees, not leaves.
func (s *search) exhaustive(trees []*tree) (joined []*tree, ok bool) {
	d := dynamicProgram{search: s, best: map[joingraph.Set]*tree{}, links: make([]joingraph.Set, len(trees)), budget: pairBudget}
	for i, a := range trees {
		d.best[joingraph.Only(i)] = a
		for j, b := range trees {
			if a.linked&b.leaves != 0 {
				d.links[i] |= joingraph.Only(j)
			}
		}
	}
	for i := len(trees) - 1; i >= 0; i-- {
		d.complements(joingraph.Only(i))
		d.grow(joingraph.Only(i), upTo(i), d.complements)
	}
	if d.budget < 0 {
		return nil, false
	}
	for rest := upTo(len(trees) - 1); rest != 0; {
		group := d.component(rest.First())
		if t := d.best[group]; t != nil {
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

type dynamicProgram struct {
	search *search
	best   map[joingraph.Set]*tree
	links  []joingraph.Set
	budget int
}

func upTo(i int) joingraph.Set { return joingraph.Only(i)<<1 - 1 }

func (d *dynamicProgram) neighbours(set joingraph.Set) (all joingraph.Set) {
	for i := range set.All() {
		all |= d.links[i]
	}
	return all &^ set
}

func (d *dynamicProgram) component(i int) (set joingraph.Set) {
	for more := joingraph.Only(i); more != 0; more = d.neighbours(set) {
		set |= more
	}
	return set
}

// grow visits each larger connected set that adds nothing excluded to set.
func (d *dynamicProgram) grow(set, excluded joingraph.Set, visit func(joingraph.Set)) {
	next := d.neighbours(set) &^ excluded
	for more := range next.Subsets() {
		if d.budget < 0 {
			return
		}
		visit(set | more)
	}
	for more := range next.Subsets() {
		if d.budget < 0 {
			return
		}
		d.grow(set|more, excluded|next, visit)
	}
}

// complements joins a connected set with each that borders on it and has no lower member.
func (d *dynamicProgram) complements(set joingraph.Set) {
	left := d.best[set]
	excluded := set | upTo(set.First())
	next := d.neighbours(set) &^ excluded
	if left == nil || next == 0 {
		if set.Len() > 1 && len(d.links) > fewTrees {
			d.budget--
		}
		return
	}
	join := func(other joingraph.Set) { d.join(left, set, other) }
	for i := range next.All() {
		join(joingraph.Only(i))
		d.grow(joingraph.Only(i), excluded|next&upTo(i), join)
	}
}

func (d *dynamicProgram) join(left *tree, set, other joingraph.Set) {
	d.budget--
	right := d.best[other]
	if right == nil {
		return
	}
	t, ok := d.search.join(left, right)
	if !ok {
		return
	}
	switch known := d.best[set|other]; {
	case known == nil:
		d.best[set|other] = new(t)
	case t.cost < known.cost:
		*known = t // nothing is built on it yet
	}
}
