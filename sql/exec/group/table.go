// Package group numbers the distinct keys among rows, densely from 0.
//
// A key is stored as words: one or two for each column, then bits for NULLs.
// Text is numbered first, and its number is its word. Nothing holds a pointer.
package group

import (
	"math"
	"slices"

	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Table holds the keys seen so far. It is not safe for concurrent change.
type Table struct {
	index
	columns []column
	width   int      // words in a key
	nulls   int      // the first word of NULL bits
	keys    []uint64 // of each group in turn

	staged []uint64 // the keys of the rows being looked up
	hashes []uint64
	ints   []int64
	texts  []int32
	dense  dense
}

type column struct {
	typ   types.Type
	word  int
	texts *texts // for text
}

// New returns an empty table for keys of one or more columns.
func New(keys []types.Type) *Table {
	t := &Table{}
	for _, typ := range keys {
		c := column{typ: typ, word: t.width}
		if t.width++; typ.IsWide() {
			t.width++
		}
		if typ.Class() == types.Text {
			c.texts = newTexts()
		}
		t.columns = append(t.columns, c)
	}
	t.nulls, t.width = t.width, t.width+vector.Words(len(keys))
	return t
}

// onlyText returns the texts if they are the whole key: then their numbers are the groups.
func (t *Table) onlyText() *texts {
	if len(t.columns) == 1 {
		return t.columns[0].texts
	}
	return nil
}

// Len returns the number of groups.
func (t *Table) Len() int {
	if texts := t.onlyText(); texts != nil {
		return texts.len()
	}
	return len(t.keys) / t.width
}

// Find writes the group of each of the given rows to groups, adding new ones.
func (t *Table) Find(groups []int32, keys []*vector.Vector, rows []int32) {
	if !t.dense.find(t, groups, keys, rows) {
		t.lookUp(groups, keys, rows)
	}
}

func (t *Table) lookUp(groups []int32, keys []*vector.Vector, rows []int32) {
	if t.Len()+len(rows) > math.MaxInt32 {
		panic("more than 2^31 groups")
	}
	if texts := t.onlyText(); texts != nil {
		texts.number(groups, keys[0], rows)
		return
	}
	w := t.width
	t.staged, t.hashes = vector.Resize(t.staged, len(rows)*w), vector.Resize(t.hashes, len(rows))
	clear(t.staged)
	for i, v := range keys {
		t.stage(i, v, rows)
	}
	for k := range t.hashes {
		t.hashes[k] = hashWords(t.staged[k*w:][:w])
	}
	count := t.Len()
	t.reserve(count + len(rows))
	t.keys = slab.Grow(t.keys, len(t.staged))
	if t.touch(t.hashes) {
		for _, g := range t.likely {
			t.sink += t.keys[int(g)*w]
		}
	}
	for k, hash := range t.hashes {
		key := t.staged[k*w:][:w]
		for at := t.home(hash); ; at = t.next(at) {
			slot := t.slots[at]
			if slot == 0 {
				t.slots[at], groups[k] = slotOf(hash, count), int32(count)
				t.keys, count = append(t.keys, key...), count+1
				break
			}
			if g, ok := entryOf(slot, hash); ok && slices.Equal(t.keys[g*w:][:w], key) {
				groups[k] = int32(g)
				break
			}
		}
	}
}

func hashWords(key []uint64) uint64 {
	hash := wordSeed
	for _, word := range key {
		hash = mix(hash, word)
	}
	return hash
}

// stage writes column i of the staged keys.
func (t *Table) stage(i int, v *vector.Vector, rows []int32) {
	if len(rows) == 0 {
		return
	}
	c, w := t.columns[i], t.width
	words := t.staged[c.word:]
	switch {
	case c.texts != nil:
		t.texts = vector.Resize(t.texts, len(rows))
		c.texts.number(t.texts, v, rows)
		for k, entry := range t.texts {
			words[k*w] = uint64(entry)
		}
		return
	case c.typ.Class() == types.Approximate:
		for k, row := range rows {
			words[k*w] = math.Float64bits(v.Float(int(row)) + 0) // -0 + 0 is 0
		}
	case c.typ.IsWide() || v.Const || !v.Layout.IsNarrow():
		for k, row := range rows {
			n := v.Wide(int(row))
			if words[k*w] = n.Lo; c.typ.IsWide() {
				words[k*w+1] = uint64(n.Hi)
			}
		}
	default:
		t.ints = vector.Resize(t.ints, len(rows))
		vector.GatherInts(t.ints, v, rows)
		for k, n := range t.ints {
			words[k*w] = uint64(n)
		}
	}
	for k := 0; k < len(rows) && v.Valid != nil; k++ {
		if v.IsNull(int(rows[k])) {
			if words[k*w] = 0; c.typ.IsWide() {
				words[k*w+1] = 0
			}
			vector.Bitmap(t.staged[k*w+t.nulls:]).Set(i)
		}
	}
}

// Keys resets out[i] to column i of the given groups' keys, and returns those columns.
// It does not change t.
func (t *Table) Keys(out []vector.Builder, groups []int32) []*vector.Vector {
	keys := make([]*vector.Vector, len(t.columns))
	for i, c := range t.columns {
		t.column(&out[i], i, c, groups)
		keys[i] = out[i].Vector()
	}
	return keys
}

func (t *Table) column(out *vector.Builder, i int, c column, groups []int32) {
	word := func(g int32, at int) uint64 { return t.keys[int(g)*t.width+at] }
	switch {
	case c.texts != nil:
		out.Reset(c.typ)
		for k, entry := range groups {
			if len(t.columns) > 1 {
				entry = int32(word(entry, c.word))
			}
			if out.AppendText(c.texts.text(int(entry))); entry == c.texts.null {
				out.SetNull(k)
			}
		}
		return
	case c.typ.Class() == types.Approximate:
		slots := out.Floats(c.typ, len(groups))
		for k, g := range groups {
			slots[k] = math.Float64frombits(word(g, c.word))
		}
	case c.typ.IsWide():
		out.Reset(c.typ)
		for _, g := range groups {
			out.AppendWide(types.Int128{Lo: word(g, c.word), Hi: int64(word(g, c.word+1))})
		}
	default:
		slots := out.Ints(c.typ, len(groups))
		for k, g := range groups {
			slots[k] = int64(word(g, c.word))
		}
		out.Tighten()
	}
	for k, g := range groups {
		if word(g, t.nulls+i>>6)>>(i&63)&1 != 0 {
			out.SetNull(k)
		}
	}
}

// Partition splits the groups n ways, so that equal keys of different tables
// get the same part.
func (t *Table) Partition(n int) [][]int32 {
	parts, key := make([][]int32, n), make([]uint64, t.width)
	for g := range t.Len() {
		part := uint64(0)
		if n > 1 {
			if t.onlyText() != nil {
				key[0] = uint64(g)
			} else {
				copy(key, t.keys[g*t.width:])
			}
			for _, c := range t.columns {
				if c.texts != nil {
					key[c.word] = hashText(c.texts.text(int(key[c.word])))
				}
			}
			// Mixed once more, or a part's keys would crowd one end of its index.
			part = mix(hashWords(key), 1) >> 32 * uint64(n) >> 32
		}
		parts[part] = append(slab.Grow(parts[part], 1), int32(g))
	}
	return parts
}
