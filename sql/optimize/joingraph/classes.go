package joingraph

import "github.com/cistern-db/cistern/sql/plan"

// equalities is a union-find over expressions.
type equalities struct {
	members  []Member
	parent   []int
	byColumn map[plan.ColumnID][]int // members, by the last column that they read
}

func (q *equalities) add(l, r Member) {
	a, b := q.root(q.find(l)), q.root(q.find(r))
	q.parent[max(a, b)] = min(a, b)
}

func (q *equalities) find(m Member) int {
	var last plan.ColumnID
	m.Expr.EachColumn(func(id plan.ColumnID) { last = id })
	for _, i := range q.byColumn[last] {
		if q.members[i].Expr.Equal(m.Expr) {
			return i
		}
	}
	if q.byColumn == nil {
		q.byColumn = map[plan.ColumnID][]int{}
	}
	i := len(q.members)
	q.members, q.parent, q.byColumn[last] = append(q.members, m), append(q.parent, i), append(q.byColumn[last], i)
	return i
}

func (q *equalities) root(i int) int {
	for q.parent[i] != i {
		q.parent[i] = q.parent[q.parent[i]]
		i = q.parent[i]
	}
	return i
}

func (q *equalities) classes() (all []Class) {
	place := make([]int, len(q.members))
	for i, m := range q.members {
		root := q.root(i)
		if root == i { // a root is its class's first member
			place[i], all = len(all), append(all, Class{})
		}
		c := &all[place[root]]
		c.Members, c.Leaves = append(c.Members, m), c.Leaves|Only(m.Leaf)
	}
	return all
}
