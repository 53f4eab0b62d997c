package warm

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/catalog"
)

const repinEvery = 250 * time.Millisecond

var errPurged = errors.New("a table was purged during its warm-up")

// holding runs work on the newest state. Under a limit that may take hours, so its pin moves on with the
// commits, and holds back no clean-up. If a table of some extents is purged or dropped, the pin stays
// until work has been stopped, so that the purge evicts all that it brought. The error is then errPurged.
func (w *Warmer) holding(ctx context.Context, extents []api.Extent, work func(context.Context, *catalog.State) error) error {
	release, state := w.Warehouse.Pin(), w.Warehouse.Latest()
	forgotten := map[uint64]uint64{}
	for _, e := range extents {
		if t := state.TableByID(e.Table); t != nil {
			forgotten[t.ID] = t.Forgotten()
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var mover sync.WaitGroup
	mover.Go(func() {
		for pause(ctx, repinEvery) {
			next := w.Warehouse.Pin()
			if purged(w.Warehouse.Latest(), forgotten) {
				cancel(errPurged)
			} else {
				release, next = next, release
			}
			next()
		}
	})
	defer func() { cancel(nil); mover.Wait(); release() }()
	err := work(ctx, state)
	if err != nil && errors.Is(context.Cause(ctx), errPurged) {
		return errPurged
	}
	return err
}

func purged(state *catalog.State, forgotten map[uint64]uint64) bool {
	for id, version := range forgotten {
		if t := state.TableByID(id); t == nil || t.Forgotten() != version {
			return true
		}
	}
	return false
}
