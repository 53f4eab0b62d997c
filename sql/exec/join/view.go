package join

import (
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// none is the right row of a left row that stands beside NULLs.
const none = -1

// A view shows pairs of rows as a batch, which lasts until the next call.
type view struct {
	table     *Table
	picks     []pick
	hasRight  bool
	gatherers []gatherer
	nulls     []*vector.Vector
	batch     vector.Batch

	live, present vector.Bitmap
	rows, right   []int32
}

func newView(t *Table, picks []pick) *view {
	v := &view{table: t, picks: picks, gatherers: make([]gatherer, len(picks)), nulls: make([]*vector.Vector, len(picks))}
	v.batch.Columns = make([]*vector.Vector, len(picks))
	for _, p := range picks {
		v.hasRight = v.hasRight || p.side == rightSide
	}
	return v
}

func columnsOf(picks []pick) (columns []plan.Column) {
	for _, p := range picks {
		columns = append(columns, p.Column)
	}
	return columns
}

// pairs shows row l[k] of b beside right row r[k]. Only if padded may that be none.
func (v *view) pairs(b *vector.Batch, l, r []int32, padded bool) *vector.Batch {
	v.batch.Len, v.batch.Live = len(l), nil
	whole := len(l) == b.Len && isAscending(l)
	for i, p := range v.picks {
		switch {
		case p.side != leftSide:
		case whole:
			v.batch.Columns[i] = b.Columns[p.at]
		default:
			v.batch.Columns[i] = v.gatherers[i].take(b.Columns[p.at], l)
		}
	}
	v.showRight(r, padded)
	return &v.batch
}

// beside is pairs for left rows that each occur once. Unless they are few, the
// left columns are not copied.
func (v *view) beside(b *vector.Batch, l, r []int32, padded bool) *vector.Batch {
	if len(l) < b.Len/4 {
		return v.pairs(b, l, r, padded)
	}
	if len(l) == b.Len {
		return v.pairs(b, vector.Ascending(b.Len), r, padded)
	}
	v.live, v.rows = vector.Resize(v.live, vector.Words(b.Len)), vector.Resize(v.rows, b.Len)
	clear(v.live)
	clear(v.rows)
	live, spread := v.live, v.rows
	for k, row := range l {
		live[row>>6] |= 1 << (row & 63)
		spread[row] = r[k]
	}
	v.pairs(b, vector.Ascending(b.Len), spread, padded)
	v.batch.Live = live
	return &v.batch
}

// leftOnly shows the rows of b that mask selects. The view has no right column.
func (v *view) leftOnly(b *vector.Batch, mask vector.Bitmap) *vector.Batch {
	live := mask.Count(b.Len)
	if live < b.Len/4 {
		return v.pairs(b, mask.List(&v.rows, b.Len), nil, false)
	}
	if v.pairs(b, vector.Ascending(b.Len), nil, false); live < b.Len {
		v.batch.Live = mask
	}
	return &v.batch
}

// marked shows all of b with the column Mark.
func (v *view) marked(b *vector.Batch, mark *vector.Vector) *vector.Batch {
	v.pairs(b, vector.Ascending(b.Len), nil, false)
	for i, p := range v.picks {
		if p.side == markSide {
			v.batch.Columns[i] = mark
		}
	}
	v.batch.Live = b.Live
	return &v.batch
}

// rightOnly shows right rows beside NULLs.
func (v *view) rightOnly(r []int32) *vector.Batch {
	v.batch.Len, v.batch.Live = len(r), nil
	v.showNulls(leftSide)
	v.showRight(r, false)
	return &v.batch
}

func (v *view) showNulls(s side) {
	for i, p := range v.picks {
		if p.side != s {
			continue
		}
		if v.nulls[i] == nil {
			v.nulls[i] = vector.Constant(p.Type, types.NullValue(), 0)
		}
		v.nulls[i].Len, v.batch.Columns[i] = v.batch.Len, v.nulls[i]
	}
}

func (v *view) showRight(r []int32, padded bool) {
	if !v.hasRight {
		return
	}
	t := v.table
	if padded {
		if r, padded = v.pad(r); t.rows == 0 {
			v.showNulls(rightSide)
			return
		}
	}
	for i, p := range v.picks {
		if p.side != rightSide {
			continue
		}
		switch g, column := &v.gatherers[i], t.columns[p.at]; {
		case t.rows == 1 && !padded && column.Dict == nil:
			v.batch.Columns[i] = g.repeat(column, len(r))
		case t.dicts[p.at] != nil:
			v.batch.Columns[i] = g.refer(column, t.dicts[p.at], r)
		default:
			v.batch.Columns[i] = g.take(column, r)
		}
		if padded {
			v.gatherers[i].keepValid(v.present)
		}
	}
}

// pad notes which of r are present, and returns r with row 0 for the others, and whether there are any.
func (v *view) pad(r []int32) ([]int32, bool) {
	v.present, v.right = v.present.Assign(nil, len(r)), vector.Resize(v.right, len(r))
	present, right := v.present, v.right[:len(r)]
	for k, row := range r {
		present[k>>6] &^= uint64(uint32(row)>>31) << (k & 63)
		right[k] = max(row, 0)
	}
	return right, present.Count(len(r)) < len(r)
}
