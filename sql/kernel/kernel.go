// Package kernel holds the engine's hottest loops, over plain slices.
//
// A mask has one bit a row: row i is bit i%64 of word i/64. It needs a word for
// every row and may have more. Bits past the last row are neither used nor
// changed. Slices that pair up row by row must have equal lengths. A breach of
// either rule is a bug, and panics. No input may hold a NaN.
//
// Each kernel checks its arguments, gives whole blocks of 64 rows to assembly
// (the *Blocks functions, which ./gen writes), and finishes in plain Go. At
// level Generic the Go loop takes every row. All levels give the same bits.
package kernel

import (
	"math"
	"unsafe"
)

//go:generate go run ./gen -pkg kernel -out blocks_amd64.s -stubs blocks_amd64.go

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

// maxSpan is the most rows that assembly takes in one call. The narrowest sums
// set it: an int16 lane holds 128 pairs of int8, one from every 32 rows. It also
// bounds the time for which a goroutine cannot be preempted. gen has a copy.
const maxSpan = 4096

// span returns how many of the rows that are left assembly takes next.
func span(rows int) int {
	if level == Generic {
		return 0
	}
	return min(rows&^(block-1), maxSpan)
}

func checkRows(a, b int) {
	if a != b {
		panic("kernel: slices differ in length")
	}
}

// isFloat is a constant in each instantiation.
func isFloat[T Number]() bool { return T(1)/2 != 0 }

// laneOf names T to assembly: an integer's size, or 0 for float64.
func laneOf[T Number]() uint8 {
	if isFloat[T]() {
		return 0
	}
	return uint8(unsafe.Sizeof(T(0)))
}

// raw hides a row's type, as assembly cannot be generic.
func raw[T Number](p *T) *byte { return (*byte)(unsafe.Pointer(p)) }

// fromBits returns the T in the low bits of a word.
func fromBits[T Number](word uint64) T {
	if isFloat[T]() {
		return T(math.Float64frombits(word))
	}
	return T(int64(word))
}

// limits returns the ends of T's range.
func limits[T Number]() (least, greatest T) {
	if isFloat[T]() {
		return T(math.Inf(-1)), T(math.Inf(1))
	}
	top := int64(math.MaxInt64) >> (64 - 8*unsafe.Sizeof(least))
	return T(^top), T(top)
}
