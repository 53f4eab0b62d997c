package kernel

import "math/bits"

const (
	block = 64 // rows under one mask word
	full  = ^uint64(0)
)

func checkMask(mask []uint64, rows int) {
	if len(mask) < words(rows) {
		panic("kernel: mask is too short")
	}
}

// checkOptionalMask also accepts nil, which selects every row.
func checkOptionalMask(mask []uint64, rows int) {
	if mask != nil {
		checkMask(mask, rows)
	}
}

// words returns the number of mask words that rows need.
func words(rows int) int { return (rows + block - 1) / block }

// after returns the mask, which may be nil, of the rows after some whole blocks.
func after(mask []uint64, rows int) []uint64 {
	if mask == nil {
		return nil
	}
	return mask[rows/block:]
}

// blockOf returns the rows under mask word w.
func blockOf[T Number | uint8](v []T, w int) []T {
	v = v[w*block:]
	return v[:min(block, len(v))]
}

// selected returns word w of a mask that may be nil, cut to a block's rows.
func selected(mask []uint64, w, rows int) uint64 {
	if mask == nil {
		return first(rows)
	}
	return mask[w] & first(rows)
}

// first returns a word with its first n bits set, for n in 1..64.
func first(n int) uint64 { return full >> (uint(block-n) % block) }

// lowest returns the first row of a word that is not zero.
func lowest(word uint64) int { return bits.TrailingZeros64(word) }

// bit compiles to a flag read, not a branch.
func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
