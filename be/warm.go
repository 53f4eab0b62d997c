package be

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/be/job"
	"github.com/cistern-db/cistern/be/warm"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/table"
)

// The defaults of Config.
const (
	warmUpTime   = 5 * time.Minute
	handOverTime = 20 * time.Second
)

// startWarming follows other nodes and runs jobs, over the present cache, until n.stopWarming.
func (n *Node) startWarming() {
	w := &warm.Warmer{Storage: n.storage, Peers: warm.Peers{Warehouse: n.warehouse, Dial: func(m member.Node) (api.Node, error) {
		if m.ID == n.warehouse.Self().ID {
			return n, nil
		}
		return n.dial(m)
	}}}
	n.warmer.Store(w)
	jobs := &job.Scheduler{Warehouse: n.warehouse, Ready: warm.Ready, Work: w.Work}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { w.Follow(ctx) })
	running.Go(func() { jobs.Serve(ctx) })
	n.stopWarming = func() { cancel(); running.Wait() }
}

// Warm implements api.Node.
func (n *Node) Warm(ctx context.Context, req *api.WarmRequest) (err error) {
	defer table.Contain(&err)
	ctx, done, err := n.enter(ctx)
	if err != nil {
		return err
	}
	defer done()
	return n.warmer.Load().Warm(ctx, req)
}

// Hot implements api.Node.
func (n *Node) Hot(ctx context.Context) ([]api.Extent, error) { return n.warmer.Load().Hot(ctx) }

// join returns once the node takes work.
func (n *Node) join(ctx context.Context, self member.Node) error {
	return n.warmer.Load().Join(ctx, self, cmp.Or(n.config.WarmUpTime, warmUpTime))
}

// Leave hands the node's share over to the rest of its group, and takes it off the list. Running work goes on.
func (n *Node) Leave(ctx context.Context) error {
	return n.warmer.Load().Leave(ctx, cmp.Or(n.config.HandOverTime, handOverTime))
}
