package metrics

import (
	"context"
	"math"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
)

const (
	askTimeout = 2 * time.Second
	// targetLoad is the share of its cores that a node should keep busy.
	targetLoad = 0.7
	// A node on which loads were queued for more than this share of the time wants company.
	targetQueued = 0.5
)

var (
	wantedNodes = prometheus.NewDesc("cistern_group_wanted_nodes", "Nodes that an autoscaler should run for the group.", []string{"group"}, nil)
	liveNodes   = prometheus.NewDesc("cistern_group_live_nodes", "Nodes that are registered in the group.", []string{"group"}, nil)
)

// Groups collects the figures of every group in the warehouse. While etcd is out of reach it
// has none, so that an autoscaler does not act on old ones.
func Groups(w *meta.Warehouse, dial api.Dialer) prometheus.Collector {
	return unchecked(func(out chan<- prometheus.Metric) {
		ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
		defer cancel()
		state, err := w.Snapshot(ctx)
		if err != nil {
			return
		}
		nodes, err := w.Nodes(ctx)
		if err != nil {
			return
		}
		groups := map[string][]load{}
		for _, g := range state.Groups() {
			groups[g.Name] = nil
		}
		for i, l := range ask(ctx, nodes, dial) {
			groups[nodes[i].Group] = append(groups[nodes[i].Group], l)
		}
		for name, loads := range groups {
			out <- prometheus.MustNewConstMetric(wantedNodes, gauge, float64(wanted(state.Group(name), loads)), name)
			out <- prometheus.MustNewConstMetric(liveNodes, gauge, float64(len(loads)), name)
		}
	})
}

// unchecked is prometheus.CollectorFunc, but is not run when it is registered.
type unchecked func(chan<- prometheus.Metric)

func (unchecked) Describe(chan<- *prometheus.Desc)       {}
func (u unchecked) Collect(out chan<- prometheus.Metric) { u(out) }

// load is a node's last minute, in shares of its cores and of the time.
type load struct{ cpu, queued float64 }

// ask takes a node that does not answer to be just as busy as it should.
func ask(ctx context.Context, nodes []member.Node, dial api.Dialer) []load {
	loads := make([]load, len(nodes))
	var calls sync.WaitGroup
	for i, n := range nodes {
		loads[i].cpu = targetLoad
		calls.Go(func() {
			node, err := dial(n)
			if err != nil {
				return
			}
			if s, err := node.Status(ctx); err == nil {
				loads[i] = load{s.Pressure.Cores / float64(max(n.Cores, 1)), s.Pressure.Queued}
			}
		})
	}
	calls.Wait()
	return loads
}

func wanted(g catalog.Group, loads []load) int {
	if g.Suspended {
		return 0
	}
	busy, queued := 0.0, 0.0
	for _, l := range loads {
		busy, queued = busy+l.cpu/targetLoad, queued+l.queued
	}
	n := max(1, int(math.Ceil(busy)))
	if queued > targetQueued*float64(len(loads)) {
		return max(n, len(loads)+1)
	}
	return n
}
