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
}

func (b *binder) addKey(g *grouping, e *plan.Expr) {
	if b.err == nil && !slices.ContainsFunc(g.keys, e.Equal) {
		g.keys, g.keyColumns = append(g.keys, e), append(g.keyColumns, b.newColumn(describe(e), e.Type))
	}
}

func (g *grouping) over(input plan.Node) plan.Node {
	return &plan.Aggregate{Input: input, Columns: slices.Concat(g.keyColumns, g.callColumns), Keys: g.keys, Calls: g.calls}
}

// lift rewrites expressions over the grouping's input to read its output.
// stray is called for a column that the output lacks.
func (g *grouping) lift(exprs []*plan.Expr, stray func(*plan.Expr)) []*plan.Expr {
	lifted := slices.Clone(exprs)
	for i, e := range exprs {
		if e.Op == plan.OpConst {
			continue
		}
		switch key := slices.IndexFunc(g.keys, e.Equal); {
		case key >= 0:
			lifted[i] = g.keyColumns[key].Ref()
		case e.Op != plan.OpColumn:
			lifted[i] = e.WithArgs(g.lift(e.Args, stray))
		case plan.Position(g.callColumns, e.Column) < 0:
			stray(e)
		}
	}
	return lifted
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
	case q.inAggregate || !q.clause.takesAggregates():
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
	q.aggregateUses++
	g := &q.groups
	i := slices.IndexFunc(g.calls, call.Equal)
	if i < 0 {
		i = len(g.calls)
		g.calls, g.callColumns = append(g.calls, call), append(g.callColumns, q.newColumn(describeCall(call), aggregateType(call)))
		q.limitCount(len(g.calls), "aggregate calls")
	}
	return g.callColumns[i].Ref()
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
		return stringType
	default:
		if call.Func == plan.Sum && call.Arg.Type.Class() == types.Exact {
			return types.DecimalOf(types.MaxPrecision, int(call.Arg.Type.Scale))
		}
		return doubleType
	}
}
