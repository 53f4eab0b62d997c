package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cistern-db/cistern/sql/plan"
)

func (s names) call(c plan.Call) string {
	args := c.Args()
	keys := args[len(args)-len(c.Order):]
	text := cmp.Or(list(args[:len(args)-len(keys)], s.expr), "*")
	if c.Distinct {
		text = "DISTINCT " + text
	}
	if len(keys) > 0 {
		text += " ORDER BY " + numbered(len(keys), func(i int) string { return s.expr(keys[i]) + direction(c.Order[i]) })
	}
	switch c.Func {
	case plan.Percentile:
		text += fmt.Sprint(", ", c.Fraction)
	case plan.Concat:
		text += " SEPARATOR " + quote(c.Separator)
	}
	return strings.ToUpper(c.Func.String()) + "(" + text + ")"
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
