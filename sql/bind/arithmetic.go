package bind

import (
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

const (
	divisionDigits = 4 // added to the dividend's scale
	// A product or quotient stops gaining scale here, as in MySQL, so that
	// digits remain before the point.
	maxGrownScale = 30
	// Past this scale, a quotient gains only the digits that its whole part can spare.
	maxFreeScale = 14
)

func (b *binder) arithmetic(op plan.Op, left, right *plan.Expr) *plan.Expr {
	left, right = adoptType(left, right)
	left, right = b.number(left, "Arithmetic"), b.number(right, "Arithmetic")
	integers := left.Type.IsInteger() && right.Type.IsInteger()
	whole := integerResult(op, left.Type, right.Type)
	t := whole
	switch {
	case !isExactNumber(left.Type) || !isExactNumber(right.Type) || integers && op == plan.OpDiv:
		t, left, right = doubleType, cast(left, doubleType), cast(right, doubleType)
	case !integers:
		t = decimalResult(op, left.Type, right.Type)
	}
	if op == plan.OpIntDiv {
		t = whole
	}
	return plan.Apply(op, t, left, right)
}

// integerResult is unsigned if an operand is, as in MySQL. A remainder has the
// sign of its dividend.
func integerResult(op plan.Op, left, right types.Type) types.Type {
	switch {
	case left.Kind == types.LargeInt || right.Kind == types.LargeInt:
		return types.Of(types.LargeInt)
	case left.Unsigned || right.Unsigned && op != plan.OpMod:
		return unsignedType
	default:
		return bigIntType
	}
}

// adoptType gives a bare NULL the type of the other operand.
func adoptType(left, right *plan.Expr) (l, r *plan.Expr) {
	if left.Type.Kind == types.Null {
		return cast(left, right.Type), right
	}
	if right.Type.Kind == types.Null {
		return left, cast(right, left.Type)
	}
	return left, right
}

func (b *binder) negate(e *plan.Expr) *plan.Expr {
	if isBits(e) {
		e = bitsNumber(e)
	}
	negated := b.arithmetic(plan.OpSub, integer(0), e)
	switch {
	case e.Type.Kind == types.Decimal:
		negated.Type = e.Type
	case e.Type.Unsigned:
		negated.Type = commonType(bigIntType, e.Type)
	}
	return negated
}

func decimalResult(op plan.Op, left, right types.Type) types.Type {
	leftWhole, rightWhole := wholeDigits(left), wholeDigits(right)
	leftScale, rightScale := int(left.Scale), int(right.Scale)
	switch op {
	case plan.OpMul:
		return decimalType(leftWhole+rightWhole, min(leftScale+rightScale, max(maxGrownScale, leftScale, rightScale)))
	case plan.OpDiv:
		scale := leftScale + divisionDigits
		if leftScale > maxFreeScale {
			scale = max(leftScale, min(scale, maxGrownScale, types.MaxPrecision-leftWhole))
		}
		return decimalType(leftWhole+rightScale, scale)
	case plan.OpMod:
		return commonType(left, right)
	default:
		return decimalType(max(leftWhole, rightWhole)+1, max(leftScale, rightScale))
	}
}

// decimalType gives up digits before the point, which is an error only for a
// value that needs them, rather than digits after it.
func decimalType(whole, scale int) types.Type {
	return types.DecimalOf(min(whole+scale, types.MaxPrecision), scale)
}

// wholeDigits returns how many digits an exact number may have before its point.
func wholeDigits(t types.Type) int { return t.Digits() - int(t.Scale) }
