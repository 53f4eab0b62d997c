package warm

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/store"
)

// tail is a place in the commits: after a state or, until it has one, after a time.
type tail struct {
	state *catalog.State
	since time.Time
}

// choice picks among new segments. An empty list of groups takes the commits of all.
type choice struct {
	groups  []string
	table   func(*catalog.Table) bool
	segment func(*catalog.Table, *catalog.Segment) bool
}

func (c choice) takes(group string) bool {
	return len(c.groups) == 0 || slices.Contains(c.groups, group)
}

// added returns the newest state, also after an error, and the chosen segments that came between a tail and that.
func (w *Warmer) added(ctx context.Context, from tail, chosen func(*catalog.State) choice) (state *catalog.State, extents []api.Extent, _ error) {
	defer w.Warehouse.Pin()()
	ctx, state = store.Duty(ctx), w.Warehouse.Latest() // every group's purges wait for the pin
	c := chosen(state)
	for _, t := range state.AllTables() {
		if from.state != nil && from.state.TableByID(t.ID) == t {
			continue
		}
		if state.TableByID(t.ID) == nil || t.View != nil || c.table != nil && !c.table(t) {
			continue
		}
		edits, err := w.editsAfter(ctx, from, t, c)
		if err != nil {
			return state, nil, err
		}
		if edits = slices.DeleteFunc(edits, func(e *catalog.Edit) bool { return !c.takes(e.Group) }); len(edits) == 0 {
			continue
		}
		deltas, err := catalog.LoadDeltas(ctx, edits, w.Storage.Fetch)
		if err != nil {
			return state, nil, err
		}
		extents = append(extents, api.Extent{Table: t.ID})
		for _, d := range deltas {
			for s := range d.Segments {
				if c.segment == nil || c.segment(t, s) {
					extents = append(extents, whole(t, s))
				}
			}
		}
	}
	return state, extents, nil
}

func (w *Warmer) editsAfter(ctx context.Context, from tail, t *catalog.Table, c choice) (edits []*catalog.Edit, err error) {
	var version uint64
	switch {
	case from.state == nil && t.Updated.Before(from.since):
		return nil, nil
	case from.state == nil:
		// Records may share a time, so those at since are taken again.
		if version, err = w.Warehouse.VersionAt(ctx, t, from.since.Add(-1)); err != nil && !errors.Is(err, catalog.ErrExpired) {
			return nil, err
		}
	case from.state.TableByID(t.ID) != nil:
		version = from.state.TableByID(t.ID).Version
	}
	// Edits that a checkpoint has taken from memory cost a request, so they must promise something.
	if len(c.groups) > 0 && !slices.ContainsFunc(t.Writers, c.takes) {
		return t.RecentEdits(version), nil
	}
	for e, err := range w.Warehouse.Edits(ctx, t, max(version, max(t.FirstKept(), 1)-1)) {
		if err != nil {
			return nil, err
		}
		edits = append(edits, e)
	}
	return edits, nil
}

func whole(t *catalog.Table, s *catalog.Segment) api.Extent {
	return api.Extent{Table: t.ID, Segment: s.Name, Size: s.Size}
}
