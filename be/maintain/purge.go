package maintain

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/sweep"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table/compact"
)

const (
	purgesEvery = 500 * time.Millisecond
	// purgesFile has, by table, the version before which a cache holds nothing. Without
	// it each start would evict again, and read the list of every purged table.
	purgesFile = "purges.v1.json"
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

// evict removes all of a table but its present segments from both tiers. The rows that a
// table was created with are in the folder of no table, which others share.
func (m *Maintainer) evict(ctx context.Context, t *catalog.Table) error {
	contents, err := t.Contents(ctx, m.Storage.Fetch)
	if err != nil {
		return err
	}
	keep, files := make([]disk.Object, len(contents)), byName(contents)
	for i, f := range contents {
		keep[i] = disk.Object{Name: f.Name, Size: f.Size}
	}
	own, shared := sweep.Folder(sweep.Tables, t.ID), sweep.Folder(sweep.Tables, 0)
	m.Storage.Disk.Evict([]string{own, shared}, keep)
	m.Storage.Memory.Evict(func(object string) bool {
		folder := path.Dir(object)
		return (folder == own || folder == shared) && files[object].Segment == nil
	})
	return nil
}

// followPurges evicts what has been purged, also while the node was down.
func (m *Maintainer) followPurges(ctx context.Context, cacheDir string) {
	f := follower{Maintainer: m, file: filepath.Join(cacheDir, purgesFile)}
	if data, err := os.ReadFile(f.file); err != nil || json.Unmarshal(data, &f.evicted) != nil || f.evicted == nil {
		f.evicted = map[uint64]uint64{}
	}
	for seen := uint64(0); ; {
		if state := m.Warehouse.Latest(); state.Seq != seen {
			if err := f.round(ctx, state); err == nil {
				seen = state.Seq
			} else if ctx.Err() == nil {
				slog.Warn("purged rows may still be in the cache, and will be evicted later", "error", err)
			}
		}
		if pause(ctx, purgesEvery) != nil {
			return
		}
	}
}

type follower struct {
	*Maintainer
	file    string
	evicted map[uint64]uint64
}

func (f *follower) due(state *catalog.State) (tables []*catalog.Table) {
	for _, t := range state.AllTables() {
		if t.Forgotten() != f.evicted[t.ID] {
			tables = append(tables, t)
		}
	}
	return tables
}

// round evicts at once, and again when the readers of earlier states, which may bring it back, have ended.
func (f *follower) round(ctx context.Context, state *catalog.State) error {
	due := f.due(state)
	if due == nil {
		return nil
	}
	forgotten, seq := map[uint64]uint64{}, state.Seq
	for _, t := range due {
		forgotten[t.ID] = t.Forgotten()
	}
	if err := f.evictDue(ctx); err != nil {
		return err
	}
	for {
		survey, err := f.Warehouse.Survey(ctx)
		if err != nil {
			return err
		}
		if survey.Floor() >= seq {
			break
		}
		if err := pause(ctx, purgesEvery); err != nil {
			return err
		}
	}
	if err := f.evictDue(ctx); err != nil {
		return err
	}
	maps.Copy(f.evicted, forgotten)
	// A note that is lost or torn only costs another eviction.
	if data, err := json.Marshal(f.evicted); err == nil {
		_ = os.WriteFile(f.file, data, 0o600)
	}
	return nil
}

func (f *follower) evictDue(ctx context.Context) error {
	defer f.Warehouse.Pin()()
	for _, t := range f.due(f.Warehouse.Latest()) {
		if err := f.evict(ctx, t); err != nil {
			return err
		}
	}
	return nil
}
