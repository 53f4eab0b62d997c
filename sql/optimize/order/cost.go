package order

import (
	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/optimize/joingraph"
	"github.com/cistern-db/cistern/sql/plan"
)

// Costs for each row, where a probe of a table that fits the CPU's cache is 1.
const (
	buildCost  = 4
	outputCost = 1
	pairCost   = 0.5 // of a join without keys
	missCost   = 2   // more for a probe of a table with cachedRows or more
	cachedRows = 500_000
)

// tree is one way to join a set of leaves.
type tree struct {
	leaves      joingraph.Set
	rows, cost  float64
	left, right *tree         // nil for a leaf. An attached leaf is on the right
	flipped     bool          // left is held, and right streams past it
	linked      joingraph.Set // the leaves that share a condition with these
	equated     joingraph.Set // those that share a class
}

// search finds the cheapest tree for a graph.
type search struct {
	graph     *joingraph.Graph
	estimates *estimate.Joins
	rows      map[joingraph.Set]float64
	attached  joingraph.Set
	hashed    joingraph.Set      // the attached leaves that a row finds without a loop
	sides     [][2]joingraph.Set // of the equalities that are in no class
}

func newSearch(g *joingraph.Graph, estimates *estimate.Joins) *search {
	s := &search{graph: g, estimates: estimates, rows: map[joingraph.Set]float64{}}
	for _, p := range g.Predicates {
		if l, r, ok := joingraph.Equality(p.Expr); ok && g.Reads(l) != 0 && g.Reads(r) != 0 {
			s.sides = append(s.sides, [2]joingraph.Set{g.Reads(l), g.Reads(r)})
		}
	}
	for i, leaf := range g.Leaves {
		if j := leaf.Attach; j != nil {
			only := joingraph.Only(i)
			s.attached |= only
			if j.Test != nil || j.Kind == plan.Single && len(j.Conditions) == 0 || len(withKeys(j, s.within(^only), s.within(only)).Keys) > 0 {
				s.hashed |= only
			}
		}
	}
	return s
}

// within returns a test of whether an expression reads some of these leaves, and no others.
func (s *search) within(leaves joingraph.Set) func(*plan.Expr) bool {
	return func(e *plan.Expr) bool {
		reads := s.graph.Reads(e)
		return reads != 0 && leaves.Covers(reads)
	}
}

func (s *search) leaves() []*tree {
	trees := make([]*tree, len(s.graph.Leaves))
	for i := range trees {
		trees[i] = &tree{leaves: joingraph.Only(i), rows: s.estimates.Leaf(i).Rows}
	}
	link := func(leaves joingraph.Set) {
		for i := range leaves.All() {
			trees[i].linked |= leaves
		}
	}
	for _, c := range s.graph.Classes {
		link(c.Leaves)
		for i := range c.Leaves.All() {
			trees[i].equated |= c.Leaves
		}
	}
	for _, p := range s.graph.Predicates {
		link(p.Needs)
	}
	for i, leaf := range s.graph.Leaves {
		for needed := range leaf.Needs.All() {
			link(joingraph.Only(i) | joingraph.Only(needed))
		}
	}
	return trees
}

// attachment returns the leaf that t is, if it is an attached one.
func (s *search) attachment(t *tree) *joingraph.Leaf {
	if t.left != nil || t.leaves&s.attached == 0 {
		return nil
	}
	return &s.graph.Leaves[t.leaves.First()]
}

// join returns the cheaper way to join two trees, if they may be joined.
func (s *search) join(left, right *tree) (t tree, ok bool) {
	if s.attachment(left) != nil {
		left, right = right, left
	}
	keyed, flips := s.hashed&right.leaves != 0, true
	if leaf := s.attachment(right); leaf == nil {
		keyed = s.keyed(left, right)
	} else if s.attachment(left) != nil || !left.leaves.Covers(leaf.Needs) {
		return t, false
	} else {
		_, flips = joingraph.Mirror(leaf.Attach.Kind)
	}
	t = tree{
		leaves: left.leaves | right.leaves, left: left, right: right, flipped: flips && left.rows < right.rows,
		linked: left.linked | right.linked, equated: left.equated | right.equated,
	}
	if t.rows, ok = s.rows[t.leaves]; !ok {
		t.rows = s.estimates.Rows(t.leaves)
		s.rows[t.leaves] = t.rows
	}
	probe, build := left.rows, right.rows
	if t.flipped {
		probe, build = build, probe
	}
	perProbe := build * pairCost
	if keyed {
		perProbe = 1 + missCost*min(build/cachedRows, 1)
	}
	t.cost = left.cost + right.cost + build*buildCost + probe*perProbe + t.rows*outputCost
	return t, true
}

func (s *search) keyed(a, b *tree) bool {
	if a.equated&b.leaves != 0 {
		return true
	}
	for _, sides := range s.sides {
		if a.leaves.Covers(sides[0]) && b.leaves.Covers(sides[1]) || a.leaves.Covers(sides[1]) && b.leaves.Covers(sides[0]) {
			return true
		}
	}
	return false
}
