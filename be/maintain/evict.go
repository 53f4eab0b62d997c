package maintain

import (
	"context"
	"encoding/json"
	"log/slog"
	"maps"
	"os"
	"path"
	"path/filepath"
	"time"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/sweep"
	"github.com/cistern-db/cistern/store"
)

const (
	purgesEvery = 500 * time.Millisecond
	// purgesFile has, by table, the version before which a cache holds nothing. Without
	// it each start would evict again, and read the list of every purged table.
	purgesFile = "purges.v1.json"
)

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
	f := follower{Maintainer: m, file: filepath.Join(cacheDir, purgesFile), waiting: map[uint64]sighting{}}
	if data, err := os.ReadFile(f.file); err != nil || json.Unmarshal(data, &f.evicted) != nil || f.evicted == nil {
		f.evicted = map[uint64]uint64{}
	}
	for {
		if err := f.round(ctx); err != nil && ctx.Err() == nil {
			slog.Warn("purged rows may still be in the cache, and will be evicted later", "error", err)
		}
		if pause(ctx, purgesEvery) != nil {
			return
		}
	}
}

type follower struct {
	*Maintainer
	file    string
	seen    uint64 // the last state that was searched for purges
	waiting map[uint64]sighting
	evicted map[uint64]uint64
}

// sighting is a purge that has been evicted once, and the state in which it was found.
type sighting struct{ forgotten, seq uint64 }

// round evicts a purge at once, and again when the readers of earlier states, which may
// bring it back, have ended. It does not wait for them, so that no later purge does.
func (f *follower) round(ctx context.Context) error {
	defer f.Warehouse.Pin()()
	ctx, state := store.Duty(ctx), f.Warehouse.Latest() // every group's purges wait for the pin
	if state.Seq == f.seen && len(f.waiting) == 0 {
		return nil
	}
	due := map[uint64]*catalog.Table{}
	for _, t := range state.AllTables() {
		if t.Forgotten() == f.evicted[t.ID] {
			continue
		}
		if due[t.ID] = t; t.Forgotten() != f.waiting[t.ID].forgotten {
			if err := f.evict(ctx, t); err != nil {
				return err
			}
			f.waiting[t.ID] = sighting{t.Forgotten(), state.Seq}
		}
	}
	maps.DeleteFunc(f.waiting, func(id uint64, _ sighting) bool { return due[id] == nil })
	if f.seen = state.Seq; len(f.waiting) == 0 {
		return nil
	}
	return f.finish(ctx, due)
}

// finish evicts again the waiting purges that no reader is before.
func (f *follower) finish(ctx context.Context, tables map[uint64]*catalog.Table) error {
	survey, err := f.Warehouse.Survey(ctx)
	if err != nil {
		return err
	}
	before := len(f.waiting)
	for id, purge := range f.waiting {
		if survey.Floor() < purge.seq {
			continue
		}
		if err := f.evict(ctx, tables[id]); err != nil {
			return err
		}
		f.evicted[id] = purge.forgotten
		delete(f.waiting, id)
	}
	// A note that is lost or torn only costs another eviction.
	if data, err := json.Marshal(f.evicted); err == nil && len(f.waiting) < before {
		_ = os.WriteFile(f.file, data, 0o600)
	}
	return nil
}
