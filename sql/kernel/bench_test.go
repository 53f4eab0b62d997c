package kernel

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// Each operation is one batch of benchRows rows.
const benchRows = 2048

func atLevels(b *testing.B, name string, f func()) {
	for l := Generic; l <= Best(); l++ {
		b.Run(name+"/"+l.String(), func(b *testing.B) {
			defer Use(l)()
			for b.Loop() {
				f()
			}
		})
	}
}

func below[T Number | uint8](limit int) []T {
	r, v := rand.New(rand.NewPCG(1, 2)), make([]T, benchRows)
	for i := range v {
		v[i] = T(r.IntN(limit))
	}
	return v
}

// halfMask selects about half of the rows.
func halfMask() []uint64 {
	mask := slices.Repeat([]uint64{full}, words(benchRows))
	Between(mask, below[int8](2), 0, 0)
	return mask
}

func benchNumber[T Number](b *testing.B) {
	v, half, mask := below[T](100), halfMask(), halfMask()
	atLevels(b, fmt.Sprintf("Between/%T", v[0]), func() { copy(mask, half); Between(mask, v, 20, 70) })
	atLevels(b, fmt.Sprintf("MinMax/%T/all", v[0]), func() { MinMax(v, nil) })
	atLevels(b, fmt.Sprintf("MinMax/%T/half", v[0]), func() { MinMax(v, half) })
}

func benchInt[T Int](b *testing.B) {
	benchNumber[T](b)
	v, dst, half := below[T](100), below[int64](1), halfMask()
	atLevels(b, fmt.Sprintf("Widen/%T", v[0]), func() { Widen(dst, v, 5) })
	atLevels(b, fmt.Sprintf("Sum/%T/all", v[0]), func() { Sum(v, nil) })
	atLevels(b, fmt.Sprintf("Sum/%T/half", v[0]), func() { Sum(v, half) })
	for groups := 2; groups <= FewGroups; groups += 2 {
		sums, ids := make([]int64, groups), below[uint8](groups)
		atLevels(b, fmt.Sprintf("SumGroups/%T/%d", v[0], groups), func() { SumGroups(sums, v, ids) })
	}
}

func BenchmarkKernels(b *testing.B) {
	benchInt[int8](b)
	benchInt[int16](b)
	benchInt[int32](b)
	benchInt[int64](b)
	benchNumber[float64](b)

	x, y, dst, floats := below[int64](100), below[int64](50), below[int64](1), below[float64](100)
	ids, codes, half, mask := below[uint8](16), below[int8](3), halfMask(), halfMask()
	atLevels(b, "Less", func() { copy(mask, half); Less(mask, x, y) })
	atLevels(b, "Equal", func() { copy(mask, half); Equal(mask, floats, floats) })
	atLevels(b, "Add", func() { Add(dst, x, y) })
	atLevels(b, "Mul32", func() { Mul32(dst, x, y) })
	atLevels(b, "Fill", func() { Fill(dst, 7) })
	atLevels(b, "SumFloat/all", func() { SumFloat(floats, nil) })
	atLevels(b, "SumFloat/half", func() { SumFloat(floats, half) })
	atLevels(b, "Combine", func() { Combine(ids, codes, 1, 3) })
	atLevels(b, "Blank", func() { Blank(ids, half) })
	atLevels(b, "Translate", func() { Translate(ids, &[16]uint8{1, 2, 3}) })
	for groups := 2; groups <= FewGroups; groups += 2 {
		counts, ids := make([]int64, groups), below[uint8](groups)
		atLevels(b, fmt.Sprintf("CountGroups/%d", groups), func() { CountGroups(counts, ids) })
	}
}
