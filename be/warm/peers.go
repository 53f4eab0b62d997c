package warm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/member"
)

const (
	// askPatience bounds the wait for an answer that takes no I/O.
	askPatience = 5 * time.Second
	rosterEvery = 250 * time.Millisecond
)

var errGone = errors.New("it has left the group")

// Peers is a process's way to the compute nodes.
type Peers struct {
	Warehouse *meta.Warehouse
	Dial      api.Dialer
}

// members returns the nodes of a group, but for those in a phase.
func (p Peers) members(ctx context.Context, group string, except member.Phase) ([]member.Node, error) {
	nodes, err := p.Warehouse.Nodes(ctx)
	return slices.DeleteFunc(nodes, func(n member.Node) bool { return n.Group != group || n.Phase == except }), err
}

// each calls all nodes at once, and waits for them. A call ends when its node leaves the list, as a frozen one does.
func (p Peers) each(ctx context.Context, nodes []member.Node, call func(ctx context.Context, i int, node api.Node) error) error {
	failures := make([]error, len(nodes))
	var calls sync.WaitGroup
	for i, n := range nodes {
		calls.Go(func() {
			ctx, stop := p.while(ctx, func(live member.Node) bool { return live.ID == n.ID })
			defer stop()
			node, err := p.Dial(n)
			if err == nil {
				err = call(ctx, i, node)
			}
			if err != nil {
				failures[i] = fmt.Errorf("node %d of compute group '%s': %w", n.ID, n.Group, cmp.Or(context.Cause(ctx), err))
			}
		})
	}
	calls.Wait()
	return cmp.Or(failures...)
}

// while returns a context that also ends, with errGone, when no live node is wanted.
func (p Peers) while(ctx context.Context, wanted func(member.Node) bool) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for pause(ctx, rosterEvery) {
			if nodes, err := p.Warehouse.Nodes(ctx); err == nil && !slices.ContainsFunc(nodes, wanted) {
				cancel(errGone)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// spread has each of some nodes fetch its share.
func (p Peers) spread(ctx context.Context, nodes []member.Node, req *api.WarmRequest) error {
	return p.each(ctx, nodes, func(ctx context.Context, _ int, node api.Node) error {
		return node.Warm(ctx, req)
	})
}

// hotIn returns the hot set of a group, hottest first. After an error it is that of the nodes which answered.
func (p Peers) hotIn(ctx context.Context, group string) ([]api.Extent, error) {
	nodes, err := p.members(ctx, group, member.Warming)
	if err != nil {
		return nil, err
	}
	if len(nodes) == 0 {
		return nil, fmt.Errorf("compute group '%s' has no live node to say what is hot", group)
	}
	return p.hotOn(ctx, nodes)
}

func (p Peers) hotOn(ctx context.Context, nodes []member.Node) ([]api.Extent, error) {
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	sets := make([][]api.Extent, len(nodes))
	err := p.each(ctx, nodes, func(ctx context.Context, i int, node api.Node) (err error) {
		sets[i], err = node.Hot(ctx)
		return err
	})
	return interleave(sets), err
}

// interleave takes from each set in turn, and leaves out repeats.
func interleave(sets [][]api.Extent) (all []api.Extent) {
	seen := map[api.Extent]bool{}
	for i := 0; len(sets) > 0; i++ {
		sets = slices.DeleteFunc(sets, func(set []api.Extent) bool { return len(set) <= i })
		for _, set := range sets {
			if !seen[set[i]] {
				seen[set[i]], all = true, append(all, set[i])
			}
		}
	}
	return all
}
