package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func memberInput(rows int, end int64) (mask []uint64, places []int64, set []uint64) {
	r := rand.New(rand.NewPCG(uint64(rows), uint64(end)))
	for range words(rows) {
		mask = append(mask, r.Uint64())
	}
	for range rows {
		places = append(places, []int64{r.Int64N(end), -1, end, end + 1, math.MinInt64, math.MaxInt64}[max(0, r.IntN(40)-34)])
	}
	for range end/block + 1 {
		set = append(set, r.Uint64())
	}
	set[end/block] &^= 1 << (end % block)
	return mask, places, set
}

func TestMember(t *testing.T) {
	for l := Generic; l <= Best(); l++ {
		restore := Use(l)
		for _, rows := range []int{0, 1, 64, 200, 5000} {
			for _, end := range []int64{1, 64, 1000} {
				mask, places, set := memberInput(rows, end)
				want := slices.Clone(mask)
				for i, at := range places {
					if at < 0 || at >= end || set[at/block]>>(at%block)&1 == 0 {
						want[i/block] &^= 1 << (i % block)
					}
				}
				if Member(mask, places, set, uint64(end)); !slices.Equal(mask, want) {
					t.Errorf("%v: %d rows, %d places", l, rows, end)
				}
			}
		}
		restore()
	}
}

func BenchmarkMember(b *testing.B) {
	const end = 200_000
	all, places, set := memberInput(2048, end)
	mask := slices.Clone(all)
	for l := Generic; l <= Best(); l++ {
		b.Run(l.String(), func(b *testing.B) {
			defer Use(l)()
			for b.Loop() {
				copy(mask, all)
				Member(mask, places, set, end)
			}
		})
	}
}
