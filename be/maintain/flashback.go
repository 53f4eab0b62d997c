package maintain

import (
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/changes"
)

func (k *task) flashback(ctx context.Context) error {
	var stats catalog.Stats // of the first attempt, since later ones may keep writers waiting
	err := k.commit(ctx, func(state *catalog.State, t *catalog.Table) (*catalog.Write, error) {
		past, err := k.Warehouse.TableAt(ctx, t, k.Version)
		if err != nil {
			return nil, err
		}
		w := &catalog.Write{Restores: k.Version}
		if past.Schema.Version != t.Schema.Version || past.Schema.Partitioning != nil &&
			len(past.Schema.Partitioning.Partitions) != len(t.Schema.Partitioning.Partitions) {
			w.Alter = t.Reshape(past.Schema)
			w.Alter.Schema.LastID = max(past.Schema.LastID, t.Schema.LastID)
		}
		if w.Converts = !table.Readable(&t.Schema, &past.Schema); w.Converts {
			if err := refusePrepared(state, t); err != nil {
				return nil, err
			}
		}
		now, err := t.Contents(ctx, k.Storage.Fetch)
		if err != nil {
			return nil, err
		}
		wanted, err := past.Contents(ctx, k.Storage.Fetch)
		// Under other columns a compaction's copy of a row may lack some of it.
		if err == nil && past.Schema.Version == t.Schema.Version {
			wanted, err = k.undo(ctx, changes.Range{History: k.Warehouse, Table: t, Since: k.Version, Last: t.Version}, now, wanted)
		}
		if err != nil {
			return nil, err
		}
		w.Delta, w.Bytes = difference(now, wanted)
		deleted, added := changes.Track(now).Apply(w.Delta)
		w.Deleted, w.Added = changes.Count(deleted), changes.Count(added)
		if stats == nil {
			stats, err = k.Storage.Describe(ctx, visible(added), past.Schema.Columns)
		}
		w.Stats, w.Fresh = stats, w.Deleted == t.Rows
		return w, err
	})
	if errors.Is(err, catalog.ErrExpired) {
		return sqlerr.New(sqlerr.WrongArguments, "Version %d of table '%s' has expired", k.Version, k.planned.Name)
	}
	return err
}

func visible(all []changes.Rows) (parts []table.Part) {
	for _, rows := range all {
		if !rows.Tombstones {
			parts = append(parts, rows.Part())
		}
	}
	return parts
}

// undo returns the rows of then, the version before r, but leaves those that are still there where they are now.
func (k *task) undo(ctx context.Context, r changes.Range, now, then catalog.Contents) (catalog.Contents, error) {
	var all []changes.Change
	born, dead := catalog.Rows{}, catalog.Rows{} // where they are now, and where they were then
	err := r.Read(ctx, k.Storage.Fetch, func(c changes.Change) error {
		for i := range c.Moves {
			c.Moves[i].Follow(born)
		}
		include(born, c.Added)
		all = append(all, c)
		return nil
	})
	if err != nil {
		return nil, err
	}
	for _, c := range slices.Backward(all) {
		for i := range c.Moves {
			c.Moves[i].Retrace(dead)
		}
		for _, rows := range c.Added {
			if set := dead[rows.Name]; set != nil {
				set.AndNot(rows.Set)
			}
		}
		include(dead, c.Deleted)
	}
	var wanted catalog.Contents
	for _, f := range now {
		f = table.Part{File: f}.Without(born[f.Name]).File
		if back := dead[f.Name]; back != nil && f.Deleted != nil {
			f.Deleted = roaring.AndNot(f.Deleted, back)
		}
		delete(dead, f.Name)
		wanted = append(wanted, f)
	}
	for _, f := range then {
		if back := dead[f.Name]; back != nil {
			wanted = append(wanted, table.Part{File: f}.Only(back).File)
		}
	}
	return slices.DeleteFunc(wanted, func(f catalog.File) bool { return f.Live() == 0 }), nil
}

// include adds to sets, whose bitmaps are its own.
func include(sets catalog.Rows, more []changes.Rows) {
	for _, rows := range more {
		if set := sets[rows.Name]; set != nil {
			set.Or(rows.Set)
		} else {
			sets[rows.Name] = rows.Set.Clone()
		}
	}
}

// difference returns the delta from one set of rows to another, and the growth of the segments.
func difference(from, to catalog.Contents) (d *catalog.Delta, bytes int64) {
	d = &catalog.Delta{Delete: catalog.Rows{}}
	had, kept := byName(from), map[string]bool{}
	for _, f := range to {
		rows := f.Deleted
		if old, ok := had[f.Name]; !ok || !covers(f.Deleted, old.Deleted) {
			d.Add, bytes = append(d.Add, *f.Segment), bytes+f.Size
		} else if kept[f.Name] = true; old.Deleted != nil {
			rows = roaring.AndNot(rows, old.Deleted)
		}
		if rows != nil && !rows.IsEmpty() {
			d.Delete[f.Name] = rows
		}
	}
	for _, f := range from {
		if !kept[f.Name] {
			d.Drop, bytes = append(d.Drop, f.Name), bytes-f.Size
		}
	}
	return d, bytes
}
