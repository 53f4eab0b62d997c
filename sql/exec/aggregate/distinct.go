package aggregate

import (
	"slices"

	"github.com/cistern-db/cistern/sql/exec/group"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// distinct collects each group's set of values, and only at the end gives them
// to the function itself.
type distinct struct {
	accumulator
	set    *group.Table // of (group, value)
	groups int
	ids    vector.Builder
	found  []int32
}

func newDistinct(arg types.Type, function accumulator) *distinct {
	return &distinct{accumulator: function, set: group.New([]types.Type{types.Of(types.Int), arg})}
}

func (d *distinct) grow(groups int) { d.groups = groups }

func (d *distinct) add(a *assignment, v *vector.Vector) {
	rows, groups := a.pairs()
	d.insert(v, rows, groups)
}

func (d *distinct) insert(v *vector.Vector, rows, groups []int32) {
	ids := d.ids.Ints(types.Of(types.Int), v.Len)
	d.ids.SetBounds(0, int64(d.groups-1))
	for k, row := range rows {
		ids[row] = int64(groups[k])
	}
	d.found = vector.Resize(d.found, len(rows))
	d.set.Find(d.found, []*vector.Vector{d.ids.Vector(), v}, rows)
}

// each yields the set, a batch at a time.
func (d *distinct) each(yield func(groups []int64, v *vector.Vector)) {
	var builders [2]vector.Builder
	for some := range slices.Chunk(d.set.Partition(1)[0], vector.BatchRows) {
		keys := d.set.Keys(builders[:], some)
		yield(vector.Slots[int64](keys[0]), keys[1])
	}
}

func (d *distinct) merge(other accumulator, from, to []int32) {
	o := other.(*distinct)
	target := make([]int32, o.groups) // plus one; 0 for a group of another part
	for k, g := range from {
		target[g] = to[k] + 1
	}
	var rows, groups []int32
	o.each(func(ids []int64, v *vector.Vector) {
		rows, groups = rows[:0], groups[:0]
		for row, g := range ids {
			if target[g] != 0 {
				rows, groups = append(rows, int32(row)), append(groups, target[g]-1)
			}
		}
		d.insert(v, rows, groups)
	})
}

func (d *distinct) finish() {
	d.accumulator.grow(d.groups)
	var a assignment
	d.each(func(ids []int64, v *vector.Vector) {
		a.reset(len(ids), nil)
		a.listRows()
		for k, g := range ids {
			a.groups[k] = int32(g)
		}
		a.paired = true
		d.accumulator.add(&a, v)
	})
	d.set = nil
}
