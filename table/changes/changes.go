// Package changes reads a table's history as the rows that each version deleted and added.
package changes

import (
	"context"
	"iter"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table"
)

// Rows is some rows of a segment, which may be one of tombstones.
type Rows struct {
	*catalog.Segment
	Set *roaring.Bitmap // it is not empty, and never changes
}

// Part returns the segment with only these rows live.
func (r Rows) Part() table.Part {
	return table.Part{File: catalog.File{Segment: r.Segment}}.Only(r.Set)
}

// Count returns how many of some rows are not tombstones.
func Count(rows []Rows) (n int64) {
	for _, r := range rows {
		if !r.Tombstones {
			n += int64(r.Set.GetCardinality())
		}
	}
	return n
}

// Change is what one version did.
type Change struct {
	*catalog.Step
	// Deleted are rows of the schema Before, and Added of the step's.
	Deleted, Added []Rows
	Before         *types.Schema
	Moves          []catalog.Move // of a version that changed no row
}

// History is where the versions of tables are found. A *meta.Warehouse is one.
type History interface {
	TableAt(ctx context.Context, t *catalog.Table, version uint64) (*catalog.Table, error)
	Steps(ctx context.Context, t *catalog.Table, after uint64) iter.Seq2[*catalog.Step, error]
}

// Range is the versions of a table after Since, up to Last. Version 0 is before the table.
type Range struct {
	History     History
	Table       *catalog.Table
	Since, Last uint64
}

// Read calls visit for each version in order. It reads no segment, and keeps only a list of them.
func (r Range) Read(ctx context.Context, fetch catalog.Fetch, visit func(Change) error) error {
	if r.Since >= r.Last {
		return nil
	}
	var base catalog.Contents
	var schema *types.Schema
	if r.Since > 0 {
		first, err := r.History.TableAt(ctx, r.Table, r.Since)
		if err != nil {
			return err
		}
		if base, err = first.Contents(ctx, fetch); err != nil {
			return err
		}
		schema = &first.Schema
	}
	tracker := Track(base)
	for step, err := range r.History.Steps(ctx, r.Table, r.Since) {
		if err != nil {
			return err
		}
		delta, err := step.Load(ctx, fetch)
		if err != nil {
			return err
		}
		c := Change{Step: step, Before: schema, Moves: delta.Moves}
		c.Deleted, c.Added = tracker.Apply(delta)
		if err := visit(c); err != nil || step.Version == r.Last {
			return err
		}
		schema = step.Schema
	}
	return nil
}

// Tracker is the live rows of a table, by segment.
type Tracker map[string]*tracked

type tracked struct {
	catalog.File
	owned bool // Deleted may be changed
}

func (f *tracked) live() *roaring.Bitmap {
	rows := roaring.New()
	if rows.AddRange(0, uint64(f.Rows)); f.Deleted != nil {
		rows.AndNot(f.Deleted)
	}
	return rows
}

func (f *tracked) delete(rows *roaring.Bitmap) {
	switch {
	case f.Deleted == nil:
		f.Deleted = rows
	case f.owned:
		f.Deleted.Or(rows)
	default:
		f.Deleted, f.owned = roaring.Or(f.Deleted, rows), true
	}
}

// Track starts from one version.
func Track(contents catalog.Contents) Tracker {
	t := make(Tracker, len(contents))
	for _, f := range contents {
		t[f.Name] = &tracked{File: f}
	}
	return t
}

// Apply takes t to the next version, and returns the net difference. A delta with
// moves makes none: the rows that it deletes are copies of rows that had gone already.
func (t Tracker) Apply(d *catalog.Delta) (deleted, added []Rows) {
	note := func(list *[]Rows, s *catalog.Segment, rows *roaring.Bitmap) {
		if len(d.Moves) == 0 && !rows.IsEmpty() {
			*list = append(*list, Rows{s, rows})
		}
	}
	dropped, fresh := Tracker{}, Tracker{}
	for _, name := range d.Drop {
		if f := t[name]; f != nil {
			dropped[name] = f
			delete(t, name)
		}
	}
	for _, m := range d.Moves {
		for _, from := range m.From {
			delete(t, from.Name)
		}
	}
	for s := range d.Segments {
		t[s.Name] = &tracked{File: catalog.File{Segment: s}}
		fresh[s.Name] = t[s.Name]
	}
	for _, name := range slices.Sorted(maps.Keys(d.Delete)) {
		if f := t[name]; f != nil {
			if f.delete(d.Delete[name]); fresh[name] == nil {
				note(&deleted, f.Segment, d.Delete[name])
			}
		}
	}
	for _, name := range d.Drop {
		if f := dropped[name]; f != nil {
			note(&deleted, f.Segment, f.liveBeyond(fresh[name]))
		}
	}
	for i := range d.Add {
		f := fresh[d.Add[i].Name]
		note(&added, f.Segment, f.liveBeyond(dropped[f.Name]))
	}
	return deleted, added
}

// liveBeyond returns the live rows that are not so in other, which is the same segment or nil.
func (f *tracked) liveBeyond(other *tracked) *roaring.Bitmap {
	rows := f.live()
	if other != nil {
		rows.AndNot(other.live())
	}
	return rows
}
