package draft

import (
	"context"
	"slices"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/merge"
)

const (
	// MaxHeld is about how many bytes of rows a write keeps in memory before they become segments.
	MaxHeld = 96 << 20
	// A search costs something for every part, so from manyParts on those under smallRows are joined.
	manyParts = 32
	smallRows = 8 << 10
	// partitionWriters is how many partitions are written at once.
	partitionWriters = 8
)

// heap is parts in memory that may be joined.
type heap struct {
	partition  string
	tombstones bool
	parts      []table.Part

	segments []catalog.Segment
	stats    catalog.Stats
}

// takeHeld sorts the parts from a place on into heaps, if they are in memory and chosen, and the rest.
func (d *Draft) takeHeld(from int, chosen func(*part) bool) (heaps []*heap, rest []part) {
	type kind struct {
		partition  string
		tombstones bool
	}
	of := map[kind]*heap{}
	for i := from; i < len(d.parts); i++ {
		p := &d.parts[i]
		switch k := (kind{p.Partition, p.Tombstones}); {
		case p.live() == 0:
		case p.Held == nil || !chosen(p):
			rest = append(rest, *p)
		default:
			if of[k] == nil {
				of[k] = &heap{partition: k.partition, tombstones: k.tombstones}
				heaps = append(heaps, of[k])
			}
			of[k].parts = append(of[k].parts, p.view())
		}
	}
	return heaps, rest
}

// Stored returns the columns of a table's segments of rows, or of tombstones.
func Stored(schema *types.Schema, tombstones bool) []types.Column {
	if !tombstones {
		return schema.Columns
	}
	return Nullable(table.Columns(schema, merge.Remains(schema)...))
}

// Nullable returns a copy of some columns that all allow NULL.
func Nullable(columns []types.Column) []types.Column {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Nullable = true
	}
	return columns
}

// IndexedBy returns the ids of the columns by which a table's segments are indexed.
func IndexedBy(schema *types.Schema) []int32 {
	if schema.Keyed() {
		return schema.Key
	}
	return nil
}

// copy writes the live rows of some parts as segments.
func (o Output) copy(ctx context.Context, parts []table.Part, columns []types.Column, key []int32) ([]catalog.Segment, catalog.Stats, error) {
	w := table.NewWriter(o.Storage, columns, key, o.NewName)
	defer w.Abort()
	if err := w.Copy(ctx, o.Storage, parts); err != nil {
		return nil, nil, err
	}
	segments, err := w.Finish(ctx)
	return segments, w.Stats(), err
}

func (d *Draft) flush(ctx context.Context, from int, chosen func(*part) bool) error {
	heaps, rest := d.takeHeld(from, chosen)
	err := Each(ctx, heaps, partitionWriters, func(ctx context.Context, h *heap) (err error) {
		h.segments, h.stats, err = d.copy(ctx, h.parts, Stored(d.schema, h.tombstones), IndexedBy(d.schema))
		return err
	})
	if err != nil {
		return err
	}
	d.setOwn(from, rest)
	for _, h := range heaps {
		for i := range h.segments {
			h.segments[i].Partition, h.segments[i].Tombstones = h.partition, h.tombstones
		}
		if h.tombstones {
			h.stats = nil
		}
		d.Adopt(h.segments, h.stats, nil)
	}
	return nil
}

// Adopt adds segments that were written elsewhere, with the partitions that they name.
// In a keyed table their keys must be new.
func (d *Draft) Adopt(segments []catalog.Segment, stats catalog.Stats, partitions []types.Partition) {
	for i := range segments {
		d.hold(table.Part{File: catalog.File{Segment: &segments[i]}})
	}
	if d.notePartitions(partitions...); d.stats == nil {
		d.stats = stats
	} else {
		d.stats = d.stats.With(stats)
	}
}

// Relieve keeps down the memory and the number of d's parts. A View's addresses stay good.
func (d *Draft) Relieve(ctx context.Context) error {
	size, small := 0, 0
	isSmall := func(p *part) bool { return p.Rows < smallRows }
	for i := d.fixed; i < len(d.parts); i++ {
		if p := &d.parts[i]; p.Held != nil {
			if size += p.Held.Size(); isSmall(p) {
				small++
			}
		}
	}
	if size > MaxHeld {
		return d.flush(ctx, d.fixed, func(*part) bool { return true })
	}
	if small < manyParts+len(d.partitions) {
		return nil
	}
	heaps, rest := d.takeHeld(d.fixed, isSmall)
	for _, h := range heaps {
		var groups []*table.Group
		columns := Stored(d.schema, h.tombstones)
		for _, p := range h.parts {
			if err := d.Read(ctx, p, columns, func(g *table.Group) error { groups = append(groups, g); return nil }); err != nil {
				return err
			}
		}
		joined := table.Hold(columns, table.Join(columns, groups), h.partition)
		joined.Tombstones = h.tombstones
		rest = append(rest, part{Part: joined})
	}
	d.setOwn(d.fixed, rest)
	return nil
}

// Settle ends a statement, and with it the addresses of its View.
func (d *Draft) Settle(ctx context.Context) error {
	d.fixed = d.own
	return d.Relieve(ctx)
}

// Flush makes segments of all the rows that a commit of d needs. It ends a View's addresses.
func (d *Draft) Flush(ctx context.Context) error {
	d.fixed = d.own
	return d.flush(ctx, d.own, func(p *part) bool { return !d.isScratch(p) })
}
