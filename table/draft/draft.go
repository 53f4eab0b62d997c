// Package draft is a version of a table that only its writer sees: the version that
// it started from, less some rows, plus rows of its own. All writes are made on one,
// so upserts, partial updates, aggregates, UPDATE and DELETE are one mechanism: find
// the old rows, mark them deleted, add the new ones.
//
// In a keyed table, each key has at most one live row or tombstone among all parts.
package draft

import (
	"context"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/partition"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table"
)

// Draft is not for concurrent use.
type Draft struct {
	Output
	base   *catalog.Table
	schema *types.Schema

	// parts are the base's, and from own on the draft's. Those before fixed keep their
	// places until the next Settle, so that a statement's addresses stay good.
	parts      []part
	own, fixed int
	held       int // bytes in memory
	// blind says that parts lacks the base's, since nothing has needed them yet.
	blind bool

	cleared func(partition string) bool // nil unless Clear was called
	whole   bool                        // it clears every partition
	dropped []table.Part                // the base's parts that it clears

	router     *partition.Router
	partitions map[string]types.Partition // those that rows have gone to
	stats      catalog.Stats              // of its own segments

	// DropHomeless leaves out rows that have no partition, which are otherwise an error.
	DropHomeless bool
}

// Output is where a write puts its segments.
type Output struct {
	table.Storage
	NewName func() string // for concurrent use
}

type part struct {
	table.Part
	gone   *roaring.Bitmap // the rows that the draft deletes; nil if none
	shared bool            // gone must be copied before it changes
}

// view returns the part as the draft now has it.
func (p *part) view() table.Part {
	p.shared = true
	return p.Without(p.gone)
}

// delete reports whether the draft had not deleted the row before.
func (p *part) delete(row uint32) bool {
	switch {
	case p.gone == nil:
		p.gone = roaring.New()
	case p.shared:
		p.gone = p.gone.Clone()
	}
	p.shared = false
	return p.gone.CheckedAdd(row)
}

// live counts the rows that are left. The draft deletes only rows that the base has.
func (p *part) live() int64 {
	if p.gone == nil {
		return p.Live()
	}
	return p.Live() - int64(p.gone.GetCardinality())
}

func views(parts []part) []table.Part {
	all := make([]table.Part, len(parts))
	for i := range parts {
		all[i] = parts[i].view()
	}
	return all
}

// New returns a draft that is the same as t.
func New(out Output, t *catalog.Table) *Draft {
	return &Draft{Output: out, base: t, schema: &t.Schema, blind: true}
}

// Table returns the version that d is based on.
func (d *Draft) Table() *catalog.Table { return d.base }

// Held returns the bytes of the rows that d has in memory.
func (d *Draft) Held() int { return d.held }

// open reads the list of the base's parts, if that is still to do.
func (d *Draft) open(ctx context.Context) error {
	if !d.blind {
		return nil
	}
	return d.setBase(ctx, d.base, nil)
}

// setBase puts d on a version, of which it deletes some rows.
func (d *Draft) setBase(ctx context.Context, t *catalog.Table, gone catalog.Rows) error {
	contents, err := t.Contents(ctx, d.Fetch)
	if err != nil {
		return err
	}
	parts := make([]part, 0, len(contents)+len(d.parts)-d.own+1)
	d.dropped = nil
	for _, f := range contents {
		if d.cleared != nil && d.cleared(f.Partition) {
			d.dropped = append(d.dropped, table.Part{File: f})
		} else {
			parts = append(parts, part{Part: table.Part{File: f}, gone: gone[f.Name], shared: true})
		}
	}
	d.parts, d.own, d.fixed = append(parts, d.parts[d.own:]...), len(parts), len(parts)+d.fixed-d.own
	d.base, d.blind = t, false
	return nil
}

// View returns the rows that d has now, for a scan. Its addresses are for Delete, until the next Settle.
func (d *Draft) View(ctx context.Context) ([]table.Part, error) {
	if err := d.open(ctx); err != nil {
		return nil, err
	}
	d.fixed = len(d.parts)
	return views(d.parts), nil
}

// Clone returns a draft that is the same as d, and changes apart from it.
func (d *Draft) Clone() *Draft {
	for i := range d.parts {
		d.parts[i].shared = true
	}
	c := *d
	c.parts, c.dropped, c.partitions = slices.Clone(d.parts), slices.Clip(d.dropped), maps.Clone(d.partitions)
	return &c
}

// Clear deletes the rows of some partitions or, with none, all rows. It ends a View's addresses.
func (d *Draft) Clear(ctx context.Context, partitions []string) error {
	if err := d.open(ctx); err != nil {
		return err
	}
	before := d.cleared
	d.whole = d.whole || len(partitions) == 0
	clears := func(name string) bool { return len(partitions) == 0 || slices.Contains(partitions, name) }
	d.cleared = func(name string) bool { return clears(name) || before != nil && before(name) }
	own := slices.DeleteFunc(slices.Clone(d.parts[d.own:]), func(p part) bool { return clears(p.Partition) })
	d.setOwn(d.own, own)
	d.fixed = d.own
	return d.setBase(ctx, d.base, d.gone())
}

// gone returns the base's rows that d deletes one by one.
func (d *Draft) gone() catalog.Rows {
	rows := catalog.Rows{}
	for i := range d.parts[:d.own] {
		if p := &d.parts[i]; p.gone != nil && !p.gone.IsEmpty() {
			rows[p.Name], p.shared = p.gone, true
		}
	}
	return rows
}

// setOwn replaces the parts from a place on.
func (d *Draft) setOwn(from int, parts []part) {
	d.parts, d.held = append(d.parts[:from:from], parts...), 0
	for _, p := range d.parts[d.own:] {
		d.held += p.Held.Size()
	}
}

// Write returns what d does to its table. Call Flush first.
func (d *Draft) Write() *catalog.Write {
	delta := &catalog.Delta{Delete: d.gone()}
	w := &catalog.Write{Table: d.base.ID, Schema: d.schema.Version, Delta: delta, Whole: d.cleared != nil, Fresh: d.whole, Stats: d.stats}
	if !d.whole {
		w.Stats = d.stats.Beyond(d.base.Stats())
	}
	drop := func(p table.Part) { delta.Drop, w.Bytes = append(delta.Drop, p.Name), w.Bytes-p.Size }
	visible := func(p table.Part, rows int64) int64 {
		if p.Tombstones {
			return 0
		}
		return rows
	}
	for _, p := range d.dropped {
		drop(p)
		w.Deleted += visible(p, p.Live())
	}
	for _, p := range d.parts[:d.own] {
		if delta.Delete[p.Name] == nil {
			continue
		}
		if w.Deleted += visible(p.Part, p.Live()-p.live()); p.live() == 0 {
			drop(p.Part)
			delete(delta.Delete, p.Name)
		}
	}
	if d.schema.Keyed() || w.Whole || w.Deleted > 0 {
		w.Base = d.base.Version
	}
	used := map[string]bool{"": true}
	for i := d.own; i < len(d.parts); i++ {
		p := &d.parts[i]
		if p.live() == 0 || d.isScratch(p) {
			continue
		}
		delta.Add, w.Added, w.Bytes = append(delta.Add, *p.Segment), w.Added+visible(p.Part, p.live()), w.Bytes+p.Size
		if p.gone != nil {
			delta.Delete[p.Name], p.shared = p.gone, true
		}
		if !used[p.Partition] {
			used[p.Partition], w.Partitions = true, append(w.Partitions, d.partitions[p.Partition])
		}
	}
	return w
}

// isScratch reports whether an own part is only there to tell which keys d deletes.
func (d *Draft) isScratch(p *part) bool { return p.Tombstones && d.schema.Sequence == 0 }
