package group

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// A layout says where each column lies in a key's words. Fields only widen.
type layout struct {
	columns []column
	width   int // words in a key
	changes int
}

// maxChanges bounds how often all keys are repacked for a few more bits.
const maxChanges = 8

type column struct {
	typ   types.Type
	texts *texts // for text
	// A NULL's value is 0. Without high, the value is low.
	low, high, null field
}

// A field is a signed number in some bits of one word. With no bits it is 0.
type field struct {
	word        int
	shift, bits uint8
}

func (f field) get(key []uint64) int64 {
	if f.bits == 0 {
		return 0
	}
	return int64(key[f.word]<<((64-f.shift-f.bits)&63)) >> ((64 - f.bits) & 63)
}

// put fills a field that is zero.
func (f field) put(key []uint64, n int64) { key[f.word] |= uint64(n) & (1<<f.bits - 1) << f.shift }

// gather is get for many keys.
func (f field) gather(dst []int64, keys []uint64, width int, groups []int32) {
	up, down := (64-f.shift-f.bits)&63, (64-f.bits)&63
	dst = dst[:len(groups)]
	for k, g := range groups {
		dst[k] = int64(keys[int(g)*width+f.word]<<up) >> down
	}
}

// scatter is put for consecutive keys.
func (f field) scatter(keys []uint64, width int, values []int64) {
	mask, shift := uint64(1)<<f.bits-1, f.shift&63
	if width == 1 {
		keys = keys[:len(values)]
		for k, n := range values {
			keys[k] |= uint64(n) & mask << shift
		}
		return
	}
	for k, n := range values {
		keys[k*width+f.word] |= uint64(n) & mask << shift
	}
}

func (c *column) value(key []uint64) types.Int128 {
	n := types.Wide(c.low.get(key))
	if c.high.bits > 0 {
		n.Hi = c.high.get(key)
	}
	return n
}

// needs returns the bits that each field takes for the given rows of v.
func needs(v *vector.Vector, rows []int32) (low, high, null uint8) {
	if v.Valid != nil {
		null = 1
	}
	if v.Layout.IsNarrow() {
		return uint8(bits.Len64(uint64(v.Lo^v.Lo>>63|(v.Hi^v.Hi>>63))) + 1), 0, null
	}
	isWide := func(row int32) bool { return !v.Wide(int(row)).IsInt64() && !v.IsNull(int(row)) }
	if v.Layout == vector.Int128 && slices.ContainsFunc(rows, isWide) {
		high = 64
	}
	return 64, high, null
}

// fit widens the fields to hold the given rows.
func (t *Table) fit(keys []*vector.Vector, rows []int32) {
	var old []column
	for i, v := range keys {
		c := &t.columns[i]
		low, high, null := needs(v, rows)
		if low <= c.low.bits && high <= c.high.bits && null <= c.null.bits {
			continue
		}
		if old == nil {
			old = slices.Clone(t.columns)
		}
		if low > c.low.bits {
			c.low.bits = min(low+3, 64) // with room for rising keys
		}
		c.high.bits, c.null.bits = max(c.high.bits, high), max(c.null.bits, null)
	}
	if old != nil {
		t.repack(old)
	}
}

func (t *Table) repack(old []column) {
	oldKeys, oldWidth, count := t.keys, t.width, t.Len()
	if count > 0 {
		t.changes++
	}
	word, used := 0, uint8(0)
	for i := range t.columns {
		c := &t.columns[i]
		if t.changes > maxChanges {
			c.low.bits, c.null.bits = 64, 1
		}
		for _, f := range []*field{&c.low, &c.high, &c.null} {
			if used+f.bits > 64 {
				word, used = word+1, 0
			}
			f.word, f.shift, used = word, used, used+f.bits
		}
	}
	t.width = word + 1
	t.keys = slab.Make[uint64](count * t.width)
	for g := range count {
		from, to := oldKeys[g*oldWidth:], t.key(g)
		for i := range t.columns {
			c, n := &t.columns[i], old[i].value(from)
			c.low.put(to, n.Int64())
			c.high.put(to, n.Hi)
			c.null.put(to, old[i].null.get(from))
		}
	}
	t.empty()
}

// readInts writes the given rows of a narrow vector.
func readInts(dst []int64, v *vector.Vector, rows []int32) {
	if v.Const || len(rows) == v.Len && &rows[0] == &vector.Ascending(1)[0] {
		v.IntsPlus(dst, 0)
	} else {
		vector.GatherInts(dst, v, rows)
	}
}

// stage packs the keys of the given rows, whose text is numbered.
func (t *Table) stage(keys []*vector.Vector, rows []int32) {
	t.fit(keys, rows)
	w := t.width
	t.staged, t.ints = vector.Resize(t.staged, len(rows)*w), vector.Resize(t.ints, len(rows))
	clear(t.staged)
	for i, v := range keys {
		c, ints := &t.columns[i], t.ints
		switch {
		case v.Layout == vector.Float64:
			for k, row := range rows {
				ints[k] = int64(math.Float64bits(v.Float(int(row)) + 0)) // -0 + 0 is 0
			}
		case c.high.bits > 0 || v.Layout == vector.Int128:
			for k, row := range rows {
				if n := v.Wide(int(row)); !v.IsNull(int(row)) {
					ints[k] = n.Int64()
					c.high.put(t.staged[k*w:], n.Hi)
				}
			}
		default:
			readInts(ints, v, rows)
		}
		for k := 0; k < len(rows) && v.Valid != nil; k++ {
			if v.IsNull(int(rows[k])) {
				ints[k] = 0
				c.null.put(t.staged[k*w:], 1)
			}
		}
		c.low.scatter(t.staged, w, ints)
	}
}
