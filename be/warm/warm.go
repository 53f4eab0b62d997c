// Package warm fills a node's disk cache before queries need it.
//
// There is one mechanism: a node is given extents of segments, and fetches what is its own
// share of them. They come from the hot set of other nodes, from a tail of the commits, or from
// the contents of tables. Jobs, standbys, and nodes that join or leave only choose among those.
package warm

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/table"
)

// Warmer is one node's. It is safe for concurrent use.
type Warmer struct {
	Peers
	Storage table.Storage
}

// Warm is that of api.Node.
func (w *Warmer) Warm(ctx context.Context, req *api.WarmRequest) error {
	if _, err := w.Warehouse.Snapshot(ctx); err != nil { // the caller's segments and nodes may be newer
		return err
	}
	if req.Written {
		return w.fetchWritten(ctx, req.Extents)
	}
	var hot []api.Extent
	if req.From != "" {
		hot, _ = w.hotIn(ctx, req.From) // a failover must not wait for the dead
	}
	return w.fetchHot(ctx, slices.Concat(req.Extents, hot))
}

// Follow keeps the node warm with no job, until ctx ends.
func (w *Warmer) Follow(ctx context.Context) {
	var both sync.WaitGroup
	both.Go(func() { w.followCommits(ctx) })
	both.Go(func() { w.followHot(ctx) })
	both.Wait()
}

// pause reports whether ctx has outlasted d.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err() == nil
}
