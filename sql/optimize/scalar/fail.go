package scalar

import (
	"math"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// total lists functions that have a result for all arguments.
var total = strings.Fields(`length char_length character_length octet_length substring substr mid left right
	upper ucase lower lcase trim ltrim rtrim reverse instr locate ascii starts_with ends_with sign
	year quarter month day dayofmonth dayofweek dayofyear weekday hour minute second date to_date datediff
	dayname monthname weekofyear substring_index strcmp find_in_set crc32 md5
	$collation_key $collation_fold $collation_like $locate $find_in_set`)

// CanFail reports whether some row could make e raise an error. It errs towards yes.
func CanFail(e *plan.Expr) bool {
	return slices.ContainsFunc(e.Args, CanFail) || !isTotal(e)
}

// maxHarmlessText is the longest constant that no total function can grow past the limits of text.
const maxHarmlessText = 1024

// CanTell is CanFail for an author who wants e to fail, and so to tell that some row has reached it.
func CanTell(e *plan.Expr) bool {
	return slices.ContainsFunc(e.Args, CanTell) || !isTotal(e) ||
		e.Op == plan.OpCall && !slices.Contains(total, e.Name) || len(e.Value.Text) > maxHarmlessText
}

func isTotal(e *plan.Expr) bool {
	switch e.Op {
	case plan.OpConst, plan.OpColumn, plan.OpEq, plan.OpNe, plan.OpLt, plan.OpLe, plan.OpGt, plan.OpGe, plan.OpSame,
		plan.OpIn, plan.OpAnd, plan.OpOr, plan.OpNot, plan.OpIsNull, plan.OpCase, plan.OpCoalesce, plan.OpLike:
		return true
	case plan.OpAdd, plan.OpSub, plan.OpMul, plan.OpMod:
		// A DECIMAL result has all the digits that it may need, unless precision ran out.
		return e.Type.Kind == types.Decimal && e.Type.Precision < types.MaxPrecision || fits(e)
	case plan.OpDiv, plan.OpIntDiv:
		return fits(e)
	case plan.OpCast:
		from, to := e.Args[0].Type, e.Type
		return function.KeepsValues(from, to) || to.Kind == types.Boolean && from.IsNumeric() ||
			from.Kind == types.Date && to.Kind == types.DateTime || from.IsNumeric() && to.IsNumeric() && fits(e)
	case plan.OpCall:
		// A bad pattern that is constant fails on every row alike, so nothing guards it.
		return slices.Contains(total, e.Name) || e.Name == "regexp_like" && !slices.ContainsFunc(e.Args[1:], varies)
	default:
		return false
	}
}

// fits reports whether a number is always within its type, by a margin that covers rounding.
func fits(e *plan.Expr) bool {
	return e.Type.IsNumeric() && !e.Type.Unsigned && magnitude(e, maxDepth)*(1+1e-9) < largest(e.Type)
}

// maxDepth is how far below an operation its operands' bounds are sought.
const maxDepth = 4

// magnitude bounds the absolute value of a number.
func magnitude(e *plan.Expr, depth int) float64 {
	if e.Op == plan.OpConst {
		return math.Abs(e.Value.Float) + unscale(e.Value.Int, e.Type)
	}
	if depth == 0 {
		return largest(e.Type)
	}
	arg := func(i int) float64 { return min(magnitude(e.Args[i], depth-1), largest(e.Args[i].Type)) }
	rounding := step(e.Type)
	switch e.Op {
	case plan.OpAdd, plan.OpSub:
		return arg(0) + arg(1) + rounding
	case plan.OpMul:
		return arg(0)*arg(1) + rounding
	case plan.OpDiv, plan.OpIntDiv:
		return arg(0)/smallest(e.Args[1]) + rounding
	case plan.OpMod:
		return min(arg(0), arg(1))
	case plan.OpCast:
		if e.Args[0].Type.IsNumeric() {
			return arg(0) + rounding
		}
	}
	return largest(e.Type)
}

// smallest bounds the absolute value of a number from below, zero aside.
func smallest(e *plan.Expr) float64 {
	switch {
	case e.Op == plan.OpConst:
		return magnitude(e, 0)
	case e.Op == plan.OpCast && e.Type.Kind == types.Double && e.Args[0].Type.IsNumeric():
		return step(e.Args[0].Type)
	default:
		return step(e.Type)
	}
}

func step(t types.Type) float64 {
	if t.Class() == types.Approximate {
		return math.SmallestNonzeroFloat64
	}
	return math.Pow10(-int(t.Scale))
}

func largest(t types.Type) float64 {
	switch t.Kind {
	case types.Float:
		return math.MaxFloat32
	case types.Double:
		return math.MaxFloat64
	default:
		_, hi := t.Range()
		return unscale(hi, t) + step(t) // the least integer is one further from zero
	}
}

func unscale(n types.Int128, t types.Type) float64 {
	n = n.Abs()
	return (math.Ldexp(float64(uint64(n.Hi)), 64) + float64(n.Lo)) * math.Pow10(-int(t.Scale))
}
