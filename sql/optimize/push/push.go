// Package push applies each condition of a plan as early as it can, and
// simplifies the joins that conditions make simpler.
//
// A condition that can raise an error is the exception. It stays behind the
// conditions written before it, and above the joins that drop rows, since any
// of those may be its guard. Only one that ties two tables together takes part
// in their join, which could not be run without it.
package push

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/fact"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// Filters returns an equivalent of root, which has no Dependent join and no
// join keys, with its constants folded and its conditions pushed down.
func Filters(root plan.Node) plan.Node {
	p := pusher{readers: map[plan.SharedID][]*plan.Expr{}}
	return p.fresh(root, nil)
}

type pusher struct {
	// readers has, for each Read so far, what it needs of the shared rows.
	readers map[plan.SharedID][]*plan.Expr
	// required has columns where a row with NULL is dropped further up, with no
	// effect on any other row.
	required scalar.Columns
}

// fresh is node below an operator where one row affects others.
func (p pusher) fresh(n plan.Node, conditions []*plan.Expr) plan.Node {
	p.required = scalar.Columns{}
	return p.node(n, conditions)
}

// node returns the rows of n that pass conditions, which are as scalar.Conjuncts gives them.
func (p pusher) node(n plan.Node, conditions []*plan.Expr) plan.Node {
	if slices.ContainsFunc(conditions, scalar.Never) {
		return &plan.Values{Columns: fact.Output(n)}
	}
	scalar.EachRequired(conditions, p.required.Add)
	switch n := n.(type) {
	case *plan.Filter:
		return p.node(n.Input, slices.Concat(scalar.Conjuncts(n.Conditions...), conditions))
	case *plan.Scan:
		scan := *n
		scan.Filters = cheapFirst(slices.Concat(n.Filters, conditions))
		return &scan
	case *plan.Values:
		return filter(n, conditions)
	case *plan.Sort:
		return plan.MapInputs(n, func(input plan.Node) plan.Node { return p.node(input, conditions) })
	case *plan.Join:
		return p.join(n, conditions)
	case *plan.Union:
		return p.union(n, conditions)
	case *plan.With:
		return p.with(n, conditions)
	case *plan.Read:
		return p.read(n, conditions)
	case *plan.Limit:
		if n.Fence {
			safe := slices.DeleteFunc(slices.Clone(conditions), scalar.CanTell)
			risky := slices.DeleteFunc(slices.Clone(conditions), func(e *plan.Expr) bool { return !scalar.CanTell(e) })
			return filter(plan.MapInputs(n, func(input plan.Node) plan.Node { return p.fresh(input, safe) }), risky)
		}
	}
	n = plan.MapExprs(n, scalar.Fold)
	next := p.fresh
	if project, ok := n.(*plan.Project); ok {
		next = p.node
		for i, c := range project.Columns {
			if p.required[c.ID] {
				scalar.EachStrict(project.Exprs[i], p.required.Add)
			}
		}
	}
	var below []*plan.Expr
	if values := passed(n); len(values) > 0 {
		below, conditions = translate(conditions, values)
	}
	return filter(plan.MapInputs(n, func(input plan.Node) plan.Node { return next(input, below) }), conditions)
}

// maxRepeated is the most terms that are computed once for a condition, and
// again for the rows that pass it.
const maxRepeated = 8

// passed returns the columns of n on which a condition may as well be applied
// to its input, with their values there.
func passed(n plan.Node) scalar.Bindings {
	values := scalar.Bindings{}
	switch n := n.(type) {
	case *plan.Project:
		values = scalar.Bind(n.Columns, n.Exprs)
	case *plan.Aggregate:
		values = scalar.Bind(n.Columns, n.Keys)
	case *plan.Window:
		values = partitionColumns(n)
	case *plan.Draw:
		if !n.Ordered() {
			columns := fact.Output(n.Input)
			values = scalar.Bind(columns, scalar.Refs(columns))
		}
	case *plan.Expand:
		values = scalar.Unvaried(n)
	}
	for id, e := range values {
		if scalar.Size(e) > maxRepeated || scalar.CanFail(e) {
			delete(values, id)
		}
	}
	return values
}

// partitionColumns returns the columns that n is partitioned by, and their copies.
func partitionColumns(n *plan.Window) scalar.Bindings {
	source := n.Input
	for w, ok := source.(*plan.Window); ok; w, ok = source.(*plan.Window) {
		source = w.Input
	}
	var definitions scalar.Bindings
	if p, ok := source.(*plan.Project); ok {
		definitions = scalar.Bind(p.Columns, p.Exprs)
	}
	values := scalar.Bindings{}
	for _, c := range fact.Output(source) {
		own := definitions[c.ID]
		if slices.ContainsFunc(n.Partition, func(id plan.ColumnID) bool { return id == c.ID || own != nil && own.Equal(definitions[id]) }) {
			values[c.ID] = c.Ref()
		}
	}
	return values
}

// maxGrown is the size past which a condition takes in no computed columns.
// Without it, stacked projections could double a condition each.
const maxGrown = 128

// translate divides conditions into those restated in terms of values, and those that must stay.
func translate(conditions []*plan.Expr, values scalar.Bindings) (below, above []*plan.Expr) {
	for _, e := range conditions {
		large := scalar.Size(e) > maxGrown
		missing := func(id plan.ColumnID) bool { return values[id] == nil || large && len(values[id].Args) > 0 }
		if !scalar.Reads(e, missing) && (len(above) == 0 || !scalar.CanFail(e)) {
			below = append(below, values.Apply(e))
			continue
		}
		above = append(above, e)
		for _, implied := range scalar.Implied(e, missing) {
			below = append(below, values.Apply(implied))
		}
	}
	return scalar.Conjuncts(below...), above
}

func (p pusher) union(n *plan.Union, conditions []*plan.Expr) plan.Node {
	union := &plan.Union{Columns: n.Columns}
	for _, b := range n.Branches {
		below, _ := translate(conditions, renamed(n.Columns, b.From))
		if input := p.fresh(b.Input, below); !isEmpty(input) {
			union.Branches = append(union.Branches, plan.Branch{Input: input, From: b.From})
		}
	}
	if len(union.Branches) == 0 {
		return &plan.Values{Columns: n.Columns}
	}
	return union
}

func renamed(columns []plan.Column, from []plan.ColumnID) scalar.Bindings {
	values := make(scalar.Bindings, len(columns))
	for i, c := range columns {
		values[c.ID] = plan.Column{ID: from[i], Name: c.Name, Type: c.Type}.Ref()
	}
	return values
}

func isEmpty(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Values:
		return len(n.Rows) == 0
	case *plan.Project:
		return isEmpty(n.Input)
	case *plan.Filter:
		return isEmpty(n.Input)
	default:
		return false
	}
}

func (p pusher) read(n *plan.Read, conditions []*plan.Expr) plan.Node {
	safe := scalar.And(scalar.Implied(scalar.And(conditions), func(plan.ColumnID) bool { return false }))
	p.readers[n.ID] = append(p.readers[n.ID], renamed(n.Columns, n.From).Apply(safe))
	return filter(n, conditions)
}

// maxSharedFilter bounds the terms that a With takes from its readers,
// which could otherwise double along a chain of them.
const maxSharedFilter = 128

// with computes only the rows that some reader keeps.
func (p pusher) with(n *plan.With, conditions []*plan.Expr) plan.Node {
	c := *n
	if c.Input = p.node(n.Input, conditions); len(p.readers[n.ID]) == 0 {
		return c.Input
	}
	var wanted []*plan.Expr
	room := maxSharedFilter
	for _, e := range scalar.Conjuncts(scalar.Or(p.readers[n.ID])) {
		if size := scalar.Size(e); size <= room {
			wanted, room = append(wanted, e), room-size
		}
	}
	c.Definition = p.fresh(n.Definition, wanted)
	return &c
}

func filter(n plan.Node, conditions []*plan.Expr) plan.Node {
	if len(conditions) == 0 {
		return n
	}
	if f, ok := n.(*plan.Filter); ok {
		n, conditions = f.Input, slices.Concat(f.Conditions, conditions)
	}
	return &plan.Filter{Input: n, Conditions: cheapFirst(conditions)}
}

// isSimple reports whether e only compares columns and constants, so it cannot fail.
func isSimple(e *plan.Expr) bool {
	return (e.Op.IsComparison() || e.Op == plan.OpIn || e.Op == plan.OpIsNull) &&
		!slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return len(arg.Args) > 0 })
}

// cheapFirst drops repeats, and moves simple conditions to the front, those on text behind the others.
func cheapFirst(conditions []*plan.Expr) []*plan.Expr {
	var byCost [3][]*plan.Expr
	for _, e := range scalar.Distinct(conditions) {
		switch {
		case !isSimple(e):
			byCost[2] = append(byCost[2], e)
		case e.Args[0].Type.Class() == types.Text:
			byCost[1] = append(byCost[1], e)
		default:
			byCost[0] = append(byCost[0], e)
		}
	}
	return slices.Concat(byCost[:]...)
}
