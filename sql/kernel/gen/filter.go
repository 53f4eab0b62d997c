package main

//nolint:revive // avo is made for dot imports, so that code reads as assembly
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func filters() {
	kernel("outside", "mask *uint64, v, lo, hi *byte, flip uint64", "", numbers, outside)
	kernel("less", "mask *uint64, a, b *byte, flip uint64", "", wides, func(u unit) {
		a, b := walk("a", 64), walk("b", 64)
		filter(u, func(row int) truth { return u.greater(u.load(b.at(row)), a.at(row)) }, a, b)
	})
	kernel("equal", "mask *uint64, a, b *byte, flip uint64", "", wides, func(u unit) {
		a, b := walk("a", 64), walk("b", 64)
		filter(u, func(row int) truth { return u.equal(u.load(a.at(row)), b.at(row)) }, a, b)
	})
	kernel("member", "mask *uint64, places *int64, set *uint64, end *byte, flip uint64", "", []lane{i64}, member)
}

// member tests the bit of set at each place below end. Its time goes into the
// loads of the gather, so every level takes the AVX2 form.
func member(unit) {
	u := unit{avx2, i64}
	places, set := walk("places", 64), arg("set")
	sign, low := u.load(u.constant(i64.sign())), u.load(u.constant(block-1))
	end := u.op(i64.add, sign, u.spread("end")) // adding the sign makes comparisons unsigned
	filter(u, func(row int) truth {
		at, word, index, up := u.load(places.at(row)), u.zero(), u.vector(), u.vector()
		VPSRLQ(U8(6), at, index)
		VPGATHERQQ(u.greater(end, u.op(i64.add, sign, at)), Mem{Base: set, Index: index, Scale: 8}, word)
		VPANDN(low, at, up)
		VPSLLVQ(up, word, word)
		return u.greater(u.zero(), word)
	}, places)
}

// outside tests v < lo || v > hi, given lo <= hi.
func outside(u unit) {
	v, lo, hi := walk("v", u.lane.bits()), u.spread("lo"), u.spread("hi")
	if u.lane.isFloat() {
		filter(u, func(row int) truth {
			x := u.load(v.at(row))
			return u.either(u.greater(lo, x), u.greater(x, hi))
		}, v)
		return
	}
	// Moving lo to the least integer wraps what is below it to the top, so one
	// comparison tests both ends.
	shift := u.op(u.lane.sub, lo, u.load(u.constant(u.lane.sign())))
	top := u.op(u.lane.add, hi, shift)
	filter(u, func(row int) truth { return u.greater(u.op(u.lane.add, v.at(row), shift), top) }, v)
}

// filter emits mask &= test ^ flip.
func filter(u unit, test func(row int) truth, inputs ...cursor) {
	mask, flip := walk("mask", 1), arg("flip")
	body := func() {
		word := u.word(test)
		XORQ(flip, word)
		ANDQ(word, mask.at(0))
	}
	loop(block, append(inputs, mask), func() {
		if u.lane.size < 4 {
			body() // a narrow block costs less than a mispredicted branch
		} else {
			unlessZero(mask, body)
		}
	})
	ret()
}
