package warm

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/member"
)

const (
	// quickRound is a round of fetching in which the hot set cannot have moved far.
	quickRound = time.Second
	joinRounds = 3
	// listPatience keeps a lost etcd from holding up a shutdown.
	listPatience = 2 * time.Second
	// linger lets work arrive that was routed by a list with this node still on it.
	linger = 2 * rosterEvery
)

// isPeer reports whether n is another node of self's group. One at the same address is self's former life.
func isPeer(n, self member.Node) bool {
	return n.Group == self.Group && n.ID != self.ID && (n.Addr != self.Addr || n.Addr == "")
}

// others returns self's peers that take work.
func (p Peers) others(ctx context.Context, self member.Node) ([]member.Node, error) {
	nodes, err := p.Warehouse.Nodes(ctx)
	return slices.DeleteFunc(nodes, func(n member.Node) bool { return !isPeer(n, self) || !n.TakesWork() }), err
}

// Join lists the node, and returns once it is Serving. While others do its group's work,
// it first spends up to patience on fetching the hot part of its share.
func (w *Warmer) Join(ctx context.Context, self member.Node, patience time.Duration) error {
	state, err := w.Warehouse.Snapshot(ctx)
	if err != nil {
		return err
	}
	peers, err := w.others(ctx, self)
	if err != nil {
		return err
	}
	if len(peers) > 0 && !state.Group(self.Group).Suspended {
		self.Phase = member.Warming
		if err := w.Warehouse.Join(ctx, self); err != nil {
			return err
		}
		if err := w.fetchShare(ctx, patience); err != nil && ctx.Err() == nil {
			slog.Warn("the node takes work before it is warm", "error", err)
		}
	}
	self.Phase = member.Serving
	return w.Warehouse.Join(ctx, self)
}

func (w *Warmer) fetchShare(ctx context.Context, patience time.Duration) (err error) {
	self := w.Warehouse.Self()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	ctx, stop := w.while(ctx, func(n member.Node) bool { return isPeer(n, self) && n.TakesWork() })
	defer stop()
	for range joinRounds {
		hot := w.hotInAll(ctx, append(followed(w.Warehouse.Latest(), self.Group), self.Group))
		start := time.Now()
		if err = w.fetchHot(ctx, hot); err != nil || time.Since(start) < quickRound {
			break
		}
	}
	if errors.Is(context.Cause(ctx), errGone) { // a cold node is better than none
		return nil
	}
	return err
}

// Leave takes the node off the list. If others of its group stay, it first gives them up to patience
// to fetch the hot part of its share, and works on meanwhile.
func (w *Warmer) Leave(ctx context.Context, patience time.Duration) error {
	self := w.Warehouse.Self()
	if self.ID == 0 {
		return nil
	}
	briefly := func(step func(context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, listPatience)
		defer cancel()
		return step(ctx)
	}
	if self.Phase != member.Serving {
		return briefly(w.Warehouse.Leave)
	}
	var heirs []member.Node
	self.Phase = member.Leaving
	if err := briefly(func(ctx context.Context) (err error) {
		if err = w.Warehouse.Join(ctx, self); err == nil {
			heirs, err = w.members(ctx, self.Group, member.Leaving)
		}
		return err
	}); err != nil {
		return err
	}
	if len(heirs) == 0 || w.Warehouse.Latest().Group(self.Group).Suspended {
		return briefly(w.Warehouse.Leave)
	}
	stays := func(n member.Node) bool { return isPeer(n, self) && n.Phase != member.Leaving }
	staying, stop := w.while(ctx, stays)
	defer stop()
	if err := w.handOver(staying, heirs, patience); err != nil && staying.Err() == nil {
		slog.Warn("the node leaves before the others are warm", "error", err)
	}
	err := briefly(w.Warehouse.Leave)
	pause(staying, linger)
	return err
}

func (w *Warmer) handOver(ctx context.Context, heirs []member.Node, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	hot, err := w.Hot(ctx)
	if err != nil || len(hot) == 0 {
		return err
	}
	return w.spread(ctx, heirs, &api.WarmRequest{Extents: hot})
}
