package types

import (
	"cmp"
	"math/big"
	"math/bits"
)

// Int128 is a two's-complement integer laid out like Arrow's decimal128.
// Arrow's own type multiplies and divides through math/big, which allocates.
type Int128 struct {
	Lo uint64 `json:"lo"`
	Hi int64  `json:"hi,omitempty"`
}

// Wide widens n.
func Wide(n int64) Int128 { return Int128{uint64(n), n >> 63} }

var powersOf10 = func() (p [MaxPrecision + 1]Int128) {
	p[0] = Wide(1)
	for i := 1; i < len(p); i++ {
		p[i], _ = p[i-1].Mul(Wide(10))
	}
	return p
}()

// Pow10 returns 10^n for n up to MaxPrecision.
func Pow10(n int) Int128 { return powersOf10[n] }

// IsInt64 reports whether Int64 loses nothing.
func (a Int128) IsInt64() bool { return a.Hi == int64(a.Lo)>>63 }

// Int64 returns the low 64 bits.
func (a Int128) Int64() int64 { return int64(a.Lo) }

// IsZero reports whether a is 0.
func (a Int128) IsZero() bool { return a == Int128{} }

// Cmp returns -1, 0 or 1 as a is less than, equal to or greater than b.
func (a Int128) Cmp(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Less reports whether a < b.
func (a Int128) Less(b Int128) bool { return a.Hi < b.Hi || a.Hi == b.Hi && a.Lo < b.Lo }

// Within reports whether lo <= a <= hi.
func (a Int128) Within(lo, hi Int128) bool { return !a.Less(lo) && !hi.Less(a) }

// Add wraps on overflow. A wrapped sum of two 38-digit numbers has 39 digits,
// so a range check of the result still catches it.
func (a Int128) Add(b Int128) Int128 {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi, _ := bits.Add64(uint64(a.Hi), uint64(b.Hi), carry)
	return Int128{lo, int64(hi)}
}

// Sub wraps on overflow, like Add.
func (a Int128) Sub(b Int128) Int128 {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	hi, _ := bits.Sub64(uint64(a.Hi), uint64(b.Hi), borrow)
	return Int128{lo, int64(hi)}
}

// Neg returns -a.
func (a Int128) Neg() Int128 { return Int128{}.Sub(a) }

// Abs returns |a|.
func (a Int128) Abs() Int128 { return a.negIf(a.Hi < 0) }

func (a Int128) negIf(negative bool) Int128 {
	if negative {
		return a.Neg()
	}
	return a
}

// Mul returns a*b, and whether its magnitude fits 127 bits.
func (a Int128) Mul(b Int128) (Int128, bool) {
	x, y := a.Abs(), b.Abs()
	if y.Hi != 0 {
		x, y = y, x
	}
	carry, lo := bits.Mul64(x.Lo, y.Lo)
	over, mid := bits.Mul64(uint64(x.Hi), y.Lo)
	hi, over2 := bits.Add64(mid, carry, 0)
	ok := y.Hi == 0 && over|over2 == 0 && int64(hi) >= 0
	return Int128{lo, int64(hi)}.negIf(a.Hi^b.Hi < 0), ok
}

// QuoRem divides by a b that is not zero, truncating as Go does.
func (a Int128) QuoRem(b Int128) (q, r Int128) {
	x, y := a.Abs(), b.Abs()
	if y.Hi == 0 {
		q.Hi = int64(uint64(x.Hi) / y.Lo)
		q.Lo, r.Lo = bits.Div64(uint64(x.Hi)%y.Lo, x.Lo, y.Lo)
	} else {
		// Divide by the divisor's top 64 bits; that estimate is at most one too small.
		n := uint(bits.LeadingZeros64(uint64(y.Hi)))
		top := uint64(y.Hi)<<n | y.Lo>>(64-n)
		est, _ := bits.Div64(uint64(x.Hi)>>1, uint64(x.Hi)<<63|x.Lo>>1, top)
		q.Lo = max(est>>(63-n), 1) - 1
		p, _ := q.Mul(y)
		if r = x.Sub(p); !r.Less(y) {
			q.Lo++
			r = r.Sub(y)
		}
	}
	return q.negIf(a.Hi^b.Hi < 0), r.negIf(a.Hi < 0)
}

// DivRound divides by a b that is not zero, rounding half away from zero.
func (a Int128) DivRound(b Int128) Int128 {
	q, r := a.QuoRem(b)
	if r = r.Abs(); r.Less(b.Abs().Sub(r)) {
		return q
	}
	return q.Add(Wide(1).negIf(a.Hi^b.Hi < 0))
}

// Big converts a.
func (a Int128) Big() *big.Int {
	n := big.NewInt(a.Hi)
	return n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(a.Lo))
}

// FromBig converts n, and reports whether its magnitude fits 127 bits.
func FromBig(n *big.Int) (Int128, bool) {
	if n.BitLen() > 127 {
		return Int128{}, false
	}
	m := new(big.Int).Abs(n)
	a := Int128{Lo: m.Uint64(), Hi: new(big.Int).Rsh(m, 64).Int64()}
	return a.negIf(n.Sign() < 0), true
}

func (a Int128) String() string { return a.Big().String() }
