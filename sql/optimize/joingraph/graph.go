// Package joingraph describes a tree of joins without its order: the inputs,
// and the conditions that link them.
//
// Outer, semi, anti, mark and single joins each look at one left row at a time,
// so they commute with inner joins and with each other. Their right input is an
// attached leaf: it may join any set that has the leaves which it needs.
package joingraph

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
)

// Graph is a tree of joins, taken apart.
type Graph struct {
	Leaves     []Leaf
	Classes    []Class
	Predicates []Predicate       // the conditions of inner joins and filters that no class implies
	Parts      map[plan.Node]Set // the leaves below some of the tree's own nodes

	owner map[plan.ColumnID]int
}

// Leaf is an input of the tree.
type Leaf struct {
	Node plan.Node
	// Attach, if set, is the join whose Right is Node. Its kind is one that keeps
	// the left side, and its keys are among its Conditions.
	Attach *plan.Join
	Needs  Set
}

// Class is expressions that are all equal, and so not NULL. None reads an attached leaf.
type Class struct {
	Members []Member
	Leaves  Set
}

// Member is an expression of one leaf.
type Member struct {
	Expr *plan.Expr
	Leaf int
}

// Predicate is a condition that applies once the leaves that it needs are joined.
type Predicate struct {
	Expr  *plan.Expr
	Needs Set
}

// IsTree reports whether Of can take n apart.
func IsTree(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Filter:
		return IsTree(n.Input)
	case *plan.Join:
		return n.Kind != plan.FullOuter && !n.Dependent
	default:
		return false
	}
}

// Of takes apart a node for which IsTree holds.
func Of(n plan.Node) *Graph {
	b := builder{Graph: &Graph{Parts: map[plan.Node]Set{}, owner: map[plan.ColumnID]int{}}, room: MaxLeaves - 1}
	b.add(n)
	var equal equalities
	for _, p := range b.conditions {
		if l, r, ok := b.members(p.Expr); ok {
			equal.add(l, r)
		} else {
			b.Predicates = append(b.Predicates, p)
		}
	}
	b.Classes = equal.classes()
	return b.Graph
}

// Owner returns the leaf that yields a column.
func (g *Graph) Owner(id plan.ColumnID) (leaf int, ok bool) {
	leaf, ok = g.owner[id]
	return leaf, ok
}

// Reads returns the leaves whose columns e reads.
func (g *Graph) Reads(e *plan.Expr) (s Set) {
	e.EachColumn(func(id plan.ColumnID) {
		if leaf, ok := g.owner[id]; ok {
			s |= Only(leaf)
		}
	})
	return s
}

type builder struct {
	*Graph
	conditions []Predicate
	room       int // for more joins
}

func (b *builder) add(n plan.Node) (s Set) {
	if b.room == 0 || !IsTree(n) {
		return b.leaf(Leaf{Node: n})
	}
	switch n := n.(type) {
	case *plan.Filter:
		s = b.add(n.Input)
		delete(b.Parts, n.Input) // a set of leaves stands for its rows after every condition
		b.require(Conjuncts(n.Conditions), s)
	case *plan.Join:
		b.room--
		j := leftward(n)
		if s = b.add(j.Left); j.Kind == plan.Inner {
			s |= b.add(j.Right)
			b.require(j.Conditions, s)
		} else {
			s |= b.attach(j, s)
		}
	}
	b.Parts[n] = s
	return s
}

func (b *builder) leaf(l Leaf) Set {
	for _, c := range l.Node.Output() {
		b.owner[c.ID] = len(b.Leaves)
	}
	b.Leaves = append(b.Leaves, l)
	return Only(len(b.Leaves) - 1)
}

func (b *builder) attach(j *plan.Join, left Set) Set {
	l := Leaf{Node: j.Right, Attach: j}
	plan.EachUse(j, func(id plan.ColumnID) {
		if leaf, ok := b.owner[id]; ok {
			l.Needs |= Only(leaf)
		}
	})
	switch {
	case j.Kind == plan.Single && l.Needs != 0:
		l.Needs = left // lower down, it could fail on a row that the query drops
	case j.Kind == plan.Mark:
		b.owner[j.Mark.ID] = len(b.Leaves)
	}
	return b.leaf(l)
}

func (b *builder) require(conditions []*plan.Expr, below Set) {
	for _, e := range conditions {
		needs := b.Reads(e)
		switch {
		case needs.Len() <= 1 && scalar.CanFail(e):
			needs = below // lower down, it could fail on a row that a join drops
		case needs == 0:
			needs = Only(below.First())
		}
		b.conditions = append(b.conditions, Predicate{e, needs})
	}
}

// members returns the sides of an equality between two leaves that are not attached.
func (b *builder) members(e *plan.Expr) (l, r Member, ok bool) {
	if e.Op != plan.OpEq {
		return l, r, false
	}
	member := func(e *plan.Expr) (Member, bool) {
		s := b.Reads(e)
		return Member{e, s.First()}, s.Len() == 1 && b.Leaves[s.First()].Attach == nil
	}
	l, leftOK := member(e.Args[0])
	r, rightOK := member(e.Args[1])
	return l, r, leftOK && rightOK && l.Leaf != r.Leaf
}

// leftward returns j with a kind that keeps its left side, and with no keys.
func leftward(j *plan.Join) *plan.Join {
	c := &plan.Join{Kind: j.Kind, Left: j.Left, Right: j.Right, Conditions: Conditions(j), Mark: j.Mark, Test: j.Test}
	if j.Kind == plan.RightOuter || j.Kind == plan.RightSemi || j.Kind == plan.RightAnti {
		c.Kind, _ = Mirror(j.Kind)
		c.Left, c.Right = j.Right, j.Left
	}
	return c
}

var mirrors = map[plan.JoinKind]plan.JoinKind{
	plan.Inner: plan.Inner, plan.FullOuter: plan.FullOuter,
	plan.LeftOuter: plan.RightOuter, plan.RightOuter: plan.LeftOuter,
	plan.Semi: plan.RightSemi, plan.RightSemi: plan.Semi,
	plan.Anti: plan.RightAnti, plan.RightAnti: plan.Anti,
}

// Mirror returns the kind that gives the same rows with the sides swapped, if there is one.
func Mirror(kind plan.JoinKind) (plan.JoinKind, bool) {
	mirror, ok := mirrors[kind]
	return mirror, ok
}

// Conditions returns all that a join's matches satisfy, its keys included.
func Conditions(j *plan.Join) (all []*plan.Expr) {
	for _, key := range j.Keys {
		op := plan.OpEq
		if key.NullsEqual {
			op = plan.OpSame
		}
		all = append(all, plan.Predicate(op, key.Left, key.Right))
	}
	return slices.Concat(all, Conjuncts(j.Conditions))
}

// Conjuncts splits conditions at AND.
func Conjuncts(conditions []*plan.Expr) (all []*plan.Expr) {
	for _, e := range conditions {
		if e.Op == plan.OpAnd {
			all = append(all, Conjuncts(e.Args)...)
		} else {
			all = append(all, e)
		}
	}
	return all
}

// Equality returns the two sides of = or <=>.
func Equality(e *plan.Expr) (l, r *plan.Expr, ok bool) {
	if e.Op != plan.OpEq && e.Op != plan.OpSame {
		return nil, nil, false
	}
	return e.Args[0], e.Args[1], true
}
