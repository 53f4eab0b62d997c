package bind

import (
	"math"
	"slices"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// These forms are written in terms of other functions.
func init() {
	forms["pi"] = form{0, 0, func(*binder, []*plan.Expr) *plan.Expr { return plan.Const(doubleType, types.Value{Float: math.Pi}) }}
	forms["space"] = form{1, 1, func(b *binder, args []*plan.Expr) *plan.Expr { return b.scalar("repeat", textOf(" "), args[0]) }}
	forms["concat_ws"] = form{2, math.MaxInt, concatWith}
	forms["elt"] = form{2, math.MaxInt, element}
	forms["field"] = form{2, math.MaxInt, fieldOf}
	forms["char"] = form{1, math.MaxInt, characters}
	forms["quote"] = form{1, 1, func(b *binder, args []*plan.Expr) *plan.Expr {
		return coalesce(b, []*plan.Expr{b.scalar("$quote", args...), textOf("NULL")})
	}}
	forms["make_set"] = form{2, 65, makeSet}
	forms["interval"] = form{2, math.MaxInt, bracket}
	forms["extract"] = form{2, 2, func(b *binder, args []*plan.Expr) *plan.Expr {
		return b.scalar("$extract_"+args[0].Value.Text, b.clockReading(args[1]))
	}}
	forms["convert_tz"] = form{3, 3, func(b *binder, args []*plan.Expr) *plan.Expr {
		return b.scalar("convert_tz", b.spelledTime(args[0]), args[1], args[2])
	}}
	forms["date_trunc"] = form{2, 2, dateTrunc}
	forms["unix_timestamp"] = form{0, 1, unixTimestamp}
	forms["from_unixtime"] = form{1, 2, fromUnixTime}
	for _, unit := range []string{"years", "months", "weeks", "days", "hours", "minutes", "seconds", "microseconds"} {
		forms[unit+"_sub"] = form{2, 2, func(b *binder, args []*plan.Expr) *plan.Expr {
			return b.scalar(unit+"_add", b.moment(args[0]), b.negate(args[1]))
		}}
	}
}

func textOf(s string) *plan.Expr { return plan.Const(stringType, types.Value{Text: s}) }

// concatWith puts the separator before each value that is not NULL, and drops the first.
func concatWith(b *binder, args []*plan.Expr) *plan.Expr {
	if slices.ContainsFunc(args, isBinary) {
		args[0] = cast(args[0], blobType) // so that its length counts bytes
	}
	var parts []*plan.Expr
	for _, arg := range args[1:] {
		parts = append(parts, coalesce(b, []*plan.Expr{b.scalar("concat", b.repeat(args[0]), arg), textOf("")}))
	}
	return b.scalar("substring", b.scalar("concat", parts...), b.arithmetic(plan.OpAdd, b.scalar("char_length", args[0]), integer(1)))
}

func element(b *binder, args []*plan.Expr) *plan.Expr {
	var conditions, results []*plan.Expr
	for i, arg := range args[1:] {
		conditions = append(conditions, b.compare(plan.OpEq, b.repeat(cast(args[0], bigIntType)), integer(int64(i+1))))
		results = append(results, asText(arg))
	}
	return choose(conditions, append(results, null(nullType)))
}

func fieldOf(b *binder, args []*plan.Expr) *plan.Expr {
	var conditions, results []*plan.Expr
	for i, arg := range args[1:] {
		conditions, results = append(conditions, b.compare(plan.OpEq, b.repeat(args[0]), arg)), append(results, integer(int64(i+1)))
	}
	return choose(conditions, append(results, integer(0)))
}

// characters binds CHAR, which skips NULLs.
func characters(b *binder, args []*plan.Expr) *plan.Expr {
	for i, arg := range args {
		if arg.Type.IsString() && !isBits(arg) { // text is cut at its point, where a number is rounded
			arg = b.scalar("truncate", arg, integer(0))
		}
		args[i] = coalesce(b, []*plan.Expr{b.scalar("$char", arg), textOf("")})
	}
	return b.scalar("concat", args...)
}

func makeSet(b *binder, args []*plan.Expr) *plan.Expr {
	parts := []*plan.Expr{choose([]*plan.Expr{isNull(args[0])}, []*plan.Expr{null(nullType), textOf(",")})}
	for i, arg := range args[1:] {
		bit := b.scalar("bitand", b.scalar("bit_shift_right", b.repeat(args[0]), integer(int64(i))), integer(1))
		parts = append(parts, choose([]*plan.Expr{truth(bit)}, []*plan.Expr{arg, null(nullType)}))
	}
	return concatWith(b, parts)
}

// bracket binds INTERVAL(n, bound, ...): how many bounds come before the first above n.
func bracket(b *binder, args []*plan.Expr) *plan.Expr {
	n := b.number(args[0], "INTERVAL")
	conditions, results := []*plan.Expr{isNull(n)}, []*plan.Expr{integer(-1), integer(0)}
	for i, bound := range args[1:] {
		conditions, results = append(conditions, b.compare(plan.OpLt, b.repeat(n), bound)), append(results, integer(int64(i+1)))
	}
	return choose(conditions, results)
}

// spelledTime returns a constant text as the DATETIME that it spells, with only
// the digits that it needs. Anything else is unchanged.
func (b *binder) spelledTime(e *plan.Expr) *plan.Expr {
	if t := b.clockReading(e); t.Type.IsTemporal() {
		return t
	}
	return e
}

// dateTrunc takes its unit first or last. A unit has letters only, and a time never does.
func dateTrunc(b *binder, args []*plan.Expr) *plan.Expr {
	if unit := args[0].Value.Text; args[0].Op == plan.OpConst && unit != "" && !slices.ContainsFunc([]byte(unit), func(c byte) bool { return c < 'A' }) {
		slices.Reverse(args)
	}
	return b.scalar("date_trunc", args...)
}

func (b *binder) zoneName() string {
	if b.scope == nil {
		return ""
	}
	return b.scope.Now().Location().String()
}

// inZone tells a cast from text to a time which zone an offset is converted to.
func (b *binder) inZone(e *plan.Expr) *plan.Expr {
	if (e.Op == plan.OpCast || e.Op == plan.OpAssign) && (e.Type.IsTemporal() || e.Type.Kind == types.Time) && e.Args[0].Type.Class() == types.Text {
		e = e.WithArgs(e.Args)
		e.Value.Text = b.zoneName()
	}
	return e
}

func unixTimestamp(b *binder, args []*plan.Expr) *plan.Expr {
	if len(args) == 0 {
		return plan.Const(bigIntType, types.IntValue(b.scope.Now().Unix()))
	}
	return b.scalar("unix_timestamp", b.spelledTime(args[0]), textOf(b.zoneName()))
}

func fromUnixTime(b *binder, args []*plan.Expr) *plan.Expr {
	t := b.scalar("from_unixtime", args[0], textOf(b.zoneName()))
	if len(args) == 2 {
		return b.scalar("date_format", t, args[1])
	}
	return t
}
