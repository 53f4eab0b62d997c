package distribute

import (
	"maps"
	"slices"

	"github.com/cistern-db/cistern/sql/plan"
)

// A way is one way to bring a join's sides together.
type way struct {
	cost  float64
	out   placed
	whole bool // every node holds all right rows
}

// A meeting is a join whose inputs are placed.
type meeting struct {
	*planner
	*plan.Join
	order       order
	left, right placed
	l, r        load
	later       float64 // the cost of what follows, on one node
	merging     float64 // the cost of merging its filters
}

func (p *planner) join(n *plan.Join, o order) placed {
	m := meeting{planner: p, Join: n, order: o, right: p.place(n.Right, min(o, tieOrder))}
	m.r = loadOf(p.rows(n.Right, m.right), n.Right.Output())
	for _, key := range n.Keys {
		if key.Dynamic != 0 {
			p.keys[key.Dynamic] = p.estimates.Of(n.Right).Expr(key.Right)
			m.merging += keyCost * m.r.rows
		}
	}
	m.left = p.place(n.Left, o)
	m.l = loadOf(p.rows(n.Left, m.left), n.Left.Output())
	sifted := map[plan.DynamicID]float64{}
	maps.Copy(sifted, m.right.sifted)
	maps.Copy(sifted, m.left.sifted)
	for _, key := range n.Keys {
		delete(sifted, key.Dynamic)
	}
	m.later = laterCost * p.rows(n, placed{sifted: sifted})

	best := m.gathered()
	if m.left.site == divided || m.right.site == divided {
		for _, w := range slices.Concat(m.broadcastRight(), m.shuffled(), m.broadcastLeft()) {
			if w.cost+p.wish.unmet(w.out) < best.cost+p.wish.unmet(best.out) {
				best = w
			}
		}
	}
	for _, key := range n.Keys {
		p.whole[key.Dynamic] = best.whole
	}
	best.out.sifted = sifted
	return best.out
}

func (m *meeting) over(left, right plan.Node) plan.Node {
	c := *m.Join
	c.Left, c.Right = left, right
	return &c
}

func (m *meeting) is(kinds ...plan.JoinKind) bool { return slices.Contains(kinds, m.Kind) }

// spread is the cost of work that all nodes share, whose rows must be gathered in the end.
func (m *meeting) spread(work float64) float64 { return (work+m.later)/m.nodes + exchangeCost }

// fetched is the cost of getting all of a side's rows to one node, or to each.
func (m *meeting) fetched(l load) float64 { return l.moved()*(m.nodes-1)/m.nodes + exchangeCost }

func (m *meeting) gathered() way {
	cost := m.r.held() + m.l.probed() + m.later
	if m.left.site == divided {
		cost += m.fetched(m.l) + m.merging
	}
	if m.right.site == divided {
		cost += m.fetched(m.r)
	}
	left, right := gather(m.left, m.order), gather(m.right, m.order)
	return way{cost: cost, out: placed{node: m.over(left.node, right.node), site: max(left.site, right.site)}}
}

// broadcastRight serves the kinds that judge each left row by itself.
func (m *meeting) broadcastRight() []way {
	if m.left.site != divided || !m.is(plan.Inner, plan.LeftOuter, plan.Single, plan.Semi, plan.Anti, plan.Mark) {
		return nil
	}
	cost := m.r.held() + m.spread(m.l.probed())
	if m.right.site != anywhere {
		cost += m.fetched(m.r)
	}
	joined := m.over(m.left.node, everywhere(m.right, m.order))
	return []way{{cost: cost, whole: true, out: placed{node: joined, site: divided, by: m.equated(m.left.by), inOrder: m.left.inOrder}}}
}

// broadcastLeft serves the kinds that judge each right row by itself. It pays
// where the join's filter leaves fewer left rows than there are right ones.
func (m *meeting) broadcastLeft() []way {
	if m.right.site != divided || !m.is(plan.Inner, plan.RightOuter, plan.RightSemi, plan.RightAnti) || m.l.rows+m.r.rows <= fewRows {
		return nil
	}
	cost := m.l.probed() + m.spread(m.r.held())
	if m.left.site != anywhere {
		cost += m.fetched(m.l) + m.merging
	}
	return []way{{cost: cost, out: placed{node: m.over(everywhere(m.left, anyOrder), m.right.node), site: divided, by: m.equated(m.right.by)}}}
}

// shuffled brings equal keys together: by all keys, or by those that a side is divided by already.
func (m *meeting) shuffled() (ways []way) {
	var lefts, rights []*plan.Expr
	var all []int
	for i, key := range m.Keys {
		lefts, rights, all = append(lefts, key.Left), append(rights, key.Right), append(all, i)
	}
	for _, chosen := range [][]int{m.left.among(lefts), m.right.among(rights), all} {
		if chosen != nil {
			ways = append(ways, m.shuffledBy(picked(lefts, chosen), picked(rights, chosen)))
		}
	}
	return ways
}

func picked(exprs []*plan.Expr, positions []int) (some []*plan.Expr) {
	for _, at := range positions {
		some = append(some, exprs[at])
	}
	return some
}

func (m *meeting) shuffledBy(lefts, rights []*plan.Expr) way {
	values := 1.0
	for _, key := range lefts {
		values *= m.estimates.Of(m.Left).Expr(key).Distinct
	}
	left, right, work, cost := m.left, m.right, m.r.held()+m.l.probed(), 0.0
	if !left.isBy(lefts) {
		left, work, cost = shuffle(left, lefts), work+m.l.moved(), cost+exchangeCost+m.merging
	}
	if !right.isBy(rights) {
		right, work, cost = shuffle(right, rights), work+m.r.moved(), cost+exchangeCost
	}
	out := placed{node: m.over(left.node, right.node), site: divided}
	switch {
	case m.is(plan.FullOuter): // either side's keys may be padded with NULLs
	case m.is(plan.RightOuter, plan.RightSemi, plan.RightAnti):
		out.by = right.by
	default:
		out.by = m.equated(left.by)
	}
	return way{cost: cost + m.spread(work*(1+m.nodes/values)), out: out} // few values do not spread evenly
}

// isBy reports whether in is as a shuffle by keys would leave it.
func (in placed) isBy(keys []*plan.Expr) bool { return slices.EqualFunc(keys, in.by, isOneOf) }

// equated adds to by the columns that an inner join makes equal to its own.
func (m *meeting) equated(by [][]plan.ColumnID) [][]plan.ColumnID {
	by = slices.Clone(by)
	for i, columns := range by {
		for _, key := range m.Keys {
			if m.Kind == plan.Inner && key.Left.Op == plan.OpColumn && key.Right.Op == plan.OpColumn && (isOneOf(key.Left, columns) || isOneOf(key.Right, columns)) {
				by[i] = append(slices.Clip(by[i]), key.Left.Column, key.Right.Column)
			}
		}
	}
	return by
}
