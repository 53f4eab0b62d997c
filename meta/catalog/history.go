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
	User, Group  string `json:",omitempty"`
	Loads        []Load `json:",omitempty"`

	Added, Deleted int64   `json:",omitempty"`
	Delta          *Delta  `json:",omitempty"` // nil if no segment changed, or if it is Stored
	Stored         *Object `json:",omitempty"`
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

// history is the chain of a table's recent steps, and where the older ones are. Versions share its older links.
type history struct {
	root, last *link
	memo       *memo
	chapters   []Chapter
	forgotten  uint64 // no earlier version may be read
}

type link struct {
	previous *link
	step     Step
	contents atomic.Pointer[Contents]
	stored   *Object // in the root: its contents, unless they are set or empty
}

// memo bounds how many links keep their contents.
type memo struct {
	// turn is held to work contents out. It is a channel so that waiting for
	// another caller's fetch can be cancelled.
	turn   chan struct{}
	recent []*link
	// growing is the last contents that came of appends, with room for more. Only its length is shared.
	growing Contents
}

// with is base.With, but one append after another copies nothing.
func (m *memo) with(base Contents, deltas []*Delta) Contents {
	if len(base) == 0 || slices.ContainsFunc(deltas, func(d *Delta) bool { return len(d.Drop)+len(d.Moves)+len(d.Delete) > 0 }) {
		return base.With(deltas...)
	}
	if len(m.growing) != len(base) || &m.growing[0] != &base[0] {
		m.growing = slices.Clip(base)
	}
	for _, d := range deltas {
		for i := range d.Add {
			m.growing = append(m.growing, File{Segment: &d.Add[i]})
		}
	}
	return slices.Clip(m.growing)
}

func newHistory() history { return rooted(new(link)) }

func rooted(root *link) history {
	return history{root: root, last: root, memo: &memo{turn: make(chan struct{}, 1)}}
}

func (h history) with(s Step) history {
	h.last = &link{previous: h.last, step: s}
	return h
}

// after returns the history that ends with e, which has made t.
func (h history) after(e Edit, t *Table) history {
	schema := h.last.step.Schema
	if schema == nil || e.Kind == KindSchema || schema.Version != t.Schema.Version || schema.Partitioning != t.Schema.Partitioning {
		schema = new(t.Schema)
	}
	return h.with(Step{Edit: e, Schema: schema, Rows: t.Rows, Bytes: t.Bytes})
}

// RecentEdits returns those of the edits after a version that are in memory, oldest first.
func (t *Table) RecentEdits(after uint64) []*Edit {
	var edits []*Edit
	for _, s := range t.RecentSteps(after) {
		edits = append(edits, &s.Edit)
	}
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
	var base Contents
	l := h.last
	for ; l != nil && l.contents.Load() == nil; l = l.previous {
		if l == h.root {
			missing = append(missing, &Edit{Stored: l.stored})
		} else {
			missing = append(missing, &l.step.Edit)
		}
	}
	if l != nil {
		base = *l.contents.Load()
	}
	if len(missing) == 0 {
		return base, nil
	}
	slices.Reverse(missing)
	deltas, err := LoadDeltas(ctx, missing, fetch)
	if err != nil {
		return nil, err
	}
	if l == nil { // the root's stay, so that they are fetched once
		base, deltas = base.With(deltas[0]), deltas[1:]
		h.root.contents.Store(&base)
	}
	if h.last == h.root {
		return base, nil
	}
	c := h.memo.with(base, deltas)
	h.remember(&c)
	return c, nil
}

// remember keeps the contents of the last link.
func (h history) remember(c *Contents) {
	h.last.contents.Store(c)
	if h.memo.recent = append(h.memo.recent, h.last); len(h.memo.recent) > recentContents {
		// The oldest version goes, so that readers of the past never cost the newest its place.
		slices.SortFunc(h.memo.recent, func(a, b *link) int { return int(b.step.Version) - int(a.step.Version) })
		h.memo.recent[recentContents].contents.Store(nil)
		h.memo.recent = h.memo.recent[:recentContents]
	}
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
