package exec

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/vector"
)

// errEnough is how a sink says that it needs no more rows.
var errEnough = errors.New("enough rows")

// guard turns a panic into an error, so that a bug fails one query.
func guard(f func() error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			slog.Error("query panicked", "panic", r, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", r)
		}
	}()
	return f()
}

// each calls task for 0 up to n, in rising order of start, on up to Workers
// goroutines.
func (q *query) each(ctx context.Context, n int, task func(ctx context.Context, worker, i int) error) error {
	var next atomic.Int64
	work := func(ctx context.Context, worker int) error {
		for i := int(next.Add(1) - 1); i < n; i = int(next.Add(1) - 1) {
			if err := fair.Pause(ctx); err != nil {
				return err
			}
			if err := task(ctx, worker, i); err != nil {
				return err
			}
		}
		return nil
	}
	if min(n, q.Workers) <= 1 {
		return work(ctx, 0)
	}
	if q.operator != nil {
		var end func()
		work, end = q.operator.inParallel(work)
		defer end()
	}
	share := fair.Of(ctx)
	share.AddWorkers(min(n, q.Workers) - 1) // the caller only waits
	defer share.AddWorkers(1)
	g, ctx := errgroup.WithContext(ctx)
	for worker := range min(n, q.Workers) {
		g.Go(func() error {
			defer share.AddWorkers(-1)
			return guard(func() error { return work(ctx, worker) })
		})
	}
	return g.Wait()
}

// A reader is one worker's instance of a source. It gives push a morsel's batches.
type reader func(ctx context.Context, morsel int, push func(*vector.Batch) error) error

// feed gives s one morsel, whose batches come from fill.
func feed(ctx context.Context, s sink, morsel int, fill func(push func(*vector.Batch) error) error) error {
	s.begin(ctx)
	err := fill(func(b *vector.Batch) error {
		if err := fair.Pause(ctx); err != nil {
			return err
		}
		return s.push(morsel, b)
	})
	if err == nil || errors.Is(err, errEnough) {
		return s.done(ctx, morsel)
	}
	return err
}

// drive runs a pipeline.
//
// If the consumer may stop early, morsels are read in growing waves, and a wave
// is always completed. So LIMIT 10 reads one morsel, and what a query reads does
// not depend on timing: a repeat finds all of it in the cache.
func (q *query) drive(ctx context.Context, morsels int, open func() reader, c consumer) error {
	var readers []reader
	var sinks []sink
	var enough atomic.Bool
	wave := morsels
	if c.mayStop {
		wave = 1
	}
	for first := 0; first < morsels && !enough.Load(); first, wave = first+wave, min(2*wave, 8*q.Workers) {
		wave = min(wave, morsels-first)
		for len(sinks) < min(wave, q.Workers) {
			readers, sinks = append(readers, open()), append(sinks, c.open())
		}
		err := q.each(ctx, wave, func(ctx context.Context, worker, i int) error {
			morsel := first + i
			err := feed(ctx, sinks[worker], morsel, func(push func(*vector.Batch) error) error { return readers[worker](ctx, morsel, push) })
			if errors.Is(err, errEnough) {
				enough.Store(true)
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
