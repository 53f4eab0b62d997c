// Package distribute spreads a plan over the nodes of a group, by placing
// exchanges where an operator needs its rows elsewhere.
//
// Where rows lie is known for sure, and decides what is right. Estimates only
// choose among right plans. Whatever cannot be divided runs on the first node.
package distribute

import (
	"maps"
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
)

// Plan is optimize.Distribute.
func Plan(root plan.Node, nodes int, stats estimate.Tables, divided func(table uint64) bool) plan.Node {
	if nodes < 2 || !slices.ContainsFunc(plan.Tables(root), divided) {
		return root
	}
	p := &planner{
		nodes: float64(nodes), divided: divided, ids: plan.NewIDs(root), estimates: estimate.New(root, stats),
		shared: map[plan.SharedID]placed{}, keys: map[plan.DynamicID]estimate.Values{}, whole: map[plan.DynamicID]bool{},
	}
	return p.mergeFilters(gather(p.place(root, tableOrder), tableOrder).node, nil)
}

type planner struct {
	nodes     float64
	divided   func(table uint64) bool
	ids       *plan.IDs
	estimates *estimate.Estimator // of the plan as it came

	shared map[plan.SharedID]placed
	keys   map[plan.DynamicID]estimate.Values // that each join's filter passes
	whole  map[plan.DynamicID]bool            // the filters that every node makes of all keys
	wish   wish
}

// A wish is the columns that the nearest aggregate above groups by, and what
// it saves if its rows come divided by them.
type wish struct {
	columns scalar.Columns
	worth   float64
}

// unmet returns what it costs that rows are placed as in.
func (w wish) unmet(in placed) float64 {
	if in.by == nil || slices.ContainsFunc(in.by, func(ids []plan.ColumnID) bool { return !slices.ContainsFunc(ids, w.columns.Has) }) {
		return w.worth
	}
	return 0
}

// A site is where a subtree's rows are.
type site uint8

const (
	anywhere site = iota // any node can make them all by itself, and makes the same ones
	first                // on the first node
	divided              // each on one node
)

// An order is how much of the order that rows have on one node matters to their consumer.
type order uint8

const (
	anyOrder   order = iota
	tieOrder         // only to break ties, which is not worth any parallel work
	tableOrder       // it may reach the user
)

// placed is a subtree and where its rows are.
type placed struct {
	node plan.Node
	site site
	// by, if not nil, is the keys that divided rows were shuffled by: for each, the columns that hold it.
	by [][]plan.ColumnID
	// inOrder means that divided rows stream from one table, in its order.
	inOrder bool
	// sifted is the share of rows that pass each filter that is made above the subtree.
	sifted map[plan.DynamicID]float64
}

// under returns the placing of an operator that leaves in's rows where and as they are.
func (in placed) under(n plan.Node) placed {
	in.node = plan.MapInputs(n, func(plan.Node) plan.Node { return in.node })
	return in
}

// alone is under for an operator that may give other rows each time that it runs.
func (in placed) alone(n plan.Node) placed {
	in.site = max(in.site, first)
	return in.under(n)
}

func (in placed) exchange(x *plan.Exchange, to site) placed {
	x.Input, x.FromFirst = in.node, in.site != divided
	return placed{node: x, site: to, sifted: in.sifted}
}

// gather brings in's rows to the first node, unless that has them.
func gather(in placed, o order) placed {
	if in.site != divided {
		return in
	}
	return in.exchange(&plan.Exchange{Kind: plan.Gather, Ordered: in.inOrder && o != anyOrder}, first)
}

// once returns what yields each of in's rows once when it runs on all nodes.
func once(in placed) plan.Node {
	if in.site == divided {
		return in.node
	}
	return in.exchange(&plan.Exchange{Kind: plan.Gather}, divided).node
}

// everywhere returns what yields all of in's rows on every node.
func everywhere(in placed, o order) plan.Node {
	if in.site == anywhere {
		return in.node
	}
	return in.exchange(&plan.Exchange{Kind: plan.Broadcast, Ordered: (in.inOrder || in.site == first) && o != anyOrder}, divided).node
}

func shuffle(in placed, keys []*plan.Expr) placed {
	out := in.exchange(&plan.Exchange{Kind: plan.Shuffle, Keys: keys}, divided)
	out.by = make([][]plan.ColumnID, len(keys))
	for i, key := range keys {
		if key.Op == plan.OpColumn {
			out.by[i] = []plan.ColumnID{key.Column}
		}
	}
	return out
}

// among returns where each key that in was shuffled by is among keys, or nil if one is not.
// So it is not nil if rows with equal keys are on one node.
func (in placed) among(keys []*plan.Expr) (positions []int) {
	for _, columns := range in.by {
		at := slices.IndexFunc(keys, func(e *plan.Expr) bool { return isOneOf(e, columns) })
		if at < 0 {
			return nil
		}
		positions = append(positions, at)
	}
	return positions
}

func isOneOf(e *plan.Expr, columns []plan.ColumnID) bool {
	return e.Op == plan.OpColumn && slices.Contains(columns, e.Column)
}

// renamed returns by for an operator that makes columns of exprs.
func renamed(by [][]plan.ColumnID, columns []plan.Column, exprs []*plan.Expr) (out [][]plan.ColumnID) {
	for _, old := range by {
		var copies []plan.ColumnID
		for i, e := range exprs {
			if isOneOf(e, old) {
				copies = append(copies, columns[i].ID)
			}
		}
		out = append(out, copies)
	}
	return out
}

func (p *planner) place(n plan.Node, o order) placed {
	switch n := n.(type) {
	case *plan.Scan:
		return p.scan(n)
	case *plan.Values:
		return placed{node: n}
	case *plan.Filter:
		return p.place(n.Input, o).under(n)
	case *plan.Project:
		for i, e := range n.Exprs {
			if e.Op == plan.OpColumn && p.wish.columns[n.Columns[i].ID] {
				p.wish.columns.Add(e.Column)
			}
		}
		out := p.place(n.Input, o).under(n)
		out.by = renamed(out.by, n.Columns, n.Exprs)
		return out
	case *plan.Expand:
		out := p.place(n.Input, o).under(n)
		out.by = nil
		return out
	case *plan.Draw:
		if n.Ordered() {
			return gather(p.place(n.Input, tableOrder), tableOrder).alone(n)
		}
		return p.place(n.Input, o).alone(n)
	case *plan.Aggregate:
		return p.aggregate(n)
	case *plan.Join:
		return p.join(n, o)
	case *plan.Sort:
		return p.sort(n)
	case *plan.Limit:
		return p.limit(n)
	case *plan.Window:
		return p.window(n)
	case *plan.Union:
		return p.union(n, o)
	case *plan.With:
		return p.with(n, o)
	case *plan.Read:
		return p.read(n)
	default:
		return p.recursive(n.(*plan.Recursive))
	}
}

func (p *planner) divides(n *plan.Scan) bool { return !n.Slice.Changes && p.divided(n.Table) }

func (p *planner) scan(n *plan.Scan) placed {
	out := placed{node: n, sifted: p.sift(n.Dynamic, p.estimates.Of(n))}
	if p.divides(n) {
		c := *n
		c.Divided = true
		out.node, out.site, out.inOrder = &c, divided, true
	}
	return out
}

func (p *planner) union(n *plan.Union, o order) placed {
	branches, out := make([]placed, len(n.Branches)), placed{sifted: map[plan.DynamicID]float64{}}
	for i, b := range n.Branches {
		if branches[i] = p.place(b.Input, o); o == tableOrder {
			branches[i] = gather(branches[i], o)
		}
		out.site = max(out.site, branches[i].site)
		maps.Copy(out.sifted, branches[i].sifted)
	}
	union := &plan.Union{Columns: n.Columns, Branches: slices.Clone(n.Branches)}
	for i, b := range branches {
		if union.Branches[i].Input = b.node; out.site == divided {
			union.Branches[i].Input = once(b)
		}
	}
	out.node = union
	return out
}
