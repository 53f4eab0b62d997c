package maintain

import (
	"context"
	"errors"
	"maps"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table/compact"
)

func (m *Maintainer) purge(ctx context.Context, req *api.MaintainRequest) error {
	err := m.compactAll(ctx, req, func(ctx context.Context, t *catalog.Table, files catalog.Contents) ([]compact.Merge, error) {
		outgrown, err := m.Storage.Outgrown(ctx, segmentsOf(files), &t.Schema)
		if err != nil {
			return nil, err
		}
		var stale catalog.Contents
		for i, f := range files {
			if f.Deleted != nil || outgrown[i] {
				stale = append(stale, f)
			}
		}
		return compact.Group(stale, compact.HeavyBytes), nil
	})
	if err != nil {
		return err
	}
	if err := m.narrowStats(ctx, req); err != nil {
		return err
	}
	if err := m.Warehouse.Forget(ctx, req.Table, req.User); err != nil {
		return err
	}
	defer m.Warehouse.Pin()()
	t, err := find(m.Warehouse.Latest(), req.Table)
	if err != nil {
		return err
	}
	return m.evict(ctx, t)
}

// narrowStats rids a table's statistics of dropped columns, and of bounds that only deleted rows had.
func (m *Maintainer) narrowStats(ctx context.Context, req *api.MaintainRequest) error {
	job, err := m.Begin(ctx)
	if err != nil {
		return err
	}
	defer job.End()
	err = job.Commit(ctx, []uint64{req.Table}, func(state *catalog.State) (catalog.Change, error) {
		t, contents, err := m.contents(ctx, state, req.Table)
		if err != nil {
			return catalog.Change{}, err
		}
		stats := narrowed(t, contents)
		if maps.EqualFunc(stats, t.Stats(), func(a, b catalog.ColumnStats) bool { return a.Min == b.Min && a.Max == b.Max }) {
			return catalog.Change{}, errGivenUp
		}
		w := &catalog.Write{Table: t.ID, Schema: t.Schema.Version, Base: t.Version, Whole: true, Delta: new(catalog.Delta), Stats: stats, Fresh: true}
		return catalog.Change{Writes: &catalog.Writes{Tables: []*catalog.Write{w}, Compaction: true}, User: req.User}, nil
	})
	if errors.Is(err, errGivenUp) {
		return nil
	}
	return err
}

func narrowed(t *catalog.Table, contents catalog.Contents) catalog.Stats {
	stats := catalog.Stats{}
	for _, column := range t.Schema.Columns {
		c, known := t.Stats()[column.ID]
		if !known {
			continue
		}
		if !c.Min.Null {
			c.Min, c.Max = types.NullValue(), types.NullValue()
			for _, f := range contents {
				if s, known := f.Stats[column.ID]; known && !f.Tombstones {
					c.Widen(s.Min, s.Max)
				}
			}
		}
		stats[column.ID] = c
	}
	return stats
}
