package sketch

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

const size = 2048

func words(from, n, step int64) Sketch {
	s := make(Sketch, size)
	for i := range n {
		s.AddWords([]int64{from + i*step, from + i/2*step})
	}
	return s
}

func TestCountIsWithinFourStandardErrors(t *testing.T) {
	for n := int64(0); n < 1_000_000; n = 2*n + 1 {
		texts := make(Sketch, size)
		for i := range n {
			texts.AddText(fmt.Appendf(nil, "Customer#%09d", i))
		}
		for name, s := range map[string]Sketch{"keys": words(1, n, 1), "strides": words(-5, n, 1<<32), "texts": texts} {
			if got := s.Count(); math.Abs(float64(got-n)) > 4*1.04/math.Sqrt(size)*float64(n) {
				t.Errorf("%d %s count as %d", n, name, got)
			}
		}
	}
}

func TestMergeIsUnion(t *testing.T) {
	known, more := words(0, 6000, 1), words(4000, 6000, 1)
	for _, added := range []Sketch{more, more.Beyond(known)} {
		s := slices.Clone(known)
		if s.Merge(added); !slices.Equal(s, words(0, 10_000, 1)) {
			t.Error("the merge differs from the sketch of all values")
		}
	}
	if words(10, 100, 1).Beyond(known) != nil {
		t.Error("known values are news")
	}
}

func BenchmarkAddWords(b *testing.B) {
	s, values := make(Sketch, size), make([]int64, 1<<16)
	for i := range values {
		values[i] = int64(i)
	}
	b.SetBytes(8 << 16)
	for b.Loop() {
		s.AddWords(values)
	}
}
