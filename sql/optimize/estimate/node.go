package estimate

import (
	"github.com/cistern-db/cistern/sql/optimize/joingraph"
	"github.com/cistern-db/cistern/sql/plan"
)

const (
	unknownRows     = 1000 // of a table without statistics
	recursiveRounds = 10
)

// Estimator estimates the nodes of one plan, each of them once. It is not for concurrent use.
type Estimator struct {
	tables Tables
	nodes  map[plan.Node]*Relation
	shared map[plan.SharedID]*Relation
}

// New returns an Estimator that has seen root, and so knows what its Reads read.
func New(root plan.Node, tables Tables) *Estimator {
	e := &Estimator{tables: tables, nodes: map[plan.Node]*Relation{}, shared: map[plan.SharedID]*Relation{}}
	e.Of(root)
	return e
}

// Of estimates a node of the plan, or of a rewrite of it.
func (e *Estimator) Of(n plan.Node) *Relation {
	r := e.nodes[n]
	if r == nil {
		r = e.estimate(n)
		e.nodes[n] = r
	}
	return r
}

func (e *Estimator) estimate(n plan.Node) *Relation {
	if joingraph.IsTree(n) {
		g := joingraph.Of(n)
		joins := e.Joins(g)
		for part, leaves := range g.Parts {
			e.nodes[part] = joins.relation(leaves)
		}
		return e.nodes[n]
	}
	switch n := n.(type) {
	case *plan.Scan:
		return e.Table(n).filtered(n.Filters)
	case *plan.Values:
		rows := float64(len(n.Rows))
		return newRelation(rows, func(plan.ColumnID) Values { return exactly(rows) })
	case *plan.Filter:
		return e.Of(n.Input).filtered(n.Conditions)
	case *plan.Project:
		input := e.Of(n.Input)
		return listed(input.Rows, n.Columns, func(i int) Values { return input.Expr(n.Exprs[i]) })
	case *plan.Aggregate:
		return grouped(e.Of(n.Input), n)
	case *plan.Expand:
		return expanded(e.Of(n.Input), n)
	case *plan.Draw:
		return drawn(e.Of(n.Input), n)
	case *plan.Window:
		return windowed(e.Of(n.Input), n)
	case *plan.Sort:
		input := e.Of(n.Input)
		if n.Top > 0 {
			return input.resized(min(input.Rows, float64(n.Top)))
		}
		return input
	case *plan.Limit:
		input := e.Of(n.Input)
		return input.resized(min(input.Rows-float64(n.Offset), float64(n.Count)))
	case *plan.Join:
		return e.fullJoin(n)
	case *plan.Union:
		return e.union(n.Columns, n.Branches...)
	case *plan.With:
		e.shared[n.ID] = e.Of(n.Definition)
		return e.Of(n.Input)
	case *plan.Recursive:
		e.shared[n.ID] = e.union(n.Columns, n.Anchor)
		rows := e.shared[n.ID].Rows + recursiveRounds*e.Of(n.Step.Input).Rows
		return listed(rows, nil, nil)
	case *plan.Read:
		if shared := e.shared[n.ID]; shared != nil {
			return listed(shared.Rows, n.Columns, func(i int) Values { return shared.Column(n.From[i]) })
		}
	case *plan.Exchange:
		return e.Of(n.Input)
	}
	return listed(unknownRows, nil, nil)
}

// listed returns a relation whose columns are found by their position.
func listed(rows float64, columns []plan.Column, at func(int) Values) *Relation {
	return newRelation(rows, func(id plan.ColumnID) Values {
		if i := plan.Position(columns, id); i >= 0 {
			return at(i)
		}
		return unknown(rows)
	})
}

// Table estimates what a scan reads, before its filters.
func (e *Estimator) Table(n *plan.Scan) *Relation {
	t := &Table{Rows: unknownRows}
	if e.tables != nil && !n.Slice.Changes { // a table's size says nothing of its changes
		if known := e.tables(n.Table); known != nil {
			t = known
		}
	}
	from := &source{max(float64(t.Rows), 1)}
	return listed(from.rows, n.Columns, func(i int) Values {
		v := unknown(from.rows)
		if c, ok := t.Columns[n.Fields[i]]; ok {
			if c.Distinct > 0 {
				v = exactly(float64(min(c.Distinct, t.Rows-c.Nulls)))
			}
			v = v.between(n.Columns[i].Type, c.Min, c.Max)
			v.Nulls = min(float64(c.Nulls)/from.rows, 1)
		}
		v.source = from
		return v
	})
}

// groups estimates the combinations of keys in r. Those of one source have no more than its rows.
func (r *Relation) groups(keys []Values) float64 {
	var sources []*source // in order, so that rounding never varies
	combinations := map[*source]float64{}
	for _, v := range keys {
		if combinations[v.source] == 0 {
			sources, combinations[v.source] = append(sources, v.source), 1
		}
		n := combinations[v.source] * v.Distinct
		if v.source != nil {
			n = min(n, max(v.source.rows, v.Distinct))
		}
		combinations[v.source] = min(n, r.Rows)
	}
	groups := 1.0
	for _, s := range sources {
		groups = min(groups*combinations[s], r.Rows)
	}
	return groups
}

func grouped(input *Relation, n *plan.Aggregate) *Relation {
	keys := make([]Values, len(n.Keys))
	for i, key := range n.Keys {
		keys[i] = input.Expr(key)
	}
	from := &source{input.groups(keys)}
	return listed(from.rows, n.Columns, func(i int) Values {
		v := unknown(from.rows)
		if i < len(keys) {
			v = keys[i]
		} else if n.Phase != plan.Whole {
			v.total = true
		} else if call := n.Calls[i-len(keys)]; call.Func == plan.Min || call.Func == plan.Max {
			v = input.Expr(call.Arg)
		} else {
			v.total = true
		}
		v.source = from
		return v
	})
}

func expanded(input *Relation, n *plan.Expand) *Relation {
	return listed(input.Rows*float64(len(n.Sets)), n.Columns, func(i int) Values {
		values, weights := make([]Values, len(n.Sets)), make([]float64, len(n.Sets))
		for s, set := range n.Sets {
			values[s], weights[s] = input.Expr(set[i]), 1
		}
		return either(values, weights)
	})
}

func drawn(input *Relation, n *plan.Draw) *Relation {
	return newRelation(input.Rows, func(id plan.ColumnID) Values {
		if id == n.Column.ID {
			return unknown(input.Rows)
		}
		return input.Column(id)
	})
}

func windowed(input *Relation, n *plan.Window) *Relation {
	return newRelation(input.Rows, func(id plan.ColumnID) Values {
		i := plan.Position(n.Columns, id)
		if i < 0 {
			return input.Column(id)
		}
		if f := n.Calls[i].Func; f != plan.RowNumber && f != plan.Rank && f != plan.DenseRank {
			return unknown(input.Rows)
		}
		keys := make([]Values, len(n.Partition))
		for k, id := range n.Partition {
			keys[k] = input.Column(id)
		}
		v := exactly(input.Rows / input.groups(keys))
		v.bounded, v.lo, v.hi, v.unit = true, 1, v.Distinct, 1
		return v
	})
}

func (e *Estimator) union(columns []plan.Column, branches ...plan.Branch) *Relation {
	from, weights := &source{}, make([]float64, len(branches))
	for b, branch := range branches {
		weights[b] = e.Of(branch.Input).Rows
		from.rows += weights[b]
	}
	return listed(from.rows, columns, func(i int) Values {
		if len(branches) == 0 {
			return exactly(1)
		}
		values := make([]Values, len(branches))
		for b, branch := range branches {
			values[b] = e.Of(branch.Input).Column(branch.From[i])
		}
		v := either(values, weights)
		v.source = from
		return v
	})
}

func (e *Estimator) fullJoin(n *plan.Join) *Relation {
	left, right, rightColumns := e.Of(n.Left), e.Of(n.Right), n.Right.Output()
	isRight := func(id plan.ColumnID) bool { return plan.Position(rightColumns, id) >= 0 }
	column := func(id plan.ColumnID) Values {
		if isRight(id) {
			return right.Column(id)
		}
		return left.Column(id)
	}
	both, conditions := newRelation(maxRows, column), joingraph.Conditions(n)
	ofLeft := matching(both, right, isRight, conditions)
	ofRight := matching(both, left, func(id plan.ColumnID) bool { return !isRight(id) }, conditions)
	return newRelation(left.Rows*right.Rows*ofLeft.share+left.Rows*(1-ofLeft.found)+right.Rows*(1-ofRight.found), column)
}
