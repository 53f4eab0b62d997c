// Package chores runs the work that belongs to the warehouse and to no group: upkeep, and dynamic partitions.
package chores

import (
	"context"
	"sync"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/be/rotate"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/upkeep"
)

const askEvery = time.Second

// Start competes for the work whenever onDuty says so, until stop, which waits for it.
func Start(w *meta.Warehouse, maintain func(context.Context, *api.MaintainRequest) error, onDuty func(context.Context) bool) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	await := func(duty bool) {
		for tick := time.Tick(askEvery); ctx.Err() == nil && onDuty(ctx) != duty; {
			select {
			case <-ctx.Done():
			case <-tick:
			}
		}
	}
	var wg sync.WaitGroup
	wg.Go(func() {
		for await(true); ctx.Err() == nil; await(true) {
			stopUpkeep, stopRotating := upkeep.Start(w), rotate.Rotator{Warehouse: w, Maintain: maintain}.Start()
			await(false)
			stopUpkeep()
			stopRotating()
		}
	})
	return func() { cancel(); wg.Wait() }
}

// StandIn does the work in a front end while the warehouse has no node at all, as when every group
// is suspended and scaled to nothing. Dropping a partition needs a node, so that waits for one.
func StandIn(w *meta.Warehouse) (stop func()) {
	return Start(w, func(context.Context, *api.MaintainRequest) error { return nil }, func(ctx context.Context) bool {
		nodes, err := w.Nodes(ctx)
		return err == nil && len(nodes) == 0
	})
}
