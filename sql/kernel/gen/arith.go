package main

//nolint:revive // avo is made for dot imports, so that code reads as assembly
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

func arithmetic() {
	kernel("widen", "dst *int64, v, base *byte", "", ints, func(u unit) {
		wide := u.as(i64)
		v, base := walk("v", u.lane.bits()), wide.spread("base")
		produce(wide, walk("dst", 64), func(row int) Op { return u.op(VPADDQ, base, u.loadWide(v.at(row))) }, v)
	})
	kernel("fill", "dst *int64, n *byte", "", []lane{i64}, func(u unit) {
		n := u.spread("n")
		produce(u, walk("dst", 64), func(int) Op { return n })
	})
	pairwise("add", VPADDQ)
	pairwise("sub", VPSUBQ)
	pairwise("mul32", VPMULDQ)
}

func pairwise(name string, f instruction) {
	kernel(name, "dst, a, b *int64", "", []lane{i64}, func(u unit) {
		a, b := walk("a", 64), walk("b", 64)
		produce(u, walk("dst", 64), func(row int) Op { return u.op(f, b.at(row), u.load(a.at(row))) }, a, b)
	})
}

// produce stores value(row) to each vector of dst.
func produce(u unit, dst cursor, value func(row int) Op, inputs ...cursor) {
	step := min(block, 4*u.rows())
	loop(step, append(inputs, dst), func() {
		for row := 0; row < step; row += u.rows() {
			u.move(value(row), dst.at(row))
		}
	})
	ret()
}
