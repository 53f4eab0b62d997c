package table

import (
	"context"
	"fmt"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/cache/memory"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table/segment"
)

// scan is the row groups that a query reads. While they are all in the memory
// tier, reading them costs a lookup in each tier for each chunk and nothing else.
type scan struct {
	st       Storage
	ctx      context.Context // ends the read-ahead
	columns  []*types.Column
	files    []file
	morsels  []morsel
	ahead    readAhead
	fitsDisk func() bool
	cache    *source.CacheCounts
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) Open(ctx context.Context, i int) (source.Morsel, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return &s.morsels[i], nil
}

// file is a segment with its footer.
type file struct {
	*catalog.Segment
	footer *segment.Footer
}

func (f *file) object() disk.Object { return disk.Object{Name: f.Name, Size: f.Size} }

func (f *file) part(off, n int64) disk.Range {
	return disk.Range{Object: f.object(), Offset: off, Size: n}
}

func (f *file) footerPart() disk.Range { return f.part(f.Size-f.FooterSize, f.FooterSize) }

func (f *file) failure(err error) error { return fmt.Errorf("read segment %s: %w", f.Name, err) }

// The parts of a segment in the memory tier are named by their offsets, and no
// chunk starts at 0.
func (f *file) footerKey() memory.Key { return memory.Key{Object: f.Name} }

func (f *file) chunkKey(c *segment.Chunk) memory.Key {
	return memory.Key{Object: f.Name, Part: uint64(c.Offset)}
}

func (f *file) readFooter(ctx context.Context, st Storage) (err error) {
	f.footer, err = memory.Load(ctx, st.Memory, f.footerKey(), func(ctx context.Context) (*segment.Footer, int64, error) {
		tail := make([]byte, f.FooterSize)
		if err := st.Disk.ReadAt(ctx, f.object(), tail, f.Size-f.FooterSize); err != nil {
			return nil, 0, f.failure(err)
		}
		footer, err := segment.ParseFooter(tail)
		if err != nil {
			return nil, 0, f.failure(err)
		}
		return footer, int64(footer.Size()), nil
	})
	return err
}

// morsel is a row group. In a scan of no columns it has only rows.
type morsel struct {
	scan               *scan
	file               *file
	index, group, rows int32
}

func (m *morsel) Rows() int { return int(m.rows) }

func (m *morsel) Live() vector.Bitmap { return nil }

func (m *morsel) chunk(column int) *segment.Chunk {
	footer := m.file.footer
	return footer.Chunk(int(m.group), footer.Position(m.scan.columns[column].ID))
}

func (m *morsel) stats(stats []types.Stats) []types.Stats {
	for i, c := range m.scan.columns {
		stats[i] = m.file.footer.Stats(m.chunk(i), c.Type)
	}
	return stats
}

func (m *morsel) Column(ctx context.Context, column int) (*vector.Vector, error) {
	s, c, hit := m.scan, m.chunk(column), true
	v, err := memory.Load(ctx, s.st.Memory, m.file.chunkKey(c), func(ctx context.Context) (*vector.Vector, int64, error) {
		hit = false
		s.beforeRead(ctx, m, c)
		v, err := c.Decode(s.columns[column].Type, func(p []byte) error {
			return s.st.Disk.ReadAt(ctx, m.file.object(), p, c.Offset)
		})
		if err != nil {
			return nil, 0, m.file.failure(err)
		}
		return v, int64(v.Size()), nil
	})
	if err == nil {
		s.cache.Add(hit)
		s.used(m.file.part(c.Offset, c.Size))
	}
	return v, err
}

// used tells the disk tier of a read that memory may have answered. Otherwise the
// hottest bytes would be the first to leave the disk, and be missed after a restart.
// Those that have left already come back, unless the scan would only evict itself.
func (s *scan) used(r disk.Range) {
	if !s.st.Disk.Use(r) && s.fitsDisk() {
		s.st.Disk.Refill(r)
	}
}

// parts yields all that the scan may read.
func (s *scan) parts(yield func(disk.Range) bool) {
	for i := range s.files {
		if !yield(s.files[i].footerPart()) {
			return
		}
	}
	for i := range s.morsels {
		m := &s.morsels[i]
		for off, n := range m.ranges() {
			if !yield(m.file.part(off, n)) {
				return
			}
		}
	}
}
