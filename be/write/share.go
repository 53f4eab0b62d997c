package write

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/draft"
	"github.com/cistern-db/cistern/table/merge"
)

const (
	// smallBytes is the most of a write that shares a commit, and batchBytes and batchWrites bound that commit.
	smallBytes  = 1 << 20
	batchBytes  = 16 << 20
	batchWrites = 1000
	// One batch of a table runs at a time, and those that arrive meanwhile are the next. So nobody
	// waits for company. But one slow request must not stop them: after stall, another batch may start.
	stall      = 200 * time.Millisecond
	maxBatches = 4
)

// small is a write whose rows are all in memory.
type small struct {
	load     catalog.Load
	schema   *types.Schema // of rows
	rows     *table.Rows
	rule     *merge.Rule
	numbered int64

	counts draft.Counts
	err    error
	done   chan struct{}
}

// lane is the small writes that wait for one table.
type lane struct {
	waiting []*small
	batches int // running
}

// share commits s with whichever others are waiting. Once it has joined a batch, it waits for the outcome.
func (e *Engine) share(ctx context.Context, table uint64, s *small) error {
	s.done = make(chan struct{})
	e.mu.Lock()
	l := e.lanes[table]
	if l == nil {
		l = new(lane)
		e.lanes[table] = l
	}
	l.waiting = append(l.waiting, s)
	e.drain(table, l, 1)
	e.mu.Unlock()

	stalled := time.NewTicker(stall)
	defer stalled.Stop()
	for cancelled := ctx.Done(); ; {
		select {
		case <-s.done:
			return s.err
		case <-stalled.C:
		case <-cancelled:
			cancelled = nil
		}
		e.mu.Lock()
		at := slices.Index(l.waiting, s)
		leaves := at >= 0 && ctx.Err() != nil
		if leaves {
			l.waiting = slices.Delete(l.waiting, at, at+1)
		} else if at == 0 {
			e.drain(table, l, maxBatches)
		}
		e.mu.Unlock()
		if leaves {
			return context.Cause(ctx)
		}
	}
}

// drain starts to run batches until none is left, unless so many are running. e.mu is held.
func (e *Engine) drain(table uint64, l *lane, most int) {
	if l.batches >= most {
		return
	}
	l.batches++
	first := l.batches == 1
	e.workers.Go(func() {
		for batch := e.take(table, l, true); batch != nil; batch = e.take(table, l, first) {
			err := e.runBatch(store.Errand(e.ctx), table, &batch)
			for _, s := range batch {
				// A write that failed by itself may have met the rows of one that now has no place.
				if s.err == nil || err != nil && !errors.Is(err, meta.ErrUnknown) {
					s.err = err
				}
				close(s.done)
			}
		}
	})
}

// take returns the next batch, in which no label comes twice. A spare runner takes one only if it is the last.
func (e *Engine) take(table uint64, l *lane, wanted bool) (batch []*small) {
	e.mu.Lock()
	defer e.mu.Unlock()
	size, labels := 0, map[string]bool{}
	if wanted || l.batches == 1 {
		l.waiting = slices.DeleteFunc(l.waiting, func(s *small) bool {
			if size >= batchBytes || len(batch) == batchWrites || labels[s.load.Label] {
				return false
			}
			batch, size, labels[s.load.Label] = append(batch, s), size+s.rows.Size(), s.load.Label != ""
			return true
		})
	}
	if batch == nil {
		if l.batches--; l.batches == 0 {
			delete(e.lanes, table)
		}
	}
	return batch
}

// runBatch commits a batch as one. A write whose label proves to be used leaves it, with its verdict.
func (e *Engine) runBatch(ctx context.Context, id uint64, batch *[]*small) (err error) {
	defer table.Contain(&err)
	j, err := e.Begin(ctx)
	if err != nil {
		return err
	}
	defer j.End()
	for {
		state, err := j.Latest(ctx, id)
		if err != nil {
			return err
		}
		t, err := find(state, id)
		if err != nil {
			return err
		}
		w, loads, err := applyBatch(ctx, draft.New(j.Output(id), t), *batch)
		if err != nil || len(loads) == 0 {
			return err
		}
		err = j.commit(ctx, loads[0].User, loads, w)
		switch used, isUsed := errors.AsType[*catalog.LabelUsedError](err); {
		case isUsed:
			at := slices.IndexFunc(*batch, func(s *small) bool { return s.load.Label == used.Label })
			(*batch)[at].err = err
			close((*batch)[at].done)
			*batch = slices.Delete(*batch, at, at+1)
		case errors.Is(err, draft.ErrConflict) || errors.Is(err, draft.ErrAltered):
			if err := j.Lose(ctx, id); err != nil {
				return err
			}
		default:
			return err
		}
	}
}

// applyBatch gives each write its verdict on d, and returns those that passed. Any
// conflict ends the work, for it costs no more to write so few rows again than to patch them.
func applyBatch(ctx context.Context, d *draft.Draft, batch []*small) (*work, []catalog.Load, error) {
	w, schema := &work{Draft: d, lenient: true, repeatable: true}, &d.Table().Schema
	loads := make([]catalog.Load, 0, len(batch))
	for _, s := range batch {
		if s.rule.Kind == plan.InsertOrUpdate && schema.Keyed() && s.schema.Version != schema.Version {
			s.err = draft.ErrAltered // its assignments are bound to the old columns
			continue
		}
		var rows *table.Rows
		if rows, s.err = table.Conform(s.rows, s.schema, schema); s.err != nil {
			continue
		}
		if schema.Keyed() && rows.Len() > 0 {
			w.asked, w.lenient = append(w.asked, rows), w.lenient && s.rule.Overwrites(schema)
		}
		if s.counts, s.err = d.Apply(ctx, rows, s.rule); s.err != nil {
			continue
		}
		load := s.load
		if len(batch) > 1 {
			load.Added, load.Deleted = s.counts.Added, s.counts.Deleted
		}
		loads, w.numbered = append(loads, load), max(w.numbered, s.numbered)
		if schema.Keyed() {
			if err := d.Relieve(ctx); err != nil {
				return nil, nil, err
			}
		}
	}
	return w, loads, nil
}
