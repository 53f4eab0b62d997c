// Package decimal is exact arithmetic on single scaled integers.
//
// Each operation gives the true result, rounded half away from zero to the
// scale asked for, and reports whether that fits 127 bits. An intermediate
// value that does not fit is carried in math/big, so it is never an error.
package decimal

import (
	"math"
	"math/big"
	"strconv"

	"github.com/cistern-db/cistern/sql/types"
)

// Number is Int / 10^Scale.
type Number struct {
	Int   types.Int128
	Scale int
}

// Rescale returns n at another scale.
func (n Number) Rescale(scale int) (types.Int128, bool) {
	switch by := scale - n.Scale; {
	case by == 0 || n.Int.IsZero():
		return n.Int, true
	case by > types.MaxPrecision:
		return types.Int128{}, false
	case by > 0:
		return n.Int.Mul(types.Pow10(by))
	case by < -types.MaxPrecision:
		return types.Int128{}, true
	default:
		return n.Int.DivRound(types.Pow10(-by)), true
	}
}

// Floor returns the greatest value at a scale no larger than n's that does not exceed n.
func (n Number) Floor(scale int) types.Int128 {
	q, r := n.Int.QuoRem(types.Pow10(n.Scale - scale))
	if r.Hi < 0 {
		return q.Sub(types.Wide(1))
	}
	return q
}

// Ceil is Floor upwards.
func (n Number) Ceil(scale int) types.Int128 { return n.Neg().Floor(scale).Neg() }

// Neg returns -n.
func (n Number) Neg() Number { return Number{n.Int.Neg(), n.Scale} }

// align brings both to the larger scale, if they then have at most 38 digits.
func align(a, b Number) (x, y types.Int128, scale int, ok bool) {
	scale = max(a.Scale, b.Scale)
	x, okX := a.Rescale(scale)
	y, okY := b.Rescale(scale)
	limit := types.Pow10(types.MaxPrecision)
	return x, y, scale, okX && okY && x.Abs().Less(limit) && y.Abs().Less(limit)
}

// Compare returns -1, 0 or 1 as a is less than, equal to or greater than b.
func Compare(a, b Number) int {
	if a.Scale == b.Scale {
		return a.Int.Cmp(b.Int)
	}
	if x, y, _, ok := align(a, b); ok {
		return x.Cmp(y)
	}
	return a.rat().Cmp(b.rat())
}

// Add returns a+b.
func Add(a, b Number, scale int) (types.Int128, bool) {
	if x, y, s, ok := align(a, b); ok {
		if sum := x.Add(y); x.Hi^y.Hi < 0 || x.Hi^sum.Hi >= 0 {
			return Number{sum, s}.Rescale(scale)
		}
	}
	return round(new(big.Rat).Add(a.rat(), b.rat()), scale)
}

// Sub returns a-b.
func Sub(a, b Number, scale int) (types.Int128, bool) { return Add(a, b.Neg(), scale) }

// Mul returns a*b.
func Mul(a, b Number, scale int) (types.Int128, bool) {
	if p, ok := a.Int.Mul(b.Int); ok {
		return Number{p, a.Scale + b.Scale}.Rescale(scale)
	}
	return round(new(big.Rat).Mul(a.rat(), b.rat()), scale)
}

// Div returns a/b for a b that is not zero.
func Div(a, b Number, scale int) (types.Int128, bool) {
	if scale+b.Scale >= a.Scale {
		if x, ok := a.Rescale(scale + b.Scale); ok {
			return x.DivRound(b.Int), true
		}
	}
	return round(new(big.Rat).Quo(a.rat(), b.rat()), scale)
}

// IntDiv returns the whole part of a/b for a b that is not zero.
func IntDiv(a, b Number, scale int) (types.Int128, bool) {
	if x, y, _, ok := align(a, b); ok {
		q, _ := x.QuoRem(y)
		return Number{Int: q}.Rescale(scale)
	}
	return round(wholeQuotient(a, b), scale)
}

// Mod returns what IntDiv leaves over. It has the sign of a.
func Mod(a, b Number, scale int) (types.Int128, bool) {
	if x, y, s, ok := align(a, b); ok {
		_, r := x.QuoRem(y)
		return Number{r, s}.Rescale(scale)
	}
	q := wholeQuotient(a, b)
	return round(q.Sub(a.rat(), q.Mul(q, b.rat())), scale)
}

func wholeQuotient(a, b Number) *big.Rat {
	q := new(big.Rat).Quo(a.rat(), b.rat())
	return q.SetInt(new(big.Int).Quo(q.Num(), q.Denom()))
}

// Up to these, an integer and a power of ten are exact as float64s, so their
// quotient is rounded correctly.
const (
	MaxFloatInt   = 1 << 53
	MaxFloatScale = 22
)

// Float returns the nearest float64.
func (n Number) Float() float64 {
	if n.Int.IsInt64() && (n.Scale == 0 || n.Scale <= MaxFloatScale && n.Int.Abs().Lo <= MaxFloatInt) {
		return float64(n.Int.Int64()) / math.Pow10(n.Scale)
	}
	f, _ := n.rat().Float64()
	return f
}

// FromFloat rounds the shortest decimal that identifies f, as MySQL does, so
// that 1.005 at scale 2 is 1.01.
func FromFloat(f float64, scale int) (types.Int128, bool) {
	var buffer [32]byte
	text := strconv.AppendFloat(buffer[:0], math.Abs(f), 'e', -1, 64)
	digits, n := int64(0), Number{Scale: -1}
	for ; text[0] != 'e'; text = text[1:] {
		if text[0] != '.' {
			digits, n.Scale = digits*10+int64(text[0]-'0'), n.Scale+1
		}
	}
	if f < 0 {
		digits = -digits
	}
	exponent, _ := strconv.Atoi(string(text[1:]))
	return Number{types.Wide(digits), n.Scale - exponent}.Rescale(scale)
}

func (n Number) rat() *big.Rat {
	return new(big.Rat).SetFrac(n.Int.Big(), types.Pow10(n.Scale).Big())
}

func round(r *big.Rat, scale int) (types.Int128, bool) {
	twice := new(big.Int).Mul(r.Num(), types.Pow10(scale).Big())
	twice.Abs(twice).Lsh(twice, 1).Quo(twice, r.Denom())
	twice.Add(twice, big.NewInt(1)).Rsh(twice, 1)
	if r.Sign() < 0 {
		twice.Neg(twice)
	}
	return types.FromBig(twice)
}
