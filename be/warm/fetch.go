package warm

import (
	"context"
	"errors"
	"slices"
	"sort"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/cache/place"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/table"
)

// stepExtents are fetched together, so that adjacent ones make one request.
const stepExtents = 512

func divided(t *catalog.Table) bool { return t.Bytes > place.SharedBytes }

// share returns the node's among itself and its peers that are Serving. Taking a node from a list only
// adds to the shares of the others, so this holds its share whichever of the rest come or go first.
func (w *Warmer) share(ctx context.Context) (place.Share, error) {
	self := w.Warehouse.Self()
	peers, err := w.others(ctx, self)
	share := place.Share{Nodes: []string{self.Addr}}
	for _, n := range peers {
		if n.Phase == member.Serving {
			share.Nodes = append(share.Nodes, n.Addr)
		}
	}
	return share, err
}

// fetch caches the node's share of those extents that are still in their tables, in order, until it has filled room.
func (w *Warmer) fetch(ctx context.Context, extents []api.Extent, room int64) (err error) {
	defer table.Contain(&err)
	if len(extents) == 0 {
		return nil
	}
	for lost := 0; ; {
		err = w.holding(store.Background(ctx), extents, func(ctx context.Context, state *catalog.State) error {
			return w.fetchAt(ctx, state, extents, room)
		})
		if errors.Is(err, store.ErrNotFound) && lost < passes { // a clean-up has taken what was replaced meanwhile
			lost++
		} else if !errors.Is(err, errPurged) {
			return err
		}
	}
}

func (w *Warmer) fetchAt(ctx context.Context, state *catalog.State, extents []api.Extent, room int64) error {
	share, err := w.share(ctx)
	if err != nil {
		return err
	}
	f := fetcher{Warmer: w, state: state, share: share, needs: map[string][]disk.Range{}}
	if err := f.find(ctx, extents); err != nil {
		return err
	}
	for step := range slices.Chunk(extents, stepExtents) {
		ranges, err := f.cut(ctx, step)
		if err != nil {
			return err
		}
		cost := func(n int) int64 { return w.Storage.Disk.Cost(slices.Values(ranges[:n]), room) }
		all := cost(len(ranges))
		if all > room {
			return w.Storage.Disk.Fetch(ctx, ranges[:sort.Search(len(ranges), func(i int) bool { return cost(i+1) > room })]...)
		}
		if err := w.Storage.Disk.Fetch(ctx, ranges...); err != nil {
			return err
		}
		room -= all
	}
	return nil
}

// fetcher is one call of fetch.
type fetcher struct {
	*Warmer
	state    *catalog.State
	share    place.Share
	segments map[string]*catalog.Segment // nil for one that has left its table
	needs    map[string][]disk.Range     // of the segments that have been cut
}

// find reads the tables' lists of segments, as a query would have to.
func (f *fetcher) find(ctx context.Context, extents []api.Extent) error {
	f.segments = map[string]*catalog.Segment{}
	tables := map[*catalog.Table]bool{}
	for _, e := range extents {
		if t := f.state.TableByID(e.Table); t != nil {
			tables[t], f.segments[e.Segment] = true, nil
		}
	}
	for t := range tables {
		contents, err := f.contents(ctx, t)
		if err != nil {
			return err
		}
		for _, file := range contents {
			if _, wanted := f.segments[file.Name]; wanted {
				f.segments[file.Name] = file.Segment
			}
		}
	}
	return nil
}

func (w *Warmer) contents(ctx context.Context, t *catalog.Table) (catalog.Contents, error) {
	return t.Contents(ctx, w.Storage.Fetch)
}

// cut returns what the node needs of some extents, with each segment's footer before its first.
func (f *fetcher) cut(ctx context.Context, extents []api.Extent) (ranges []disk.Range, _ error) {
	fresh, byTable := map[string]bool{}, map[uint64][]*catalog.Segment{}
	for _, e := range extents {
		if s := f.segments[e.Segment]; s != nil && f.needs[s.Name] == nil && !fresh[s.Name] {
			fresh[s.Name], byTable[e.Table] = true, append(byTable[e.Table], s)
		}
	}
	for id, segments := range byTable {
		if err := f.survey(ctx, f.state.TableByID(id), segments); err != nil {
			return nil, err
		}
	}
	for _, e := range extents {
		needs := f.needs[e.Segment]
		if fresh[e.Segment] {
			fresh[e.Segment], ranges = false, append(ranges, needs[0])
		}
		for _, r := range needs {
			// In blocks, so that room can end within a segment.
			for at, end := max(r.Offset, e.Offset), min(r.Offset+r.Size, e.Offset+e.Size); at < end; {
				next := min(end, (at/disk.BlockSize+1)*disk.BlockSize)
				ranges, at = append(ranges, disk.Range{Object: r.Object, Offset: at, Size: next - at}), next
			}
		}
	}
	return ranges, nil
}

// survey notes what the node needs of some segments of t. It reads footers only if that is less than all.
func (f *fetcher) survey(ctx context.Context, t *catalog.Table, segments []*catalog.Segment) error {
	var shared []*catalog.Segment
	for _, s := range segments {
		if divided(t) && len(f.share.Nodes) > 1 && s.Size > disk.BlockSize {
			shared = append(shared, s)
			continue
		}
		o, body := disk.Object{Name: s.Name, Size: s.Size}, s.Size-s.FooterSize
		f.needs[s.Name] = []disk.Range{{Object: o, Offset: body, Size: s.FooterSize}, {Object: o, Size: body}}
	}
	var key []int32
	if t.Schema.Keyed() && place.Rank(f.share.Nodes, func(addr string) string { return addr }, t.ID)[0] == f.share.Nodes[f.share.Self] {
		key = t.Schema.Key
	}
	needs, err := f.Storage.Needs(ctx, shared, f.share, key)
	for i := range needs {
		f.needs[shared[i].Name] = needs[i]
	}
	return err
}
