//go:build unix

package kernel

import (
	"math"
	"slices"
	"strings"
	"testing"
)

func checkFilter(c *trial, name string, run func(mask []uint64), passes func(row int) bool, mask []uint64) {
	before, want := slices.Clone(mask), slices.Clone(mask)
	for i := range c.rows {
		if !passes(i) {
			want[i/64] &^= 1 << (i % 64)
		}
	}
	run(mask)
	same(c, name, mask, want)
	copy(mask, before)
}

func checkBetween[T Number](c *trial) {
	v, mask := column[T](c), c.mask()
	ends := append(numbers[T](c, 2), v...)
	lo, hi := ends[c.IntN(len(ends))], ends[c.IntN(len(ends))]
	if c.IntN(4) > 0 {
		lo, hi = min(lo, hi), max(lo, hi)
	}
	checkFilter(c, "Between", func(m []uint64) { Between(m, v, lo, hi) }, func(i int) bool { return lo <= v[i] && v[i] <= hi }, mask)
	checkFilter(c, "NotBetween", func(m []uint64) { NotBetween(m, v, lo, hi) }, func(i int) bool { return v[i] < lo || hi < v[i] }, mask)
}

func TestBetween(t *testing.T) {
	forAll(t, "int8", checkBetween[int8])
	forAll(t, "int16", checkBetween[int16])
	forAll(t, "int32", checkBetween[int32])
	forAll(t, "int64", checkBetween[int64])
	forAll(t, "float64", checkBetween[float64])
}

func checkCompare[T Wide](c *trial) {
	a, b, mask := column[T](c), column[T](c), c.mask()
	for range c.rows / 3 {
		i := c.IntN(c.rows)
		a[i] = b[i]
	}
	checkFilter(c, "Less", func(m []uint64) { Less(m, a, b) }, func(i int) bool { return a[i] < b[i] }, mask)
	checkFilter(c, "LessEqual", func(m []uint64) { LessEqual(m, a, b) }, func(i int) bool { return a[i] <= b[i] }, mask)
	checkFilter(c, "Equal", func(m []uint64) { Equal(m, a, b) }, func(i int) bool { return a[i] == b[i] }, mask)
	checkFilter(c, "NotEqual", func(m []uint64) { NotEqual(m, a, b) }, func(i int) bool { return a[i] != b[i] }, mask)
}

func TestCompare(t *testing.T) {
	forAll(t, "int64", checkCompare[int64])
	forAll(t, "float64", checkCompare[float64])
}

// checkOutput expects run to leave row(i), as computed beforehand, in each dst[i].
func checkOutput[T comparable](c *trial, dst []T, run func(), row func(i int) T) {
	want := make([]T, c.rows)
	for i := range want {
		want[i] = row(i)
	}
	run()
	same(c, "dst", dst, want)
}

func checkWiden[T Int](c *trial) {
	dst, v, base := column[int64](c), column[T](c), numbers[int64](c, 1)[0]
	checkOutput(c, dst, func() { Widen(dst, v, base) }, func(i int) int64 { return base + int64(v[i]) })
}

func TestWiden(t *testing.T) {
	forAll(t, "int8", checkWiden[int8])
	forAll(t, "int16", checkWiden[int16])
	forAll(t, "int32", checkWiden[int32])
	forAll(t, "int64", checkWiden[int64])
}

func TestArithmetic(t *testing.T) {
	pairwise := func(name string, kernel func(dst, a, b []int64), op func(a, b int64) int64) {
		forAll(t, name, func(c *trial) {
			a, b := column[int64](c), column[int64](c)
			dst := [][]int64{a, b, column[int64](c)}[c.IntN(3)]
			checkOutput(c, dst, func() { kernel(dst, a, b) }, func(i int) int64 { return op(a[i], b[i]) })
		})
	}
	pairwise("Add", Add, func(a, b int64) int64 { return a + b })
	pairwise("Sub", Sub, func(a, b int64) int64 { return a - b })
	pairwise("Mul32", Mul32, func(a, b int64) int64 { return (a << 32 >> 32) * (b << 32 >> 32) })
	forAll(t, "Fill", func(c *trial) {
		dst, x := column[int64](c), numbers[int64](c, 1)[0]
		checkOutput(c, dst, func() { Fill(dst, x) }, func(int) int64 { return x })
	})
}

func checkSum[T Int](c *trial) {
	v, mask := column[T](c), c.optionalMask()
	var want int64
	for i, x := range v {
		if has(mask, i) {
			want += int64(x)
		}
	}
	same(c, "sum", []int64{Sum(v, mask)}, []int64{want})
}

func TestSum(t *testing.T) {
	forAll(t, "int8", checkSum[int8])
	forAll(t, "int16", checkSum[int16])
	forAll(t, "int32", checkSum[int32])
	forAll(t, "int64", checkSum[int64])
	forAll(t, "float64", func(c *trial) {
		v, mask := column[float64](c), c.optionalMask()
		var sums [16]float64
		for i := range v {
			if !has(mask, i) {
				continue // the infinities that stay here must not reach the sum
			}
			if math.Abs(v[i]) > 1e300 {
				v[i] = math.Ldexp(c.NormFloat64(), c.IntN(60))
			}
			sums[i%16] += v[i]
		}
		var want float64
		for _, s := range sums {
			want += s
		}
		same(c, "bits", []uint64{math.Float64bits(SumFloat(v, mask))}, []uint64{math.Float64bits(want)})
	})
}

func checkMinMax[T Number](c *trial) {
	v, mask := column[T](c), c.optionalMask()
	var rows []T
	for i, x := range v {
		if has(mask, i) {
			rows = append(rows, x)
		}
	}
	lo, hi := MinMax(v, mask)
	if rows == nil {
		same(c, "lo > hi", []bool{lo > hi}, []bool{true})
		return
	}
	same(c, "ends", []T{lo, hi}, []T{slices.Min(rows), slices.Max(rows)})
	same(c, "sign", []bool{math.Signbit(float64(lo)), math.Signbit(float64(hi))}, []bool{lo < 0, hi < 0})
}

func TestMinMax(t *testing.T) {
	forAll(t, "int8", checkMinMax[int8])
	forAll(t, "int16", checkMinMax[int16])
	forAll(t, "int32", checkMinMax[int32])
	forAll(t, "int64", checkMinMax[int64])
	forAll(t, "float64", checkMinMax[float64])
}

func TestIDs(t *testing.T) {
	forAll(t, "Combine", func(c *trial) {
		ids, codes, add, times := c.ids(256), column[int8](c), uint8(c.Uint32()), uint8(c.Uint32())
		checkOutput(c, ids, func() { Combine(ids, codes, add, times) }, func(i int) uint8 {
			return uint8(int(ids[i])*int(times) + int(codes[i]) + int(add))
		})
	})
	forAll(t, "Blank", func(c *trial) {
		ids, mask := c.ids(256), c.optionalMask()
		checkOutput(c, ids, func() { Blank(ids, mask) }, func(i int) uint8 {
			if has(mask, i) {
				return ids[i]
			}
			return 255
		})
	})
	forAll(t, "Translate", func(c *trial) {
		ids, table := c.ids(17), guarded(c, make([]uint8, 16))
		for i := range table {
			table[i] = uint8(c.Uint32())
		}
		checkOutput(c, ids, func() { Translate(ids, (*[16]uint8)(table)) }, func(i int) uint8 {
			if ids[i] < 16 {
				return table[ids[i]]
			}
			return ids[i]
		})
	})
}

// checkGrouped tries every number of groups, on totals that do not start at zero.
func checkGrouped(c *trial, run func(out []int64, ids []uint8), row func(i int) int64) {
	ids, all := c.ids(FewGroups+1), guarded(c, numbers[int64](c, FewGroups))
	for groups := range FewGroups + 1 {
		want := slices.Clone(all)
		for i, id := range ids {
			if int(id) < groups {
				want[id] += row(i)
			}
		}
		run(all[:groups], ids)
		same(c, "totals", all, want)
	}
}

func checkSumGroups[T Int](c *trial) {
	v := column[T](c)
	checkGrouped(c, func(sums []int64, ids []uint8) { SumGroups(sums, v, ids) }, func(i int) int64 { return int64(v[i]) })
}

func TestGroups(t *testing.T) {
	forAll(t, "int8", checkSumGroups[int8])
	forAll(t, "int16", checkSumGroups[int16])
	forAll(t, "int32", checkSumGroups[int32])
	forAll(t, "int64", checkSumGroups[int64])
	forAll(t, "count", func(c *trial) { checkGrouped(c, CountGroups, func(int) int64 { return 1 }) })
}

func TestMisusePanics(t *testing.T) {
	// The short slices have room behind them, which reslicing would not notice.
	v, floats, ids, mask := make([]int64, 128), make([]float64, 128), make([]uint8, 128), make([]uint64, 2)
	for name, f := range map[string]func(){
		"Between":            func() { Between(mask[:1], v, 0, 1) },
		"Between nil":        func() { Between(nil, v, 0, 1) },
		"Less mask":          func() { Less(mask[:1], v, v) },
		"Less":               func() { Less(mask, v, v[:127]) },
		"Equal mask":         func() { Equal(mask[:1], v, v) },
		"Equal":              func() { Equal(mask, v, v[:127]) },
		"Widen":              func() { Widen(v[:127], v, 0) },
		"Add a":              func() { Add(v, v[:127], v) },
		"Add b":              func() { Add(v, v, v[:127]) },
		"Sub a":              func() { Sub(v, v[:127], v) },
		"Sub b":              func() { Sub(v, v, v[:127]) },
		"Mul32 a":            func() { Mul32(v, v[:127], v) },
		"Mul32 b":            func() { Mul32(v, v, v[:127]) },
		"Sum":                func() { Sum(v[:65], mask[:1]) },
		"SumFloat":           func() { SumFloat(floats, mask[:0]) },
		"MinMax":             func() { MinMax(v, mask[:1]) },
		"Combine":            func() { Combine(ids, make([]int8, 127), 0, 1) },
		"Blank":              func() { Blank(ids, mask[:1]) },
		"SumGroups":          func() { SumGroups(v[:2], v[:127], ids) },
		"SumGroups groups":   func() { SumGroups(v[:FewGroups+1], v, ids) },
		"CountGroups groups": func() { CountGroups(v[:FewGroups+1], ids) },
		"Use":                func() { Use(Best() + 1) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if message, _ := recover().(string); !strings.HasPrefix(message, "kernel: ") {
					t.Errorf("recovered %q, want one of the package's checks", message)
				}
			}()
			f()
		})
	}
}

func TestArgumentsStayOnTheStack(t *testing.T) {
	allocations := testing.AllocsPerRun(10, func() {
		var (
			v     [130]int64
			f     [130]float64
			codes [130]int8
			ids   [130]uint8
			mask  [3]uint64
			sums  [4]int64
			table [16]uint8
		)
		Between(mask[:], codes[:], 1, 2)
		Less(mask[:], v[:], v[:])
		Widen(v[:], codes[:], 1)
		Fill(v[:], 1)
		SumFloat(f[:], nil)
		MinMax(v[:], mask[:])
		Combine(ids[:], codes[:], 1, 2)
		Translate(ids[:], &table)
		SumGroups(sums[:], v[:], ids[:])
		CountGroups(sums[:], ids[:])
	})
	if allocations != 0 {
		t.Errorf("%v allocations, want none", allocations)
	}
}
