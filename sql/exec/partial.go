package exec

import (
	"cmp"
	"context"

	"github.com/cistern-db/cistern/sql/exec/aggregate"
	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
)

// partial runs an aggregate whose workers pass on their groups when they hold many, and at the end.
func (q *query) partial(ctx context.Context, n *plan.Aggregate, operator *aggregate.Operator, c consumer) error {
	var workers []*aggregate.Worker
	parts := sequence{to: c}
	err := parts.run(func(c consumer) error {
		return q.produce(ctx, n.Input, c.after(func(next sink) sink {
			workers = append(workers, operator.Worker())
			return &grouper{sink: next, worker: workers[len(workers)-1]}
		}))
	})
	if err != nil {
		return err
	}
	return parts.run(func(c consumer) error {
		return q.drive(ctx, len(workers), func() reader {
			return func(_ context.Context, i int, push func(*vector.Batch) error) error { return workers[i].Pass(push) }
		}, c)
	})
}

type grouper struct {
	sink
	worker *aggregate.Worker
	ctx    context.Context
}

func (g *grouper) begin(ctx context.Context) {
	g.ctx = ctx
	g.sink.begin(ctx)
}

func (g *grouper) push(morsel int, b *vector.Batch) error {
	return g.worker.AddAndPass(b, func(groups *vector.Batch) error { return cmp.Or(g.sink.push(morsel, groups), fair.Pause(g.ctx)) })
}
