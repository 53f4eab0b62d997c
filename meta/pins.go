package meta

import (
	"context"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/hold"
)

const (
	publishEvery = time.Second
	// doubtRounds is how many times publishEvery a commit may stay in doubt before an empty one settles it.
	doubtRounds = 5
)

// Pin keeps all that can be read from Latest, or from any later state, until release is
// called: their segments, their retained history, and StateAt. It is cheap and does no I/O.
// Call it before taking the snapshot. It lasts only as long as the node's lease: after
// that a read may fail, but never gives other rows.
func (w *Warehouse) Pin() (release func()) { return w.holds.Pin() }

// Publish tells the other nodes now what this one no longer holds. It happens by itself each second.
func (w *Warehouse) Publish(ctx context.Context) error {
	r, err := w.keeper.Current(ctx)
	if err != nil {
		return err
	}
	return w.publisher.Publish(ctx, w.conn, r, w.holds)
}

// keepPublishing ignores errors: the next round tries again, and until then the node only holds more.
func (w *Warehouse) keepPublishing() {
	for doubts := 0; w.ctx.Err() == nil; {
		if doubts++; !w.holds.InDoubt() {
			doubts = 0
		} else if doubts > doubtRounds {
			_ = w.Commit(w.ctx, catalog.Change{AddStats: new(catalog.AddStats)})
		}
		_ = w.Publish(w.ctx)
		select {
		case <-w.ctx.Done():
		case <-time.After(publishEvery):
		}
	}
}

// Survey returns what all nodes hold.
func (w *Warehouse) Survey(ctx context.Context) (hold.Survey, error) {
	if err := w.Publish(ctx); err != nil {
		return nil, err
	}
	return hold.Read(ctx, w.conn)
}
