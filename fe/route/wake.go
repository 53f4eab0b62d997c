package route

import (
	"context"
	"fmt"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
)

const awaitNodeEvery = 100 * time.Millisecond

// Wake resumes a suspended group, and waits for a node if the group has none and one may be on its way.
// It does no I/O for a group that is at work.
func (r *Router) Wake(ctx context.Context, group catalog.Group) error {
	var began time.Time
	for waiting := false; ; waiting = true {
		if err := r.resume(ctx, group.Name); err != nil {
			return fmt.Errorf("cannot resume compute group '%s': %w", group.Name, err)
		}
		v, err := r.View(ctx)
		if err != nil || len(v.Takers(group.Name)) > 0 {
			return err
		}
		if !waiting { // after Woken, so that the group is Due when patience ends
			began = time.Now()
		}
		switch g := v.Group(group.Name); {
		case g.Revision == 0 || g.Detour != group.Detour: // dropped or sent elsewhere meanwhile
			return nil
		case !waiting && !g.Created && !g.Starting():
			return nil
		case time.Since(began) >= g.Patience():
			if v.covered(g.Name) { // its standby is about to step in
				return nil
			}
			return fmt.Errorf("compute group '%s' has no node, and none came within %v (its wake_timeout_seconds): start `cistern be --group %s`, "+
				"or check its autoscaler", g.Name, g.Patience(), g.Name)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(awaitNodeEvery):
		}
	}
}

func (r *Router) resume(ctx context.Context, group string) error {
	if !r.Warehouse.Latest().Group(group).Suspended {
		return nil
	}
	return r.Warehouse.EditGroups(ctx, "", func(s *catalog.State) (catalog.EditGroups, error) { return s.Waking(group), nil })
}
