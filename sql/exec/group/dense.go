package group

import (
	"github.com/cistern-db/cistern/sql/kernel"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// maxCells bounds the dense array, at 4 bytes a cell.
const maxCells = 1 << 22

// maxCodedCells bounds it where dictionary codes combine with other columns.
const maxCodedCells = 1 << 12

// dense remembers groups in an array indexed by the key itself, when the key's
// columns have small ranges. For numbers it knows every group within its axes.
// For dictionary codes it is only a cache in front of the hash table.
type dense struct {
	axes   []axis
	cells  []int32 // the group plus one; negative while it is being looked up
	coded  bool    // an axis has a dictionary
	placed int     // groups below this number have their cell, unless coded
	seen   []axis  // of all keys so far, even before a Reset
	spread bool    // those would not fit
	credit int     // rows seen, less cells cleared: bounds that keep moving must not cost more than they save

	at, values []int64
	misses     []int32
	missCells  []int64
	found      []int32

	// The cells again, for FindFew, when there are at most 16.
	few      [16]uint8
	fewKnown bool
}

// An axis is the range of one key column. With nulls, one more position stands for NULL.
type axis struct {
	lo, hi int64
	nulls  bool
	dict   *vector.Vector
}

func (a axis) size() uint64 {
	size := min(uint64(a.hi-a.lo), maxCells) + 1
	if a.nulls {
		size++
	}
	return size
}

func (a axis) union(b axis) axis {
	if a.dict != b.dict {
		return b
	}
	return axis{min(a.lo, b.lo), max(a.hi, b.hi), a.nulls || b.nulls, a.dict}
}

func axisOf(v *vector.Vector) axis { return axis{v.Lo, v.Hi, v.Valid != nil, v.Dict} }

// cover makes the cells span the keys, and reports whether that was possible.
func (d *dense) cover(keys []*vector.Vector) bool {
	d.credit += 8 * keys[0].Len
	if cellsOf(keys) > maxCells {
		d.spread = true
		return false
	}
	covered := d.axes != nil
	for i, v := range keys {
		covered = covered && d.axes[i].union(axisOf(v)) == d.axes[i]
	}
	if covered {
		return true
	}
	d.note(keys)
	return d.axes != nil && d.reset(keys, true) || d.reset(keys, false)
}

// cellsOf returns how many cells span keys, or some number above maxCells.
func cellsOf(keys []*vector.Vector) uint64 {
	cells := uint64(1)
	for _, v := range keys {
		if cells *= axisOf(v).size(); !v.Layout.IsNarrow() || cells > maxCells {
			return maxCells + 1
		}
	}
	return cells
}

func (d *dense) note(keys []*vector.Vector) {
	cells := uint64(1)
	for i, v := range keys {
		if i == len(d.seen) {
			d.seen = append(d.seen, axisOf(v))
		}
		d.seen[i] = d.seen[i].union(axisOf(v))
		cells *= d.seen[i].size()
		d.spread = d.spread || cells > maxCells || v.Dict != nil && cells > maxCodedCells
	}
}

func (d *dense) reset(keys []*vector.Vector, widen bool) bool {
	axis := func(i int) axis {
		if widen {
			return d.axes[i].union(axisOf(keys[i]))
		}
		return axisOf(keys[i])
	}
	cells := uint64(1)
	for i := range keys {
		if cells *= axis(i).size(); cells > uint64(min(max(d.credit, 0), maxCells)) {
			return false
		}
	}
	d.axes, d.coded, d.placed = vector.Resize(d.axes, len(keys)), false, 0
	for i := range keys {
		d.axes[i] = axis(i)
		d.coded = d.coded || keys[i].Dict != nil
	}
	d.cells, d.credit, d.fewKnown = vector.Resize(d.cells, int(cells)), d.credit-int(cells), false
	clear(d.cells)
	return true
}

// place gives a cell to the groups that lack one and lie within the axes.
func (d *dense) place(t *Table) {
	count := t.Len()
	d.credit -= 32 * (count - d.placed) // placing a group costs as much as clearing that many cells
groups:
	for ; d.placed < count; d.placed++ {
		key, cell := t.key(d.placed), uint64(0)
		for i, a := range d.axes {
			c := &t.columns[i]
			switch n, null := c.value(key), c.null.get(key) != 0; {
			case null && a.nulls:
				cell = (cell+1)*a.size() - 1
			case !null && n.Within(types.Wide(a.lo), types.Wide(a.hi)):
				cell = cell*a.size() + uint64(n.Int64()-a.lo)
			default:
				continue groups
			}
		}
		d.cells[cell], d.fewKnown = int32(d.placed+1), false
	}
}

// Direct reports whether all keys so far lie in ranges small enough to need no hashing.
func (t *Table) Direct() bool { return !t.dense.spread }

func (d *dense) find(t *Table, groups []int32, keys []*vector.Vector, rows []int32) bool {
	if !d.cover(keys) {
		return false
	}
	if !d.coded {
		d.place(t)
	}
	d.locate(keys)
	d.misses, d.missCells = d.misses[:0], d.missCells[:0]
	at, cells := d.at, d.cells
	groups = groups[:len(rows)]
	for k, row := range rows {
		cell := at[row]
		if groups[k] = cells[cell] - 1; groups[k] == -1 {
			cells[cell] = -1
			d.misses, d.missCells = append(d.misses, row), append(d.missCells, cell)
		}
	}
	if len(d.misses) == 0 {
		return true
	}
	d.found, d.fewKnown = vector.Resize(d.found, len(d.misses)), false
	if d.coded {
		t.lookUp(d.found, keys, d.misses)
	} else {
		t.Append(d.found, keys, d.misses)
		d.placed = t.Len()
	}
	for k, cell := range d.missCells {
		cells[cell] = d.found[k] + 1
	}
	for k, row := range rows {
		groups[k] = cells[at[row]] - 1
	}
	return true
}

// locate computes each row's cell.
func (d *dense) locate(keys []*vector.Vector) {
	n := keys[0].Len
	d.at, d.values = vector.Resize(d.at, n), vector.Resize(d.values, n)
	for i, v := range keys {
		a, positions := d.axes[i], d.values
		if i == 0 {
			positions = d.at
		}
		size := int64(a.size())
		v.IntsPlus(positions, -a.lo)
		for row := 0; row < n && v.Valid != nil; row++ {
			if v.IsNull(row) {
				positions[row] = size - 1
			}
		}
		if at := d.at[:len(positions)]; i > 0 {
			for row, position := range positions {
				at[row] = at[row]*size + position
			}
		}
	}
}

// Unseen is what FindFew gives a row whose group it does not know. Skipped is
// what it gives a row that is not live.
const (
	Unseen  = 254
	Skipped = 255
)

// FindFew is Find in vector instructions, for byte-sized keys with at most 16
// combinations. It writes a byte for every row, and adds no group: a batch with
// an Unseen row needs Find. It reports whether it applies.
func (t *Table) FindFew(groups []uint8, keys []*vector.Vector, live vector.Bitmap) bool {
	d := &t.dense
	for _, v := range keys {
		if v.Layout != vector.Int8 || v.Valid != nil || v.Const {
			return false
		}
	}
	if t.Len() > kernel.FewGroups || cellsOf(keys) > uint64(len(d.few)) || !d.cover(keys) || len(d.cells) > len(d.few) {
		return false
	}
	if !d.fewKnown {
		for cell, g := range d.cells {
			if d.few[cell] = Unseen; g > 0 {
				d.few[cell] = uint8(g - 1)
			}
		}
		d.fewKnown = true
	}
	times := uint8(0)
	for i, v := range keys {
		if i > 0 {
			times = uint8(d.axes[i].size())
		}
		kernel.Combine(groups, vector.Slots[int8](v), uint8(v.Base-d.axes[i].lo), times)
	}
	kernel.Blank(groups, live)
	kernel.Translate(groups, &d.few)
	return true
}
