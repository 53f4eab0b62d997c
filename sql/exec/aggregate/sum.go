package aggregate

import (
	"math"

	"github.com/cistern-db/cistern/sql/kernel"
	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

func sumOverflow(t types.Type) error {
	return sqlerr.New(sqlerr.Overflow, "%s value is out of range in SUM", t)
}

// exactSum adds in 64 bits, and keeps apart what does not fit them.
type exactSum struct {
	typ  types.Type
	sums []flipped
	wide []types.Int128 // to be added to sums; nil until a group needs it
	// carries counts wraps past 128 bits, so that whether a sum overflows does
	// not depend on the order of its rows. Few groups ever have one.
	carries map[int32]int64
	ints    []int64
}

// A flipped is an int64 above the least, with its top bit flipped. That frees 0
// to mean no rows, so a row touches one word of memory.
type flipped int64

func flip(n int64) flipped { return flipped(n ^ math.MinInt64) }

func (f flipped) value() int64 {
	n := int64(f) ^ math.MinInt64
	if f == 0 {
		n = 0
	}
	return n
}

// plus returns f + n, and whether that fits.
func (f flipped) plus(n int64) (flipped, bool) {
	old := f.value()
	sum := old + n
	return flip(sum), (old^sum)&(n^sum) >= 0 && sum != math.MinInt64
}

func (s *exactSum) grow(groups int) {
	if s.sums = extend(s.sums, groups); groups == 0 {
		s.wide, s.carries = nil, nil
	}
	if s.wide != nil {
		s.wide = extend(s.wide, groups)
	}
}

func (s *exactSum) size() int64         { return slab.Size(s.sums) + slab.Size(s.wide) }
func (s *exactSum) saved() []types.Type { return []types.Type{s.typ, bigInt} }

func (s *exactSum) addTo(g int32, n types.Int128) {
	if sum, ok := s.sums[g].plus(n.Int64()); ok && n.IsInt64() {
		s.sums[g] = sum
		return
	}
	s.wide = extend(s.wide, len(s.sums))
	var carry int64
	if s.wide[g], carry = addCarrying(s.wide[g], n); carry != 0 {
		s.carry(g, carry)
	}
	s.sums[g] = flip(s.sums[g].value())
}

func addCarrying(a, b types.Int128) (sum types.Int128, carry int64) {
	if sum = a.Add(b); (a.Hi^sum.Hi)&(b.Hi^sum.Hi) < 0 {
		carry = b.Hi>>63 | 1
	}
	return sum, carry
}

// total returns a group's sum and carries. It needs s.wide.
func (s *exactSum) total(g int32) (types.Int128, int64) {
	sum, carry := addCarrying(s.wide[g], types.Wide(s.sums[g].value()))
	return sum, carry + s.carries[g]
}

func (s *exactSum) carry(g int32, by int64) {
	s.wide = extend(s.wide, len(s.sums))
	if s.carries == nil {
		s.carries = map[int32]int64{}
	}
	s.carries[g] += by
}

func (s *exactSum) add(a *assignment, args []*vector.Vector) {
	v := args[0]
	limit := math.MaxInt64 / int64(a.length)
	switch {
	case !v.Layout.IsNarrow():
		rows, groups := a.pairs()
		for k, row := range rows {
			s.addTo(groups[k], v.Wide(int(row)))
		}
	case len(a.counts) == 0 || v.Lo < -limit || v.Hi > limit:
		rows, groups := a.pairs()
		values, sums := v.Ints(&s.ints), s.sums
		for k, row := range rows {
			g, n := groups[k], values[row]
			if sum, ok := sums[g].plus(n); ok {
				sums[g] = sum
			} else {
				s.addTo(g, types.Wide(n))
			}
		}
	case len(a.counts) == 1:
		s.addTo(0, types.Wide(sumSlots(v, a)+v.Base*int64(a.count)))
	default:
		var sums [kernel.FewGroups]int64
		kernel.SumGroups(sums[:len(a.counts)], v.Ints(&s.ints), a.few)
		for g, n := range a.counts {
			if n > 0 {
				s.addTo(int32(g), types.Wide(sums[g]))
			}
		}
	}
}

func sumSlots(v *vector.Vector, a *assignment) int64 {
	switch {
	case v.Const:
		return (v.Int(0) - v.Base) * int64(a.count)
	case v.Layout == vector.Int8:
		return kernel.Sum(vector.Slots[int8](v), a.mask)
	case v.Layout == vector.Int16:
		return kernel.Sum(vector.Slots[int16](v), a.mask)
	case v.Layout == vector.Int32:
		return kernel.Sum(vector.Slots[int32](v), a.mask)
	default:
		return kernel.Sum(vector.Slots[int64](v), a.mask)
	}
}

func (s *exactSum) gather(out *vector.Builder, groups []int32) {
	sums, unseen := s.sums, false
	if s.wide == nil {
		slots := out.Ints(s.typ, len(groups))
		for k, g := range groups {
			slots[k], unseen = sums[g].value(), unseen || sums[g] == 0
		}
		out.Tighten()
	} else {
		slots := out.Wides(s.typ, len(groups))
		for k, g := range groups {
			slots[k], _ = s.total(g)
		}
		out.Narrow(nil)
		unseen = true
	}
	for k := 0; k < len(groups) && unseen; k++ {
		if sums[groups[k]] == 0 {
			out.SetNull(k)
		}
	}
}

func (s *exactSum) save(out []vector.Builder, groups []int32) {
	s.gather(&out[0], groups)
	if s.wide == nil {
		out[1].Take(noCarries, groups)
		return
	}
	slots := out[1].Ints(bigInt, len(groups))
	for k, g := range groups {
		_, slots[k] = s.total(g)
	}
}

var noCarries = vector.Constant(bigInt, types.IntValue(0), 0)

func (s *exactSum) merge(a *assignment, saved []*vector.Vector) {
	s.add(a, saved)
	if carries := saved[1]; carries.Lo != 0 || carries.Hi != 0 {
		rows, groups := a.pairs()
		for k, row := range rows {
			if by := carries.Int(int(row)); by != 0 {
				s.carry(groups[k], by)
			}
		}
	}
}

func (s *exactSum) result(out *vector.Builder, groups []int32) error {
	if s.gather(out, groups); s.wide == nil {
		return nil
	}
	lo, hi := s.typ.Range()
	for _, g := range groups {
		if sum, carries := s.total(g); !sum.Within(lo, hi) || carries != 0 {
			return sumOverflow(s.typ)
		}
	}
	return nil
}

func setUnseen(out *vector.Builder, seen []bool, groups []int32) {
	for k, g := range groups {
		if !seen[g] {
			out.SetNull(k)
		}
	}
}

type floatSum struct {
	sums   []float64
	seen   []bool
	floats []float64
}

func (s *floatSum) grow(groups int) { s.sums, s.seen = extend(s.sums, groups), extend(s.seen, groups) }

func (s *floatSum) add(a *assignment, args []*vector.Vector) {
	v := args[0]
	values := v.Floats(&s.floats)
	if len(a.counts) == 1 {
		s.sums[0], s.seen[0] = s.sums[0]+kernel.SumFloat(values, a.mask), true
		return
	}
	rows, groups := a.pairs()
	for k, row := range rows {
		g := groups[k]
		s.sums[g], s.seen[g] = s.sums[g]+values[row], true
	}
}

func (s *floatSum) size() int64       { return slab.Size(s.sums) + slab.Size(s.seen) }
func (*floatSum) saved() []types.Type { return []types.Type{double} }

func (s *floatSum) merge(a *assignment, saved []*vector.Vector) { s.add(a, saved) }

// A sum that has overflowed is saved as it is, and fails when it is a result.
func (s *floatSum) save(out []vector.Builder, groups []int32) { s.gather(&out[0], groups) }

func (s *floatSum) gather(out *vector.Builder, groups []int32) []float64 {
	slots := out.Floats(double, len(groups))
	for k, g := range groups {
		slots[k] = s.sums[g]
	}
	setUnseen(out, s.seen, groups)
	return slots
}

func (s *floatSum) result(out *vector.Builder, groups []int32) error {
	for _, sum := range s.gather(out, groups) {
		if math.IsInf(sum, 0) || math.IsNaN(sum) {
			return sumOverflow(double)
		}
	}
	return nil
}
