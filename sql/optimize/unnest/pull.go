package unnest

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/fact"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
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
		if input, conditions, ok := p.pull(n.Input); ok && !p.itself(n) {
			return p.project(n, input, conditions), conditions, true
		}
	case *plan.Aggregate:
		if len(n.Keys) > 0 || n == p.optional {
			return p.aggregate(n)
		}
	case *plan.Window:
		if input, keys, conditions, ok := p.partitions(n.Input); ok && !p.itself(n) {
			c := *n
			c.Input, c.Partition = input, append(idsOf(keys), n.Partition...)
			return &c, conditions, true
		}
	}
	return nil, nil, false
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
	if !ok || p.itself(n) {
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
		if p.itself(project) {
			return nil, nil, false
		}
		n = p.project(project, n, conditions)
	}
	return n, conditions, true
}

// nullWhenEmpty returns the Aggregate without keys that n is computed from, if
// n is all NULL when that has no input. An outer join then needs no such row.
func nullWhenEmpty(n plan.Node) *plan.Aggregate {
	null := scalar.Columns{}
	var source func(plan.Node) *plan.Aggregate
	source = func(n plan.Node) *plan.Aggregate {
		switch n := n.(type) {
		case *plan.Filter:
			return source(n.Input)
		case *plan.Project:
			a := source(n.Input)
			for i, e := range n.Exprs {
				null[n.Columns[i].ID] = scalar.IsNullWhen(e, null.Has)
			}
			return a
		case *plan.Aggregate:
			if len(n.Keys) == 0 {
				for i, call := range n.Calls {
					null[n.Columns[i].ID] = !call.IsCount()
				}
				return n
			}
		}
		return nil
	}
	if a := source(n); a != nil && !slices.ContainsFunc(n.Output(), func(c plan.Column) bool { return !null[c.ID] }) {
		return a
	}
	return nil
}

// oneRow unnests a join whose right side always has exactly one row, or returns nil.
func (p puller) oneRow(j *plan.Join) plan.Node {
	always := len(j.Conditions) == 0 && (j.Kind == plan.LeftOuter || j.Kind == plan.Mark)
	if !always && j.Kind != plan.Inner {
		return nil
	}
	switch n := p.beside(j.Left, j.Right); {
	case n == nil:
		return nil
	case j.Kind != plan.Mark:
		return filter(n, j.Conditions)
	case j.Test == nil:
		return extend(j.Left, []plan.Column{j.Mark}, []*plan.Expr{scalar.Bool(true)})
	default:
		return extend(n, []plan.Column{j.Mark}, []*plan.Expr{j.Test})
	}
}

// beside gives each row of left the columns of the one row of right, or returns nil.
func (p puller) beside(left, right plan.Node) plan.Node {
	switch n := right.(type) {
	case *plan.Values:
		if len(n.Rows) == 1 {
			return extend(left, n.Columns, n.Rows[0])
		}
	case *plan.Project:
		if input := p.beside(left, n.Input); input != nil {
			kept := fact.Output(left)
			return &plan.Project{Input: input, Columns: slices.Concat(kept, n.Columns), Exprs: append(scalar.Refs(kept), n.Exprs...)}
		}
	case *plan.Aggregate:
		if len(n.Keys) > 0 {
			return nil
		}
		if groups, conditions, ok := p.aggregate(n); ok {
			return withEmptyGroups(left, groups, conditions, p.ids)
		}
	}
	return nil
}
