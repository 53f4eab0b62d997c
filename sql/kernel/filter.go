package kernel

import "math/bits"

// Between keeps in mask the rows with lo <= v <= hi.
func Between[T Number](mask []uint64, v []T, lo, hi T) { outside(mask, v, lo, hi, full) }

// NotBetween keeps in mask the rows with v < lo or v > hi.
func NotBetween[T Number](mask []uint64, v []T, lo, hi T) { outside(mask, v, lo, hi, 0) }

// Less keeps in mask the rows with a < b.
func Less[T Wide](mask []uint64, a, b []T) { less(mask, a, b, 0) }

// LessEqual keeps in mask the rows with a <= b.
func LessEqual[T Wide](mask []uint64, a, b []T) { less(mask, b, a, full) }

// Equal keeps in mask the rows with a == b.
func Equal[T Wide](mask []uint64, a, b []T) { equal(mask, a, b, 0) }

// NotEqual keeps in mask the rows with a != b.
func NotEqual[T Wide](mask []uint64, a, b []T) { equal(mask, a, b, full) }

// The functions below keep the rows that pass their test if flip is 0, and the
// rows that fail it if flip is full.

func outside[T Number](mask []uint64, v []T, lo, hi T, flip uint64) {
	checkMask(mask, len(v))
	if lo > hi { // the loops need a range, and the empty one is the opposite of the whole
		lo, hi = limits[T]()
		flip = ^flip
	}
	for n := span(len(v)); n > 0; n = span(len(v)) {
		outsideBlocks(uint8(level), laneOf[T](), n, &mask[0], raw(&v[0]), raw(&lo), raw(&hi), flip)
		mask, v = mask[n/block:], v[n:]
	}
	for w, m := range mask[:words(len(v))] {
		if m != 0 {
			v := blockOf(v, w)
			mask[w] = keep(m, outsideWord(v, lo, hi)^flip, len(v))
		}
	}
}

// outsideWord, like lessWord and equalWord, tests one block and gives its last
// row the lowest bit.
func outsideWord[T Number](v []T, lo, hi T) (hits uint64) {
	if isFloat[T]() {
		for _, x := range v {
			hits = hits*2 + (bit(x < lo) | bit(x > hi))
		}
		return hits
	}
	// What is below lo wraps to the top, so one comparison tests both ends.
	width := uint64(int64(hi) - int64(lo))
	for _, x := range v {
		_, above := bits.Sub64(width, uint64(int64(x)-int64(lo)), 0)
		hits, _ = bits.Add64(hits, hits, above)
	}
	return hits
}

func less[T Wide](mask []uint64, a, b []T, flip uint64) {
	checkRows(len(a), len(b))
	checkMask(mask, len(a))
	for n := span(len(a)); n > 0; n = span(len(a)) {
		lessBlocks(uint8(level), laneOf[T](), n, &mask[0], raw(&a[0]), raw(&b[0]), flip)
		mask, a, b = mask[n/block:], a[n:], b[n:]
	}
	for w, m := range mask[:words(len(a))] {
		if m != 0 {
			a := blockOf(a, w)
			mask[w] = keep(m, lessWord(a, b[w*block:])^flip, len(a))
		}
	}
}

func lessWord[T Wide](a, b []T) (hits uint64) {
	for i, y := range b[:len(a)] {
		hits = hits*2 + bit(a[i] < y)
	}
	return hits
}

func equal[T Wide](mask []uint64, a, b []T, flip uint64) {
	checkRows(len(a), len(b))
	checkMask(mask, len(a))
	for n := span(len(a)); n > 0; n = span(len(a)) {
		equalBlocks(uint8(level), laneOf[T](), n, &mask[0], raw(&a[0]), raw(&b[0]), flip)
		mask, a, b = mask[n/block:], a[n:], b[n:]
	}
	for w, m := range mask[:words(len(a))] {
		if m != 0 {
			a := blockOf(a, w)
			mask[w] = keep(m, equalWord(a, b[w*block:])^flip, len(a))
		}
	}
}

func equalWord[T Wide](a, b []T) (hits uint64) {
	for i, y := range b[:len(a)] {
		hits = hits*2 + bit(a[i] == y)
	}
	return hits
}

// keep applies the hits of a block of n rows, last row lowest, to its mask word.
func keep(word, hits uint64, n int) uint64 {
	return word & (bits.Reverse64(hits)>>(uint(block-n)%block) | ^first(n))
}
