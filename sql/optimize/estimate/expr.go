package estimate

import (
	"math"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// Expr estimates the values of an expression over r's rows.
func (r *Relation) Expr(e *plan.Expr) Values {
	switch {
	case e.Op == plan.OpColumn:
		return r.Column(e.Column)
	case e.Op == plan.OpConst:
		v := exactly(1).between(e.Type, e.Value, e.Value)
		if e.Value.Null {
			v.Nulls = 1
		}
		return v
	case e.Type.Kind == types.Boolean:
		return exactly(2)
	default:
		return r.computed(e).within(r.Rows)
	}
}

func (r *Relation) computed(e *plan.Expr) Values {
	var args []Values
	for i, arg := range e.Args {
		if isTest := e.Op == plan.OpCase && i%2 == 0 && i < len(e.Args)-1; !isTest {
			args = append(args, r.Expr(arg))
		}
	}
	switch {
	case len(args) == 0:
		return unknown(r.Rows)
	case e.Op == plan.OpCast || e.Op == plan.OpAssign:
		v, from := args[0], e.Args[0].Type
		v.bounded = v.bounded && (from.IsNumeric() && e.Type.IsNumeric() || from.IsTemporal() && e.Type.IsTemporal())
		v.unit = max(v.unit, unit(e.Type))
		return v
	case e.Op == plan.OpCase:
		return either(args, slices.Repeat([]float64{1}, len(args)))
	case e.Op == plan.OpCoalesce:
		v := args[0]
		v.Nulls *= args[len(args)-1].Nulls
		return v
	case (e.Op == plan.OpAdd || e.Op == plan.OpSub) && e.Args[1].Op == plan.OpConst:
		v, by := args[0], args[1].lo
		if e.Op == plan.OpSub {
			by = -by
		}
		v.lo, v.hi = v.lo+by, v.hi+by
		return v
	}
	v := combined(args)
	if e.Op == plan.OpMod && e.Args[1].Op == plan.OpConst && e.Type.IsInteger() {
		v.domain, v.guessed = min(v.domain, math.Abs(args[1].lo)), false
	} else if e.Op == plan.OpCall {
		v = calendarPart(strings.ToLower(e.Name), args[0], v)
	}
	return v
}

// combined describes some function of args.
func combined(args []Values) Values {
	v, present := unknown(1), 1.0
	for _, arg := range args {
		v.Distinct, v.domain = min(v.Distinct*arg.Distinct, maxRows), min(v.domain*arg.domain, maxRows)
		present *= 1 - arg.Nulls
		if v.source == nil {
			v.source = arg.source
		}
	}
	v.Nulls = 1 - present
	return v
}

var partRanges = map[string][2]float64{
	"quarter": {1, 4}, "month": {1, 12}, "week": {0, 53}, "day": {1, 31}, "dayofmonth": {1, 31}, "dayofyear": {1, 366},
	"dayofweek": {1, 7}, "weekday": {0, 6}, "hour": {0, 23}, "minute": {0, 59}, "second": {0, 59},
}

// calendarPart bounds v, the result of a function, if that takes a part of a time.
func calendarPart(name string, time, v Values) Values {
	span, ok := partRanges[name]
	if name == "year" && time.bounded {
		year := func(days float64) float64 { return 1970 + math.Floor((days+0.5)/365.2425) }
		span, ok = [2]float64{year(time.lo), year(time.hi)}, true
	}
	if ok {
		v.lo, v.hi, v.unit, v.bounded, v.guessed = span[0], span[1], 1, true, false
	}
	return v
}
