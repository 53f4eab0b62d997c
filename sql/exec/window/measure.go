package window

import (
	"bytes"
	"math"
	"math/bits"

	"github.com/cistern-db/cistern/sql/exec/sorter"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// present is 1 for a row of a plain vector that is not NULL.
func present(v *vector.Vector, row int32) int32 {
	if v.Valid.Has(int(row)) {
		return 1
	}
	return 0
}

func sumOverflow(t types.Type) error {
	return sqlerr.New(sqlerr.Overflow, "%s value is out of range in SUM", t)
}

func isFinite(f float64) bool { return math.Abs(f) <= math.MaxFloat64 }

type count struct{}

func (count) over(v *vector.Vector) fold[int32] {
	return fold[int32]{func(row int32) int32 { return present(v, row) }, func(a, b int32) int32 { return a + b }}
}

func (count) results(out *vector.Builder, _ *vector.Vector, counts []int32) error {
	slots := out.Ints(types.Of(types.BigInt), len(counts))
	for k, n := range counts {
		slots[k] = int64(n)
	}
	out.Tighten()
	return nil
}

type exactSum struct{ typ types.Type }

// A total has 160 bits, so whether a frame overflows does not depend on the order of adding.
type total struct {
	lo, mid  uint64
	hi, rows int32
}

func (exactSum) over(v *vector.Vector) fold[total] {
	return fold[total]{
		of: func(row int32) total {
			if present(v, row) == 0 {
				return total{}
			}
			n := v.Wide(int(row))
			return total{n.Lo, uint64(n.Hi), int32(n.Hi >> 63), 1}
		},
		combine: func(a, b total) total {
			lo, carry := bits.Add64(a.lo, b.lo, 0)
			mid, carry := bits.Add64(a.mid, b.mid, carry)
			return total{lo, mid, a.hi + b.hi + int32(carry), a.rows + b.rows}
		},
	}
}

func (s exactSum) results(out *vector.Builder, _ *vector.Vector, totals []total) error {
	lo, hi := s.typ.Range()
	slots := out.Wides(s.typ, len(totals))
	for k, t := range totals {
		slots[k] = types.Int128{Lo: t.lo, Hi: int64(t.mid)}
		if t.hi != int32(slots[k].Hi>>63) || !slots[k].Within(lo, hi) {
			return sumOverflow(s.typ)
		}
		if t.rows == 0 {
			out.SetNull(k)
		}
	}
	out.Narrow(nil)
	return nil
}

type floatSum struct{}

type floatTotal struct {
	sum  float64
	rows int32
}

func (floatSum) over(v *vector.Vector) fold[floatTotal] {
	return fold[floatTotal]{
		of: func(row int32) floatTotal {
			if present(v, row) == 0 {
				return floatTotal{}
			}
			return floatTotal{v.Float(int(row)), 1}
		},
		combine: func(a, b floatTotal) floatTotal { return floatTotal{a.sum + b.sum, a.rows + b.rows} },
	}
}

func (floatSum) results(out *vector.Builder, _ *vector.Vector, totals []floatTotal) error {
	slots := out.Floats(types.Of(types.Double), len(totals))
	for k, t := range totals {
		if slots[k] = t.sum; !isFinite(t.sum) {
			return sumOverflow(types.Of(types.Double))
		}
		if t.rows == 0 {
			out.SetNull(k)
		}
	}
	return nil
}

// An extreme sums rows up as the best of them, plus one.
type extreme struct{ greatest bool }

func (e extreme) over(v *vector.Vector) fold[int32] {
	return fold[int32]{
		of: func(row int32) int32 { return (row + 1) * present(v, row) },
		combine: func(a, b int32) int32 {
			if a == 0 || b != 0 && compareRows(v, int(a-1), int(b-1)) < 0 == e.greatest {
				return b
			}
			return a
		},
	}
}

func (extreme) results(out *vector.Builder, v *vector.Vector, best []int32) error {
	for k := range best {
		best[k]--
	}
	take(out, v, best)
	return nil
}

// extremeBy is the extreme of another column. It breaks ties as a GROUP BY does.
type extremeBy struct {
	extreme
	buffer *Buffer
	key    int
}

func (e extremeBy) over(v *vector.Vector) fold[int32] {
	key := e.buffer.column(e.key)
	var x, y []byte
	return fold[int32]{
		of: func(row int32) int32 { return (row + 1) * present(v, row) * present(key, row) },
		combine: func(a, b int32) int32 {
			if a == 0 || b == 0 {
				return a + b
			}
			order := compareRows(key, int(a-1), int(b-1))
			if order == 0 {
				x, y = sorter.AppendValue(x[:0], v, int(a-1)), sorter.AppendValue(y[:0], v, int(b-1))
				order = bytes.Compare(x, y)
			}
			if order < 0 == e.greatest {
				return b
			}
			return a
		},
	}
}

type bitwise struct {
	function plan.AggregateFunc
	typ      types.Type
}

type bitTotal struct {
	bits uint64
	rows int32
}

func (f bitwise) over(v *vector.Vector) fold[bitTotal] {
	return fold[bitTotal]{
		of: func(row int32) bitTotal { return bitTotal{v.Wide(int(row)).Lo, present(v, row)} },
		combine: func(a, b bitTotal) bitTotal {
			switch {
			case a.rows == 0:
				return b
			case b.rows == 0:
			case f.function == plan.BitAnd:
				a.bits &= b.bits
			case f.function == plan.BitOr:
				a.bits |= b.bits
			default:
				a.bits ^= b.bits
			}
			return a
		},
	}
}

func (f bitwise) results(out *vector.Builder, _ *vector.Vector, totals []bitTotal) error {
	out.Reset(f.typ)
	for k, t := range totals {
		if out.AppendWide(types.Int128{Lo: t.bits}); t.rows == 0 {
			out.SetNull(k)
		}
	}
	return nil
}
