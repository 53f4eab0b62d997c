package maintain

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/compact"
	"github.com/cistern-db/cistern/table/draft"
)

const (
	// tidyEvery is for a table that is never quiet, though most of its partitions may be.
	tidyEvery    = time.Minute
	longestRetry = time.Minute
	// coreShare gives a merge one core in so many to encode on.
	coreShare = 4
)

// pace is how a class is looked after.
type pace struct {
	every, quiet time.Duration
	tables       int // at once
}

var paces = [...]pace{
	compact.Small: {every: 200 * time.Millisecond, quiet: time.Second, tables: 4},
	compact.Large: {every: 500 * time.Millisecond, quiet: 1500 * time.Millisecond, tables: 1},
}

// watch is what a patrol knows of a table.
type watch struct {
	id, version uint64
	commits     int64     // since it was last quiet and tidy
	written     time.Time // when the last of them was seen
	// untidy is since when the node's group has left work in it, or zero.
	untidy  time.Time
	changed bool // since the last plan
	backoff time.Duration
	retry   time.Time
}

// see notes a version. Only a group that writes a table compacts it: it has the segments
// in its cache, and a group that only reads pays nothing.
func (w *watch) see(t *catalog.Table, group string, now time.Time) {
	steps := t.RecentSteps(w.version)
	var commits int64
	if w.version > 0 {
		commits = int64(t.Version-w.version) - int64(len(steps)) // they have left memory unseen
	}
	ours := commits > 0
	for _, s := range steps {
		if ours = ours || s.Group == group; s.Kind == catalog.KindData {
			commits++
		}
	}
	if commits > 0 {
		w.commits, w.written = w.commits+commits, now
	}
	if ours && w.untidy.IsZero() && slices.Contains(t.Writers, group) {
		w.untidy = now
	}
	w.version, w.changed = t.Version, true
}

// goal says whether the table is worth a plan, and for what.
func (w *watch) goal(p pace, now time.Time) (compact.Goal, bool) {
	if w.untidy.IsZero() || now.Before(w.retry) {
		return compact.Goal{}, false
	}
	goal := compact.Goal{Commits: w.commits, Quiet: now.Sub(w.written) >= p.quiet}
	goal.Tidy = goal.Quiet || now.Sub(w.untidy) >= tidyEvery
	return goal, goal.Tidy || w.changed
}

func (w *watch) reached(goal compact.Goal, now time.Time) {
	w.changed, w.backoff = false, 0
	switch {
	case goal.Quiet:
		if w.untidy = (time.Time{}); w.commits >= compact.Handful {
			w.commits = 0
		}
	case goal.Tidy:
		w.untidy = now
	}
}

// patrol merges one class of segments as that falls due. Until then it only looks at the node's own state.
func (m *Maintainer) patrol(ctx context.Context, class compact.Class) {
	p, watches := paces[class], map[uint64]*watch{}
	var seen uint64
	for pause(ctx, p.every) == nil {
		state, now := m.Warehouse.Latest(), time.Now()
		if state.Seq != seen {
			seen = state.Seq
			tables := state.AllTables()
			for _, t := range tables {
				if watches[t.ID] == nil {
					watches[t.ID] = &watch{id: t.ID}
				}
				if w := watches[t.ID]; w.version != t.Version {
					w.see(t, m.Group, now)
				}
			}
			if len(watches) > len(tables) {
				maps.DeleteFunc(watches, func(id uint64, _ *watch) bool { return state.TableByID(id) == nil })
			}
		}
		var due []*watch
		for _, w := range watches {
			if _, ok := w.goal(p, now); ok {
				due = append(due, w)
			}
		}
		_ = draft.Each(ctx, due, p.tables, func(ctx context.Context, w *watch) error {
			if m.Warehouse.Latest().Group(m.Group).Suspended {
				return nil // it stays due
			}
			m.patrolling.Add(1)
			defer m.patrolling.Add(-1)
			goal, _ := w.goal(p, now)
			switch done, err := m.pursue(ctx, w.id, class, goal); {
			case err == nil && done || errors.Is(err, catalog.ErrNoTable):
				w.reached(goal, now)
			case err != nil && ctx.Err() == nil:
				w.backoff = min(max(2*w.backoff, p.every), longestRetry)
				w.retry = time.Now().Add(w.backoff)
				slog.Warn("a compaction has failed, and will be tried again", "table", w.id, "error", err)
			}
			return nil
		})
	}
}

// pursue does what is due in one table, unless another is at it.
func (m *Maintainer) pursue(ctx context.Context, id uint64, class compact.Class, goal compact.Goal) (done bool, err error) {
	defer table.Contain(&err)
	unpin := m.Warehouse.Pin()
	_, contents, err := m.contents(ctx, m.Warehouse.Latest(), id)
	if unpin(); err != nil || len(compact.Plan(contents, class, goal)) == 0 {
		return true, err
	}
	release, ok, err := m.claim(ctx, id, class)
	if !ok || err != nil {
		return false, err
	}
	defer release()
	defer m.Busy()()
	merges, err := m.plan(ctx, id, func(_ context.Context, _ *catalog.Table, files catalog.Contents) ([]compact.Merge, error) {
		return compact.Plan(files, class, goal), nil
	})
	if err != nil {
		return false, err
	}
	c := compaction{Maintainer: m, table: id, encoders: max(1, runtime.GOMAXPROCS(0)/coreShare), admit: m.Queue}
	for _, batch := range compact.Batches(merges, class.Limit()) {
		if complete, err := c.run(ctx, batch); !complete || err != nil {
			return false, err
		}
	}
	return true, nil
}
