package kernel

import (
	"math"
	"unsafe"
)

func live(mask []uint64, i int) bool { return mask == nil || mask[i/block]>>(i%block)&1 != 0 }

// Sum adds the rows in mask, wrapping. A nil mask means all rows.
func Sum[T Int](v []T, mask []uint64) (sum int64) {
	for i, x := range v {
		sum += int64(x) & -int64(bit(live(mask, i)))
	}
	return sum
}

// SumFloat adds the rows in mask. A nil mask means all rows.
func SumFloat(v []float64, mask []uint64) (sum float64) {
	for i, x := range v {
		if live(mask, i) {
			sum += x
		}
	}
	return sum
}

// MinMax returns the least and greatest row in mask. A nil mask means all rows.
// With no row, lo > hi.
func MinMax[T Number](v []T, mask []uint64) (lo, hi T) {
	hi, lo = limits[T]()
	for i, x := range v {
		if live(mask, i) {
			lo, hi = min(lo, x), max(hi, x)
		}
	}
	return lo, hi
}

func limits[T Number]() (least, greatest T) {
	if T(1)/2 != 0 {
		return T(math.Inf(-1)), T(math.Inf(1))
	}
	top := int64(math.MaxInt64) >> (64 - 8*unsafe.Sizeof(least))
	return T(^top), T(top)
}
