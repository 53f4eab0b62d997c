package order

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/joingraph"
	"github.com/cistern-db/cistern/sql/plan"
)

// build turns a tree into operators, over the rewrite of each leaf. Every
// condition goes to the lowest one that has its columns.
func (s *search) build(t *tree, rewrite func(plan.Node) plan.Node) plan.Node {
	if t.left == nil {
		n := rewrite(s.graph.Leaves[t.leaves.First()].Node)
		if s.attachment(t) != nil {
			return n
		}
		return filtered(n, append(s.ownEqualities(t.leaves.First()), s.predicates(t.leaves)...))
	}
	j := &plan.Join{}
	var after []*plan.Expr
	if leaf := s.attachment(t.right); leaf != nil {
		*j, after = *leaf.Attach, s.predicates(t.leaves, t.left.leaves)
	} else {
		j.Conditions = append(s.equalities(t.left.leaves, t.right.leaves), s.predicates(t.leaves, t.left.leaves, t.right.leaves)...)
	}
	left, right := t.left, t.right
	if t.flipped {
		left, right = right, left
		j.Kind, _ = joingraph.Mirror(j.Kind)
	}
	j.Left, j.Right = s.build(left, rewrite), s.build(right, rewrite)
	return filtered(withKeys(j, s.within(left.leaves), s.within(right.leaves)), after)
}

func filtered(n plan.Node, conditions []*plan.Expr) plan.Node {
	if len(conditions) == 0 {
		return n
	}
	if scan, ok := n.(*plan.Scan); ok {
		c := *scan
		c.Filters = slices.Concat(c.Filters, conditions)
		return &c
	}
	return &plan.Filter{Input: n, Conditions: conditions}
}

// predicates returns those that leaves covers, and none of its parts does.
func (s *search) predicates(leaves joingraph.Set, parts ...joingraph.Set) (all []*plan.Expr) {
	for _, p := range s.graph.Predicates {
		if leaves.Covers(p.Needs) && !slices.ContainsFunc(parts, func(part joingraph.Set) bool { return part.Covers(p.Needs) }) {
			all = append(all, p.Expr)
		}
	}
	return all
}

// ownEqualities equates the members of a class that one leaf has, so that any stands for all.
func (s *search) ownEqualities(leaf int) (all []*plan.Expr) {
	for _, c := range s.graph.Classes {
		first := s.spokesman(c, joingraph.Only(leaf))
		for _, m := range c.Members {
			if m.Leaf == leaf && m.Expr != first {
				all = append(all, plan.Predicate(plan.OpEq, first, m.Expr))
			}
		}
	}
	return all
}

// equalities returns one for each class that has members on both sides.
func (s *search) equalities(left, right joingraph.Set) (all []*plan.Expr) {
	for _, c := range s.graph.Classes {
		if c.Leaves&left != 0 && c.Leaves&right != 0 {
			all = append(all, plan.Predicate(plan.OpEq, s.spokesman(c, left), s.spokesman(c, right)))
		}
	}
	return all
}

// spokesman returns a class's member in the largest of some leaves. That one
// streams, so the others need not be copied out of the held sides.
func (s *search) spokesman(c joingraph.Class, leaves joingraph.Set) (e *plan.Expr) {
	most := 0.0
	for _, m := range c.Members {
		if rows := s.estimates.Leaf(m.Leaf).Rows; leaves.Has(m.Leaf) && rows > most {
			e, most = m.Expr, rows
		}
	}
	return e
}
