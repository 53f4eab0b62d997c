package meta

import (
	"context"
	"errors"

	"github.com/cistern-db/cistern/meta/catalog"
)

// EditGroups commits what edit makes of the newest state, and calls it again if that is
// overtaken. An empty edit commits nothing.
func (w *Warehouse) EditGroups(ctx context.Context, user string, edit func(*catalog.State) (catalog.EditGroups, error)) error {
	for {
		state, err := w.Snapshot(ctx)
		if err != nil {
			return err
		}
		e, err := edit(state)
		if err != nil || len(e.Put)+len(e.Drop) == 0 && e.FailZone+e.RecoverZone == "" {
			return err
		}
		if err := w.Commit(ctx, catalog.Change{EditGroups: &e, User: user}); !errors.Is(err, catalog.ErrGroupChanged) {
			return err
		}
	}
}
