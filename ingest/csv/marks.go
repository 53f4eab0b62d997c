package csv

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/cistern-db/cistern/sql/kernel"
)

const (
	blockBytes  = 64 // under one word of marks
	windowBytes = 64 * blockBytes
)

// vectorized says that the kernels beat arithmetic on words. Their plain Go
// forms, which take a byte at a time, do not.
var vectorized = kernel.Best() != kernel.Generic

// window has a clear bit for each marked byte of a stretch of text.
type window [windowBytes / blockBytes]uint64

// marks returns a bit for each marked byte of the block that starts at base.
func (w *window) marks(base int) uint64 { return ^w[uint(base)%windowBytes/blockBytes] }

// fill marks the bytes at the start of text that may begin any of d's punctuation.
func (w *window) fill(d *Dialect, text []byte) {
	for i := range w {
		w[i] = math.MaxUint64
	}
	text = text[:min(len(text), windowBytes)]
	w.mark(text, d.Separator[0])
	w.mark(text, d.Delimiter[0])
	for _, c := range [...]byte{d.Enclose, d.Escape} {
		if c != 0 {
			w.mark(text, c)
		}
	}
}

func (w *window) mark(text []byte, c byte) {
	blocks := 0
	for ; !vectorized && len(text) >= blockBytes; blocks, text = blocks+1, text[blockBytes:] {
		w[blocks] &^= matches((*[blockBytes]byte)(text), c)
	}
	signed := unsafe.Slice((*int8)(unsafe.Pointer(unsafe.SliceData(text))), len(text))
	kernel.NotBetween(w[blocks:], signed, int8(c), int8(c))
}

// matches returns a bit for each byte of block that is c.
func matches(block *[blockBytes]byte, c byte) uint64 {
	const each, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	pattern := uint64(c) * each
	word := func(at int) uint64 {
		x := binary.LittleEndian.Uint64(block[at:]) ^ pattern
		// The top bit of a byte stays clear only where x is zero; the product gathers those bits.
		return ^(x&low + low | x | low) * 0x0002040810204081 >> 56 << at
	}
	return word(0) | word(8) | word(16) | word(24) | word(32) | word(40) | word(48) | word(56)
}
