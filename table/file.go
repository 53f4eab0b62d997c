package table

import (
	"context"
	"fmt"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/cache/memory"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table/segment"
)

// file is a Part that is being read.
type file struct {
	Part
	footer *segment.Footer // nil if it is held
	parsed bool            // its footer was not in memory
	place  int             // among the parts of a scan
}

func (f *file) object() disk.Object { return disk.Object{Name: f.Name, Size: f.Size} }

func (f *file) part(off, n int64) disk.Range {
	return disk.Range{Object: f.object(), Offset: off, Size: n}
}

func (f *file) footerPart() disk.Range { return f.part(f.Size-f.FooterSize, f.FooterSize) }

func (f *file) failure(err error) error { return fmt.Errorf("read segment %s: %w", f.Name, err) }

// The pieces of a segment in the memory tier are named by their offsets, and only the footer's name is 0.
func (f *file) key(offset int64) memory.Key { return memory.Key{Object: f.Name, Part: uint64(offset)} }

func (f *file) footerKey() memory.Key { return f.key(0) }

func (f *file) chunkKey(c *segment.Chunk) memory.Key { return f.key(c.Offset) }

// load returns a piece of f from the memory tier, or parses it and says how much of that it takes.
func load[V any](ctx context.Context, st Storage, f *file, k memory.Key, r disk.Range, parse func([]byte) (V, int, error)) (V, error) {
	return memory.Load(ctx, st.Memory, k, func(ctx context.Context) (v V, _ int64, err error) {
		data, size := make([]byte, r.Size), 0
		if err = st.Disk.ReadAt(ctx, r.Object, data, r.Offset); err == nil {
			v, size, err = parse(data)
		}
		if err != nil {
			return v, 0, f.failure(err)
		}
		return v, int64(size), nil
	})
}

func (f *file) readFooter(ctx context.Context, st Storage) (err error) {
	if f.Held != nil || f.footer != nil {
		return nil
	}
	f.footer, err = load(ctx, st, f, f.footerKey(), f.footerPart(), func(tail []byte) (*segment.Footer, int, error) {
		footer, err := segment.ParseFooter(tail)
		if err != nil {
			return nil, 0, err
		}
		return footer, footer.Size(), nil
	})
	return err
}

// groups yields the number of each row group, and the rows that it spans.
func (f *file) groups(yield func(int, span) bool) {
	if f.Held != nil {
		yield(0, span{rows: int32(f.Rows)})
		return
	}
	var first uint32
	for group := range f.footer.Groups() {
		rows := f.footer.Rows(group)
		if !yield(group, span{first, int32(rows)}) {
			return
		}
		first += uint32(rows)
	}
}

type span struct {
	first uint32
	rows  int32
}

// chunk returns where a column of a row group is stored, or nil if it is not.
func (f *file) chunk(group int, c *types.Column) *segment.Chunk {
	if f.Held != nil {
		return nil
	}
	at := f.footer.Position(c.ID)
	if at < 0 {
		return nil
	}
	return f.footer.Chunk(group, at)
}

// column returns a column of a row group. It calls miss, if set, for the context in which to turn to the disk tier.
func (f *file) column(ctx context.Context, st Storage, group int, c *types.Column, miss func(context.Context) context.Context) (*vector.Vector, error) {
	if f.Held != nil {
		return f.Held.column(c), nil
	}
	chunk := f.chunk(group, c)
	if chunk == nil {
		return initial(c, f.footer.Rows(group)), nil
	}
	v, err := memory.Load(ctx, st.Memory, f.chunkKey(chunk), func(ctx context.Context) (*vector.Vector, int64, error) {
		if miss != nil {
			ctx = miss(ctx)
		}
		v, err := f.decode(ctx, st, chunk, c.Type)
		if err != nil {
			return nil, 0, err
		}
		return v, int64(v.Size()), nil
	})
	if err != nil {
		return nil, err
	}
	return retyped(v, c.Type), nil
}

func (f *file) decode(ctx context.Context, st Storage, chunk *segment.Chunk, t types.Type) (*vector.Vector, error) {
	v, err := chunk.Decode(t, func(p []byte) error { return st.Disk.ReadAt(ctx, f.object(), p, chunk.Offset) })
	if err != nil {
		return nil, f.failure(err)
	}
	return v, nil
}
