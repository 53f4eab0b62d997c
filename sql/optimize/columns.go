package optimize

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/fact"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
)

// dropColumns removes the columns, and the work for them, that nothing reads.
// The last time, it also tells each join which columns to yield.
func dropColumns(root plan.Node, last bool) plan.Node {
	p := &pruner{last: last, since: map[plan.ColumnID]int{}}
	for _, c := range root.Output() {
		p.need(c.ID)
	}
	return p.node(root)
}

// A pruner works from the top down. An id means one value in the whole plan, so
// one record of the needed columns serves all nodes.
type pruner struct {
	last bool
	// since has the order in which columns were first needed, from 1.
	since map[plan.ColumnID]int
}

func (p *pruner) need(id plan.ColumnID) {
	if p.since[id] == 0 {
		p.since[id] = len(p.since) + 1
	}
}

func (p *pruner) needs(c plan.Column) bool { return p.since[c.ID] > 0 }

// needed returns those of items whose columns are needed.
func needed[T any](p *pruner, columns []plan.Column, items []T) (kept []T) {
	for i, c := range columns {
		if p.needs(c) {
			kept = append(kept, items[i])
		}
	}
	return kept
}

func (p *pruner) node(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		return p.scan(n)
	case *plan.Join:
		return p.join(n)
	case *plan.With: // the readers say what is needed of the definition
		c := *n
		c.Input = p.node(n.Input)
		c.Definition = p.node(n.Definition)
		return &c
	case *plan.Draw:
		if !p.needs(n.Column) && n.Func != plan.Sleep {
			return p.node(n.Input)
		}
	case *plan.Window:
		if !slices.ContainsFunc(n.Columns, p.needs) {
			return p.node(n.Input)
		}
	}
	n = p.trim(n)
	plan.EachUse(n, p.need)
	return plan.MapInputs(n, p.node)
}

// trim drops the columns that n makes in vain.
func (p *pruner) trim(n plan.Node) plan.Node {
	keep := func(columns []plan.Column) []plan.Column { return needed(p, columns, columns) }
	rows := func(columns []plan.Column, all [][]*plan.Expr) [][]*plan.Expr {
		kept := make([][]*plan.Expr, len(all))
		for i, row := range all {
			kept[i] = needed(p, columns, row)
		}
		return kept
	}
	branch := func(b plan.Branch) plan.Branch {
		return plan.Branch{Input: b.Input, From: needed(p, n.Output(), b.From)}
	}
	switch n := n.(type) {
	case *plan.Values:
		if columns := keep(n.Columns); len(columns) < len(n.Columns) {
			return &plan.Values{Columns: columns, Rows: rows(n.Columns, n.Rows)}
		}
	case *plan.Project:
		return &plan.Project{Input: n.Input, Columns: keep(n.Columns), Exprs: needed(p, n.Columns, n.Exprs)}
	case *plan.Expand:
		c := *n
		c.Columns, c.Sets = keep(n.Columns), rows(n.Columns, n.Sets)
		return &c
	case *plan.Aggregate:
		c, keys, calls := *n, n.Columns[:len(n.Keys)], n.Columns[len(n.Keys):]
		c.Columns, c.Calls = slices.Concat(keys, keep(calls)), needed(p, calls, n.Calls)
		return &c
	case *plan.Window:
		c := *n
		c.Columns, c.Calls = keep(n.Columns), needed(p, n.Columns, n.Calls)
		return &c
	case *plan.Union:
		c := &plan.Union{Columns: keep(n.Columns)}
		for _, b := range n.Branches {
			c.Branches = append(c.Branches, branch(b))
		}
		return c
	case *plan.Recursive:
		p.needForNextRound(n)
		c := *n
		c.Columns, c.Anchor, c.Step = keep(n.Columns), branch(n.Anchor), branch(n.Step)
		return &c
	case *plan.Read:
		for _, use := range n.Dynamic {
			p.need(use.Column)
		}
		c := *n
		c.Columns, c.From = keep(n.Columns), needed(p, n.Columns, n.From)
		return &c
	}
	return n
}

// needForNextRound keeps the columns that tell rows apart, or that the step reads.
func (p *pruner) needForNextRound(n *plan.Recursive) {
	used := scalar.Columns{}
	plan.Walk(n.Step.Input, func(part plan.Node) { plan.EachUse(part, used.Add) })
	for _, id := range n.Step.From {
		used.Add(id)
	}
	plan.Walk(n.Step.Input, func(part plan.Node) {
		if read, ok := part.(*plan.Read); ok && read.ID == n.ID {
			for i, c := range read.Columns {
				if used[c.ID] {
					p.need(read.From[i])
				}
			}
		}
	})
	if n.Distinct {
		for _, c := range n.Columns {
			p.need(c.ID)
		}
	}
}

func (p *pruner) join(n *plan.Join) plan.Node {
	if !p.last && p.addsNothing(n) {
		return p.node(n.Left)
	}
	above := len(p.since)
	plan.EachUse(n, p.need)
	j := plan.MapInputs(n, p.node).(*plan.Join)
	if p.last {
		j.Columns = slices.DeleteFunc(fact.Output(j), func(c plan.Column) bool { return !p.needs(c) || p.since[c.ID] > above })
		j.NoColumns = len(j.Columns) == 0
	}
	return j
}

// addsNothing reports whether j yields each left row once, with no needed column of its own.
func (p *pruner) addsNothing(j *plan.Join) bool {
	return j.Kind == plan.Mark && !p.needs(j.Mark) ||
		j.Kind == plan.LeftOuter && !slices.ContainsFunc(fact.Output(j.Right), p.needs) && fact.MatchesOnce(j)
}

func (p *pruner) scan(n *plan.Scan) *plan.Scan {
	filtered := scalar.Columns{}
	plan.EachUse(n, filtered.Add)
	for _, use := range n.Dynamic {
		filtered.Add(use.Column)
	}
	kept := *n
	kept.Columns, kept.Fields, kept.Hidden = needed(p, n.Columns, n.Columns), needed(p, n.Columns, n.Fields), 0
	for i, c := range n.Columns {
		if filtered[c.ID] && !p.needs(c) {
			kept.Columns, kept.Fields = append(kept.Columns, c), append(kept.Fields, n.Fields[i])
			kept.Hidden++
		}
	}
	return &kept
}
