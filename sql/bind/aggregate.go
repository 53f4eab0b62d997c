package bind

import (
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// grouping gathers the keys and calls of one Aggregate, each once.
type grouping struct {
	keys        []*plan.Expr
	keyColumns  []plan.Column
	calls       []plan.Call
	callColumns []plan.Column
	sets        [][]int // of positions in keys; nil for a plain GROUP BY
	groupings   []groupingCall
}

// addKey returns the key's position.
func (b *binder) addKey(g *grouping, e *plan.Expr) int {
	if b.err != nil {
		return 0
	}
	at := slices.IndexFunc(g.keys, e.Equal)
	if at < 0 {
		at, g.keys, g.keyColumns = len(g.keys), append(g.keys, e), append(g.keyColumns, b.columnOf(describe(e), e))
	}
	return at
}

// group returns the groups of input.
func (q *block) group(g *grouping, input plan.Node) plan.Node {
	n := &plan.Aggregate{Columns: slices.Concat(g.keyColumns, g.callColumns), Keys: g.keys, Calls: g.calls}
	plan.MapExprs(n, func(e *plan.Expr) *plan.Expr {
		input = q.attach(input, e)
		return e
	})
	if g.sets != nil || g.groupings != nil {
		return q.overSets(g, input)
	}
	n.Input = input
	return n
}

// lifter returns a rewrite of expressions over the grouping's input to read its
// output. stray is called for a column of that input which the output lacks.
// It also rewrites the subqueries that are still to be joined.
func (q *block) lifter(g *grouping, input plan.Node, stray func(*plan.Expr)) func(*plan.Expr) *plan.Expr {
	below := map[plan.ColumnID]bool{}
	for _, c := range input.Output() {
		below[c.ID] = true
	}
	for _, s := range q.subqueries {
		below[s.result.ID] = s.attached
	}
	var lift func(e *plan.Expr) *plan.Expr
	lift = func(e *plan.Expr) *plan.Expr {
		// A constant that is itself a key, by alias or position, is NULL in the sets that lack it.
		if e == nil || e.Op == plan.OpConst && (g.sets == nil || !slices.Contains(g.keys, e)) {
			return e
		}
		if key := slices.IndexFunc(g.keys, e.Equal); key >= 0 {
			return g.keyColumns[key].Ref()
		}
		if e.Op == plan.OpIn { // its list must stay constant
			return e.WithArgs(slices.Concat([]*plan.Expr{lift(e.Args[0])}, e.Args[1:]))
		}
		if e.Op != plan.OpColumn {
			return e.WithArgs(mapExprs(e.Args, lift))
		}
		if below[e.Column] {
			stray(e)
		}
		return e
	}
	for _, s := range q.subqueries {
		if !s.attached {
			s.rewrite(lift)
		}
	}
	return func(e *plan.Expr) *plan.Expr {
		if key := slices.IndexFunc(g.keys, e.Equal); key >= 0 && g.sets != nil { // a whole item is that key, even if constant
			return g.keyColumns[key].Ref()
		}
		return lift(e)
	}
}

func mapExprs(exprs []*plan.Expr, f func(*plan.Expr) *plan.Expr) []*plan.Expr {
	mapped := make([]*plan.Expr, len(exprs))
	for i, e := range exprs {
		mapped[i] = f(e)
	}
	return mapped
}

func (b *binder) notGrouped(column *plan.Expr) {
	b.failf(sqlerr.NotGrouped, "Column '%s' must be in GROUP BY or inside an aggregate function", column.Name)
}

func (b *binder) notSelected(column *plan.Expr) {
	b.failf(sqlerr.OrderNotSelected, "With DISTINCT, ORDER BY can use only what is in the select list, and '%s' is not", column.Name)
}

func (b *binder) misplacedAggregate() *plan.Expr {
	return b.failf(sqlerr.BadAggregateUse, "Invalid use of group function")
}

func (q *block) aggregate(c *ast.Call) *plan.Expr {
	switch {
	case q.inAggregate || !q.clause.takesAggregates() && len(q.outer) == 0:
		return q.misplacedAggregate()
	case c.Star:
		return q.aggregateColumn(plan.Call{Func: plan.Count})
	case summaries[c.Name].most > 0:
		return q.summary(summaries[c.Name], c)
	case c.Name == "count" && c.Distinct && len(c.Args) > 1 && len(c.Args) <= mostOperands:
		args := q.aggregateArgs(c.Args...)
		return q.aggregateColumn(plan.Call{Func: plan.Count, Arg: args[0], More: args[1:], Distinct: true})
	case len(c.Args) != 1:
		return q.wrongArgumentCount(c)
	}
	arg := q.aggregateArgs(c.Args...)[0]
	if by, ok := map[string]plan.AggregateFunc{"min": plan.MinBy, "max": plan.MaxBy}[c.Name]; ok && arg.Type.Kind == types.JSON {
		return q.aggregateColumn(plan.Call{Func: by, Arg: arg, More: []*plan.Expr{jsonKey(q.repeat(arg))}})
	}
	switch c.Name {
	case "min":
		return q.aggregateColumn(plan.Call{Func: plan.Min, Arg: arg})
	case "max":
		return q.aggregateColumn(plan.Call{Func: plan.Max, Arg: arg})
	case "count":
		if arg.Op == plan.OpConst && !arg.Value.Null && !c.Distinct {
			arg = nil
		}
		return q.aggregateColumn(plan.Call{Func: plan.Count, Arg: arg, Distinct: c.Distinct})
	}
	arg = q.number(arg, strings.ToUpper(c.Name))
	sum := q.aggregateColumn(plan.Call{Func: plan.Sum, Arg: arg, Distinct: c.Distinct})
	if c.Name == "sum" {
		return sum
	}
	count := q.aggregateColumn(plan.Call{Func: plan.Count, Arg: q.repeat(arg), Distinct: c.Distinct})
	if arg.Type.Kind == types.Decimal {
		return plan.Apply(plan.OpDiv, decimalResult(plan.OpDiv, arg.Type, count.Type), sum, count)
	}
	return plan.Apply(plan.OpDiv, doubleType, cast(sum, doubleType), cast(count, doubleType))
}

// aggregateColumn returns the column that holds a call's result.
func (q *block) aggregateColumn(call plan.Call) *plan.Expr {
	if q.over != nil {
		return q.windowColumn(q.over.window, plan.WindowCall{Call: call, Frame: q.over.frame}, describeCall(call), aggregateType(call))
	}
	if q = q.ownerOf(call); !q.clause.takesAggregates() {
		return q.misplacedAggregate()
	}
	q.aggregateUses++
	g := &q.groups
	i := slices.IndexFunc(g.calls, call.Equal)
	if i < 0 {
		i = len(g.calls)
		g.calls, g.callColumns = append(g.calls, call), append(g.callColumns, q.newColumn(describeCall(call), aggregateType(call)))
		q.limitCount(len(g.calls), "aggregate calls")
	}
	return held(g.callColumns[i].Ref(), firmest(call.Args()[:call.Operands()]))
}

// ownerOf returns the query whose rows a call aggregates: the innermost whose
// columns it reads. As in MySQL, it is q if that query takes no aggregate there.
func (q *block) ownerOf(call plan.Call) *block {
	innermost := -1
	for _, arg := range call.Args() {
		arg.EachColumn(func(id plan.ColumnID) {
			at := slices.IndexFunc(q.outer, func(r *relation) bool {
				return slices.ContainsFunc(r.fields, func(f field) bool { return f.ID == id })
			})
			if at < 0 {
				at = len(q.outer)
			}
			innermost = max(innermost, at)
		})
	}
	if innermost >= 0 && innermost < len(q.outer) {
		if owner := q.outer[innermost].owner; owner != nil && !owner.inAggregate && owner.clause.takesAggregates() {
			return owner
		}
	}
	return q
}

func isAggregate(name string) bool {
	return summaries[name].most > 0 || slices.Contains([]string{"count", "sum", "avg", "min", "max"}, name)
}

func describeCall(call plan.Call) string {
	if call.Arg == nil {
		return "count(*)"
	}
	return call.Func.String() + "(" + describe(call.Arg) + ")"
}

func aggregateType(call plan.Call) types.Type {
	switch call.Func {
	case plan.Count, plan.ApproxDistinct:
		return bigIntType
	case plan.Min, plan.Max, plan.MinBy, plan.MaxBy:
		return call.Arg.Type
	case plan.BitAnd, plan.BitOr, plan.BitXor:
		return bitsType
	case plan.Concat:
		if slices.ContainsFunc(call.Args()[:call.Operands()], isBinary) {
			return blobType
		}
		return types.Type{Kind: types.String, Collation: sharedCollation(call.Args()[:call.Operands()])}
	default:
		if call.Func == plan.Sum && call.Arg.Type.Class() == types.Exact {
			return types.DecimalOf(types.MaxPrecision, int(call.Arg.Type.Scale))
		}
		return doubleType
	}
}
