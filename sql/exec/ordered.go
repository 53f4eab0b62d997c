package exec

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
)

// inOrder returns a consumer that gives emit the rows of all workers, one call
// at a time, in the order of their morsels. A worker that is ahead keeps at
// most maxAhead batches, so a slow emit holds back the pipeline.
func inOrder(emit func(*vector.Batch) error) consumer {
	t := &turns{emit: emit, passed: make(chan struct{})}
	return consumer{open: func() sink { return &orderedSink{turns: t} }}
}

// maxAhead covers a morsel of a scan. One of a join or a window may be any size.
const maxAhead = 64

type turns struct {
	emit   func(*vector.Batch) error
	morsel atomic.Int64 // whose turn it is
	enough atomic.Bool  // emit has returned errEnough

	mu     sync.Mutex
	passed chan struct{} // closed and replaced when the turn passes
}

func (t *turns) await(ctx context.Context, morsel int) error {
	for {
		t.mu.Lock()
		passed := t.passed
		t.mu.Unlock()
		if t.morsel.Load() == int64(morsel) {
			return nil
		}
		select {
		case <-passed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (t *turns) pass() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.morsel.Add(1)
	close(t.passed)
	t.passed = make(chan struct{})
}

// send needs the turn.
func (t *turns) send(b *vector.Batch) error {
	if t.enough.Load() {
		return errEnough
	}
	err := t.emit(b)
	t.enough.Store(errors.Is(err, errEnough))
	return err
}

type orderedSink struct {
	*turns
	ctx   context.Context
	held  []*vector.Batch
	spare []*vector.Compactor // the memory of held, and of batches already sent
}

func (s *orderedSink) begin(ctx context.Context) { s.ctx = ctx }

func (s *orderedSink) push(morsel int, b *vector.Batch) error {
	if len(s.held) == maxAhead {
		if err := s.await(s.ctx, morsel); err != nil {
			return err
		}
	}
	if s.enough.Load() {
		return errEnough
	}
	if len(s.spare) == len(s.held) {
		s.spare = append(s.spare, new(vector.Compactor))
	}
	compactor := s.spare[len(s.held)]
	switch {
	case s.morsel.Load() == int64(morsel):
		s.held = append(s.held, compactor.Compact(b))
		return s.flush()
	case b.Live == nil:
		s.held = append(s.held, compactor.Take(b, vector.Ascending(b.Len)))
	default:
		s.held = append(s.held, compactor.Compact(b))
	}
	return nil
}

func (s *orderedSink) flush() error {
	held := s.held
	s.held = s.held[:0]
	for _, b := range held {
		if err := s.send(b); err != nil {
			return err
		}
	}
	return nil
}

func (s *orderedSink) done(ctx context.Context, morsel int) error {
	if err := s.await(ctx, morsel); err != nil {
		return err
	}
	if err := s.flush(); err != nil && !errors.Is(err, errEnough) {
		return err
	}
	if s.pass(); s.enough.Load() {
		return errEnough
	}
	return nil
}

// limit turns its input into one morsel.
func (q *query) limit(ctx context.Context, n *plan.Limit, c consumer) error {
	return q.drive(ctx, 1, func() reader {
		return func(ctx context.Context, _ int, push func(*vector.Batch) error) error {
			if n.Count == 0 {
				return nil
			}
			skip, left := n.Offset, n.Count
			var window batchWindow
			input := inOrder(func(b *vector.Batch) error {
				from := min(skip, int64(b.Len))
				count := min(left, int64(b.Len)-from)
				if skip, left = skip-from, left-count; count == 0 {
					return nil
				}
				if err := push(window.of(b.Columns, int(from), int(from+count))); err != nil || left > 0 {
					return err
				}
				return errEnough
			})
			input.mayStop, input.skip = true, &skip
			return q.produce(ctx, n.Input, input)
		}
	}, c)
}

// A batchWindow is a reusable view of consecutive rows of several columns.
type batchWindow struct {
	windows []vector.Window
	batch   vector.Batch
}

func (w *batchWindow) of(columns []*vector.Vector, from, to int) *vector.Batch {
	w.windows = vector.Resize(w.windows, len(columns))
	w.batch = vector.Batch{Columns: w.batch.Columns[:0], Len: to - from}
	for i, v := range columns {
		w.batch.Columns = append(w.batch.Columns, w.windows[i].Of(v, from, to))
	}
	return &w.batch
}
