package decimal

import (
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/types"
)

// rounded relies on FloatString, which rounds half away from zero.
func rounded(r *big.Rat, scale int) (types.Int128, bool) {
	n, _ := new(big.Int).SetString(strings.Replace(r.FloatString(scale), ".", "", 1), 10)
	return types.FromBig(n)
}

func TestAgreesWithRationals(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	draw := func() Number {
		limit := types.Pow10(1 + r.IntN(types.MaxPrecision))
		_, n := types.Int128{Lo: r.Uint64(), Hi: r.Int64()}.QuoRem(limit)
		if r.IntN(4) == 0 {
			n = limit.Sub(types.Wide(1))
		}
		if r.IntN(2) == 0 {
			n = n.Neg()
		}
		return Number{n, r.IntN(1 + r.IntN(types.MaxPrecision+1))}
	}
	for range 20_000 {
		a, b, scale := draw(), draw(), r.IntN(1+r.IntN(types.MaxPrecision+1))
		x, y := a.rat(), b.rat()
		check := func(name string, op func(a, b Number, scale int) (types.Int128, bool), exact *big.Rat) {
			want, fits := rounded(exact, scale)
			if got, ok := op(a, b, scale); ok != fits || ok && got != want {
				t.Fatalf("%s(%v, %v, %d) = %v, %v; want %v, %v", name, a, b, scale, got, ok, want, fits)
			}
		}
		check("Add", Add, new(big.Rat).Add(x, y))
		check("Sub", Sub, new(big.Rat).Sub(x, y))
		check("Mul", Mul, new(big.Rat).Mul(x, y))
		if want, _ := x.Float64(); Compare(a, b) != x.Cmp(y) || a.Float() != want {
			t.Fatalf("Compare(%v, %v) = %d, Float = %v", a, b, Compare(a, b), a.Float())
		}
		if !b.Int.IsZero() {
			q := new(big.Rat).Quo(x, y)
			whole := new(big.Rat).SetInt(new(big.Int).Quo(q.Num(), q.Denom()))
			check("Div", Div, q)
			check("IntDiv", IntDiv, whole)
			check("Mod", Mod, new(big.Rat).Sub(x, new(big.Rat).Mul(whole, y)))
		}
	}
}
