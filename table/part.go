package table

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/table/keys"
)

// Part is some rows of a table, in one partition: a segment, or rows in memory
// that are yet to become one.
type Part struct {
	catalog.File
	Held *Held // nil for a segment
}

// Held is the rows of a Part in memory, as one row group. They never change.
type Held struct {
	ids     []int32
	vectors []*vector.Vector
	size    int

	indexed sync.Once
	index   []*keys.Page
}

// Hold makes a part of some rows, at least one, and keeps their vectors.
func Hold(columns []types.Column, vectors []*vector.Vector, partition string) Part {
	h := &Held{ids: make([]int32, len(columns)), vectors: vectors}
	for i, v := range vectors {
		h.ids[i], h.size = columns[i].ID, h.size+v.Size()
	}
	return Part{File: catalog.File{Segment: &catalog.Segment{Rows: int64(vectors[0].Len), Partition: partition}}, Held: h}
}

// Size returns the bytes that h keeps alive.
func (h *Held) Size() int {
	if h == nil {
		return 0
	}
	return h.size
}

func (h *Held) column(c *types.Column) *vector.Vector {
	if at := slices.Index(h.ids, c.ID); at >= 0 {
		return retyped(h.vectors[at], c.Type)
	}
	return initial(c, h.vectors[0].Len)
}

// initial returns a column of rows that were written without it.
func initial(c *types.Column, rows int) *vector.Vector {
	return vector.Constant(c.Type, initialValue(c), rows)
}

func initialValue(c *types.Column) types.Value {
	if c.Initial == nil {
		return types.NullValue()
	}
	return *c.Initial
}

// retyped returns v as a column that has been widened since.
func retyped(v *vector.Vector, t types.Type) *vector.Vector {
	if v.Type == t {
		return v
	}
	wider := *v
	if wider.Type = t; v.Dict != nil {
		wider.Dict = retyped(v.Dict, t)
	}
	return &wider
}

// Without returns p with more rows deleted. rows may be nil.
func (p Part) Without(rows *roaring.Bitmap) Part {
	switch {
	case rows == nil:
	case p.Deleted == nil:
		p.Deleted = rows
	default:
		p.Deleted = roaring.Or(p.Deleted, rows)
	}
	return p
}

// Only returns p with exactly the given rows live.
func (p Part) Only(rows *roaring.Bitmap) Part {
	p.Deleted = roaring.Flip(rows, 0, uint64(p.Rows))
	return p
}

// liveRows selects those of n rows, starting at first, that are not deleted. It is nil for all.
func liveRows(deleted *roaring.Bitmap, first uint32, n int) vector.Bitmap {
	if deleted == nil || !deleted.IntersectsWithInterval(uint64(first), uint64(first)+uint64(n)) {
		return nil
	}
	live := vector.Bitmap(nil).Assign(nil, n)
	rows := roaring.New()
	rows.AddRange(uint64(first), uint64(first)+uint64(n))
	rows.And(deleted)
	var buffer [512]uint32
	for many := rows.ManyIterator(); ; {
		got := many.NextMany(buffer[:])
		if got == 0 {
			break
		}
		for _, row := range buffer[:got] {
			live.Clear(int(row - first))
		}
	}
	return live
}

// Parts returns the rows of a table.
func (st Storage) Parts(ctx context.Context, t *catalog.Table) ([]Part, error) {
	contents, err := t.Contents(ctx, st.Fetch)
	parts := make([]Part, len(contents))
	for i, f := range contents {
		parts[i].File = f
	}
	return parts, err
}

// Fetch is a catalog.Fetch through the cache.
func (st Storage) Fetch(ctx context.Context, o catalog.Object) (*catalog.Delta, error) {
	if store.IsBackground(ctx) { // queries and purges wait for whoever loads a table's contents
		ctx = store.Duty(ctx)
	}
	return meta.ReadObject(func(ctx context.Context, name string, p []byte) error {
		o := disk.Object{Name: name, Size: int64(len(p))}
		if q, ok := ctx.Value(queryKey{}).(*Query); ok && !st.Disk.Has(disk.Range{Object: o, Size: o.Size}) {
			q.miss()
		}
		return st.Disk.ReadAt(ctx, o, p, 0)
	}).Fetch(ctx, o)
}

// Columns returns the columns of a schema that have the given ids.
func Columns(schema *types.Schema, ids ...int32) []types.Column {
	columns := make([]types.Column, len(ids))
	for i, id := range ids {
		at := schema.Position(id)
		if at < 0 {
			panic(fmt.Sprintf("the table has no column with id %d", id))
		}
		columns[i] = schema.Columns[at]
	}
	return columns
}
