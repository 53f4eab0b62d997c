package unnest

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/fact"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// A puller lifts the conditions that read outer columns out of a subquery.
type puller struct {
	ids *plan.IDs
	correlation
	// optional is an Aggregate without keys that need yield no row from none.
	optional *plan.Aggregate
}

// pull returns rows that depend on no outer column, and the conditions that
// select n's from among them.
func (p puller) pull(n plan.Node) (_ plan.Node, conditions []*plan.Expr, ok bool) {
	if !p.nodes[n] {
		return n, nil, true
	}
	switch n := n.(type) {
	case *plan.Filter:
		input, conditions, ok := p.pull(n.Input)
		kept, conditions := p.divide(n.Conditions, conditions)
		return filter(input, kept), conditions, ok
	case *plan.Join:
		return p.join(n)
	case *plan.Sort:
		return p.pull(n.Input)
	case *plan.With:
		c := *n
		c.Input, conditions, ok = p.pull(n.Input)
		return &c, conditions, ok && !p.nodes[n.Definition]
	case *plan.Limit:
		return p.limit(sliceOf(n))
	case *plan.Project:
		if input, conditions, ok := p.pull(n.Input); ok && p.passes(n) {
			return p.project(n, input, conditions), conditions, true
		}
	case *plan.Aggregate:
		if len(n.Keys) > 0 || n == p.optional {
			return p.aggregate(n)
		}
	case *plan.Window:
		if input, keys, conditions, ok := p.partitions(n.Input); ok && p.passes(n) {
			c := *n
			c.Input, c.Partition = input, append(idsOf(keys), n.Partition...)
			return &c, conditions, true
		}
	}
	return nil, nil, false
}

// passes reports whether conditions may be pulled through n, which then sees
// rows that no outer row asks for, and must not fail on them. Arithmetic on a
// group's totals is let through: it has 38 digits or a DOUBLE's range.
func (p puller) passes(n plan.Node) bool {
	totals := false
	if project, ok := n.(*plan.Project); ok {
		input := project.Input
		if having, ok := input.(*plan.Filter); ok {
			input = having.Input
		}
		_, totals = input.(*plan.Aggregate)
	}
	safe := !p.itself(n)
	plan.MapExprs(n, func(e *plan.Expr) *plan.Expr {
		roomy := e.Type.Kind == types.Decimal || e.Type.Kind == types.Double
		safe = safe && (totals && roomy || !scalar.CanFail(scalar.Fold(e)))
		return e
	})
	return safe
}

// divide adds to pulled the conditions that read outer columns, and those that
// a pulled one may be guarding.
func (p puller) divide(conditions, pulled []*plan.Expr) (kept, _ []*plan.Expr) {
	for _, e := range scalar.Conjuncts(conditions...) {
		if scalar.Reads(e, p.outer.Has) || len(pulled) > 0 && scalar.CanFail(e) && !scalar.MayLink(e) {
			pulled = append(pulled, e)
		} else {
			kept = append(kept, e)
		}
	}
	return kept, pulled
}

func (p puller) join(n *plan.Join) (_ plan.Node, conditions []*plan.Expr, ok bool) {
	// A Single join must not look for second matches of rows that a condition removes.
	if n.Kind == plan.Single || n.Kind != plan.Inner && (!keepsLeft(n.Kind) || p.nodes[n.Right] || p.itself(n)) {
		return nil, nil, false
	}
	c := *n
	c.Left, conditions, ok = p.pull(n.Left)
	if ok && n.Kind == plan.Inner {
		var more []*plan.Expr
		c.Right, more, ok = p.pull(n.Right)
		c.Conditions, conditions = p.divide(n.Conditions, append(conditions, more...))
	}
	return &c, conditions, ok
}

// project returns n over input, passing on the columns that conditions read.
func (p puller) project(n *plan.Project, input plan.Node, conditions []*plan.Expr) plan.Node {
	read := scalar.Columns{}
	for _, e := range conditions {
		e.EachColumn(read.Add)
	}
	for _, c := range n.Columns {
		delete(read, c.ID)
	}
	more := slices.DeleteFunc(fact.Output(input), func(c plan.Column) bool { return !read[c.ID] })
	return &plan.Project{Input: input, Columns: slices.Concat(n.Columns, more), Exprs: slices.Concat(n.Exprs, scalar.Refs(more))}
}

// pullKeys is pull for an operator that works on groups of rows. The conditions
// must select whole groups of keys; over restates them for columns that hold those.
func (p puller) pullKeys(n plan.Node) (_ plan.Node, keys []*plan.Expr, over func([]plan.Column) []*plan.Expr, ok bool) {
	n, conditions, ok := p.pull(n)
	if !ok {
		return nil, nil, nil, false
	}
	own := fact.Columns(n)
	var set scalar.Set
	for _, e := range conditions {
		if inside, _, ok := scalar.Sides(e, own); ok {
			set.Add(inside)
		} else if scalar.Reads(e, own.Has) {
			return nil, nil, nil, false
		}
	}
	return n, set.List, func(columns []plan.Column) []*plan.Expr {
		for i, e := range conditions {
			if inside, outside, ok := scalar.Sides(e, own); ok {
				conditions[i] = e.WithArgs([]*plan.Expr{outside, columns[set.Find(inside)].Ref()})
			}
		}
		return conditions
	}, true
}

func (p puller) aggregate(n *plan.Aggregate) (_ *plan.Aggregate, conditions []*plan.Expr, ok bool) {
	input, keys, over, ok := p.pullKeys(n.Input)
	if !ok || !p.passes(n) {
		return nil, nil, false
	}
	groups, columns := groupAlso(n, input, keys, p.ids)
	return groups, over(columns), true
}

// partitions is pullKeys with the keys computed.
func (p puller) partitions(n plan.Node) (_ plan.Node, keys []plan.Column, conditions []*plan.Expr, ok bool) {
	n, exprs, over, ok := p.pullKeys(n)
	if !ok {
		return nil, nil, nil, false
	}
	keys = columnsFor(exprs, p.ids)
	return extend(n, keys, exprs), keys, over(keys), true
}

func (p puller) limit(s slice) (_ plan.Node, conditions []*plan.Expr, ok bool) {
	n, keys, conditions, ok := p.partitions(s.input)
	if !ok {
		return nil, nil, false
	}
	n = s.each(n, keys, p.ids)
	for _, project := range slices.Backward(s.between) {
		if !p.passes(project) {
			return nil, nil, false
		}
		n = p.project(project, n, conditions)
	}
	return n, conditions, true
}
