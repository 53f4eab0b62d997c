package warm

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
)

const (
	commitsEvery = 50 * time.Millisecond
	hotEvery     = 2 * time.Second
	// hotRest stretches hotEvery to so many times what the asking took, which grows with the caches.
	hotRest    = 20
	retryAfter = time.Second
)

// followed returns the groups whose work a group may be given: those that it is the standby of, and
// the one that does its own work for now.
func followed(state *catalog.State, group string) []string {
	names := []string{state.Serving(group)}
	for _, g := range state.Groups() {
		if g.Standby == group {
			names = append(names, state.Serving(g.Name))
		}
	}
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == group || state.Group(name).Suspended })
}

// follows reports whether the node has a use for warmth.
func follows(state *catalog.State, self member.Node) bool {
	return self.ID != 0 && self.Phase != member.Leaving && !state.Group(self.Group).Suspended
}

// followCommits fetches what is written by the followed groups, and by the other nodes of this one.
// What it fails to fetch is left to followHot or to the queries.
func (w *Warmer) followCommits(ctx context.Context) {
	for at := w.Warehouse.Latest(); pause(ctx, commitsEvery); {
		state := w.Warehouse.Latest()
		if state == at {
			continue
		}
		// The writer may have joined after the list of nodes was read, so commits are passed over only on a later list.
		if w.alone(ctx) && pause(ctx, rosterEvery) && w.alone(ctx) {
			at = state
			continue
		}
		var err error
		if at, err = w.catchUp(ctx, at); err != nil && pause(ctx, retryAfter) {
			slog.Warn("new segments could not be fetched ahead of queries", "error", err)
		}
	}
}

// alone reports whether no other node writes what this one is to have.
func (w *Warmer) alone(ctx context.Context) bool {
	state, self := w.Warehouse.Latest(), w.Warehouse.Self()
	if !follows(state, self) {
		return true
	}
	if len(followed(state, self.Group)) > 0 {
		return false
	}
	peers, _ := w.others(ctx, self)
	return len(peers) == 0
}

func (w *Warmer) catchUp(ctx context.Context, from *catalog.State) (*catalog.State, error) {
	group := w.Warehouse.Self().Group
	state, extents, err := w.added(ctx, tail{state: from}, func(state *catalog.State) choice {
		return choice{groups: append(followed(state, group), group)}
	})
	if err != nil {
		return state, err
	}
	return state, w.fetchWritten(ctx, extents)
}

func (w *Warmer) followHot(ctx context.Context) {
	for rest := hotEvery; pause(ctx, rest); {
		state, self, start := w.Warehouse.Latest(), w.Warehouse.Self(), time.Now()
		if !follows(state, self) {
			continue
		}
		hot := w.hotInAll(ctx, followed(state, self.Group))
		rest = hotEvery
		if took := time.Since(start); took < askPatience { // or else it was spent on a node that is silent
			rest = max(rest, min(hotRest*took, time.Minute))
		}
		if len(hot) == 0 {
			continue
		}
		room := w.room()
		if state.Serving(self.Group) == self.Group {
			room = w.spareRoom()
		}
		// Not fetchHot: two groups that are each other's standby would keep a block hot for ever.
		if err := w.fetch(ctx, hot, room); err != nil && ctx.Err() == nil {
			slog.Warn("another group's hot set could not be fetched", "error", err)
		}
	}
}

// hotInAll passes over the nodes that do not answer.
func (w *Warmer) hotInAll(ctx context.Context, groups []string) []api.Extent {
	if len(groups) == 0 {
		return nil
	}
	self := w.Warehouse.Self()
	nodes, _ := w.Warehouse.Nodes(ctx)
	hot, _ := w.hotOn(ctx, slices.DeleteFunc(nodes, func(n member.Node) bool {
		return n.ID == self.ID || !n.TakesWork() || !slices.Contains(groups, n.Group)
	}))
	return hot
}
