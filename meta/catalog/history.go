package catalog

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	parallelFetches = 8
	// recentContents is how many versions of a table keep their contents once they are worked out.
	recentContents = 8
)

// Edit is the commit that made one version of a table.
type Edit struct {
	Version, Seq uint64
	Time         time.Time
	ID           int64
	Kind         Kind
	User, Group  string
	Loads        []Load

	Added, Deleted int64
	Delta          *Delta // nil if no segment changed, or if it is Stored
	Stored         *Object
}

// Fetch reads a Delta from the store.
type Fetch func(context.Context, Object) (*Delta, error)

// Load returns the edit's Delta, which is never nil.
func (e *Edit) Load(ctx context.Context, fetch Fetch) (*Delta, error) {
	switch {
	case e.Stored != nil:
		return fetch(ctx, *e.Stored)
	case e.Delta != nil:
		return e.Delta, nil
	}
	return new(Delta), nil
}

// history is the chain of a table's edits. Versions share its older links.
type history struct {
	last *link
	memo *memo
}

type link struct {
	previous *link
	edit     Edit
	contents atomic.Pointer[Contents] // always set in the first link
}

// memo bounds how many links keep their contents.
type memo struct {
	// turn is held to work contents out. It is a channel so that waiting for
	// another caller's fetch can be cancelled.
	turn   chan struct{}
	recent []*link
}

func newHistory() history {
	root := new(link)
	root.contents.Store(new(Contents))
	return history{last: root, memo: &memo{turn: make(chan struct{}, 1)}}
}

func (h history) with(e Edit) history {
	return history{last: &link{previous: h.last, edit: e}, memo: h.memo}
}

// RecentEdits returns those of the edits after a version that are in memory, oldest first.
func (t *Table) RecentEdits(after uint64) []*Edit {
	var edits []*Edit
	for l := t.history.last; l.previous != nil && l.edit.Version > after; l = l.previous {
		edits = append(edits, &l.edit)
	}
	slices.Reverse(edits)
	return edits
}

// Contents returns the table's rows, which the caller must not change. It calls
// fetch, concurrently, for the stored deltas since the last version that was asked for.
func (t *Table) Contents(ctx context.Context, fetch Fetch) (Contents, error) {
	h := t.history
	if c := h.last.contents.Load(); c != nil {
		return *c, nil
	}
	select {
	case h.memo.turn <- struct{}{}:
		defer func() { <-h.memo.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}

	var missing []*Edit
	base := h.last
	for ; base.contents.Load() == nil; base = base.previous {
		missing = append(missing, &base.edit)
	}
	if len(missing) == 0 {
		return *base.contents.Load(), nil
	}
	slices.Reverse(missing)
	deltas, err := LoadDeltas(ctx, missing, fetch)
	if err != nil {
		return nil, err
	}
	c := base.contents.Load().With(deltas...)
	h.last.contents.Store(&c)
	if h.memo.recent = append(h.memo.recent, h.last); len(h.memo.recent) > recentContents {
		// The oldest version goes, so that readers of the past never cost the newest its place.
		slices.SortFunc(h.memo.recent, func(a, b *link) int { return int(b.edit.Version) - int(a.edit.Version) })
		h.memo.recent[recentContents].contents.Store(nil)
		h.memo.recent = h.memo.recent[:recentContents]
	}
	return c, nil
}

// LoadDeltas returns the Delta of each edit.
func LoadDeltas(ctx context.Context, edits []*Edit, fetch Fetch) ([]*Delta, error) {
	deltas := make([]*Delta, len(edits))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(parallelFetches)
	for i, e := range edits {
		if e.Stored == nil {
			deltas[i], _ = e.Load(ctx, nil)
			continue
		}
		g.Go(func() (err error) {
			deltas[i], err = e.Load(ctx, fetch)
			return err
		})
	}
	return deltas, g.Wait()
}
