package aggregate

import (
	"math"

	"github.com/cistern-db/cistern/sql/kernel"
	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

type count struct {
	counts, ints []int64
}

func (c *count) grow(groups int) { c.counts = extend(c.counts, groups) }

func (c *count) add(rows *assignment, _ []*vector.Vector) {
	for g, n := range rows.counts {
		c.counts[g] += n
	}
	if len(rows.counts) == 0 {
		_, groups := rows.pairs()
		for _, g := range groups {
			c.counts[g]++
		}
	}
}

func (c *count) size() int64       { return slab.Size(c.counts) }
func (*count) saved() []types.Type { return []types.Type{bigInt} }

func (c *count) save(out []vector.Builder, groups []int32) { _ = c.result(&out[0], groups) }

func (c *count) merge(a *assignment, saved []*vector.Vector) {
	rows, groups := a.pairs()
	values, counts := saved[0].Ints(&c.ints), c.counts
	for k, row := range rows {
		counts[groups[k]] += values[row]
	}
}

func (c *count) result(out *vector.Builder, groups []int32) error {
	slots := out.Ints(bigInt, len(groups))
	for k, g := range groups {
		slots[k] = c.counts[g]
	}
	out.Tighten()
	return nil
}

func sumOverflow(t types.Type) error {
	return sqlerr.New(sqlerr.Overflow, "%s value is out of range in SUM", t)
}

// exactSum adds in 64 bits within a batch where bounds allow, and in 128 across batches.
type exactSum struct {
	typ  types.Type
	sums []types.Int128
	// carries counts wraps past 128 bits, so that whether a sum overflows does
	// not depend on the order of its rows. Few groups ever have one.
	carries map[int32]int64
	seen    []bool
	ints    []int64
}

func (s *exactSum) grow(groups int) {
	if s.sums, s.seen = extend(s.sums, groups), extend(s.seen, groups); groups == 0 {
		s.carries = nil
	}
}

func (s *exactSum) size() int64         { return slab.Size(s.sums) + slab.Size(s.seen) }
func (s *exactSum) saved() []types.Type { return []types.Type{s.typ, bigInt} }

func (s *exactSum) addTo(g int32, n types.Int128) {
	old := s.sums[g]
	sum := old.Add(n)
	if s.sums[g], s.seen[g] = sum, true; (old.Hi^sum.Hi)&(n.Hi^sum.Hi) < 0 {
		s.carry(g, n.Hi>>63|1)
	}
}

func (s *exactSum) carry(g int32, by int64) {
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
		values, sums, seen := v.Ints(&s.ints), s.sums, s.seen
		for k, row := range rows {
			// This is addTo, which is too large to inline.
			g, n := groups[k], types.Wide(values[row])
			old := sums[g]
			sum := old.Add(n)
			if sums[g], seen[g] = sum, true; (old.Hi^sum.Hi)&(n.Hi^sum.Hi) < 0 {
				s.carry(g, n.Hi|1)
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

// gather resets out to the sums, in 64 bits if they all fit, and reports whether they do.
func (s *exactSum) gather(out *vector.Builder, groups []int32) (narrow bool) {
	sums, slots, wide := s.sums, out.Ints(s.typ, len(groups)), int64(0)
	for k, g := range groups {
		slots[k] = sums[g].Int64()
		wide |= sums[g].Hi ^ slots[k]>>63
	}
	if out.Tighten(); wide != 0 {
		slots := out.Wides(s.typ, len(groups))
		for k, g := range groups {
			slots[k] = sums[g]
		}
	}
	setUnseen(out, s.seen, groups)
	return wide == 0
}

func (s *exactSum) save(out []vector.Builder, groups []int32) {
	s.gather(&out[0], groups)
	if s.carries == nil {
		out[1].Take(noCarries, groups)
		return
	}
	slots := out[1].Ints(bigInt, len(groups))
	for k, g := range groups {
		slots[k] = s.carries[g]
	}
}

var noCarries = vector.Constant(bigInt, types.IntValue(0), 0)

func (s *exactSum) merge(a *assignment, saved []*vector.Vector) {
	s.add(a, saved)
	if carries := saved[1]; !carries.Const {
		rows, groups := a.pairs()
		for k, row := range rows {
			if by := carries.Int(int(row)); by != 0 {
				s.carry(groups[k], by)
			}
		}
	}
}

func (s *exactSum) result(out *vector.Builder, groups []int32) error {
	if s.gather(out, groups) && s.carries == nil {
		return nil
	}
	lo, hi := s.typ.Range()
	for _, g := range groups {
		if !s.sums[g].Within(lo, hi) || s.carries[g] != 0 {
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
