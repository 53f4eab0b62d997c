package aggregate

import (
	"math"

	"github.com/cistern-db/cistern/sql/kernel"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// streaming is embedded by accumulators that have nothing to finish.
type streaming struct{}

func (streaming) finish() {}

type count struct {
	streaming
	counts []int64
}

func (c *count) grow(groups int) { c.counts = extend(c.counts, groups) }

func (c *count) add(rows *assignment, _ *vector.Vector) {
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

func (c *count) merge(other accumulator, from, to []int32) {
	counts := other.(*count).counts
	for k, g := range from {
		c.counts[to[k]] += counts[g]
	}
}

func (c *count) result(out *vector.Builder, groups []int32) error {
	slots := out.Ints(types.Of(types.BigInt), len(groups))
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
	streaming
	typ  types.Type
	sums []types.Int128
	// carries counts wraps past 128 bits, so that whether a sum overflows does
	// not depend on the order of its rows. Few groups ever have one.
	carries map[int32]int64
	seen    []bool
	ints    []int64
}

func (s *exactSum) grow(groups int) { s.sums, s.seen = extend(s.sums, groups), extend(s.seen, groups) }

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

func (s *exactSum) add(a *assignment, v *vector.Vector) {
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

func (s *exactSum) merge(other accumulator, from, to []int32) {
	o := other.(*exactSum)
	for k, g := range from {
		if o.seen[g] {
			s.addTo(to[k], o.sums[g])
		}
		if o.carries != nil && o.carries[g] != 0 {
			s.carry(to[k], o.carries[g])
		}
	}
}

func (s *exactSum) result(out *vector.Builder, groups []int32) error {
	lo, hi := s.typ.Range()
	slots := out.Wides(s.typ, len(groups))
	for k, g := range groups {
		if slots[k] = s.sums[g]; !slots[k].Within(lo, hi) || s.carries != nil && s.carries[g] != 0 {
			return sumOverflow(s.typ)
		}
	}
	out.Narrow(nil)
	setUnseen(out, s.seen, groups)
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
	streaming
	sums   []float64
	seen   []bool
	floats []float64
}

func (s *floatSum) grow(groups int) { s.sums, s.seen = extend(s.sums, groups), extend(s.seen, groups) }

func (s *floatSum) add(a *assignment, v *vector.Vector) {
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

func (s *floatSum) merge(other accumulator, from, to []int32) {
	o := other.(*floatSum)
	for k, g := range from {
		s.sums[to[k]] += o.sums[g]
		s.seen[to[k]] = s.seen[to[k]] || o.seen[g]
	}
}

func (s *floatSum) result(out *vector.Builder, groups []int32) error {
	slots := out.Floats(types.Of(types.Double), len(groups))
	for k, g := range groups {
		if slots[k] = s.sums[g]; math.IsInf(slots[k], 0) || math.IsNaN(slots[k]) {
			return sumOverflow(types.Of(types.Double))
		}
	}
	setUnseen(out, s.seen, groups)
	return nil
}
