// Package job runs the catalog's jobs. Each runs on one node of the group that serves it, chosen
// by rendezvous hashing, and moves when that node dies or the group is resized, failed over or switched.
//
// A claim under the node's lease keeps two nodes from working at once, but a stalled owner cannot
// know that it has lost it. So an owner first raises its job's Revision, and any commit that must
// come from the present owner compares that.
package job

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cistern-db/cistern/cache/place"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
)

const lookEvery = 100 * time.Millisecond

// Scheduler is one node's.
type Scheduler struct {
	Warehouse *meta.Warehouse
	// Ready reports whether a pending job may start.
	Ready func(*catalog.State, *catalog.Job) bool
	// Work does a job, which has finished or failed when it returns. If ctx has ended by then,
	// the job is left as it is, and its next owner calls Work again.
	Work func(context.Context, *Run) error
}

// Serve runs this node's jobs until ctx ends, and waits for them to stop.
func (s *Scheduler) Serve(ctx context.Context) {
	var leads sync.WaitGroup
	defer leads.Wait()
	stops := map[uint64]context.CancelFunc{}
	for tick := time.Tick(lookEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		mine, err := s.mine(ctx, s.Warehouse.Latest())
		if err != nil {
			continue
		}
		for id, stop := range stops {
			if !mine[id] {
				stop()
				delete(stops, id)
			}
		}
		for id := range mine {
			if stops[id] == nil {
				lead, stop := context.WithCancel(ctx)
				stops[id] = stop
				// With the group in its name, a failover need not wait for a dead owner's lease.
				claim := fmt.Sprintf("%d@%s", id, s.Warehouse.Self().Group)
				leads.Go(func() { s.Warehouse.Lead(lead, claim, func(term context.Context) { s.own(term, id) }) })
			}
		}
	}
}

// mine returns the jobs that this node is to run. If its group has none, it does no I/O.
func (s *Scheduler) mine(ctx context.Context, state *catalog.State) (map[uint64]bool, error) {
	self := s.Warehouse.Self()
	if !state.HasRunningJob(self.Group) || state.Group(self.Group).Suspended {
		return nil, nil
	}
	nodes, err := s.Warehouse.Nodes(ctx)
	if nodes = candidates(state, nodes, self.Group); err != nil || len(nodes) == 0 {
		return nil, err
	}
	mine := map[uint64]bool{}
	for _, j := range state.Jobs() {
		if j.Active() && state.Serving(j.Group) == self.Group && (j.Status == catalog.JobRunning || s.Ready(state, j)) &&
			place.Rank(nodes, func(n member.Node) string { return n.Addr }, j.ID)[0].ID == self.ID {
			mine[j.ID] = true
		}
	}
	return mine, nil
}

// candidates returns the serving nodes of a group, less those of failed zones if there are others.
func candidates(state *catalog.State, nodes []member.Node, group string) []member.Node {
	nodes = slices.DeleteFunc(nodes, func(n member.Node) bool { return n.Group != group || n.Phase != member.Serving })
	if sound := slices.DeleteFunc(slices.Clone(nodes), func(n member.Node) bool { return state.ZoneFailed(n.Zone) }); len(sound) > 0 {
		return sound
	}
	return nodes
}
