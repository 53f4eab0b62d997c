package table

import (
	"cmp"
	"context"
	"slices"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Group is a row group of a Part, some of whose rows are live.
type Group struct {
	First   uint32           // its first row in the part
	Columns []*vector.Vector // they never change
	Live    vector.Bitmap
}

// Len returns the number of rows, live or not.
func (g *Group) Len() int { return g.Columns[0].Len }

// Rows lists the live rows.
func (g *Group) Rows() []int32 {
	if g.Live == nil {
		return Every(g.Len())
	}
	return g.Live.AppendRows(nil)
}

// Dense returns the columns of the live rows.
func (g *Group) Dense() []*vector.Vector {
	if g.Live == nil {
		return g.Columns
	}
	return Take(g.Columns, g.Rows())
}

// Take copies some rows of each vector.
func Take(columns []*vector.Vector, rows []int32) []*vector.Vector {
	builders, taken := make([]vector.Builder, len(columns)), make([]*vector.Vector, len(columns))
	for i, v := range columns {
		taken[i] = builders[i].Take(v, rows)
	}
	return taken
}

// Read calls visit for each row group of p that has a live row. It is for one pass
// over the rows, so it puts no column into the memory tier, and on disk they are disposable.
func (st Storage) Read(ctx context.Context, p Part, columns []types.Column, visit func(*Group) error) error {
	f := &file{Part: p}
	ctx = disk.For(ctx, disk.Rewrite)
	if err := f.readFooter(ctx, st); err != nil {
		return err
	}
	for group, s := range f.groups {
		g := &Group{First: s.first, Live: liveRows(p.Deleted, s.first, int(s.rows)), Columns: make([]*vector.Vector, len(columns))}
		if g.Live != nil && !g.Live.Any() {
			continue
		}
		f.prefetch(ctx, st, group, columns)
		for i := range columns {
			var err error
			if chunk := f.chunk(group, &columns[i]); chunk != nil && !st.Memory.Has(f.chunkKey(chunk)) {
				g.Columns[i], err = f.decode(ctx, st, chunk, columns[i].Type)
			} else {
				g.Columns[i], err = f.column(ctx, st, group, &columns[i], nil)
			}
			if err != nil {
				return err
			}
		}
		if err := cmp.Or(context.Cause(ctx), visit(g)); err != nil {
			return err
		}
	}
	return nil
}

// prefetch asks at once for the chunks of a row group that neither tier has.
func (f *file) prefetch(ctx context.Context, st Storage, group int, columns []types.Column) {
	var missing []disk.Range
	for i := range columns {
		if c := f.chunk(group, &columns[i]); c != nil {
			missing = f.want(ctx, st, missing, f.part(c.Offset, c.Size))
		}
	}
	st.Disk.Prefetch(ctx, missing...)
}

// want counts as a use of a piece of f, and appends it to missing if neither tier has it.
func (f *file) want(ctx context.Context, st Storage, missing []disk.Range, r disk.Range) []disk.Range {
	if onDisk, _ := st.Disk.Use(r, disk.PurposeOf(ctx)); onDisk || st.Memory.Has(f.key(r.Offset)) {
		return missing
	}
	return append(missing, r)
}

// Gather appends some rows of p, which ascend and may be deleted, to a builder for each column.
func (st Storage) Gather(ctx context.Context, p Part, columns []types.Column, rows []uint32, into []vector.Builder) error {
	return (&file{Part: p}).gather(disk.For(ctx, disk.Load), st, columns, rows, into)
}

func (f *file) gather(ctx context.Context, st Storage, columns []types.Column, rows []uint32, into []vector.Builder) error {
	if err := f.readFooter(ctx, st); err != nil {
		return err
	}
	type run struct {
		group int
		rows  []int32
	}
	var runs []run
	within := make([]int32, len(rows))
	for group, s := range f.groups {
		n, _ := slices.BinarySearch(rows, s.first+uint32(s.rows))
		if n == 0 {
			continue
		}
		for i, row := range rows[:n] {
			within[i] = int32(row - s.first)
		}
		runs, rows, within = append(runs, run{group, within[:n]}), rows[n:], within[n:]
		f.prefetch(ctx, st, group, columns)
	}
	for _, r := range runs {
		for i := range columns {
			v, err := f.column(ctx, st, r.group, &columns[i], nil)
			if err != nil {
				return err
			}
			into[i].Append(v, r.rows)
		}
	}
	return nil
}

// Builders returns an empty builder for each column.
func Builders(columns []types.Column) []vector.Builder {
	builders := make([]vector.Builder, len(columns))
	for i, c := range columns {
		builders[i].Reset(c.Type)
	}
	return builders
}

// Vectors returns what each builder holds.
func Vectors(builders []vector.Builder) []*vector.Vector {
	vectors := make([]*vector.Vector, len(builders))
	for i := range builders {
		vectors[i] = builders[i].Vector()
	}
	return vectors
}
