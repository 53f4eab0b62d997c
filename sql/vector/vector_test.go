package vector

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/cistern-db/cistern/sql/types"
)

func TestPackedValuesSurviveWindowsAndCopies(t *testing.T) {
	r, bigInt := rand.New(rand.NewPCG(1, 1)), types.Of(types.BigInt)
	for _, c := range []struct {
		lo   int64
		span uint64
		want Layout
	}{
		{-128, 255, Int8}, {1000, 255, Int8}, {math.MaxInt64 - 255, 255, Int8}, {math.MinInt64, 255, Int8}, {0, 256, Int16},
		{7, math.MaxUint16, Int16}, {-1 << 40, math.MaxUint32, Int32}, {5, math.MaxUint32 + 1, Int64}, {math.MinInt64, math.MaxUint64, Int64},
	} {
		values := []int64{c.lo, c.lo + int64(c.span)}
		valid := Bitmap(nil).Assign(nil, 300)
		for i := 2; i < 300; i++ {
			if values = append(values, c.lo+int64(r.Uint64N(c.span))); r.IntN(3) == 0 {
				values[i] = r.Int64()
				valid.Clear(i)
			}
		}
		packed := Pack(bigInt, values, valid)
		if packed.Layout != c.want {
			t.Errorf("span %d has layout %d, want %d", c.span, packed.Layout, c.want)
		}
		for range 50 {
			from := r.IntN(300)
			to := from + r.IntN(301-from)
			var w Window
			window, copied := w.Of(packed, from, to), NewBuilder(bigInt)
			copied.AppendAll(window)
			copied.AppendWide(types.Pow10(30)) // widens the rows before it
			var scratch []int64
			for i, n := range window.Ints(&scratch) {
				want := types.IntValue(values[from+i])
				if !valid.Has(from + i) {
					want = types.NullValue()
				}
				if window.Value(i) != want || copied.Vector().Value(i) != want || !want.Null && n != values[from+i] {
					t.Fatalf("span %d, row %d: got %v, %v and %d, want %v", c.span, from+i, window.Value(i), copied.Vector().Value(i), n, want)
				}
			}
		}
	}
}
