package aggregate

import (
	"slices"

	"github.com/cistern-db/cistern/sql/exec/group"
	"github.com/cistern-db/cistern/sql/kernel"
	"github.com/cistern-db/cistern/sql/vector"
)

// An assignment says which group each selected row of a batch belongs to.
// It has up to three forms, and accumulators use the fastest that they can.
type assignment struct {
	length, count int
	mask          vector.Bitmap // nil selects every row

	// counts has the rows of each group if there are few groups, and is empty
	// otherwise. With one group, mask says it all; with more, few has a byte a row.
	counts []int64
	few    []uint8

	rows, groups []int32
	paired       bool // rows and groups are filled

	maskBuffer vector.Bitmap
	rowBuffer  []int32
}

func (a *assignment) reset(length int, mask vector.Bitmap) {
	a.length, a.mask, a.count = length, mask, mask.Count(length)
	a.counts, a.paired, a.few = a.counts[:0], false, vector.Resize(a.few, length)
}

func (a *assignment) assign(table *group.Table, keys []*vector.Vector, b *vector.Batch, search bool) {
	a.reset(b.Len, b.Live)
	if table == nil {
		a.counts = append(a.counts, int64(a.count))
		return
	}
	if !search {
		a.listRows()
		table.Append(a.groups, keys, a.rows)
		a.paired = true
		return
	}
	if table.FindFew(a.few, keys, a.mask) && a.countFew(table.Len()) == a.count {
		return
	}
	a.listRows()
	table.Find(a.groups, keys, a.rows)
	a.counts, a.paired = a.counts[:0], true
	if table.Len() <= kernel.FewGroups {
		for k, row := range a.rows {
			a.few[row] = uint8(a.groups[k])
		}
		kernel.Blank(a.few, a.mask)
		a.countFew(table.Len())
	}
}

func (a *assignment) countFew(groups int) (total int) {
	a.counts = vector.Resize(a.counts, groups)
	clear(a.counts)
	kernel.CountGroups(a.counts, a.few)
	for _, n := range a.counts {
		total += int(n)
	}
	return total
}

func (a *assignment) listRows() {
	if a.mask == nil {
		a.rows = vector.Ascending(a.length)
	} else {
		a.rowBuffer = a.mask.AppendRows(a.rowBuffer[:0])
		a.rows = a.rowBuffer
	}
	a.groups = vector.Resize(a.groups, a.count)
}

// pairs returns the selected rows and the group of each.
func (a *assignment) pairs() (rows, groups []int32) {
	if !a.paired {
		a.listRows()
		clear(a.groups)
		for k := 0; k < len(a.rows) && len(a.counts) > 1; k++ {
			a.groups[k] = int32(a.few[a.rows[k]])
		}
		a.paired = true
	}
	return a.rows, a.groups[:len(a.rows)]
}

// withoutNulls returns a, or if some of its rows are NULL in a column, the others in sub.
func (a *assignment) withoutNulls(columns []*vector.Vector, sub *assignment) *assignment {
	if !slices.ContainsFunc(columns, func(v *vector.Vector) bool { return v.Valid != nil }) {
		return a
	}
	sub.maskBuffer = sub.maskBuffer.Assign(a.mask, a.length)
	for _, v := range columns {
		v.DropNulls(sub.maskBuffer)
	}
	sub.reset(a.length, sub.maskBuffer)
	switch {
	case sub.count == a.count:
		return a
	case len(a.counts) == 1:
		sub.counts = append(sub.counts, int64(sub.count))
	case len(a.counts) > 1:
		copy(sub.few, a.few)
		kernel.Blank(sub.few, sub.mask)
		sub.countFew(len(a.counts))
	default:
		rows, groups, mask, n := vector.Resize(sub.rowBuffer, a.count), vector.Resize(sub.groups, a.count), sub.mask, 0
		for k, row := range a.rows {
			rows[n], groups[n] = row, a.groups[k]
			n += int(mask[row>>6] >> (row & 63) & 1)
		}
		sub.rowBuffer, sub.rows, sub.groups, sub.paired = rows, rows[:n], groups[:n], true
	}
	return sub
}
