// Package upkeep decides when to archive records, make checkpoints, abort overdue
// loads and clean the store. One compute node at a time does it all.
package upkeep

import (
	"context"
	"errors"
	"log/slog"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/history"
	"github.com/cistern-db/cistern/meta/hold"
	"github.com/cistern-db/cistern/store"
)

const (
	tick = 100 * time.Millisecond
	// archiveEvery leaves three of the five seconds for the write.
	archiveEvery = 2 * time.Second
	// A checkpoint is made at once when the records since the last one come to either of these.
	tailBytes   = 4 << 20
	tailRecords = 8192
	// So it is for a table with history of this weight: a short record may leave a long list of partitions.
	tailWeight = 2 * tailRecords
	// The longest intervals, which a short retention scales down to as little as shortest.
	checkpointEvery = 5 * time.Minute
	cleanEvery      = time.Hour
	shortest        = time.Second
	// idleCleanEvery finds what changes no state: old error logs, and writes that landed late.
	idleCleanEvery = 12 * time.Hour
	// rest times its duration must pass after a round, unless etcd needs a checkpoint.
	rest = 10
	// A round that has failed is repeated after between shortest and longestRetry.
	longestRetry = time.Minute
)

// Start runs upkeep whenever this node can claim it, until stop, which waits for it.
func Start(w *meta.Warehouse) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() { Run(ctx, w) })
	return func() {
		cancel()
		wg.Wait()
	}
}

// Run is Start for a caller with a context. The jobs run side by side, so that a slow one holds up no other.
func Run(ctx context.Context, w *meta.Warehouse) {
	w.Lead(ctx, "upkeep", func(ctx context.Context) {
		now := time.Now()
		var wg sync.WaitGroup
		wg.Go(func() { repeat(ctx, "archive", archiveEvery, (&archiver{w: w}).round) })
		wg.Go(func() { repeat(ctx, "checkpoint", tick, (&checkpointer{w: w, pace: pace{ended: now}}).round) })
		wg.Go(func() {
			repeat(store.Background(ctx), "clean-up", shortest, (&cleaner{w: w, pace: pace{ended: now}}).round)
		})
		wg.Go(func() {
			repeat(ctx, "abort", shortest, func(ctx context.Context) error { return abortOverdue(ctx, w) })
		})
		wg.Wait()
	})
}

func repeat(ctx context.Context, job string, every time.Duration, round func(context.Context) error) {
	for pause := every; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if err := round(ctx); err == nil {
			pause = every
		} else if ctx.Err() == nil {
			slog.Warn("upkeep failed and will try again", "job", job, "error", err)
			pause = min(max(2*pause, shortest), longestRetry)
		}
	}
}

// interval returns a quarter of the shortest retention in s, within shortest and longest.
func interval(s *catalog.State, longest time.Duration) time.Duration {
	for _, db := range s.Databases() {
		longest = min(longest, db.Retention()/4)
	}
	for _, d := range s.AllDropped() {
		longest = min(longest, s.Retention(d.Table)/4)
	}
	return max(longest, shortest)
}

// pace keeps a job from taking more than its share of a node.
type pace struct {
	ended time.Time
	took  time.Duration
}

func (p *pace) rested(atLeast time.Duration) bool {
	return time.Since(p.ended) >= max(atLeast, rest*p.took)
}

func (p *pace) run(job func() error) error {
	began := time.Now()
	if err := job(); err != nil {
		return err
	}
	p.ended, p.took = time.Now(), time.Since(began)
	return nil
}

type archiver struct {
	w    *meta.Warehouse
	done uint64
}

func (a *archiver) round(ctx context.Context) (err error) {
	if seq := a.w.Latest().Seq; seq > a.done {
		if err = a.w.Archive(ctx, seq); err == nil {
			a.done = seq
		}
	}
	return err
}

type checkpointer struct {
	w *meta.Warehouse
	pace
	known  bool
	seq    uint64 // of the last checkpoint
	bytes  int64  // LogBytes when it was begun
	looked time.Time
}

func (c *checkpointer) round(ctx context.Context) (err error) {
	if !c.known {
		if c.seq, err = c.w.Checkpointed(ctx); err != nil {
			return err
		}
		c.known = true
	}
	if due, err := c.due(ctx); !due {
		return err
	}
	bytes := c.w.LogBytes()
	if err := c.run(func() error { return c.w.CheckpointLightly(ctx) }); err != nil {
		return err
	}
	c.bytes, c.known = bytes, false
	return nil
}

func (c *checkpointer) due(ctx context.Context) (bool, error) {
	s := c.w.Latest()
	if c.w.LogBytes()-c.bytes >= tailBytes || s.Seq >= c.seq+tailRecords {
		return true, nil
	}
	if time.Since(c.looked) < shortest {
		return false, nil
	}
	c.looked = time.Now()
	if slices.ContainsFunc(s.AllTables(), func(t *catalog.Table) bool { return history.Weight(t) >= tailWeight }) {
		return true, nil
	}
	if !c.rested(shortest) {
		return false, nil
	}
	if s.Seq > c.seq && c.rested(interval(s, checkpointEvery)) {
		return true, nil
	}
	return c.w.ExpiryDue(ctx)
}

type cleaner struct {
	w *meta.Warehouse
	pace
	// What the last clean-up began with. Unless it changes, another would find nothing.
	checkpoint uint64
	survey     hold.Survey
	// A short interval stays until the horizon has passed the last state that asked for
	// it, because a database or a dropped table is gone before its objects are.
	every          time.Duration
	asked, horizon uint64
}

func (c *cleaner) round(ctx context.Context) error {
	s := c.w.Latest()
	if every := interval(s, cleanEvery); every <= c.every || c.every == 0 || c.horizon > c.asked {
		c.every, c.asked = every, s.Seq
	}
	wait := c.every
	if c.survey == nil { // a node that never lives for an hour must get round to it too
		wait = min(wait, 2*checkpointEvery)
	}
	if !c.rested(wait) {
		return nil
	}
	checkpoint, err := c.w.Checkpointed(ctx)
	if err != nil {
		return err
	}
	survey, err := c.w.Survey(ctx)
	if err != nil || checkpoint == c.checkpoint && reflect.DeepEqual(survey, c.survey) && !c.rested(idleCleanEvery) {
		return err
	}
	return c.run(func() error {
		swept, err := c.w.Clean(ctx)
		if err == nil {
			c.checkpoint, c.survey, c.horizon = checkpoint, survey, swept.Horizon
		}
		return err
	})
}

func abortOverdue(ctx context.Context, w *meta.Warehouse) error {
	for _, p := range w.Latest().AllPrepared() {
		if time.Now().Before(p.Deadline) {
			continue
		}
		err := w.Commit(ctx, catalog.Change{AbortPrepared: &catalog.AbortPrepared{ID: p.ID, Reason: "it was not committed before its timeout"}})
		if err != nil && !errors.Is(err, catalog.ErrNotPrepared) {
			return err
		}
	}
	return nil
}
