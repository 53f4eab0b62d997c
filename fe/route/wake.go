package route

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
)

const awaitNodeEvery = 100 * time.Millisecond

// wake resumes a suspended group, and waits for a node if the group has none and one may be on its way.
// It does no I/O for a group that is at work.
func (r *Router) wake(ctx context.Context, group string) error {
	for began, waiting := time.Now(), false; ; waiting = true {
		if err := r.resume(ctx, group); err != nil {
			return fmt.Errorf("cannot resume compute group '%s': %w", group, err)
		}
		nodes, err := r.Warehouse.Nodes(ctx)
		if err != nil || slices.ContainsFunc(nodes, func(n member.Node) bool { return n.Group == group && n.TakesWork() }) {
			return err
		}
		switch g := r.Warehouse.Latest().Group(group); {
		case g.Revision == 0 || g.Detour.To != "": // dropped or sent elsewhere meanwhile
			return nil
		case !waiting && !g.Created && !g.Starting():
			return nil
		case time.Since(began) >= g.Patience():
			return fmt.Errorf("compute group '%s' has no node, and none came within %v (its wake_timeout_seconds): start `cistern be --group %s`, "+
				"or check its autoscaler", group, g.Patience(), group)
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
	return r.Warehouse.EditGroups(ctx, "", func(s *catalog.State) (edit catalog.EditGroups, _ error) {
		if g := s.Group(group); g.Suspended {
			edit.Put = []catalog.Group{g.Resumed()}
		}
		return edit, nil
	})
}
