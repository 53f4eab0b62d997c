package types

import (
	"math/big"
	"math/rand/v2"
	"testing"
	"time"
)

func TestCalendarAgreesWithTime(t *testing.T) {
	for days := int64(MinDate); days <= MaxDate; days++ {
		y, m, d := time.Unix(days*86400, 0).UTC().Date()
		if year, month, day := CivilOf(days); year != y || month != int(m) || day != d || DaysOf(y, month, d) != days {
			t.Fatalf("day %d is %d-%d-%d, want %d-%d-%d", days, year, month, day, y, m, d)
		}
		if _, _, next := CivilOf(days + 1); (next == 1) != (d == DaysInMonth(y, int(m))) {
			t.Fatalf("%d-%d has %d days", y, m, DaysInMonth(y, int(m)))
		}
	}
	if days, micros := SplitDateTime(-1); days != -1 || micros != MicrosPerDay-1 {
		t.Errorf("the microsecond before 1970 is day %d and %d", days, micros)
	}
}

func TestInt128AgreesWithBig(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	draw := func() (Int128, *big.Int) {
		n := Int128{r.Uint64(), r.Int64()}.Big()
		if r.IntN(4) == 0 {
			n.Lsh(big.NewInt(1), 126).Sub(n, big.NewInt(r.Int64N(2)))
		}
		if n.Rsh(n, r.UintN(127)); r.IntN(2) == 0 {
			n.Neg(n)
		}
		a, _ := FromBig(n)
		return a, n
	}
	for range 100_000 {
		a, x := draw()
		b, y := draw()
		want, fits := FromBig(new(big.Int).Mul(x, y))
		if got, ok := a.Mul(b); ok != fits || ok && got != want {
			t.Fatalf("%v * %v = %v, %v", x, y, got, ok)
		}
		if a.Cmp(b) != x.Cmp(y) || a.Less(b) != (x.Cmp(y) < 0) || a.IsInt64() != x.IsInt64() {
			t.Fatalf("comparing %v with %v", x, y)
		}
		if b.IsZero() {
			continue
		}
		quo, rem := new(big.Int).QuoRem(x, y, new(big.Int))
		if q, r := a.QuoRem(b); q.Big().Cmp(quo) != 0 || r.Big().Cmp(rem) != 0 {
			t.Fatalf("%v / %v = %v rest %v", x, y, q, r)
		}
	}
}
