package unnest

import (
	"fmt"
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/fact"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
)

const domainName = "outer rows"

// A domain is the distinct values of some columns of a join's left side.
type domain struct {
	ids     *plan.IDs
	left    plan.SharedID
	columns []plan.Column
	correlation
	// tagsOf has the tags of shared rows that depend on the domain.
	tagsOf map[plan.SharedID][]plan.Column
}

// overDomain computes the left side of j once, and its right side once for all
// the values that the left has in the free columns. It may change j.
func overDomain(j *plan.Join, free scalar.Columns, ids *plan.IDs) plan.Node {
	output := fact.Output(j.Left)
	d := &domain{ids: ids, left: ids.Shared(), tagsOf: map[plan.SharedID][]plan.Column{}}
	outer := scalar.Columns{}
	for _, c := range output {
		if free[c.ID] {
			d.columns, outer[c.ID] = append(d.columns, c), true
		}
	}
	if len(outer) == 0 { // it depends only on a query further out
		return j
	}
	d.correlation = correlate(j.Right, outer)
	right, tags := d.push(j.Right)
	with := &plan.With{ID: d.left, Name: domainName, Definition: j.Left}
	j.Left = &plan.Read{ID: d.left, Name: domainName, Columns: output, From: idsOf(output)}
	j.Right, j.Conditions = right, append(same(d.columns, tags), j.Conditions...)
	with.Input = relax(j)
	return with
}

func same(left, right []plan.Column) []*plan.Expr {
	conditions := make([]*plan.Expr, len(left))
	for i := range left {
		conditions[i] = plan.Predicate(plan.OpSame, left[i].Ref(), right[i].Ref())
	}
	return conditions
}

func (d *domain) newTags() []plan.Column { return columnsFor(scalar.Refs(d.columns), d.ids) }

// values yields each value of the domain once.
func (d *domain) values() (plan.Node, []plan.Column) {
	read := &plan.Read{ID: d.left, Name: domainName, Columns: d.newTags(), From: idsOf(d.columns)}
	return groupAlso(&plan.Aggregate{}, read, scalar.Refs(read.Columns), d.ids)
}

// bound returns a copy of n that reads tags in place of the outer columns.
func bound[N plan.Node](d *domain, n N, tags []plan.Column) N {
	return plan.MapExprs(n, scalar.Bind(d.columns, scalar.Refs(tags)).Apply).(N)
}

// push returns the rows that n has for every value of the domain, with further
// columns, the tags, that hold the value.
func (d *domain) push(n plan.Node) (_ plan.Node, tags []plan.Column) {
	if !d.nodes[n] {
		values, tags := d.values()
		return &plan.Join{Kind: plan.Inner, Left: n, Right: values}, tags
	}
	switch n := n.(type) {
	case *plan.Filter:
		input, tags := d.push(n.Input)
		return filter(input, bound(d, n, tags).Conditions), tags
	case *plan.Project:
		input, tags := d.push(n.Input)
		return d.project(n, input, tags), tags
	case *plan.Draw:
		input, tags := d.push(n.Input)
		c := bound(d, n, tags)
		c.Input = input
		return c, tags
	case *plan.Sort:
		return d.push(n.Input)
	case *plan.Limit:
		s := sliceOf(n)
		rows, tags := d.push(s.input)
		rows = s.each(rows, tags, d.ids)
		for _, project := range slices.Backward(s.between) {
			rows = d.project(project, rows, tags)
		}
		return rows, tags
	case *plan.Aggregate:
		return d.aggregate(n)
	case *plan.Expand:
		return d.expand(n)
	case *plan.Window:
		return d.window(n)
	case *plan.Join:
		return d.join(n)
	case *plan.Values:
		return d.rows(n)
	case *plan.Union:
		tags = d.newTags()
		union := &plan.Union{Columns: slices.Concat(n.Columns, tags)}
		for _, b := range n.Branches {
			union.Branches = append(union.Branches, d.branch(b))
		}
		return union, tags
	case *plan.With:
		c := *n
		if d.nodes[n.Definition] {
			c.Definition, d.tagsOf[n.ID] = d.push(n.Definition)
		}
		c.Input, tags = d.push(n.Input)
		return &c, tags
	case *plan.Recursive:
		c := *n
		tags = d.newTags()
		d.tagsOf[n.ID] = tags
		c.Columns, c.Anchor, c.Step = slices.Concat(n.Columns, tags), d.branch(n.Anchor), d.branch(n.Step)
		return &c, tags
	case *plan.Read:
		c := *n
		tags = d.newTags()
		c.Columns, c.From = slices.Concat(n.Columns, tags), slices.Concat(n.From, idsOf(d.tagsOf[n.ID]))
		return &c, tags
	default:
		panic(fmt.Sprintf("unnest: a node of type %T reads outer columns", n))
	}
}

func (d *domain) project(n *plan.Project, input plan.Node, tags []plan.Column) plan.Node {
	return &plan.Project{Input: input, Columns: slices.Concat(n.Columns, tags), Exprs: append(bound(d, n, tags).Exprs, scalar.Refs(tags)...)}
}

func (d *domain) branch(b plan.Branch) plan.Branch {
	input, tags := d.push(b.Input)
	return plan.Branch{Input: input, From: slices.Concat(b.From, idsOf(tags))}
}

func (d *domain) aggregate(n *plan.Aggregate) (plan.Node, []plan.Column) {
	input, tags := d.push(n.Input)
	groups, tags := groupAlso(bound(d, n, tags), input, scalar.Refs(tags), d.ids)
	if len(n.Keys) > 0 {
		return groups, tags
	}
	values, all := d.values()
	return withEmptyGroups(values, groups, same(all, tags), d.ids), all
}

func (d *domain) expand(n *plan.Expand) (plan.Node, []plan.Column) {
	input, below := d.push(n.Input)
	c, tags := bound(d, n, below), d.newTags()
	c.Input, c.Columns = input, slices.Concat(n.Columns, tags)
	for i, set := range c.Sets {
		c.Sets[i] = append(set, scalar.Refs(below)...)
	}
	return c, tags
}

func (d *domain) window(n *plan.Window) (plan.Node, []plan.Column) {
	input, tags := d.push(n.Input)
	c, values := bound(d, n, tags), scalar.Bind(d.columns, scalar.Refs(tags))
	c.Input, c.Order = input, slices.Clone(n.Order)
	c.Partition = append(idsOf(tags), slices.DeleteFunc(slices.Clone(n.Partition), d.outer.Has)...)
	for i, key := range c.Order {
		if tag := values[key.Column]; tag != nil {
			c.Order[i].Column = tag.Column
		}
	}
	return c, tags
}

func (d *domain) rows(n *plan.Values) (plan.Node, []plan.Column) {
	tags := d.newTags()
	union := &plan.Union{Columns: slices.Concat(n.Columns, tags)}
	for _, row := range n.Rows {
		values, own := d.values()
		p := d.project(&plan.Project{Columns: columnsFor(row, d.ids), Exprs: row}, values, own)
		union.Branches = append(union.Branches, plan.Branch{Input: p, From: idsOf(p.Output())})
	}
	return union, tags
}

// join tags a side that depends on the domain, or whose unmatched rows matter.
func (d *domain) join(n *plan.Join) (plan.Node, []plan.Column) {
	left, right := n.Left, n.Right
	var leftTags, rightTags []plan.Column
	if d.nodes[right] || !keepsLeft(n.Kind) {
		right, rightTags = d.push(right)
	}
	if d.nodes[left] || rightTags == nil || n.Kind == plan.FullOuter || n.Kind != plan.Inner && keepsLeft(n.Kind) {
		left, leftTags = d.push(left)
	}
	tags := leftTags
	if tags == nil || !keepsLeft(n.Kind) {
		tags = rightTags
	}
	c := bound(d, n, tags)
	c.Left, c.Right = left, right
	if leftTags != nil && rightTags != nil {
		c.Conditions = append(same(leftTags, rightTags), c.Conditions...)
	}
	if n.Kind != plan.FullOuter {
		return c, tags
	}
	either := make([]*plan.Expr, len(tags))
	for i, tag := range tags {
		either[i] = plan.Apply(plan.OpCoalesce, tag.Type, leftTags[i].Ref(), rightTags[i].Ref())
	}
	tags = d.newTags()
	return extend(c, tags, either), tags
}
