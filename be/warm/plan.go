package warm

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/table"
)

// usable is how much of a cache a warm-up may fill. The rest is for checksums, and for shares that are not quite even.
func usable(capBytes int64) int64 { return capBytes / 10 * 9 }

type lister func(context.Context, *catalog.Table) (catalog.Contents, error)

// wanted returns what one run of a job is to fetch, the most important first.
func (p Peers) wanted(ctx context.Context, state *catalog.State, spec *catalog.WarmUp, list lister) (extents []api.Extent, _ error) {
	if spec.From != "" {
		return p.hotIn(ctx, state.Serving(spec.From))
	}
	listed := map[uint64]bool{}
	for _, named := range spec.Tables {
		t := state.TableByID(named.ID)
		if t == nil || listed[t.ID] {
			continue
		}
		contents, err := list(ctx, t)
		if err != nil {
			return nil, err
		}
		listed[t.ID], extents = true, append(extents, api.Extent{Table: t.ID})
		for _, f := range slices.Backward(contents) { // if not all fits, the newest do
			if names(spec, t, f.Segment) {
				extents = append(extents, whole(t, f.Segment))
			}
		}
	}
	return extents, nil
}

// names reports whether a segment is among the tables and partitions of a job.
func names(spec *catalog.WarmUp, t *catalog.Table, s *catalog.Segment) bool {
	return slices.ContainsFunc(spec.Tables, func(named catalog.WarmTable) bool {
		return named.ID == t.ID && (named.Partition == "" || named.Partition == s.Partition)
	})
}

// room is what the caches of a group can take together.
type room struct{ nodes, bytes int64 }

// capOf returns the size that the catalog gives the cache of one of a group's nodes. The node takes it a moment later.
func (p Peers) capOf(n member.Node, nodes int) int64 {
	if total := p.Warehouse.Latest().Group(n.Group).CacheBytes; total > 0 {
		return min(n.CacheBytes, total/int64(nodes))
	}
	return n.CacheBytes
}

func (p Peers) roomOf(nodes []member.Node) room {
	r := room{nodes: int64(len(nodes))}
	for _, n := range nodes {
		r.bytes += usable(p.capOf(n, len(nodes)))
	}
	return r
}

// roomOn is roomOf, but fails while a cache has yet to grow, and so would evict what is fetched.
func (p Peers) roomOn(ctx context.Context, nodes []member.Node) (room, error) {
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	return p.roomOf(nodes), p.each(ctx, nodes, func(ctx context.Context, i int, node api.Node) error {
		status, err := node.Status(ctx)
		if err == nil && status.Disk.CapBytes < p.capOf(nodes[i], len(nodes)) {
			return errors.New("its cache has yet to grow to the group's cache_size")
		}
		return err
	})
}

// measure returns as much of extents as fits, and how much room they all need.
func (r room) measure(state *catalog.State, extents []api.Extent) (fit []api.Extent, need int64) {
	for _, e := range extents {
		t := state.TableByID(e.Table)
		if t == nil {
			continue
		}
		left, copies := r.bytes-need, r.copies(t)
		if need += int64(float64(e.Size) * copies); left > 0 {
			e.Size = min(e.Size, int64(float64(left)/copies))
			fit = append(fit, e)
		}
	}
	return fit, need
}

// copies estimates how many nodes hold a byte of t. The block in which one row group ends
// and the next begins is on both their nodes.
func (r room) copies(t *catalog.Table) float64 {
	nodes := float64(r.nodes)
	if !divided(t) {
		return nodes
	}
	return min(nodes, 1+float64((t.Rows/table.GroupRows+1)*disk.BlockSize)/float64(t.Bytes)*(nodes-1)/nodes)
}

// Check fails if what a job would fetch now is more than its group's caches hold.
func (p Peers) Check(ctx context.Context, state *catalog.State, j *catalog.Job) error {
	if j.WarmUp.From != "" && j.WarmUp.OnCommit {
		return nil // it starts with nothing
	}
	nodes, err := p.members(ctx, state.Serving(j.Group), member.Leaving)
	if err != nil || len(nodes) == 0 {
		return err
	}
	r := p.roomOf(nodes)
	extents, err := p.wanted(ctx, state, j.WarmUp, p.Warehouse.Contents)
	if _, need := r.measure(state, extents); err == nil && need > r.bytes {
		return fmt.Errorf("the cache of compute group '%s' is too small: the warm-up needs %s and may fill %s; add FORCE to fetch as much as fits",
			j.Group, humanize.Bytes(uint64(need)), humanize.Bytes(uint64(r.bytes)))
	}
	return err
}
