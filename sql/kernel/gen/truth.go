package main

//nolint:revive // avo is made for dot imports, so that code reads as assembly
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// A truth holds a yes or no for each lane: in AVX-512 an opmask, in AVX2 a
// vector whose lanes are all ones or all zeros.
type truth = Register

func (u unit) compare(f instruction, a, b Op) truth {
	if !u.is512() {
		return u.op(f, b, a)
	}
	k := K()
	f(b, a, k)
	return k
}

func (u unit) equal(a, b Op) truth   { return u.compare(u.lane.equal, a, b) }
func (u unit) greater(a, b Op) truth { return u.compare(u.lane.greater, a, b) }

func (u unit) either(a, b truth) truth {
	if !u.is512() {
		return u.or(a, b)
	}
	KORQ(a, b, a)
	return a
}

// blend sets dst to yes in the lanes where t holds, and to no elsewhere.
func (u unit) blend(dst Op, t truth, yes, no Op) {
	if u.is512() {
		u.lane.blend(yes, no, t, dst)
	} else {
		VPBLENDVB(t, yes, no, dst)
	}
}

// truthOf expands the mask's bits for the vector that starts at row.
func (u unit) truthOf(mask cursor, row int) truth {
	if u.is512() {
		k := K()
		map[int]func(a, b Op){8: KMOVB, 16: KMOVW, 32: KMOVD, 64: KMOVQ}[u.rows()](mask.at(row), k)
		return k
	}
	if u.lane.isFloat() {
		u = u.as(i64) // the mask's bits must compare as bits
	}
	// Every lane gets the lane-sized piece of the mask that has its bit.
	bits := u.lane.bits()
	var pieces VecVirtual
	if u.lane.size == 1 {
		pieces = u.op(VPSHUFB, u.table(func(i int) uint64 { return uint64(i / 8) }), u.op(VPBROADCASTD, mask.at(row)))
	} else {
		pieces = u.op(u.lane.broadcast, mask.at(row-row%bits))
	}
	own := u.table(func(i int) uint64 { return 1 << ((row + i) % bits) })
	return u.equal(u.and(pieces, own), own)
}

// word gathers test(row), for each vector of a block, into a mask word.
func (u unit) word(test func(row int) truth) Register {
	word := GP64()
	if u.is512() {
		KMOVQ(u.join(0, block, test), word)
		return word
	}
	high := GP64()
	VPMOVMSKB(u.inOrder(u.join(0, 32, test)), word.As32())
	VPMOVMSKB(u.inOrder(u.join(32, 32, test)), high.As32())
	SHLQ(U8(32), high)
	ORQ(high, word)
	return word
}

// join puts the truths of n rows from row into one register.
func (u unit) join(row, n int, test func(row int) truth) truth {
	if n == u.rows() {
		return test(row)
	}
	low, high := u.join(row, n/2, test), u.join(row+n/2, n/2, test)
	switch {
	case u.is512():
		map[int]func(low, high, dst Op){16: KUNPCKBW, 32: KUNPCKWD, 64: KUNPCKDQ}[n](low, high, low)
		return low
	case n == 32:
		return u.op(VPACKSSWB, high, low)
	default:
		return u.op(VPACKSSDW, high, low)
	}
}

// inOrder sorts the 32 bytes of an AVX2 join. Packing works within 128-bit
// halves, so it leaves the first halves of all the vectors before the second.
func (u unit) inOrder(t truth) truth {
	if u.lane.size > 1 {
		t = u.op(VPERMQ, U8(0xd8), t)
	}
	if half := u.rows() / 2; half < 8 {
		t = u.op(VPSHUFB, u.as(i8).table(func(i int) uint64 {
			run := i % 16 / half
			return uint64(run%2*8 + run/2*half + i%half)
		}), t)
	}
	return t
}
