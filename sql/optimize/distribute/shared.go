package distribute

import (
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
)

// with leaves a definition's rows where they are made, unless they are few.
func (p *planner) with(n *plan.With, o order) placed {
	var definition placed
	if p.estimates.Of(n.Definition).Rows <= fewRows {
		definition = gather(p.place(n.Definition, tableOrder), tableOrder)
	} else {
		definition = p.place(n.Definition, anyOrder)
	}
	p.shared[n.ID] = definition
	out := p.place(n.Input, o)
	out.node = &plan.With{ID: n.ID, Name: n.Name, Definition: defined(definition), Input: out.node}
	return out
}

// defined returns a definition that any node may run. Rows on the first node keep their order.
func defined(definition placed) plan.Node {
	if definition.site == first {
		return definition.exchange(&plan.Exchange{Kind: plan.Gather, Ordered: true}, first).node
	}
	return definition.node
}

func (p *planner) read(n *plan.Read) placed {
	from := scalar.Refs(n.Columns)
	for i, e := range from {
		e.Column = n.From[i]
	}
	definition := p.shared[n.ID]
	return placed{node: n, site: definition.site, by: renamed(definition.by, n.Columns, from), sifted: p.sift(n.Dynamic, p.estimates.Of(n))}
}

// recursive runs the rounds on the first node. The divided rows that they read are gathered once, beforehand.
func (p *planner) recursive(n *plan.Recursive) placed {
	var gathered []*plan.With
	var hoist func(plan.Node) plan.Node
	hoist = func(n plan.Node) plan.Node {
		name := ""
		switch n := n.(type) {
		case *plan.Scan:
			name = n.Name
		case *plan.Read:
			name = n.Name
		default:
			return plan.MapInputs(n, hoist)
		}
		leaf := p.place(n, tableOrder)
		if leaf.site != divided {
			return n
		}
		read := &plan.Read{ID: p.ids.Shared(), Name: name, Columns: n.Output()}
		for _, c := range read.Columns {
			read.From = append(read.From, c.ID)
		}
		gathered = append(gathered, &plan.With{ID: read.ID, Name: name, Definition: defined(gather(leaf, tableOrder))})
		return read
	}
	c, anchor := *n, gather(p.place(n.Anchor.Input, tableOrder), tableOrder)
	c.Anchor.Input, c.Step.Input = anchor.node, hoist(n.Step.Input)
	out := placed{node: &c, site: first}
	for _, with := range gathered {
		with.Input, out.node = out.node, with
	}
	return out
}
