package be

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/be/chores"
	"github.com/cistern-db/cistern/meta/member"
)

const restEvery = 200 * time.Millisecond

func (n *Node) suspended() bool { return n.warehouse.Latest().Group(n.config.Group).Suspended }

// startResting follows the suspension of the node's group until stop.
func (n *Node) startResting() (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() { n.rest(ctx) })
	// Past enter, since the warehouse's own work must keep no group awake.
	stopChores := chores.Start(n.warehouse, n.maintainer.Maintain, n.onDuty)
	return func() { cancel(); stopChores(); wg.Wait() }
}

// rest frees a suspended node's memory once its work has ended, and again after any that comes late.
func (n *Node) rest(ctx context.Context) {
	var freedAfter time.Time
	for tick := time.Tick(restEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		since, idle := n.idleSince()
		switch {
		case !n.suspended() || !idle || n.maintainer.Compacting():
			n.resting.Store(false)
		case !n.resting.Load() || !since.Equal(freedAfter) || n.storage.Memory.Stats().Used > 0:
			n.storage.Memory.Empty()
			freedAfter = since
			n.resting.Store(true)
		}
	}
}

// onDuty leaves the warehouse's own work to the groups that are awake, while they have a node.
func (n *Node) onDuty(ctx context.Context) bool {
	if !n.suspended() {
		return true
	}
	nodes, err := n.warehouse.Nodes(ctx)
	state := n.warehouse.Latest()
	return err == nil && !slices.ContainsFunc(nodes, func(m member.Node) bool { return !state.Group(m.Group).Suspended })
}

// SetMemory changes the node's share of the process's memory. The memory tier shrinks
// at once. Running work keeps what it holds, and gets no more until that fits.
func (n *Node) SetMemory(bytes int64) {
	n.memoryBytes.Store(bytes)
	n.storage.Memory.Resize(bytes / 2)
	n.pool.SetLimit(poolBytes(bytes))
	n.bigLoads.memory.Store(bytes / 2)
}

func (n *Node) reportActivity(s *api.Status) {
	s.Transactions, s.MemoryBytes = int64(n.writes.Transactions()), n.memoryBytes.Load()
	if since, idle := n.idleSince(); idle {
		s.Idle, s.Resting = time.Since(since), n.resting.Load() && n.suspended()
	}
}

// OnUnreadable calls f if the warehouse comes to hold what this release cannot read.
func (n *Node) OnUnreadable(f func(error)) { n.warehouse.OnUnreadable(f) }
