package order

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/optimize/fact"
	"github.com/cistern-db/cistern/sql/plan"
)

// mostFound is the share of a scan's rows above which a key's filter is not worth making.
// It is high because estimates err, and a scan sets aside a filter that drops little.
const mostFound = 0.9

// Dynamic returns root with the dynamic filters that are legal and likely to drop rows.
func Dynamic(root plan.Node, stats estimate.Tables) plan.Node {
	p := pusher{estimates: estimate.New(root, stats)}
	return p.push(root, nil, false)
}

// dynamic is a filter that an operator could publish.
type dynamic struct {
	id     plan.DynamicID // set by its first use
	bound  bool           // it is a sort's bound, not a join's keys
	values estimate.Values
	rows   float64 // that its join holds
}

// offer says that the rows whose column a filter rejects cannot affect the result.
type offer struct {
	filter *dynamic
	column plan.ColumnID
}

type pusher struct {
	estimates *estimate.Estimator
	last      plan.DynamicID
}

// push hands offers down from n. With limited, only n's first rows are read.
func (p *pusher) push(n plan.Node, offers []offer, limited bool) plan.Node {
	var below []offer
	limitedBelow := false
	switch n := n.(type) {
	case *plan.Scan:
		c := *n
		c.Dynamic = p.accept(offers, p.estimates.Table(n))
		return &c
	case *plan.Read:
		c := *n
		c.Dynamic = p.accept(offers, p.estimates.Of(n))
		return &c
	case *plan.Join:
		return p.join(n, offers)
	case *plan.Sort:
		return p.sort(n, offers, limited)
	case *plan.Union:
		return p.union(n, offers)
	case *plan.With:
		c := *n
		c.Definition, c.Input = p.push(n.Definition, nil, false), p.push(n.Input, offers, false)
		return &c
	case *plan.Recursive: // a filter from one round must not meet the rows of the next
		c := *n
		c.Anchor.Input = p.push(n.Anchor.Input, nil, false)
		return &c
	case *plan.Limit:
		limitedBelow = n.Offset+n.Count > 0
	case *plan.Filter:
		below = offers
	case *plan.Project:
		below, limitedBelow = renamed(offers, n.Columns, n.Exprs), limited
	case *plan.Aggregate:
		below = renamed(early(offers), n.Columns[:len(n.Keys)], n.Keys)
	case *plan.Window:
		below = only(early(offers), func(o offer) bool { return slices.Contains(n.Partition, o.column) })
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node { return p.push(input, below, limitedBelow) })
}

func (p *pusher) accept(offers []offer, source *estimate.Relation) (uses []plan.DynamicUse) {
	for _, o := range offers {
		f := o.filter
		if !f.bound && (f.rows > source.Rows || estimate.Found(source.Column(o.column), f.values) > mostFound) {
			continue
		}
		if f.id == 0 {
			p.last++
			f.id = p.last
		}
		uses = append(uses, plan.DynamicUse{ID: f.id, Column: o.column})
	}
	return uses
}

func (p *pusher) sort(n *plan.Sort, offers []offer, limited bool) plan.Node {
	c, bound := *n, &dynamic{bound: true}
	if offers = early(offers); limited || n.Top > 0 {
		offers = nil
		if len(n.Keys) > 0 {
			offers = []offer{{bound, n.Keys[0].Column}}
		}
	}
	c.Input = p.push(n.Input, offers, false)
	c.Dynamic = bound.id
	return &c
}

func (p *pusher) union(n *plan.Union, offers []offer) plan.Node {
	c := &plan.Union{Columns: n.Columns}
	for _, b := range n.Branches {
		below := slices.Clone(offers)
		for i, o := range below {
			below[i].column = b.From[plan.Position(n.Columns, o.column)]
		}
		c.Branches = append(c.Branches, plan.Branch{Input: p.push(b.Input, below, false), From: b.From})
	}
	return c
}

func (p *pusher) join(n *plan.Join, offers []offer) plan.Node {
	left, right := across(n, offers)
	held := p.estimates.Of(n.Right)
	filters := make([]dynamic, len(n.Keys))
	for i, key := range n.Keys {
		if dropsUnmatchedLeft(n.Kind) && key.Left.Op == plan.OpColumn {
			filters[i] = dynamic{values: held.Expr(key.Right), rows: held.Rows}
			left = append(left, offer{&filters[i], key.Left.Column})
		}
	}
	c := *n
	c.Left, c.Right, c.Keys = p.push(n.Left, left, false), p.push(n.Right, right, false), slices.Clone(n.Keys)
	for i := range c.Keys {
		c.Keys[i].Dynamic = filters[i].id
	}
	return &c
}

func dropsUnmatchedLeft(kind plan.JoinKind) bool {
	return kind == plan.Inner || kind == plan.Semi || kind == plan.RightOuter || kind == plan.RightSemi || kind == plan.RightAnti
}

// across divides offers between a join's sides. One passes to the side that has
// its column, unless the join pads that side with NULLs. It also passes to a key
// that equals the column: the rows dropped there match only rows that do not matter.
func across(n *plan.Join, offers []offer) (left, right []offer) {
	if len(offers) == 0 || n.Kind == plan.FullOuter {
		return nil, nil
	}
	add := func(side *[]offer, o offer) {
		if !slices.Contains(*side, o) {
			*side = append(*side, o)
		}
	}
	leftColumns, rightColumns := fact.Columns(n.Left), fact.Columns(n.Right)
	for _, o := range offers {
		onLeft := leftColumns[o.column] && n.Kind != plan.RightOuter
		onRight := rightColumns[o.column] && n.Kind != plan.LeftOuter && n.Kind != plan.Single
		if onLeft {
			add(&left, o)
		} else if onRight {
			add(&right, o)
		}
		for _, key := range n.Keys {
			switch {
			case key.Left.Op != plan.OpColumn || key.Right.Op != plan.OpColumn || o.filter.bound:
			case onLeft && key.Left.Column == o.column:
				add(&right, offer{o.filter, key.Right.Column})
			case onRight && key.Right.Column == o.column:
				add(&left, offer{o.filter, key.Left.Column})
			}
		}
	}
	return left, early(right)
}

// renamed returns the offers whose columns are copies of the input's, under those names.
func renamed(offers []offer, columns []plan.Column, exprs []*plan.Expr) (below []offer) {
	for _, o := range offers {
		if i := plan.Position(columns, o.column); i >= 0 && exprs[i].Op == plan.OpColumn {
			below = append(below, offer{o.filter, exprs[i].Column})
		}
	}
	return below
}

// early leaves out sorts' bounds, which come too late for an input that is read whole first.
func early(offers []offer) []offer {
	return only(offers, func(o offer) bool { return !o.filter.bound })
}

func only(offers []offer, keep func(offer) bool) []offer {
	return slices.DeleteFunc(slices.Clone(offers), func(o offer) bool { return !keep(o) })
}
