package exec

import (
	"context"

	"github.com/cistern-db/cistern/sql/exec/aggregate"
	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/exec/sorter"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
)

// A collector is a sink that keeps what it is given.
type collector func(morsel int, b *vector.Batch) error

func (collector) begin(context.Context)                    {}
func (c collector) push(morsel int, b *vector.Batch) error { return c(morsel, b) }
func (collector) done(context.Context, int) error          { return nil }

func (q *query) aggregate(ctx context.Context, n *plan.Aggregate, c consumer) error {
	operator := aggregate.New(n, aggregate.Options{
		Workers: q.Workers, BatchRows: q.BatchRows, Memory: q.Memory, Disk: q.Disk, Collide: q.Collide, Each: q.each,
		Pause: func() error { return fair.Pause(ctx) },
	})
	defer operator.Close()
	if operator.Streams() {
		return q.partial(ctx, n, operator, c)
	}
	err := q.produce(ctx, n.Input, consumer{open: func() sink {
		w := operator.Worker()
		return collector(func(_ int, b *vector.Batch) error { return w.Add(b) })
	}})
	if err != nil {
		return err
	}
	result, err := operator.Finish(ctx)
	if err != nil {
		return err
	}
	return q.drive(ctx, result.Morsels(), func() reader { return result.Reader() }, c)
}

func (q *query) sort(ctx context.Context, n *plan.Sort, c consumer) error {
	var runs []*sorter.Run
	defer func() {
		q.board.Publish(n.Dynamic, nil)
		for _, run := range runs {
			run.Close()
		}
	}()
	err := q.produce(ctx, n.Input, consumer{open: func() sink {
		run, next := sorter.NewRun(n, q.BatchRows, q.Memory, q.Disk), uint64(0)
		run.Board, runs = q.board, append(runs, run)
		return collector(func(morsel int, b *vector.Batch) error {
			position := max(next, uint64(morsel)<<36)
			next = position + uint64(b.Len)
			return run.Add(ctx, b, position)
		})
	}})
	if err != nil {
		return err
	}
	result, err := sorter.Finish(ctx, runs, q.each)
	if err != nil {
		return err
	}
	if c.skip != nil {
		*c.skip -= result.Skip(*c.skip)
	}
	return q.drive(ctx, result.Morsels(), func() reader { return result.Reader() }, c)
}
