package optimize

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/optimize/fact"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// groupEarly splits aggregates in two, so that an operator between the halves
// handles groups rather than rows.
func groupEarly(root plan.Node, ids *plan.IDs, stats estimate.Tables) plan.Node {
	var estimator *estimate.Estimator
	rows := func(n plan.Node) float64 {
		if estimator == nil {
			estimator = estimate.New(root, stats)
		}
		return estimator.Of(n).Rows
	}
	return bottomUp(root, func(n plan.Node) plan.Node {
		a, ok := n.(*plan.Aggregate)
		if !ok || slices.ContainsFunc(a.Calls, func(c plan.Call) bool { return !isCombinable(c) }) {
			return n
		}
		switch input := a.Input.(type) {
		case *plan.Expand:
			return belowExpand(a, input, ids)
		case *plan.Join:
			return belowJoin(a, input, ids, rows)
		default:
			return n
		}
	})
}

func isCombinable(c plan.Call) bool {
	return !c.Distinct && (c.Func == plan.Count || c.Func == plan.Sum || c.Func == plan.Min || c.Func == plan.Max)
}

// partial returns the lower half of a: calls over input, by keys.
func partial(a *plan.Aggregate, input plan.Node, keys []*plan.Expr, calls []plan.Call, ids *plan.IDs) *plan.Aggregate {
	p := &plan.Aggregate{Input: input, Keys: keys, Calls: calls}
	for _, key := range keys {
		p.Columns = append(p.Columns, ids.Column(scalar.Name(key), key.Type))
	}
	for _, c := range a.Columns[len(a.Keys):] {
		p.Columns = append(p.Columns, ids.Column(c.Name, c.Type))
	}
	return p
}

// combine returns the upper half of a, given each call's partial results in input.
func combine(a *plan.Aggregate, input plan.Node, parts []*plan.Expr, ids *plan.IDs) plan.Node {
	upper := &plan.Aggregate{Input: input, Columns: slices.Clone(a.Columns), Keys: a.Keys}
	result := &plan.Project{Input: upper, Columns: a.Columns, Exprs: scalar.Refs(a.Columns)}
	for i, call := range a.Calls {
		call.Arg = parts[i]
		if at := len(a.Keys) + i; call.Func == plan.Count {
			count := a.Columns[at]
			call.Func, upper.Columns[at] = plan.Sum, ids.Column(count.Name, types.DecimalOf(types.MaxPrecision, 0))
			total := plan.Apply(plan.OpCast, count.Type, upper.Columns[at].Ref())
			result.Exprs[at] = plan.Apply(plan.OpCoalesce, count.Type, total, scalar.Int(0))
		}
		upper.Calls = append(upper.Calls, call)
	}
	return result
}

// belowExpand groups by the keys of all grouping sets at once, and makes each set from those groups.
func belowExpand(a *plan.Aggregate, x *plan.Expand, ids *plan.IDs) plan.Node {
	same := scalar.Unvaried(x)
	calls := slices.Clone(a.Calls)
	for i, call := range calls {
		if call.Arg == nil {
			continue
		}
		if scalar.Reads(call.Arg, same.Lacks) {
			return a
		}
		calls[i].Arg = same.Apply(call.Arg)
	}
	grouped := scalar.Columns{}
	for _, key := range a.Keys {
		key.EachColumn(grouped.Add)
	}
	var keys scalar.Set
	for _, set := range x.Sets {
		for i, e := range set {
			if grouped[x.Columns[i].ID] && e.Op != plan.OpConst {
				keys.Add(e)
			}
		}
	}
	if len(keys.List) == 0 || len(x.Sets) < 2 {
		return a
	}
	lower := partial(a, x.Input, keys.List, calls, ids)
	results := lower.Columns[len(keys.List):]
	expand := &plan.Expand{Input: lower, Sets: make([][]*plan.Expr, len(x.Sets))}
	for i, c := range x.Columns {
		if !grouped[c.ID] {
			continue
		}
		expand.Columns = append(expand.Columns, c)
		for s, set := range x.Sets {
			e := set[i]
			if e.Op != plan.OpConst {
				e = lower.Columns[keys.Find(e)].Ref()
			}
			expand.Sets[s] = append(expand.Sets[s], e)
		}
	}
	var parts []*plan.Expr
	for _, result := range results {
		c := ids.Column(result.Name, result.Type)
		expand.Columns, parts = append(expand.Columns, c), append(parts, c.Ref())
		for s := range expand.Sets {
			expand.Sets[s] = append(expand.Sets[s], result.Ref())
		}
	}
	return combine(a, expand, parts, ids)
}

// minShrink is how many rows of a join a group must stand for, to repay its own cost.
const minShrink = 3

// belowJoin groups the right side of a left join by its join keys, when the
// calls read only that side and the keys only the other.
func belowJoin(a *plan.Aggregate, j *plan.Join, ids *plan.IDs, rows func(plan.Node) float64) plan.Node {
	if j.Kind != plan.LeftOuter || len(j.Conditions) == 0 {
		return a
	}
	right := fact.Columns(j.Right)
	if slices.ContainsFunc(a.Keys, func(e *plan.Expr) bool { return scalar.Reads(e, right.Has) }) {
		return a
	}
	for _, call := range a.Calls {
		if e := call.Arg; e != nil && (scalar.Reads(e, right.Lacks) || !scalar.IsNullWhen(e, right.Has) || scalar.CanFail(e)) {
			return a
		}
	}
	var keys, others []*plan.Expr
	for _, e := range j.Conditions {
		key, other, ok := scalar.Sides(e, right)
		if !ok {
			return a
		}
		keys, others = append(keys, key), append(others, other)
	}
	lower := partial(a, j.Right, keys, a.Calls, ids)
	if joined := rows(j); joined < minShrink*rows(lower) || 2*joined < rows(j.Right) {
		return a
	}
	join := &plan.Join{Kind: plan.LeftOuter, Left: j.Left, Right: lower}
	for i, e := range j.Conditions {
		join.Conditions = append(join.Conditions, e.WithArgs([]*plan.Expr{others[i], lower.Columns[i].Ref()}))
	}
	parts := scalar.Refs(lower.Columns[len(keys):])
	for i, call := range a.Calls {
		if call.Arg == nil { // a row without a match counts once
			parts[i] = plan.Apply(plan.OpCoalesce, parts[i].Type, parts[i], scalar.Int(1))
		}
	}
	return combine(a, join, parts, ids)
}
