package tend

import (
	"context"
	"maps"
	"slices"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/cache/usage"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/sweep"
	"github.com/cistern-db/cistern/store"
)

// Spots returns the tables and partitions of a state that are cached or have heat.
func (t *Tender) Spots(ctx context.Context, state *catalog.State, heat map[usage.Spot]usage.Heat) ([]api.CacheSpot, error) {
	spots := map[usage.Spot]api.CacheSpot{}
	for spot, h := range heat {
		spots[spot] = api.CacheSpot{Spot: spot, Heat: h}
	}
	add := func(spot usage.Spot, bytes int64) {
		spots[spot] = api.CacheSpot{Spot: spot, Heat: heat[spot], Cached: spots[spot].Cached + bytes}
	}
	held := t.Storage.Disk.Holdings()
	// The rows that a table was created with are in the folder of no table.
	anyOwner := held.AnyIn(sweep.Folder(sweep.Tables, 0))
	for _, stored := range state.AllTables() {
		if state.TableByID(stored.ID) == nil || stored.Bytes == 0 || !anyOwner && !held.AnyIn(sweep.Folder(sweep.Tables, stored.ID)) {
			continue
		}
		contents, err := stored.Contents(store.Duty(ctx), t.Storage.Fetch)
		if err != nil {
			return nil, err
		}
		for _, f := range contents {
			if bytes := held.Of(disk.Object{Name: f.Name, Size: f.Size}); bytes > 0 {
				if add(usage.Spot{Table: stored.ID}, bytes); f.Partition != "" {
					add(usage.Spot{Table: stored.ID, Partition: f.Partition}, bytes)
				}
			}
		}
	}
	return slices.Collect(maps.Values(spots)), nil
}
