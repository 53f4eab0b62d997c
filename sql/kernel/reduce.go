package kernel

import "unsafe"

// Sum adds the rows in mask, wrapping. A nil mask means all rows.
func Sum[T Int](v []T, mask []uint64) (sum int64) {
	checkOptionalMask(mask, len(v))
	for n := span(len(v)); n > 0; n = span(len(v)) {
		sum += sumBlocks(uint8(level), laneOf[T](), n, raw(&v[0]), unsafe.SliceData(mask))
		v, mask = v[n:], after(mask, n)
	}
	for w := range words(len(v)) {
		v := blockOf(v, w)
		m := selected(mask, w, len(v))
		if m == full {
			for v := v; len(v) >= 4; v = v[4:] {
				sum += int64(v[0]) + int64(v[1]) + int64(v[2]) + int64(v[3])
			}
			continue
		}
		for ; m != 0; m &= m - 1 {
			sum += int64(v[lowest(m)])
		}
	}
	return sum
}

// floatLanes is the number of partial sums in SumFloat: two AVX-512 vectors.
const floatLanes = 16

// SumFloat adds the rows in mask. A nil mask means all rows. Row i goes to
// partial sum i%16, and those are added in order, so that every level rounds alike.
func SumFloat(v []float64, mask []uint64) (sum float64) {
	checkOptionalMask(mask, len(v))
	var sums [floatLanes]float64
	for n := span(len(v)); n > 0; n = span(len(v)) {
		sumFloatBlocks(uint8(level), laneOf[float64](), n, raw(&v[0]), unsafe.SliceData(mask), &sums[0])
		v, mask = v[n:], after(mask, n)
	}
	for w := range words(len(v)) {
		v := blockOf(v, w)
		m := selected(mask, w, len(v))
		if m == full {
			for i, x := range v {
				sums[i%floatLanes] += x
			}
			continue
		}
		for ; m != 0; m &= m - 1 {
			i := uint(lowest(m))
			sums[i%floatLanes] += v[i]
		}
	}
	for _, s := range &sums {
		sum += s
	}
	return sum
}

// MinMax returns the least and greatest row in mask. A nil mask means all rows.
// With no row, lo > hi. A float zero comes back as +0, whatever its sign was.
func MinMax[T Number](v []T, mask []uint64) (lo, hi T) {
	checkOptionalMask(mask, len(v))
	hi, lo = limits[T]()
	for n := span(len(v)); n > 0; n = span(len(v)) {
		l, h := minMaxBlocks(uint8(level), laneOf[T](), n, raw(&v[0]), unsafe.SliceData(mask))
		lo, hi = min(lo, fromBits[T](l)), max(hi, fromBits[T](h))
		v, mask = v[n:], after(mask, n)
	}
	for w := range words(len(v)) {
		v := blockOf(v, w)
		m := selected(mask, w, len(v))
		if m == full {
			for _, x := range v {
				lo, hi = stretch(lo, hi, x)
			}
			continue
		}
		for ; m != 0; m &= m - 1 {
			lo, hi = stretch(lo, hi, v[lowest(m)])
		}
	}
	// Which of two zeros a vector keeps depends on their lanes; -0 + 0 is +0.
	return lo + 0, hi + 0
}

// stretch avoids the built-in min and max, whose care for NaN is slow.
func stretch[T Number](lo, hi, x T) (T, T) {
	if x < lo {
		lo = x
	}
	if x > hi {
		hi = x
	}
	return lo, hi
}
