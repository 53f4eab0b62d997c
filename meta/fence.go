package meta

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/meta/member"
)

// Fence ends the leases of some processes now, as their silence would in a few seconds. Their turns,
// claims and pins go, and no object that they have uploaded can be committed. One that is alive registers again.
func (w *Warehouse) Fence(ctx context.Context, chosen func(member.Process) bool) error {
	processes, err := w.Processes(ctx)
	if err != nil {
		return err
	}
	var ends errgroup.Group
	for _, p := range processes {
		if chosen(p) {
			ends.Go(func() error { return w.conn.EndLease(ctx, p.Lease) })
		}
	}
	return ends.Wait()
}
