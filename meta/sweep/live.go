package sweep

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/history"
)

const parallelReads = 8

// Roots gathers what states and commits name, with no I/O.
type Roots struct {
	names    map[string]bool
	chapters map[string]catalog.Chapter
	deltas   map[catalog.Object]bool
}

// NewRoots returns none.
func NewRoots() *Roots {
	return &Roots{names: map[string]bool{}, chapters: map[string]catalog.Chapter{}, deltas: map[catalog.Object]bool{}}
}

// AddState adds every retained version of every table, dropped or not, the prepared loads and the labels.
func (r *Roots) AddState(s *catalog.State) {
	for _, t := range s.AllTables() {
		for _, c := range t.Chapters() {
			r.chapters[c.Name] = c
		}
		if _, contents := t.Folded(); contents != nil {
			r.names[contents.Name] = true // its segments are those of the last chapter's last version
		}
		for _, step := range t.RecentSteps(0) {
			r.addDelta(step.Delta, step.Stored)
		}
	}
	for _, p := range s.AllPrepared() {
		if p.Rows != nil {
			r.addDelta(p.Rows.Delta, p.Rows.Stored)
		}
	}
	for name := range s.Labels().Objects {
		r.names[name] = true
	}
}

// AddCommit adds what can be reached after c, and could not before.
func (r *Roots) AddCommit(c *catalog.Commit) {
	for _, w := range c.AllWrites() {
		r.addDelta(w.Delta, w.Stored)
	}
	if c.Fold == nil {
		return
	}
	for _, t := range c.Fold.Tables {
		for _, chapter := range t.Chapters {
			r.names[chapter.Name] = true // its segments are not new
		}
		if t.Contents != nil {
			r.names[t.Contents.Name] = true
		}
	}
	if c.Fold.Labels != nil {
		for name := range c.Fold.Labels.Objects {
			r.names[name] = true
		}
	}
}

func (r *Roots) addDelta(d *catalog.Delta, stored *catalog.Object) {
	if stored != nil {
		r.deltas[*stored] = true
	}
	if d != nil {
		for s := range d.Segments {
			r.names[s.Name] = true
		}
	}
}

// Live returns the names of all that the roots reach, or the first error: never a part of them.
func (r *Roots) Live(ctx context.Context, chapters *history.Reader, fetch catalog.Fetch) (map[string]bool, error) {
	var mu sync.Mutex
	add := func(name string) {
		mu.Lock()
		defer mu.Unlock()
		r.names[name] = true
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(parallelReads)
	for _, c := range r.chapters {
		add(c.Name)
		g.Go(func() error { return chapters.Segments(ctx, c, add) })
	}
	for o := range r.deltas {
		add(o.Name)
		g.Go(func() error {
			d, err := fetch(ctx, o)
			if err != nil {
				return err
			}
			for s := range d.Segments {
				add(s.Name)
			}
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return nil, err
	}
	return r.names, nil
}
