package bind

import (
	"strconv"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// clocks are the functions that give the statement's time, and their types.
var clocks = map[string]types.Kind{
	"now": types.DateTime, "current_timestamp": types.DateTime, "localtime": types.DateTime,
	"localtimestamp": types.DateTime, "sysdate": types.DateTime, "utc_timestamp": types.DateTime,
	"curtime": types.Time, "current_time": types.Time, "utc_time": types.Time,
	"curdate": types.Date, "current_date": types.Date, "utc_date": types.Date,
}

// timeCall binds a clock or a function that takes an INTERVAL, or returns nil.
func (q *block) timeCall(c *ast.Call) *plan.Expr {
	switch c.Name {
	case "date_add", "adddate", "date_sub", "subdate":
		if len(c.Args) != 2 {
			return q.wrongArgumentCount(c)
		}
		interval, ok := c.Args[1].(*ast.Interval)
		if !ok {
			interval = &ast.Interval{Count: c.Args[1], Unit: "day"}
		}
		return q.shift(c.Args[0], interval, strings.Contains(c.Name, "sub"))
	}
	t, ok := q.clockType(c)
	if !ok {
		return nil
	}
	now := q.scope.Now()
	if strings.HasPrefix(c.Name, "utc_") {
		now = now.UTC()
	}
	v, _ := convert.DefaultOf(types.Column{Type: t, Default: &types.Default{Now: true}}, now)
	return plan.Const(t, v)
}

func (b *binder) clockType(c *ast.Call) (t types.Type, isClock bool) {
	kind, ok := clocks[c.Name]
	switch {
	case !ok || len(c.Args) == 0:
		return types.Of(kind), ok
	case kind == types.Date || len(c.Args) > 1:
		b.wrongArgumentCount(c)
	}
	if l, ok := c.Args[0].(*ast.Literal); ok && l.Kind == ast.Integer {
		if scale, err := strconv.Atoi(l.Text); err == nil && scale >= 0 && scale <= types.MaxTimeScale {
			return types.Type{Kind: kind, Scale: uint8(scale)}, true
		}
	}
	b.failf(sqlerr.WrongArguments, "The precision of %s must be a number from 0 to %d", c.Name, types.MaxTimeScale)
	return finestTime, true
}

// shift adds an interval to a time, or subtracts it.
func (q *block) shift(from ast.Expr, interval *ast.Interval, back bool) *plan.Expr {
	t, count, unit := q.moment(q.expr(from)), q.expr(interval.Count), interval.Unit
	if _, last, compound := strings.Cut(unit, "_"); compound {
		count, unit = q.scalar("$count_"+unit, count), last
	} else if count.Op == plan.OpConst && count.Type.Class() == types.Text && !count.Value.Null {
		if unit == "second" {
			count = q.numeral(count.Value.Text)
		} else {
			count = q.parse(bigIntType, count.Value.Text)
		}
	}
	factor := int64(1)
	switch {
	case unit == "quarter":
		unit, factor, count = "month", 3, cast(count, bigIntType)
	case unit == "second" && !count.Type.IsInteger(): // the one unit whose fraction counts
		unit, factor = "microsecond", 1_000_000
	}
	if back {
		factor = -factor
	}
	if factor != 1 {
		count = q.arithmetic(plan.OpMul, count, integer(factor))
	}
	return q.scalar(unit+"s_add", t, count)
}
