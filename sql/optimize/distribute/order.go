package distribute

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// sort has each node find its own leading rows, if only those are needed.
func (p *planner) sort(n *plan.Sort) placed {
	if n.Top == 0 {
		return gather(p.place(n.Input, tableOrder), tableOrder).under(n)
	}
	in := p.place(n.Input, tieOrder)
	if in.site != divided {
		return in.alone(n)
	}
	final := &plan.Sort{Keys: n.Keys, Top: n.Top}
	if !in.inOrder {
		return gather(in.under(n), anyOrder).under(final)
	}
	// Ties fall as on one node, so that pages neither repeat nor skip a row.
	place := p.ids.Column("place", types.Of(types.BigInt))
	final.Keys = append(slices.Clip(n.Keys), plan.SortKey{Column: place.ID, NullsFirst: true})
	in = in.under(&plan.Draw{Column: place, Func: plan.Place}).under(n)
	columns := n.Output()
	return gather(in, tieOrder).under(final).under(&plan.Project{Columns: columns, Exprs: scalar.Refs(columns)})
}

func (p *planner) limit(n *plan.Limit) placed {
	in := p.place(n.Input, tableOrder)
	out := gather(in, tableOrder)
	if in.site == divided {
		out.node.(*plan.Exchange).Limit = max(n.Offset+n.Count, 0) // a sum that wraps is no limit
	}
	return out.alone(n)
}

func (p *planner) window(n *plan.Window) placed {
	var keys []*plan.Expr
	for _, id := range n.Partition {
		columns := n.Input.Output()
		keys = append(keys, columns[plan.Position(columns, id)].Ref())
	}
	spreads, o := len(keys) > 0 && p.estimates.Of(n.Input).Rows > fewRows, tableOrder
	if spreads {
		o = anyOrder
	}
	switch in := p.place(n.Input, o); {
	case in.among(keys) != nil:
		return in.under(n)
	case in.site == divided && spreads:
		return shuffle(in, keys).under(n)
	default:
		return gather(in, o).alone(n)
	}
}
