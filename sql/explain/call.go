package explain

import (
	"fmt"

	"github.com/cistern-db/cistern/sql/plan"
)

var aggregateFuncs = map[plan.AggregateFunc]string{plan.Count: "COUNT", plan.Sum: "SUM", plan.Min: "MIN", plan.Max: "MAX"}

func (s names) call(c plan.Call) string {
	switch {
	case c.Arg == nil:
		return fmt.Sprintf("%s(*)", aggregateFuncs[c.Func])
	case c.Distinct:
		return fmt.Sprintf("%s(DISTINCT %s)", aggregateFuncs[c.Func], s.arguments(c))
	default:
		return fmt.Sprintf("%s(%s)", aggregateFuncs[c.Func], s.arguments(c))
	}
}

func (s names) arguments(c plan.Call) string {
	return list(append([]*plan.Expr{c.Arg}, c.More...), s.expr)
}

var windowFuncs = [...]string{
	plan.RowNumber: "ROW_NUMBER", plan.Rank: "RANK", plan.DenseRank: "DENSE_RANK", plan.PercentRank: "PERCENT_RANK",
	plan.CumeDist: "CUME_DIST", plan.Ntile: "NTILE", plan.Lag: "LAG", plan.Lead: "LEAD",
	plan.FirstValue: "FIRST_VALUE", plan.LastValue: "LAST_VALUE", plan.NthValue: "NTH_VALUE",
}

func (s names) windowCall(c plan.WindowCall) string {
	name := windowFuncs[c.Func]
	switch c.Func {
	case plan.OverFrame:
		return s.call(c.Call) + s.frame(c.Frame)
	case plan.Ntile:
		return fmt.Sprintf("%s(%d)", name, c.N)
	case plan.Lag, plan.Lead:
		otherwise := ""
		if len(c.Call.More) > 0 {
			otherwise = ", " + s.expr(c.Call.More[0])
		}
		return fmt.Sprintf("%s(%s, %d%s)", name, s.expr(c.Call.Arg), c.N, otherwise)
	case plan.FirstValue, plan.LastValue:
		return fmt.Sprintf("%s(%s)%s", name, s.expr(c.Call.Arg), s.frame(c.Frame))
	case plan.NthValue:
		return fmt.Sprintf("%s(%s, %d)%s", name, s.expr(c.Call.Arg), c.N, s.frame(c.Frame))
	default:
		return name + "()"
	}
}

func (s names) frame(f plan.Frame) string {
	unit := [...]string{plan.Rows: "ROWS", plan.Range: "RANGE", plan.Groups: "GROUPS"}[f.Unit]
	return fmt.Sprintf(" OVER (%s BETWEEN %s AND %s)", unit, s.bound(f.Start), s.bound(f.End))
}

func (s names) bound(b plan.Bound) string {
	switch {
	case b.Kind == plan.UnboundedPreceding:
		return "UNBOUNDED PRECEDING"
	case b.Kind == plan.UnboundedFollowing:
		return "UNBOUNDED FOLLOWING"
	case b.Kind == plan.CurrentRow:
		return "CURRENT ROW"
	case b.Edge != nil:
		return s.operand(b.Edge, bindsSum)
	case b.Kind == plan.Preceding:
		return fmt.Sprintf("%d PRECEDING", b.Offset)
	default:
		return fmt.Sprintf("%d FOLLOWING", b.Offset)
	}
}
