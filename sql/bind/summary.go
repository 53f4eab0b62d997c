package bind

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// A summary is an aggregate function other than COUNT, SUM, AVG, MIN and MAX.
type summary struct {
	function    plan.AggregateFunc
	least, most int // arguments
}

var summaries = map[string]summary{
	"any_value": {plan.Min, 1, 1}, "min_by": {plan.MinBy, 2, 2}, "max_by": {plan.MaxBy, 2, 2},
	"var_pop": {plan.VarPop, 1, 1}, "variance": {plan.VarPop, 1, 1}, "var_samp": {plan.VarSamp, 1, 1},
	"stddev_pop": {plan.StddevPop, 1, 1}, "stddev": {plan.StddevPop, 1, 1}, "std": {plan.StddevPop, 1, 1},
	"stddev_samp": {plan.StddevSamp, 1, 1},
	"covar_pop":   {plan.CovarPop, 2, 2}, "covar_samp": {plan.CovarSamp, 2, 2}, "corr": {plan.Corr, 2, 2},
	"median": {plan.Percentile, 1, 1}, "percentile": {plan.Percentile, 2, 2}, "percentile_approx": {plan.Percentile, 2, 3},
	"bit_and": {plan.BitAnd, 1, 1}, "bit_or": {plan.BitOr, 1, 1}, "bit_xor": {plan.BitXor, 1, 1},
	"approx_count_distinct": {plan.ApproxDistinct, 1, 1}, "ndv": {plan.ApproxDistinct, 1, 1},
	"json_arrayagg": {plan.Concat, 1, 1}, "json_objectagg": {plan.Concat, 2, 2},
	"group_concat": {plan.Concat, 1, mostOperands},
}

// mostOperands bounds the arguments of GROUP_CONCAT and of COUNT(DISTINCT).
const mostOperands = 4096

var bitsType = types.UnsignedOf(types.BigInt)

func (q *block) aggregateArgs(args ...ast.Expr) []*plan.Expr {
	if over := q.over; over != nil { // a window's arguments may hold plain aggregates
		q.over = nil
		defer func() { q.over = over }()
		return q.exprs(args)
	}
	q.inAggregate = true
	defer func() { q.inAggregate = false }()
	return q.exprs(args)
}

func (q *block) summary(s summary, c *ast.Call) *plan.Expr {
	if len(c.Args) < s.least || len(c.Args) > s.most {
		return q.wrongArgumentCount(c)
	}
	call, name := plan.Call{Func: s.function, Distinct: c.Distinct}, strings.ToUpper(c.Name)
	args := q.aggregateArgs(c.Args...)
	switch s.function {
	case plan.Min, plan.MinBy, plan.MaxBy, plan.ApproxDistinct:
		call.Distinct = false // repeats do not change these
		if len(args) == 2 {
			args[1] = sortKey(args[1])
		}
	case plan.Concat:
		if c.Name != "group_concat" {
			return q.jsonAggregate(c.Name, call, args)
		}
		args = q.concatArgs(&call, c, args)
	case plan.BitAnd, plan.BitOr, plan.BitXor:
		if call.Arg = q.number(args[0], name); !call.Arg.Type.IsInteger() {
			call.Arg = cast(call.Arg, types.DecimalOf(types.MaxPrecision, 0))
		}
		var none types.Value
		if s.function == plan.BitAnd {
			none.Int.Lo = 1<<64 - 1
		}
		return plan.Apply(plan.OpCoalesce, bitsType, q.aggregateColumn(call), plan.Const(bitsType, none))
	default:
		for i, arg := range args {
			args[i] = cast(q.number(arg, name), doubleType)
		}
		if s.function == plan.Percentile {
			call.Fraction, args = q.fraction(name, args[1:]), args[:1]
		}
	}
	call.Arg, call.More = args[0], args[1:]
	return q.aggregateColumn(call)
}

// fraction evaluates the settings of a percentile. A second one asks for an
// accuracy, which an exact result always meets.
func (b *binder) fraction(name string, settings []*plan.Expr) float64 {
	if len(settings) == 0 {
		return 0.5
	}
	if !slices.ContainsFunc(settings, readsColumn) {
		if v := b.fold(settings[0]).Value; !v.Null && v.Float >= 0 && v.Float <= 1 {
			return v.Float
		}
	}
	b.failf(sqlerr.WrongArguments, "%s takes constants after its first argument, and a fraction from 0 to 1", name)
	return 0
}

// concatArgs sets the separator and order of GROUP_CONCAT, and returns its texts and then its sort keys.
func (q *block) concatArgs(call *plan.Call, c *ast.Call, args []*plan.Expr) []*plan.Expr {
	call.Separator = ","
	if last := args[len(args)-1]; c.Separator != nil {
		call.Separator = *c.Separator
	} else if len(args) == 2 && last.Op == plan.OpConst && last.Type.Class() == types.Text && !last.Value.Null {
		call.Separator, args = last.Value.Text, args[:1] // as in Doris
	}
	var all []*plan.Expr
	for _, arg := range args {
		all = append(all, asText(arg))
	}
	q.agree("group_concat", all)
	q.limitCount(len(c.OrderBy), "keys in ORDER BY")
	for _, item := range c.OrderBy {
		key := q.concatKey(item.Expr, args)
		if c.Distinct && q.err == nil && !slices.ContainsFunc(args, key.Equal) {
			q.fail(sqlerr.Unsupported("GROUP_CONCAT(DISTINCT ...) with an ORDER BY that is not one of its arguments"))
		}
		all, call.Order = append(all, sortKey(key)), append(call.Order, plan.SortKey{Descending: item.Descending, NullsFirst: item.NullsFirst})
	}
	return all
}

func (q *block) concatKey(e ast.Expr, args []*plan.Expr) *plan.Expr {
	l, ok := e.(*ast.Literal)
	if !ok || l.Kind != ast.Integer || l.Parameter {
		return q.aggregateArgs(e)[0]
	}
	if n, err := strconv.Atoi(l.Text); err == nil && n >= 1 && n <= len(args) {
		return q.repeat(args[n-1])
	}
	return q.failf(sqlerr.UnknownColumn, "Unknown column '%s' in 'order clause'", l.Text)
}
