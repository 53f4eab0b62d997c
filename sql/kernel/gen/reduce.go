package main

//nolint:revive // avo is made for dot imports, so that code reads as assembly
import (
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
	. "github.com/mmcloughlin/avo/reg"
)

func reductions() {
	kernel("sum", "v *byte, mask *uint64", "int64", ints, sum)
	kernel("sumFloat", "v *byte, mask *uint64, sums *float64", "", []lane{f64}, sumFloat)
	kernel("minMax", "v *byte, mask *uint64", "(lo, hi uint64)", numbers, minMax)
}

// reduce visits the vectors of v with their rows' truth in mask, which is nil
// if mask is. i counts the vectors of a block.
func reduce(u unit, v cursor, visit func(i int, m Mem, t truth)) {
	mask, all, done := walk("mask", 1), label("all"), label("done")
	vectors := func(truthOf func(row int) truth) {
		for row := 0; row < block; row += u.rows() {
			visit(row/u.rows(), v.at(row), truthOf(row))
		}
	}
	TESTQ(mask.base, mask.base)
	JZ(all)
	loop(block, []cursor{v, mask}, func() {
		unlessZero(mask, func() { vectors(func(row int) truth { return u.truthOf(mask, row) }) })
	})
	JMP(done)
	Label(string(all))
	loop(block, []cursor{v}, func() { vectors(func(int) truth { return nil }) })
	Label(string(done))
}

func sum(u unit) {
	a := newAdder(u)
	sums := []VecVirtual{u.zero()}
	if a.lane.size == 8 {
		sums = append(sums, u.zero())
	}
	reduce(a.unit, walk("v", u.lane.bits()), func(i int, m Mem, t truth) { a.add(sums[i%len(sums)], a.read(m), t) })
	for _, s := range sums[1:] {
		VPADDQ(s, sums[0], sums[0])
	}
	Store(a.total(sums[0]), ReturnIndex(0))
	ret()
}

// sumFloat adds row i to sums[i%floatLanes].
func sumFloat(u unit) {
	a, out := newAdder(u), walk("sums", 64)
	sums := make([]VecVirtual, floatLanes/u.rows())
	for i := range sums {
		sums[i] = u.load(out.at(i * u.rows()))
	}
	reduce(u, walk("v", 64), func(i int, m Mem, t truth) { a.add(sums[i%len(sums)], a.read(m), t) })
	for i, s := range sums {
		u.move(s, out.at(i*u.rows()))
	}
	ret()
}

func minMax(u unit) {
	least, greatest := u.lane.sign(), u.lane.sign()-1
	if u.lane.isFloat() {
		least, greatest = math.Float64bits(math.Inf(-1)), math.Float64bits(math.Inf(1))
	}
	// Steps on 64-bit lanes take several cycles, so several chains share them.
	chains := max(1, u.lane.size/2)
	lo, hi := newExtreme(u, false, greatest, chains), newExtreme(u, true, least, chains)
	reduce(u, walk("v", u.lane.bits()), func(i int, m Mem, t truth) {
		x := u.load(m)
		lo.update(lo.best[i%chains], x, t)
		hi.update(hi.best[i%chains], x, t)
	})
	Store(lo.result(), Return("lo"))
	Store(hi.result(), Return("hi"))
	ret()
}

// An extreme is a running minimum or maximum.
type extreme struct {
	unit
	isMax bool
	start VecVirtual // loses to every row
	best  []VecVirtual
}

func newExtreme(u unit, isMax bool, start uint64, chains int) extreme {
	e := extreme{unit: u, isMax: isMax, start: u.load(u.constant(start))}
	for range chains {
		e.best = append(e.best, u.load(e.start))
	}
	return e
}

// update takes into best the lanes of x where t holds, or all of them if t is nil.
func (e extreme) update(best, x VecVirtual, t truth) {
	f, a, b := e.lane.min, best, x
	if e.isMax {
		f, a, b = e.lane.max, x, best
	}
	switch {
	case !e.is512() && e.lane.id == i64.id: // AVX2 has no 64-bit min or max
		better := e.greater(a, b)
		if t != nil {
			better = e.and(better, t)
		}
		e.blend(best, better, x, best)
	case t == nil:
		f(x, best, best)
	case e.is512():
		f(x, best, t, best)
	default:
		chosen := e.vector()
		e.blend(chosen, t, x, e.start)
		f(chosen, best, best)
	}
}

func (e extreme) result() Register {
	for _, b := range e.best[1:] {
		e.update(e.best[0], b, nil)
	}
	return e.fold(e.best[0], func(v, other VecVirtual) { e.update(v, other, nil) })
}
