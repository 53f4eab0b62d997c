package dynamic

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

func TestUnionPassesEveryKeyOfItsParts(t *testing.T) {
	r, bigInt := rand.New(rand.NewPCG(1, 2)), types.Of(types.BigInt)
	random := func(n int, span int64) (keys []int64) {
		for range n {
			keys = append(keys, r.Int64N(span)-span/2)
		}
		return keys
	}
	for name, parts := range map[string][][]int64{
		"dense":                 {random(100_000, 300_000), random(50_000, 1_000_000)},
		"sparse":                {random(40_000, 1<<60), random(3, 1<<20)},
		"around the far step":   {{0, farStep - 1, 2*farStep - 1, 3 * farStep}, {farStep}},
		"the ends of the range": {{math.MaxInt64, math.MinInt64, -1}, {math.MinInt64 + 1}},
	} {
		var filters []*Filter
		var all Extent
		for _, keys := range parts {
			f, err := Among(t.Context(), keyset.Crew{Divided: true}, vector.Pack(bigInt, keys, nil), false, nil)
			if err != nil {
				t.Fatal(err)
			}
			filters, all = append(filters, f), all.Plus(f.Extent())
		}
		u, distinct := NewUnion(bigInt, all), map[int64]bool{}
		for _, f := range filters {
			if err := f.Pieces(all, u.Add); err != nil {
				t.Fatal(err)
			}
		}
		u.set.Seal()
		for _, keys := range parts {
			for _, key := range keys {
				mask := vector.Bitmap(nil).Assign(nil, 1)
				if u.set.Keep(new(keyset.Scratch), mask, vector.Pack(bigInt, []int64{key}, nil)); !mask.Any() {
					t.Fatalf("%s: %d does not pass", name, key)
				}
				distinct[key] = true
			}
		}
		if u.set.Exact() && u.set.Len() != len(distinct) {
			t.Errorf("%s: the union has %d keys, not %d", name, u.set.Len(), len(distinct))
		}
	}
}
