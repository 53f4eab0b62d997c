package vector

import (
	"slices"

	"github.com/cistern-db/cistern/sql/kernel"
)

// Resize returns s with length n and stale content.
func Resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// Ints returns a value for each row of a narrow vector: its own slots if they
// serve, and otherwise scratch, which grows as needed.
func (v *Vector) Ints(scratch *[]int64) []int64 {
	if v.Layout == Int64 && !v.Const {
		return Slots[int64](v)
	}
	*scratch = Resize(*scratch, v.Len)
	v.IntsPlus(*scratch, 0)
	return *scratch
}

// IntsPlus writes each row of a narrow vector, plus add, to dst.
func (v *Vector) IntsPlus(dst []int64, add int64) {
	switch {
	case v.Const:
		kernel.Fill(dst, v.Int(0)+add)
	case v.Layout == Int8:
		kernel.Widen(dst, Slots[int8](v), v.Base+add)
	case v.Layout == Int16:
		kernel.Widen(dst, Slots[int16](v), v.Base+add)
	case v.Layout == Int32:
		kernel.Widen(dst, Slots[int32](v), v.Base+add)
	default:
		kernel.Widen(dst, Slots[int64](v), add)
	}
}

// Floats is Ints for an approximate type.
func (v *Vector) Floats(scratch *[]float64) []float64 {
	slots := Slots[float64](v)
	if !v.Const {
		return slots
	}
	*scratch = Resize(*scratch, v.Len)
	kernel.Fill(slotsOf[int64](BytesOf(*scratch)), Slots[int64](v)[0])
	return *scratch
}

// DropNulls clears the rows of mask that are NULL in v.
func (v *Vector) DropNulls(mask Bitmap) {
	switch {
	case !v.Const:
		mask.And(v.Valid)
	case v.IsNull(0):
		clear(mask)
	}
}
