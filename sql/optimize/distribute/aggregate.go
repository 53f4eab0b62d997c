package distribute

import (
	"slices"

	"github.com/cistern-db/cistern/sql/exec/aggregate"
	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

func (p *planner) aggregate(n *plan.Aggregate) placed {
	outer, input := p.wish, p.estimates.Of(n.Input)
	p.wish = p.wishOf(n, input)
	in := p.place(n.Input, anyOrder)
	p.wish = outer
	switch {
	case in.site != divided && slices.ContainsFunc(n.Calls, rounds):
		return in.alone(n)
	case in.site != divided || in.among(n.Keys) != nil:
		return in.grouped(n)
	}
	sets, few := distinctSets(n), p.rows(n, in) <= fewRows
	switch {
	case len(sets) == 0 && (few || !hardlyShrinks(n, input)):
		return p.inPhases(n, in, input, few)
	case len(sets) > 0 && !slices.ContainsFunc(sets, func(args []*plan.Expr) bool { return in.among(slices.Concat(n.Keys, args)) == nil }):
		return p.inPhases(n, in, input, few)
	}
	if len(sets) > 0 && !slices.ContainsFunc(n.Calls, countsRepeats) {
		n, in = p.withoutRepeats(n, in, input)
		sets = distinctSets(n)
	}
	switch {
	case len(sets) == 1 && few: // so few keys would not spread the work
		return p.inPhases(n, shuffle(in, slices.Concat(n.Keys, sets[0])), input, few)
	case len(n.Keys) == 0:
		return gather(in, anyOrder).grouped(n)
	default:
		keys := n.Keys
		if len(sets) == 0 {
			keys = picked(n.Keys, p.spreading(n.Keys, input))
		}
		return shuffle(in, keys).grouped(n)
	}
}

func (p *planner) wishOf(n *plan.Aggregate, input *estimate.Relation) wish {
	w, groups := wish{columns: scalar.Columns{}}, p.estimates.Of(n).Rows
	for _, key := range n.Keys {
		if key.Op == plan.OpColumn {
			w.columns.Add(key.Column)
		}
	}
	if groups > fewRows {
		w.worth = loadOf(min(input.Rows, groups*p.nodes), n.Columns).moved() / p.nodes
	}
	return w
}

// grouped returns n over rows whose groups are each on one node.
func (in placed) grouped(n *plan.Aggregate) placed {
	out := in.under(n)
	out.by, out.inOrder = nil, false
	if x, ok := in.node.(*plan.Exchange); ok && x.Kind == plan.Shuffle && in.among(n.Keys) == nil {
		for _, key := range x.Keys { // which are expressions among n's
			out.by = append(out.by, []plan.ColumnID{n.Columns[slices.IndexFunc(n.Keys, key.Equal)].ID})
		}
		return out
	}
	out.by = renamed(in.by, n.Columns, n.Keys)
	return out
}

// rounds reports whether a call's result may depend on the order of its rows.
func rounds(c plan.Call) bool {
	return c.Arg != nil && c.Arg.Type.Class() == types.Approximate && c.Func != plan.Count
}

func isDistinct(c plan.Call) bool { return c.Distinct && c.Func != plan.Min && c.Func != plan.Max }

func countsRepeats(c plan.Call) bool { return !c.Distinct && c.Func != plan.Min && c.Func != plan.Max }

// distinctSets returns the different arguments of DISTINCT calls.
func distinctSets(n *plan.Aggregate) (sets [][]*plan.Expr) {
	for _, c := range n.Calls {
		same := func(args []*plan.Expr) bool { return slices.EqualFunc(args, c.Args(), (*plan.Expr).Equal) }
		if isDistinct(c) && !slices.ContainsFunc(sets, same) {
			sets = append(sets, c.Args())
		}
	}
	return sets
}

// hardlyShrinks reports whether partial groups would be about as large as their rows.
// Several keys are often related, so it believes that only of a single one.
func hardlyShrinks(n *plan.Aggregate, input *estimate.Relation) bool {
	return slices.ContainsFunc(n.Keys, func(key *plan.Expr) bool {
		v := input.Expr(key)
		return !v.Guessed() && 2*v.Distinct > input.Rows
	})
}

// spreading chooses keys to shuffle by: one number that has many values if there
// is one, since it is cheap to hash and later operators may need no more, or else all.
func (p *planner) spreading(keys []*plan.Expr, input *estimate.Relation) (positions []int) {
	best, most := -1, 1000*p.nodes
	for i, key := range keys {
		if v := input.Expr(key); key.Type.Class() == types.Exact && !v.Guessed() && v.Nulls < 0.01 && v.Distinct > most {
			best, most = i, v.Distinct
		}
		positions = append(positions, i)
	}
	if best >= 0 {
		return []int{best}
	}
	return positions
}

// inPhases groups each node's rows, and then merges the groups: on the first node if they are few.
func (p *planner) inPhases(n *plan.Aggregate, in placed, input *estimate.Relation, few bool) placed {
	partial := p.partial(n.Keys)
	partial.Calls = n.Calls
	final := &plan.Aggregate{Columns: n.Columns, Keys: scalar.Refs(partial.Columns), Calls: n.Calls, Phase: plan.Final}
	for i, call := range n.Calls {
		result := n.Columns[len(n.Keys)+i]
		partial.Results = append(partial.Results, result.Type)
		for _, t := range aggregate.Saved(call, result.Type) {
			partial.Columns = append(partial.Columns, p.ids.Column("state", t))
		}
	}
	if few {
		return gather(in.under(partial), anyOrder).grouped(final)
	}
	return shuffle(in.under(partial), picked(final.Keys, p.spreading(n.Keys, input))).grouped(final)
}

func (p *planner) partial(keys []*plan.Expr) *plan.Aggregate {
	partial := &plan.Aggregate{Keys: keys, Phase: plan.Partial}
	for _, key := range keys {
		partial.Columns = append(partial.Columns, p.ids.Column(scalar.Name(key), key.Type))
	}
	return partial
}

// withoutRepeats has each node drop rows that n has no use for, unless few are expected.
func (p *planner) withoutRepeats(n *plan.Aggregate, in placed, input *estimate.Relation) (*plan.Aggregate, placed) {
	var read scalar.Set
	plan.MapExprs(n, func(e *plan.Expr) *plan.Expr {
		read.Add(e)
		return e
	})
	partial := p.partial(read.List)
	partial.Input = n.Input
	guessed := slices.ContainsFunc(read.List, func(e *plan.Expr) bool { return input.Expr(e).Guessed() })
	if !guessed && 2*p.estimates.Of(partial).Rows > input.Rows {
		return n, in
	}
	in = in.under(partial)
	in.by, in.inOrder = nil, false
	return plan.MapExprs(n, func(e *plan.Expr) *plan.Expr { return partial.Columns[read.Find(e)].Ref() }).(*plan.Aggregate), in
}
