// Package kernel holds the engine's hottest loops, over plain slices.
//
// A mask has one bit a row: row i is bit i%64 of word i/64. It needs a word for
// every row and may have more. Bits past the last row are neither used nor
// changed. Slices that pair up row by row must have equal lengths. A breach of
// either rule is a bug, and panics. No input may hold a NaN.
package kernel

import "math/bits"

// Int is the set of integer lanes.
type Int interface {
	int8 | int16 | int32 | int64
}

// Number is the set of all lanes.
type Number interface {
	Int | float64
}

// Wide is the set of 64-bit lanes.
type Wide interface {
	int64 | float64
}

// block is the number of rows under one mask word.
const block = 64

func checkRows(a, b int) {
	if a != b {
		panic("kernel: slices differ in length")
	}
}

func checkMask(mask []uint64, rows int) {
	if len(mask)*block < rows {
		panic("kernel: mask is too short")
	}
}

// blockOf returns the rows under mask word w.
func blockOf[T any](v []T, w int) []T {
	v = v[w*block:]
	return v[:min(block, len(v))]
}

// words returns the number of mask words that rows need.
func words(rows int) int { return (rows + block - 1) / block }

// first returns a word with its first n bits set, for n in 1..64.
func first(n int) uint64 { return ^uint64(0) >> (uint(block-n) % block) }

// next returns the lowest row of a word that is not zero.
func next(word uint64) int { return bits.TrailingZeros64(word) }

// bit compiles to a flag read, not a branch.
func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
