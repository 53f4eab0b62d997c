package vector

import (
	"iter"
	"math/bits"
	"slices"
)

// Bitmap holds one bit a row, least significant first, as Arrow does. Bits past
// the last row are zero. Where a Bitmap selects rows, nil selects them all.
type Bitmap []uint64

// Words returns the length of a Bitmap of n rows.
func Words(n int) int { return (n + 63) >> 6 }

// Has reports whether row i is set. Every row of a nil Bitmap is.
func (b Bitmap) Has(i int) bool { return b == nil || b[i>>6]>>(i&63)&1 != 0 }

// Set sets row i.
func (b Bitmap) Set(i int) { b[i>>6] |= 1 << (i & 63) }

// Clear clears row i.
func (b Bitmap) Clear(i int) { b[i>>6] &^= 1 << (i & 63) }

// Assign reuses b's memory for a copy of src, which has n rows and may be nil.
func (b Bitmap) Assign(src Bitmap, n int) Bitmap {
	b = slices.Grow(b[:0], Words(n)+1)[:Words(n)]
	if src != nil {
		copy(b, src)
		return b
	}
	for i := range b {
		b[i] = ^uint64(0)
	}
	if n&63 != 0 {
		b[n>>6] = 1<<(n&63) - 1
	}
	return b
}

// AssignFrom is Assign of the n rows of src that start at from.
func (b Bitmap) AssignFrom(src Bitmap, from, n int) Bitmap {
	if b = b.Assign(nil, n); src == nil {
		return b
	}
	src, shift := src[from>>6:], from&63
	for i := range b {
		word := src[i] >> shift
		if i+1 < len(src) {
			word |= src[i+1] << (64 - shift)
		}
		b[i] &= word
	}
	return b
}

// And keeps the rows that c selects.
func (b Bitmap) And(c Bitmap) {
	for i, w := range c {
		b[i] &= w
	}
}

// AndNot drops the rows that c selects.
func (b Bitmap) AndNot(c Bitmap) {
	if c == nil {
		clear(b)
	}
	for i, w := range c {
		b[i] &^= w
	}
}

// Or adds the rows of c, which is not nil.
func (b Bitmap) Or(c Bitmap) {
	for i, w := range c {
		b[i] |= w
	}
}

// Any reports whether a row is set in b, which is not nil.
func (b Bitmap) Any() bool {
	return slices.ContainsFunc(b, func(w uint64) bool { return w != 0 })
}

// Count returns how many of n rows b selects.
func (b Bitmap) Count(n int) int {
	if b == nil {
		return n
	}
	count := 0
	for _, w := range b {
		count += bits.OnesCount64(w)
	}
	return count
}

// Rows yields the set rows of b, which is not nil. The loop may clear them.
func (b Bitmap) Rows() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, w := range b {
			for ; w != 0; w &= w - 1 {
				if !yield(i<<6 + bits.TrailingZeros64(w)) {
					return
				}
			}
		}
	}
}

// AppendRows appends the set rows of b, which is not nil.
func (b Bitmap) AppendRows(rows []int32) []int32 {
	for i := range b.Rows() {
		rows = append(rows, int32(i))
	}
	return rows
}

// List returns the set rows among the n of b, which is not nil, in scratch
// unless they are all of a batch. Nobody may change them.
func (b Bitmap) List(scratch *[]int32, n int) []int32 {
	count := b.Count(n)
	if count == n && n <= BatchRows {
		return Ascending(n)
	}
	*scratch = Resize(*scratch, count)
	rows, k := *scratch, 0
	for i, w := range b {
		for first := int32(i << 6); w != 0; w &= w - 1 {
			rows[k] = first + int32(bits.TrailingZeros64(w))
			k++
		}
	}
	return rows
}
