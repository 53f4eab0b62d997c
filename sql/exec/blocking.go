package exec

import (
	"context"

	"github.com/cistern-db/cistern/sql/exec/aggregate"
	"github.com/cistern-db/cistern/sql/exec/sorter"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
)

// A collector is a sink that keeps what it is given.
type collector func(morsel int, b *vector.Batch) error

func (c collector) push(morsel int, b *vector.Batch) error { return c(morsel, b) }
func (collector) done(context.Context, int) error          { return nil }

// morselBatches is how many batches of groups make a morsel.
const morselBatches = 16

func (q *query) aggregate(ctx context.Context, n *plan.Aggregate, c consumer) error {
	var states []*aggregate.State
	err := q.produce(ctx, n.Input, consumer{open: func() sink {
		s := aggregate.New(n)
		states = append(states, s)
		return collector(func(_ int, b *vector.Batch) error { return s.Add(b) })
	}})
	if err != nil {
		return err
	}
	if states, err = q.merge(ctx, n, states); err != nil {
		return err
	}
	type morsel struct {
		state    *aggregate.State
		from, to int
	}
	var morsels []morsel
	for _, s := range states {
		for from, size := 0, morselBatches*q.BatchRows; from < s.Len(); from += size {
			morsels = append(morsels, morsel{s, from, min(from+size, s.Len())})
		}
	}
	return q.drive(ctx, len(morsels), func() reader {
		builders, groups := make([]vector.Builder, len(n.Columns)), []int32(nil)
		return func(_ context.Context, i int, push func(*vector.Batch) error) error {
			for m := morsels[i]; m.from < m.to; {
				for groups = groups[:0]; m.from < m.to && len(groups) < q.BatchRows; m.from++ {
					groups = append(groups, int32(m.from))
				}
				b, err := m.state.Output(builders, groups)
				if err != nil {
					return err
				}
				if err := push(b); err != nil {
					return err
				}
			}
			return nil
		}
	}, c)
}

// merge returns finished states that share no key.
func (q *query) merge(ctx context.Context, n *plan.Aggregate, states []*aggregate.State) ([]*aggregate.State, error) {
	if len(states) == 0 {
		states = append(states, aggregate.New(n))
	}
	// Folding into the first state moves the fewest groups. Only with many
	// workers and groups is it faster to move them all, in parallel.
	merged := []*aggregate.State{states[0]}
	if len(states) > 2 && states[0].Len() > q.BatchRows {
		merged = make([]*aggregate.State, len(states))
		for i := range merged {
			merged[i] = aggregate.New(n)
		}
	} else {
		states = states[1:]
	}
	parts := make([][][]int32, len(states))
	err := q.each(ctx, len(states), func(_ context.Context, _, i int) error {
		parts[i] = states[i].Partition(len(merged))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return merged, q.each(ctx, len(merged), func(_ context.Context, _, part int) error {
		for i, s := range states {
			merged[part].Merge(s, parts[i][part])
		}
		merged[part].Finish()
		return nil
	})
}

func (q *query) sort(ctx context.Context, n *plan.Sort, c consumer) error {
	var runs []*sorter.Run
	err := q.produce(ctx, n.Input, consumer{open: func() sink {
		run, next := sorter.NewRun(n), uint64(0)
		runs = append(runs, run)
		return collector(func(morsel int, b *vector.Batch) error {
			position := max(next, uint64(morsel)<<36)
			next = position + uint64(b.Len)
			return run.Add(b, position)
		})
	}})
	if err != nil {
		return err
	}
	err = q.each(ctx, len(runs), func(_ context.Context, _, i int) error {
		runs[i].Sort()
		return nil
	})
	if err != nil {
		return err
	}
	return q.drive(ctx, 1, func() reader {
		return func(_ context.Context, _ int, push func(*vector.Batch) error) error {
			for b := range sorter.Merge(runs, q.BatchRows) {
				if err := push(b); err != nil {
					return err
				}
			}
			return nil
		}
	}, c)
}
