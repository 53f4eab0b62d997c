// Package prune decides from statistics alone whether any row can pass a filter.
// It errs only towards "may".
package prune

import (
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/decimal"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/like"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// A test reports whether rows with these statistics may give a certain result.
type test = func(stats []types.Stats) bool

// A bounder gives the statistics of an expression from those of the columns.
type bounder func(stats []types.Stats) types.Stats

// Compile returns a test for rows that pass every condition. It takes
// statistics for each of columns, and is safe for concurrent use.
func Compile(conditions []*plan.Expr, columns []plan.Column) func([]types.Stats) bool {
	return compiler(columns).mayBe(plan.Predicate(plan.OpAnd, conditions...), true)
}

type compiler []plan.Column

func always([]types.Stats) bool { return true }

// mayBe tests whether e can be true, or false, as want says. NULL is neither.
func (c compiler) mayBe(e *plan.Expr, want bool) test {
	switch {
	case e.Op == plan.OpConst:
		return func([]types.Stats) bool { return !e.Value.Null && e.Value.Int.IsZero() != want }
	case e.Op == plan.OpNot:
		return c.mayBe(e.Args[0], !want)
	case e.Op == plan.OpAnd || e.Op == plan.OpOr:
		return c.connective(e.Args, want, (e.Op == plan.OpAnd) == want)
	case e.Op == plan.OpIsNull && e.Args[0].Op == plan.OpColumn:
		bounds := c.bounds(e.Args[0])
		return func(stats []types.Stats) bool {
			s := bounds(stats)
			return want && s.Nulls > 0 || !want && s.Nulls < s.Rows
		}
	case e.Op.IsComparison() && want:
		return c.comparison(e.Op, e.Args[0], e.Args[1])
	case e.Op.IsComparison():
		return c.comparison(e.Op.Negate(), e.Args[0], e.Args[1])
	case e.Op == plan.OpColumn:
		return c.mayBe(plan.Predicate(plan.OpNe, e, plan.Const(e.Type, types.IntValue(0))), want)
	case e.Op == plan.OpIn && want:
		return c.in(e.Args[0], e.Args[1:])
	case e.Op == plan.OpLike && want && e.Args[1].Op == plan.OpConst:
		return c.prefix(e.Args[0], string(like.Compile([]byte(e.Args[1].Value.Text), []byte(e.Value.Text)).Prefix()))
	default:
		return always
	}
}

func (c compiler) connective(args []*plan.Expr, want, all bool) test {
	var tests []test
	for _, arg := range args {
		tests = append(tests, c.mayBe(arg, want))
	}
	return func(stats []types.Stats) bool {
		for _, t := range tests {
			if t(stats) != all {
				return !all
			}
		}
		return all
	}
}

var unknown = types.Stats{Min: types.NullValue(), Max: types.NullValue(), Rows: 1}

func (c compiler) bounds(e *plan.Expr) bounder {
	switch {
	case e.Op == plan.OpColumn:
		at := plan.Position(c, e.Column)
		return func(stats []types.Stats) types.Stats { return stats[at] }
	case e.Op == plan.OpConst && e.Value.Null:
		return func([]types.Stats) types.Stats { return types.Stats{Rows: 1, Nulls: 1} }
	case e.Op == plan.OpConst:
		return func([]types.Stats) types.Stats { return types.Stats{Min: e.Value, Max: e.Value, Rows: 1} }
	case function.IsMonotonic(e) && !slices.ContainsFunc(e.Args[1:], func(arg *plan.Expr) bool { return arg.Op != plan.OpConst }):
		inner := c.bounds(e.Args[0])
		return func(stats []types.Stats) types.Stats {
			s := inner(stats)
			s.Min, s.Max = apply(e, s.Min), apply(e, s.Max)
			return s
		}
	default:
		return func([]types.Stats) types.Stats { return unknown }
	}
}

// apply computes e with first as its first argument. A failure is an unknown bound.
func apply(e *plan.Expr, first types.Value) types.Value {
	args := slices.Clone(e.Args)
	args[0] = plan.Const(args[0].Type, first)
	v, err := expr.Eval(e.WithArgs(args))
	if err != nil {
		return types.NullValue()
	}
	return v
}

func order(s types.Type, a types.Value, t types.Type, b types.Value) int {
	if s.Class() == types.Exact {
		return decimal.Compare(expr.NumberOf(s, a), expr.NumberOf(t, b))
	}
	return a.Compare(b)
}

func (c compiler) comparison(op plan.Op, x, y *plan.Expr) test {
	boundsX, boundsY := c.bounds(x), c.bounds(y)
	may := func(a types.Value, op plan.Op, b types.Value) bool {
		return a.Null || b.Null || op.Holds(order(x.Type, a, y.Type, b))
	}
	return func(stats []types.Stats) bool {
		a, b := boundsX(stats), boundsY(stats)
		switch {
		case a.Nulls == a.Rows || b.Nulls == b.Rows:
			return false
		case op == plan.OpEq:
			return may(a.Min, plan.OpLe, b.Max) && may(a.Max, plan.OpGe, b.Min)
		case op == plan.OpNe:
			return may(a.Min, plan.OpLt, b.Max) || may(a.Max, plan.OpGt, b.Min)
		case op == plan.OpLt || op == plan.OpLe:
			return may(a.Min, op, b.Max)
		default:
			return may(a.Max, op, b.Min)
		}
	}
}

func (c compiler) in(x *plan.Expr, list []*plan.Expr) test {
	bounds := c.bounds(x)
	list = slices.DeleteFunc(slices.Clone(list), func(item *plan.Expr) bool { return item.Value.Null })
	slices.SortFunc(list, func(a, b *plan.Expr) int { return order(a.Type, a.Value, b.Type, b.Value) })
	against := func(item *plan.Expr, bound types.Value) int { return order(item.Type, item.Value, x.Type, bound) }
	return func(stats []types.Stats) bool {
		s, first := bounds(stats), 0
		if !s.Min.Null {
			first, _ = slices.BinarySearchFunc(list, s.Min, against)
		}
		return s.Nulls < s.Rows && first < len(list) && (s.Max.Null || against(list[first], s.Max) <= 0)
	}
}

func (c compiler) prefix(x *plan.Expr, prefix string) test {
	bounds := c.bounds(x)
	return func(stats []types.Stats) bool {
		s := bounds(stats)
		return s.Nulls < s.Rows && (s.Max.Null || s.Max.Text >= prefix) &&
			(s.Min.Null || s.Min.Text <= prefix || strings.HasPrefix(s.Min.Text, prefix))
	}
}
