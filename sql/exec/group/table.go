// Package group numbers the distinct keys among rows, densely from 0.
//
// A key is packed into as few words as its values so far allow. Text is numbered
// first, and its number stands for it. Nothing holds a pointer. Keys are found by
// hash or, where their ranges are small, by position in an array; each of the two
// learns of the groups that the other added only when it is next used.
package group

import (
	"math"
	"math/bits"
	"slices"

	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Table holds the keys seen so far. It is not safe for concurrent change.
type Table struct {
	index
	layout
	keys  []uint64 // of each group in turn
	dense dense
	runs  runs

	staged   []uint64 // the keys of the rows being looked up
	hashes   []uint64
	ints     []int64
	texts    []int32
	numbered []*vector.Vector
}

// New returns an empty table for keys of one or more columns.
func New(keys []types.Type) *Table {
	t := &Table{layout: layout{width: 1}}
	for _, typ := range keys {
		c := column{typ: typ}
		if typ.Class() == types.Text {
			c.texts = newTexts()
		}
		t.columns = append(t.columns, c)
	}
	return t
}

// Collide makes every hash of an empty table collide, for tests.
func (t *Table) Collide() {
	t.ignored = math.MaxUint64
	for _, c := range t.columns {
		if c.texts != nil {
			c.texts.ignored = math.MaxUint64
		}
	}
}

// Reset empties t and keeps its memory.
func (t *Table) Reset() {
	t.empty()
	t.keys, t.dense.axes, t.dense.credit = t.keys[:0], nil, 0
	for _, c := range t.columns {
		if c.texts != nil {
			c.texts.reset()
		}
	}
}

// Size returns the bytes that t holds.
func (t *Table) Size() int64 {
	size := slab.Size(t.slots) + slab.Size(t.keys) + slab.Size(t.staged) + slab.Size(t.dense.cells)
	for _, c := range t.columns {
		if c.texts != nil {
			size += c.texts.size()
		}
	}
	return size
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

func (t *Table) key(g int) []uint64 { return t.keys[g*t.width:][:t.width] }

// Find writes the group of each of the given rows to groups, adding new ones.
func (t *Table) Find(groups []int32, keys []*vector.Vector, rows []int32) {
	if t.Len()+len(rows) > math.MaxInt32 {
		panic("more than 2^31 groups")
	}
	if len(rows) == 0 {
		return
	}
	// An array by dictionary codes starts afresh with each dictionary, so a large one never fills.
	if t.onlyText() == nil && cellsOf(keys) > maxCodedCells {
		if t.runs.find(keys, rows) {
			defer t.runs.spread(groups)
			groups, rows = t.runs.groups, t.runs.rows
		}
		keys = t.number(keys, rows, (*texts).number)
	}
	if !t.dense.find(t, groups, keys, rows) {
		t.lookUp(groups, keys, rows)
	}
}

// number returns keys with numbers in place of the given rows of text.
func (t *Table) number(keys []*vector.Vector, rows []int32, how func(*texts, []int32, *vector.Vector, []int32)) []*vector.Vector {
	t.numbered = append(t.numbered[:0], keys...)
	for i, v := range keys {
		c := t.columns[i].texts
		if c == nil || v == c.numbers.Vector() {
			continue
		}
		t.texts = vector.Resize(t.texts, len(rows))
		how(c, t.texts, v, rows)
		slots := c.numbers.Ints(types.Of(types.Int), v.Len)
		for k, row := range rows {
			slots[row] = int64(t.texts[k])
		}
		c.numbers.SetBounds(0, 1<<bits.Len(uint(c.len()-1))-1) // rounded up, so that they seldom move
		t.numbered[i] = c.numbers.Vector()
	}
	return t.numbered
}

// Append is Find without the search: a row starts a new group unless it has the
// key of the row before it. So one key may come to have several groups.
func (t *Table) Append(groups []int32, keys []*vector.Vector, rows []int32) {
	if len(rows) == 0 {
		return
	}
	if texts := t.onlyText(); texts != nil {
		texts.append(groups, keys[0], rows)
		return
	}
	t.stage(t.number(keys, rows, (*texts).append), rows)
	w, g := t.width, int32(t.Len())
	t.keys, groups[0] = append(slab.Grow(t.keys, len(t.staged)), t.staged[:w]...), g
	if w == 1 {
		all, last := t.keys[:cap(t.keys)], t.staged[0]
		for k, key := range t.staged {
			if key != last { // compiles to no branch
				g++
			}
			all[g], groups[k], last = key, g, key
		}
		t.keys = all[:g+1]
		return
	}
	for k := 1; k < len(rows); k++ {
		if key := t.staged[k*w:][:w]; !slices.Equal(key, t.staged[(k-1)*w:][:w]) {
			t.keys, g = append(t.keys, key...), g+1
		}
		groups[k] = g
	}
}

func (t *Table) lookUp(groups []int32, keys []*vector.Vector, rows []int32) {
	if texts := t.onlyText(); texts != nil {
		texts.number(groups, keys[0], rows)
		return
	}
	t.stage(t.number(keys, rows, (*texts).number), rows)
	t.reserve(t.Len() + len(rows))
	for count := t.Len(); t.entries < count; {
		t.insert(hashWords(t.key(t.entries)))
	}
	w := t.width
	t.keys, t.hashes = slab.Grow(t.keys, len(t.staged)), vector.Resize(t.hashes, len(rows))
	for k := range t.hashes {
		t.hashes[k] = hashWords(t.staged[k*w:][:w]) &^ t.ignored
	}
	t.touch(t.hashes)
	if w == 1 {
		t.probeWords(groups)
		return
	}
	for k, hash := range t.hashes {
		key := t.staged[k*w:][:w]
		for at := t.home(hash); ; at = t.next(at) {
			slot := t.slots[at]
			if slot == 0 {
				t.slots[at], groups[k] = slotOf(hash, t.entries), int32(t.entries)
				t.keys, t.entries = append(t.keys, key...), t.entries+1
				break
			}
			if g, ok := entryOf(slot, hash); ok && slices.Equal(t.keys[g*w:][:w], key) {
				groups[k] = int32(g)
				break
			}
		}
	}
}

// probeWords is the loop of lookUp for keys of one word, with everything in registers.
func (t *Table) probeWords(groups []int32) {
	slots, keys, count := t.slots, t.keys[:cap(t.keys)], t.entries
	shift, last := t.shift&63, uint64(len(slots)-1)
	staged := t.staged[:len(t.hashes)]
	for k, hash := range t.hashes {
		for at := hash >> shift; ; at = (at + 1) & last {
			slot := slots[at]
			if slot == 0 {
				slots[at], keys[count], groups[k] = slotOf(hash, count), staged[k], int32(count)
				count++
				break
			}
			if g, ok := entryOf(slot, hash); ok && keys[g] == staged[k] {
				groups[k] = int32(g)
				break
			}
		}
	}
	t.keys, t.entries = keys[:count], count
}

func hashWords(key []uint64) uint64 {
	hash := wordSeed
	for _, word := range key {
		hash = mix(hash, word)
	}
	return hash
}

// Keys resets out[i] to column i of the given groups' keys, and returns those columns.
// It does not change t.
func (t *Table) Keys(out []vector.Builder, groups []int32) []*vector.Vector {
	keys := make([]*vector.Vector, len(t.columns))
	for i := range t.columns {
		t.Column(&out[i], i, groups)
		keys[i] = out[i].Vector()
	}
	return keys
}

// Column is Keys for column i alone.
func (t *Table) Column(out *vector.Builder, i int, groups []int32) {
	c := &t.columns[i]
	switch {
	case c.texts != nil && c.texts.frozen != nil:
		t.codes(out, c, groups)
	case c.texts != nil:
		out.Reset(c.typ)
		var buffer [256]int32
		for entries := range slices.Chunk(groups, len(buffer)) {
			if len(t.columns) > 1 {
				for k, g := range entries {
					buffer[k] = int32(c.low.get(t.key(int(g))))
				}
				entries = buffer[:len(entries)]
			}
			first := out.Len()
			out.AppendTexts(c.texts.data, c.texts.ends, entries)
			for k := 0; k < len(entries) && c.texts.null >= 0; k++ {
				if entries[k] == c.texts.null {
					out.SetNull(first + k)
				}
			}
		}
	case c.typ.Class() == types.Approximate:
		slots := out.Floats(c.typ, len(groups))
		for k, g := range groups {
			slots[k] = math.Float64frombits(uint64(c.low.get(t.key(int(g)))))
		}
	case c.high.bits > 0:
		slots := out.Wides(c.typ, len(groups))
		for k, g := range groups {
			slots[k] = c.value(t.key(int(g)))
		}
	default:
		c.low.gather(out.Ints(c.typ, len(groups)), t.keys, t.width, groups)
		out.Tighten()
	}
	for k := 0; k < len(groups) && c.null.bits > 0; k++ {
		if c.null.get(t.key(int(groups[k]))) != 0 {
			out.SetNull(k)
		}
	}
}

// Hashes returns a hash for each group, in dst. Equal keys of different tables
// get the same, and it is unrelated to where a table keeps them.
func (t *Table) Hashes(dst []uint64) []uint64 {
	dst = vector.Resize(dst, t.Len())
	if texts := t.onlyText(); texts != nil {
		for g := range dst {
			dst[g] = mix(partSeed, texts.hashes[g])
		}
		return dst
	}
	clear(dst)
	for _, c := range t.columns {
		for from := 0; from < len(dst); from += vector.BatchRows {
			hashes := dst[from:min(from+vector.BatchRows, len(dst))]
			t.ints = vector.Resize(t.ints, len(hashes))
			c.low.gather(t.ints, t.keys[from*t.width:], t.width, vector.Ascending(len(hashes)))
			for k := 0; k < len(hashes) && c.texts != nil; k++ {
				t.ints[k] = int64(c.texts.hashes[t.ints[k]])
			}
			seed := partSeed
			for k, n := range t.ints {
				hashes[k] = mix(hashes[k]+seed, uint64(n))
			}
		}
	}
	return dst
}
