package bind

import (
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// countingBytes are the functions of text that count bytes in a binary string, and return one.
var countingBytes = strings.Fields(`char_length character_length concat ends_with insert instr left locate lpad ltrim
	mid repeat replace reverse right rpad rtrim split_part starts_with substr substring substring_index trim`)

var secondsIn = map[string]int64{"hours_add": 3600, "minutes_add": 60, "seconds_add": 1}

func init() {
	forms["timestamp"] = form{1, 2, func(b *binder, args []*plan.Expr) *plan.Expr {
		t := b.inZone(asDateTime(b.moment(args[0])))
		if len(args) == 2 {
			return b.scalar("addtime", t, args[1])
		}
		return t
	}}
}

// apply calls a function whose arguments need no cast.
func apply(name string, result types.Type, args ...*plan.Expr) *plan.Expr {
	return &plan.Expr{Op: plan.OpCall, Type: result, Args: args, Name: name}
}

func isBinary(e *plan.Expr) bool { return e.Type.Binary }

// overload binds a call that means something else for a binary string or a TIME, or returns nil.
func (b *binder) overload(name string, args []*plan.Expr) *plan.Expr {
	if len(args) == 0 {
		return nil
	}
	respellArguments(name, args)
	if slices.Contains(countingBytes, name) && slices.ContainsFunc(args, isBinary) {
		return b.overBytes(name, args)
	}
	first := args[0].Type
	switch name {
	case "upper", "ucase", "lower", "lcase":
		if first.Binary && len(args) == 1 {
			return cast(args[0], blobType)
		}
	case "hour", "minute", "second", "microsecond":
		if len(args) == 1 && (first.Kind == types.Time || first.Class() == types.Text) {
			return b.scalar("$"+name, args...)
		}
	case "time", "timediff", "addtime", "subtime":
		for i, arg := range args {
			args[i] = b.clockReading(arg)
		}
	case "hours_add", "minutes_add", "seconds_add", "microseconds_add":
		if first.Kind == types.Time && len(args) == 2 {
			unit := plan.Const(types.DecimalOf(6, 6), types.IntValue(1))
			if seconds, ok := secondsIn[name]; ok {
				unit = integer(seconds)
			}
			return b.scalar("addtime", args[0], b.scalar("sec_to_time", b.arithmetic(plan.OpMul, cast(args[1], bigIntType), unit)))
		}
	}
	return nil
}

func (b *binder) overBytes(name string, args []*plan.Expr) *plan.Expr {
	params, result, err := function.Resolve(name, args)
	if err != nil {
		return b.fail(err)
	}
	firmness := firmest(args)
	for i, arg := range args {
		if args[i] = cast(arg, params[i]); params[i].Class() == types.Text {
			args[i] = widened(arg)
		}
	}
	e := apply(name, result, args...)
	if result.Class() == types.Text {
		return held(apply("$narrow", blobType, e), firmness)
	}
	return e
}

// widened returns text with a character for each byte of e.
func widened(e *plan.Expr) *plan.Expr { return apply("$widen", stringType, asText(e)) }

// clockReading returns a constant text as the DATETIME or the TIME that it spells,
// with the digits that it needs. Anything else is unchanged.
func (b *binder) clockReading(e *plan.Expr) *plan.Expr {
	if e.Op != plan.OpConst || e.Value.Null || !e.Type.IsString() {
		return e
	}
	if _, err := convert.Parse(finestTime, []byte(e.Value.Text)); err == nil {
		return b.dateTime(e.Value.Text)
	}
	if v, err := convert.Parse(finestDuration, []byte(e.Value.Text)); err == nil {
		return fewestDigits(plan.Const(finestDuration, v))
	}
	return e
}
