package warm

import (
	"context"
	"errors"
	"path"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/sweep"
)

// Hot is that of api.Node. It does no I/O.
func (w *Warmer) Hot(ctx context.Context) ([]api.Extent, error) {
	hot, state := w.Storage.Disk.Hot(), w.Warehouse.Latest()
	tables := state.AllTables()
	folders, unborn := make(map[string]uint64, len(tables)), map[string]uint64{}
	for _, t := range tables {
		folders[sweep.Folder(sweep.Tables, t.ID)] = t.ID
	}
	for _, r := range hot {
		if path.Dir(r.Object.Name) == sweep.Folder(sweep.Tables, 0) {
			unborn[r.Object.Name] = 0
		}
	}
	findTables(ctx, tables, unborn)
	extents := make([]api.Extent, 0, len(hot))
	for _, r := range hot {
		if id := max(folders[path.Dir(r.Object.Name)], unborn[r.Object.Name]); id != 0 {
			extents = append(extents, api.Extent{Table: id, Segment: r.Object.Name, Offset: r.Offset, Size: r.Size})
		}
	}
	return extents, ctx.Err()
}

var errNotRead = errors.New("no query has read the list")

// findTables sets the tables of segments that were written before those had an id to name a folder.
// A table that queries use has its contents in memory.
func findTables(ctx context.Context, tables []*catalog.Table, segments map[string]uint64) {
	if len(segments) == 0 {
		return
	}
	for _, t := range tables {
		if t.View != nil {
			continue
		}
		contents, _ := t.Contents(ctx, func(context.Context, catalog.Object) (*catalog.Delta, error) { return nil, errNotRead })
		for _, f := range contents {
			if _, wanted := segments[f.Name]; wanted {
				segments[f.Name] = t.ID
			}
		}
	}
}

// room returns how much one call of fetch may fill.
func (w *Warmer) room() int64 { return usable(w.Storage.Disk.Room()) }

// spareRoom is room less what the node's own queries use, up to half of it.
func (w *Warmer) spareRoom() int64 {
	room, own := w.room(), int64(0)
	for _, r := range w.Storage.Disk.Hot() {
		own += r.Size
	}
	return room - min(own, room/2)
}

// fetchHot is fetch for what queries are expected to use. It counts as hot here too, so a resize passes it on.
func (w *Warmer) fetchHot(ctx context.Context, extents []api.Extent) error {
	return w.fetch(disk.For(ctx, disk.Query), extents, w.room())
}

// fetchWritten is fetch for new segments, which are cached as if this node had written them.
func (w *Warmer) fetchWritten(ctx context.Context, extents []api.Extent) error {
	return w.fetch(disk.For(ctx, disk.Load), extents, w.room())
}
