package main

//nolint:revive // avo is made for dot imports, so that code reads as assembly
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func groups() {
	bytes := []lane{i8}
	kernel("combine", "ids, codes, add, times *byte", "", bytes, combine)
	kernel("blank", "ids *byte, mask *uint64", "", bytes, blank)
	kernel("translate", "ids, table *byte", "", bytes, translate)
	kernel("sumGroups", "groups uint8, out *int64, ids, v *byte", "", ints, sumGroups)
	kernel("countGroups", "groups uint8, out *int64, ids *byte", "", bytes, func(u unit) {
		byGroups(fewGroups, func(groups int) { countGroups(u, groups) })
	})
}

func combine(u unit) {
	ids, codes, add := walk("ids", 8), walk("codes", 8), u.spread("add")
	words := u.as(i16)
	even, odd := u.load(words.constant(0x00ff)), u.load(words.constant(0xff00))
	times := u.and(u.spread("times"), even)
	produce(u, ids, func(row int) Op {
		// There is no multiplication of bytes, so even and odd ones go apart, as words.
		x := u.load(ids.at(row))
		x = u.or(u.and(u.op(VPMULLW, times, x), even), u.op(VPMULLW, times, u.and(x, odd)))
		return u.op(VPADDB, x, u.op(VPADDB, codes.at(row), add))
	}, codes)
}

func blank(u unit) {
	ids, mask, ones := walk("ids", 8), walk("mask", 1), u.load(u.constant(255))
	produce(u, ids, func(row int) Op {
		r := u.vector()
		u.blend(r, u.truthOf(mask, row), ids.at(row), ones)
		return r
	}, mask)
}

func translate(u unit) {
	ids, table, high, zero := walk("ids", 8), u.vector(), u.load(u.constant(0xf0)), u.zero()
	if from := (Mem{Base: arg("table")}); u.is512() {
		VBROADCASTI32X4(from, table)
	} else {
		VBROADCASTI128(from, table)
	}
	produce(u, ids, func(row int) Op {
		x := u.load(ids.at(row))
		u.blend(x, u.equal(u.and(x, high), zero), u.op(VPSHUFB, x, table), x)
		return x
	})
}

// byGroups gives each number of groups up to most its own loop, so that every
// group's sum stays in a register.
func byGroups(most int, body func(groups int)) {
	choose("groups", []int{1, 2, 3, 4, 5, 6, 7, 8}[:most], func(n int) int { return n }, body)
}

// tally runs the loop of a grouped kernel and adds its totals to out. For each
// vector, visit returns what updates a group's sum, given the group's rows.
func tally(u unit, groups int, visit func(row int) func(sum VecVirtual, t truth), total func(VecVirtual) Register, inputs ...cursor) {
	const spare = 5 // registers for the rows, their ids and what visit needs
	sums, names := make([]VecVirtual, groups), make([]Op, groups)
	for g := range groups {
		sums[g], names[g] = u.zero(), u.constant(uint64(g))
		if groups+g+spare < u.level.registers {
			names[g] = u.load(names[g])
		}
	}
	ids, step := walk("ids", 8), u.rows()
	if groups <= 4 { // a short body would spend too much on the loop itself
		step = min(block, 2*step)
	}
	loop(step, append(inputs, ids), func() {
		for row := 0; row < step; row += u.rows() {
			id := u.op(map[int]instruction{1: u.move, 2: VPMOVZXBW, 8: VPMOVZXBQ}[u.lane.size], ids.at(row))
			update := visit(row)
			for g, sum := range sums {
				update(sum, u.equal(id, names[g]))
			}
		}
	})
	out := walk("out", 64)
	for g, sum := range sums {
		ADDQ(total(sum), out.at(g))
	}
	ret()
}

func sumGroups(u unit) {
	most := fewGroups
	if !u.is512() && u.lane.size >= 4 {
		few := label("few")
		CMPB(Load(Param("groups"), GP8()), U8(pairsFrom))
		JB(few)
		sumPairs(u)
		Label(string(few))
		most = pairsFrom - 1
	}
	byGroups(most, func(groups int) { sumByComparing(u, groups) })
}

func sumByComparing(u unit, groups int) {
	a, v := newAdder(u), walk("v", u.lane.bits())
	tally(a.unit, groups, func(row int) func(VecVirtual, truth) {
		x := a.read(v.at(row))
		return func(sum VecVirtual, t truth) { a.add(sum, x, t) }
	}, a.total, v)
}

// countGroups counts in bytes, which maxSpan keeps from overflowing.
func countGroups(u unit, groups int) {
	count := func(sum VecVirtual, t truth) { VPSUBB(t, sum, sum) }
	if u.is512() {
		one := u.load(u.constant(1))
		count = func(sum VecVirtual, t truth) { VPADDB(one, sum, t, sum) }
	}
	tally(u, groups, func(int) func(VecVirtual, truth) { return count }, func(sum VecVirtual) Register {
		VPSADBW(u.constant(0), sum, sum)
		return u.as(i64).total(sum)
	})
}
