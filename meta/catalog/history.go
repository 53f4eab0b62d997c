package catalog

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

const parallelFetches = 8

// history is the chain of a table's appends. Versions share its older links.
type history struct {
	last *link
	// turn is held to flatten links. It is a channel so that waiting for
	// another caller's fetch can be cancelled.
	turn chan struct{}
}

type link struct {
	previous *link
	added    *Append
	// flat memoises every segment up to and including this link. Its spare
	// capacity goes to the first later link that is flattened.
	flat atomic.Pointer[[]Segment]
}

func newHistory() history {
	root := new(link)
	root.flat.Store(new([]Segment))
	return history{last: root, turn: make(chan struct{}, 1)}
}

func (h history) with(a *Append) history {
	return history{last: &link{previous: h.last, added: a}, turn: h.turn}
}

// Segments returns the table's segments in commit order. The caller must not
// change them. It calls fetch, concurrently, for the lists that no version of
// the table has needed yet, and costs only as much as there are new appends.
func (t *Table) Segments(ctx context.Context, fetch func(context.Context, ListObject) (SegmentList, error)) ([]Segment, error) {
	h := t.history
	if flat := h.last.flat.Load(); flat != nil {
		return slices.Clip(*flat), nil
	}
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}

	var missing []*link
	base := h.last
	for ; base.flat.Load() == nil; base = base.previous {
		missing = append(missing, base)
	}
	slices.Reverse(missing)

	lists := make([]SegmentList, len(missing))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(parallelFetches)
	for i, l := range missing {
		if l.added.List == nil {
			lists[i] = l.added.Segments
			continue
		}
		g.Go(func() (err error) {
			lists[i], err = fetch(ctx, *l.added.List)
			return err
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}

	for i, l := range missing {
		before := *base.flat.Load()
		base.flat.Store(new(slices.Clip(before)))
		l.flat.Store(new(append(before, lists[i]...)))
		base = l
	}
	return slices.Clip(*base.flat.Load()), nil
}
