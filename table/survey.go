package table

import (
	"context"
	"slices"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table/segment"
)

// open reads the footers of some segments, many at once. That brings all of a small one to the disk tier.
func (st Storage) open(ctx context.Context, segments []*catalog.Segment) ([]file, error) {
	files := make([]file, len(segments))
	for i, s := range segments {
		files[i].Segment = s
	}
	return files, (&scan{st: st, ctx: ctx}).readFooters(files)
}

// Open readies some segments that are to be read one after the other.
func (st Storage) Open(ctx context.Context, segments []*catalog.Segment) error {
	_, err := st.open(disk.For(ctx, disk.Rewrite), slices.DeleteFunc(slices.Clone(segments), func(s *catalog.Segment) bool {
		return st.Disk.Has((&file{Part: Part{File: catalog.File{Segment: s}}}).footerPart())
	}))
	return err
}

// GroupEnds returns, for each segment, the row after each of its row groups.
func (st Storage) GroupEnds(ctx context.Context, segments []*catalog.Segment) ([][]uint32, error) {
	files, err := st.open(ctx, segments)
	if err != nil {
		return nil, err
	}
	ends := make([][]uint32, len(files))
	for i := range files {
		for _, s := range files[i].groups {
			ends[i] = append(ends[i], s.first+uint32(s.rows))
		}
	}
	return ends, nil
}

// Outgrown reports, for each segment, whether it stores a column that a schema lacks.
func (st Storage) Outgrown(ctx context.Context, segments []*catalog.Segment, schema *types.Schema) ([]bool, error) {
	files, err := st.open(disk.For(ctx, disk.Rewrite), segments)
	if err != nil {
		return nil, err
	}
	outgrown := make([]bool, len(files))
	for i, f := range files {
		outgrown[i] = slices.ContainsFunc(f.footer.IDs(), func(id int32) bool { return schema.Position(id) < 0 })
	}
	return outgrown, nil
}

// WarmLike puts into the memory tier those columns of some segments that are there for another.
func (st Storage) WarmLike(ctx context.Context, segments []catalog.Segment, like *catalog.Segment, columns []types.Column) error {
	model := &file{Part: Part{File: catalog.File{Segment: like}}}
	if err := model.readFooter(ctx, st); err != nil {
		return err
	}
	hot := slices.DeleteFunc(slices.Clone(columns), func(c types.Column) bool {
		chunk := model.chunk(0, &c)
		return chunk == nil || !st.Memory.Has(model.chunkKey(chunk))
	})
	for i := 0; i < len(segments) && len(hot) > 0; i++ {
		f := &file{Part: Part{File: catalog.File{Segment: &segments[i]}}}
		if err := f.readFooter(ctx, st); err != nil {
			return err
		}
		for group := range f.groups {
			for k := range hot {
				if _, err := f.column(ctx, st, group, &hot[k], nil); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// describedBytes is how much Describe reads.
const describedBytes = 64 << 20

// Describe returns statistics of the live rows of some parts. Beyond describedBytes
// it takes the segments' own, which count no distinct values.
func (st Storage) Describe(ctx context.Context, parts []Part, columns []types.Column) (catalog.Stats, error) {
	w := &Writer{columns: columns, stats: catalog.Stats{}}
	var encoder segment.Encoder
	var encoded segment.Group
	for read := int64(0); len(parts) > 0 && read < describedBytes; read, parts = read+parts[0].Size, parts[1:] {
		err := st.Read(ctx, parts[0], columns, func(g *Group) error {
			if err := encoder.Encode(&encoded, columns, g.Dense()); err != nil {
				return err
			}
			w.count(&encoded)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	for _, p := range parts {
		for _, column := range columns {
			if s, known := p.Stats[column.ID]; known {
				c := w.stats[column.ID]
				if c.Nulls += s.Nulls * p.Live() / p.Rows; column.Type.Class() != types.Text {
					c.Widen(s.Min, s.Max)
				}
				w.stats[column.ID] = c
			}
		}
	}
	return w.stats, nil
}
