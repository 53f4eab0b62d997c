package push

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/fact"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
)

// A tree is inner joins, with the filters between them, over any other nodes: its leaves.
type tree struct {
	pusher
	above      []*plan.Expr
	conditions []*plan.Expr // its own, the innermost first
	leaves     []leaf
	leafOf     map[plan.ColumnID]int
	// before has the join whose right side starts at each leaf, and the leaves that it spans.
	before []span
}

type leaf struct {
	node       plan.Node
	conditions []*plan.Expr
}

type span struct {
	join       *plan.Join
	first, end int
}

// inner gives each condition to the lowest join or leaf that has its columns.
// It may change j.
func (p pusher) inner(j *plan.Join, conditions []*plan.Expr) plan.Node {
	t := &tree{pusher: p, above: conditions, leafOf: map[plan.ColumnID]int{}}
	t.addJoin(j)
	all := scalar.Distinct(slices.Concat(t.conditions, conditions))
	var held, implied []*plan.Expr
	for _, e := range all {
		leaves := t.leavesOf(e)
		links := scalar.MayLink(e) && (len(leaves) > 1 || isJoin(t.leaves[leaves[0]].node))
		if scalar.CanFail(e) && !links && (len(leaves) == 1 || len(held) > 0) {
			held = append(held, e)
		} else if t.place(e, leaves); len(leaves) == 1 {
			continue
		}
		if e.Op == plan.OpOr {
			for _, at := range leaves {
				implied = append(implied, scalar.Implied(e, func(id plan.ColumnID) bool { return t.leafOf[id] != at })...)
			}
		}
	}
	for _, e := range append(implied, transitive(slices.Concat(all, implied))...) {
		t.place(e, t.leavesOf(e))
	}
	next := 0
	return filter(t.build(j, &next), held)
}

func (t *tree) addJoin(j *plan.Join) {
	own := j.Conditions
	scalar.EachRequired(own, t.required.Add)
	first := len(t.leaves)
	j.Left, j.Conditions = t.add(j.Left), nil
	middle := len(t.leaves)
	j.Right = t.add(j.Right)
	t.before[middle] = span{j, first, len(t.leaves)}
	t.conditions = append(t.conditions, own...)
}

// add returns the joins of n, or nil for a leaf.
func (t *tree) add(n plan.Node) plan.Node {
	var own []*plan.Expr
	below := n
	if f, ok := n.(*plan.Filter); ok {
		below, own = f.Input, scalar.Conjuncts(f.Conditions...)
		scalar.EachRequired(own, t.required.Add)
	}
	if j, ok := below.(*plan.Join); ok {
		if j = t.narrow(j, t.above); j.Kind == plan.Inner {
			t.addJoin(j)
			t.conditions = append(t.conditions, own...)
			return j
		}
	}
	for _, c := range fact.Output(n) {
		t.leafOf[c.ID] = len(t.leaves)
	}
	t.leaves, t.before = append(t.leaves, leaf{node: n}), append(t.before, span{})
	// What a leaf's own filter compares with constants holds of equal columns too.
	t.conditions = append(t.conditions, slices.DeleteFunc(own, func(e *plan.Expr) bool { return scalar.Tested(e) == nil })...)
	return nil
}

// leavesOf returns the leaves that e reads, in order. A constant goes with the first.
func (t *tree) leavesOf(e *plan.Expr) (leaves []int) {
	e.EachColumn(func(id plan.ColumnID) { leaves = append(leaves, t.leafOf[id]) })
	if leaves == nil {
		return []int{0}
	}
	slices.Sort(leaves)
	return slices.Compact(leaves)
}

func (t *tree) place(e *plan.Expr, leaves []int) {
	first, last := leaves[0], leaves[len(leaves)-1]
	if first == last {
		t.leaves[first].conditions = append(t.leaves[first].conditions, e)
		return
	}
	// Of the joins that divide these leaves, just one spans them all.
	for middle := last; ; middle-- {
		if s := t.before[middle]; s.first <= first && last < s.end {
			s.join.Conditions = append(s.join.Conditions, e)
			return
		}
	}
}

// build puts the leaves back, starting with the next.
func (t *tree) build(n plan.Node, next *int) plan.Node {
	if j, ok := n.(*plan.Join); ok {
		j.Left = t.build(j.Left, next)
		j.Right = t.build(j.Right, next)
		return j
	}
	l := t.leaves[*next]
	*next++
	return t.node(l.node, l.conditions)
}
