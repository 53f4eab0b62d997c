package main

//nolint:revive // avo is made for dot imports, so that code reads as assembly
import (
	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

// An adder sums rows exactly. It adds int8 and int16 in neighbouring pairs,
// into lanes twice as wide: maxSpan is what keeps those from overflowing.
// Other integers are loaded as int64.
type adder struct {
	unit        // of the loaded rows
	stored unit // of the rows in memory
	ones   Op
}

func newAdder(u unit) adder {
	switch u.lane.size {
	case 1, 2:
		return adder{u, u, u.load(u.constant(1))}
	case 4:
		return adder{u.as(i64), u, nil}
	}
	return adder{u, u, nil}
}

func (a adder) read(m Mem) VecVirtual {
	if a.lane.size == 8 {
		return a.stored.loadWide(m)
	}
	return a.load(m)
}

// add adds to sum the lanes of x where t holds, or all of them if t is nil.
func (a adder) add(sum, x VecVirtual, t truth) {
	if t != nil && a.is512() {
		switch a.lane.size {
		case 1:
			x = a.op(func(ops ...Op) { VMOVDQU8_Z(ops[0], t, ops[1]) }, x)
		case 2:
			x = a.op(func(ops ...Op) { VMOVDQU16_Z(ops[0], t, ops[1]) }, x)
		default:
			a.lane.add(x, sum, t, sum)
			return
		}
	} else if t != nil {
		if a.lane.size == 2 { // a truth is -1, so one multiplication also selects
			VPSUBD(a.op(VPMADDWD, t, x), sum, sum)
			return
		}
		x = a.and(x, t)
	}
	switch a.lane.size {
	case 1:
		VPADDW(a.op(VPMADDUBSW, x, a.ones), sum, sum)
	case 2:
		VPADDD(a.op(VPMADDWD, x, a.ones), sum, sum)
	default:
		a.lane.add(x, sum, sum)
	}
}

// total returns the sum of an integer sum's lanes.
func (a adder) total(sum VecVirtual) Register {
	if a.lane.size == 8 {
		return a.as(i64).total(sum)
	}
	if a.lane.size == 1 {
		sum = a.op(VPMADDWD, a.as(i16).constant(1), sum)
	}
	r := GP64()
	MOVLQSX(a.as(i32).total(sum).(GP).As32(), r)
	return r
}

// total adds up the lanes of v, wrapping.
func (u unit) total(v VecVirtual) Register {
	return u.fold(v, func(v, other VecVirtual) { u.lane.add(other, v, v) })
}
