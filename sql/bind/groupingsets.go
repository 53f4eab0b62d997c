package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// groupBy binds the keys, and multiplies out the sets of its entries.
func (q *block) groupBy(entries []ast.Expr) {
	q.limitCount(len(entries), "keys in GROUP BY")
	g, sets, several := &q.groups, [][]int{nil}, false
	for _, e := range entries {
		entry, ok := e.(*ast.GroupingSets)
		if several = several || ok; !ok {
			entry = &ast.GroupingSets{Keys: []ast.Expr{e}, Sets: [][]int{{0}}}
		}
		keys := make([]int, len(entry.Keys))
		for i, key := range entry.Keys {
			keys[i] = q.addKey(g, q.key(key))
		}
		q.limitCount(len(g.keys), "keys in GROUP BY")
		if len(sets)*len(entry.Sets) > ast.MaxGroupingSets {
			q.failf(sqlerr.TooManyColumns, "Too many grouping sets: the limit is %d", ast.MaxGroupingSets)
		}
		if q.err != nil {
			return
		}
		var product [][]int
		for _, set := range sets {
			for _, more := range entry.Sets {
				joined := slices.Clone(set)
				for _, at := range more {
					joined = append(joined, keys[at])
				}
				product = append(product, joined)
			}
		}
		sets = product
	}
	if several {
		q.expand(len(sets) * len(g.keys))
		g.sets = sets
	}
}

// A groupingCall is GROUPING(args): a bit for each, set where the row's set lacks that key.
type groupingCall struct {
	args   []*plan.Expr
	result plan.Column
}

func (q *block) groupingCall(c *ast.Call) *plan.Expr {
	if q.inAggregate || !q.clause.takesAggregates() {
		return q.misplacedAggregate()
	}
	if len(c.Args) == 0 || len(c.Args) > 63 {
		return q.wrongArgumentCount(c)
	}
	q.aggregateUses++
	g, args := &q.groups, q.exprs(c.Args)
	at := slices.IndexFunc(g.groupings, func(other groupingCall) bool { return slices.EqualFunc(other.args, args, (*plan.Expr).Equal) })
	if at < 0 {
		at, g.groupings = len(g.groupings), append(g.groupings, groupingCall{args, q.newColumn("grouping", bigIntType)})
		q.limitCount(len(g.groupings), "calls of GROUPING")
	}
	return g.groupings[at].result.Ref()
}

// overSets groups once, by all keys and the number of a set, a copy of each row for each set.
func (b *binder) overSets(g *grouping, input plan.Node) plan.Node {
	if g.sets == nil {
		b.failf(sqlerr.BadAggregateUse, "GROUPING needs ROLLUP, CUBE or GROUPING SETS")
		return input
	}
	computed := &plan.Project{Input: input}
	for _, key := range g.keys {
		b.addOutput(computed, describe(key), key)
	}
	expand := &plan.Expand{Input: computed, Columns: append(b.renew(computed.Columns), b.newColumn("set", types.Of(types.Int)))}
	keys := slices.Clone(expand.Columns)
	grouped := plan.MapExprs(&plan.Aggregate{Calls: g.calls}, func(arg *plan.Expr) *plan.Expr {
		c := b.addOutput(computed, describe(arg), arg)
		expand.Columns = append(expand.Columns, b.newColumn(c.Name, c.Type))
		return expand.Columns[len(expand.Columns)-1].Ref()
	}).(*plan.Aggregate)
	grouped.Input, grouped.Keys, grouped.Columns = expand, refs(keys), b.renew(slices.Concat(keys, g.callColumns))
	b.expand(len(g.sets) * (len(expand.Columns) + 3*len(g.groupings)))
	if b.err != nil {
		return input
	}

	setNumber := func(i int) *plan.Expr { return plan.Const(types.Of(types.Int), types.IntValue(int64(i))) }
	totals := &plan.Values{Columns: b.renew(keys[len(g.keys):])}
	for i, set := range g.sets {
		row := slices.Insert(refs(computed.Columns), len(g.keys), setNumber(i))
		for k, key := range g.keys {
			if !slices.Contains(set, k) {
				row[k] = null(key.Type)
			}
		}
		if expand.Sets = append(expand.Sets, row); len(set) == 0 {
			totals.Rows = append(totals.Rows, []*plan.Expr{setNumber(i)})
		}
	}

	out := &plan.Project{Input: grouped, Columns: slices.Concat(g.keyColumns, g.callColumns)}
	out.Exprs = slices.Delete(refs(grouped.Columns), len(g.keys), len(keys))
	set := grouped.Columns[len(g.keys)].Ref()
	if totals.Rows != nil { // a set of no keys has its row even if there is no input
		total := totals.Columns[0].Ref()
		out.Input = &plan.Join{Kind: plan.FullOuter, Left: grouped, Right: totals, Conditions: []*plan.Expr{plan.Predicate(plan.OpEq, set, total)}}
		set = coalesce(b, []*plan.Expr{set, total})
		for i, call := range g.calls {
			if at := len(g.keys) + i; call.IsCount() {
				out.Exprs[at] = coalesce(b, []*plan.Expr{out.Exprs[at], integer(0)})
			}
		}
	}
	for _, call := range g.groupings {
		out.Columns, out.Exprs = append(out.Columns, call.result), append(out.Exprs, b.groupingBits(g, call, set))
	}
	return out
}

func (b *binder) groupingBits(g *grouping, call groupingCall, set *plan.Expr) *plan.Expr {
	bits := make([]int64, len(g.sets))
	for n, arg := range call.args {
		key := slices.IndexFunc(g.keys, arg.Equal)
		if key < 0 {
			return b.failf(sqlerr.NotGrouped, "Argument %d of GROUPING is not in GROUP BY", n+1)
		}
		for i, keys := range g.sets {
			if bits[i] <<= 1; !slices.Contains(keys, key) {
				bits[i]++
			}
		}
	}
	var conditions, results []*plan.Expr
	for i, n := range bits {
		if n != 0 {
			conditions = append(conditions, b.compare(plan.OpEq, set, integer(int64(i))))
			results = append(results, plan.Const(bigIntType, types.IntValue(n)))
		}
	}
	return choose(conditions, append(results, plan.Const(bigIntType, types.IntValue(0))))
}
