package be

import (
	"context"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/be/meter"
	"github.com/cistern-db/cistern/store/limit"
)

// startMetering puts the node's traffic under its group's IO limits, and has its usage recorded.
func (n *Node) startMetering() {
	group := n.config.Group
	n.limits = n.warehouse.Limits(group)
	n.bucket.Limit(n.limits)
	n.meter = meter.Start(meter.Config{
		Group: group, Ledger: n.warehouse.Usage(), Traffic: n.bucket.Stats,
		Blocked: func() time.Duration { return n.limits.Requests.Stats().Blocked + n.limits.Bytes.Stats().Blocked },
		Awake:   func() bool { return !n.warehouse.Latest().Group(group).Suspended },
		// A load that keeps its place because it waits for the store would be no faster with more nodes.
		Queued: func() bool {
			return n.bigLoads.waiting.Load() > 0 && n.limits.Requests.Stats().Queued+n.limits.Bytes.Stats().Queued == 0
		},
	})
}

// settle waits until the node has made up for the IO that it took on credit.
func (n *Node) settle(ctx context.Context) error {
	if err := n.limits.Requests.Settle(ctx); err != nil {
		return err
	}
	return n.limits.Bytes.Settle(ctx)
}

func (n *Node) pressure() api.Pressure {
	queue := func(l *limit.Limiter) api.Queue {
		s := l.Stats()
		return api.Queue{Length: s.Queued, Waited: s.Waited}
	}
	p := api.Pressure{Requests: queue(n.limits.Requests), Bytes: queue(n.limits.Bytes)}
	p.Cores, p.Queued = n.meter.Load()
	return p
}
