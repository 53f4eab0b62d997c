package exec

import (
	"context"

	"github.com/cistern-db/cistern/sql/exec/join"
	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/vector"
)

func (q *query) join(ctx context.Context, n *plan.Join, c consumer) error {
	if n.Dependent {
		return sqlerr.Unsupported("This form of correlated subquery")
	}
	build := join.New(n, join.Options{BatchRows: q.BatchRows, Memory: q.Memory, Disk: q.Disk, Collide: q.Collide}).Build()
	defer build.Close()
	if err := q.produce(ctx, n.Right, consumer{open: func() sink { return &builder{build: build} }}); err != nil {
		return err
	}
	crew := keyset.Crew{Workers: q.Workers, Run: q.each, Divided: q.Mesh != nil}
	table, spilled, err := build.Finish(ctx, crew)
	if err != nil {
		return err
	}
	if spilled != nil {
		defer spilled.Close()
		return q.joinOnDisk(ctx, n, spilled, c)
	}
	defer func() {
		for _, k := range n.Keys {
			q.board.Publish(k.Dynamic, nil)
		}
	}()
	if err := table.Publish(ctx, crew, q.board); err != nil {
		return err
	}
	return q.probe(ctx, n, table, c)
}

// probe yields what the left rows make, and then the right rows that stand alone.
func (q *query) probe(ctx context.Context, n *plan.Join, table *join.Table, c consumer) error {
	parts := sequence{to: c}
	if table.NeedsProbe() {
		err := parts.run(func(c consumer) error {
			return q.produce(ctx, n.Left, c.after(func(next sink) sink { return &prober{sink: next, prober: table.Prober()} }))
		})
		if err != nil {
			return err
		}
	}
	return parts.run(func(c consumer) error {
		return q.drive(ctx, table.RestMorsels(), func() reader {
			p := table.Prober()
			return func(_ context.Context, morsel int, push func(*vector.Batch) error) error { return p.Rest(morsel, push) }
		}, c)
	})
}

func (q *query) joinOnDisk(ctx context.Context, n *plan.Join, s *join.Spilled, c consumer) error {
	if err := q.produce(ctx, n.Left, inOrder(func(b *vector.Batch) error { return s.Add(ctx, b) })); err != nil {
		return err
	}
	partitions, err := s.Finish()
	if err != nil {
		return err
	}
	return q.drive(ctx, partitions, func() reader { return s.Partition }, c)
}

type builder struct {
	build *join.Build
	ctx   context.Context
	add   func(morsel int, b *vector.Batch) error
}

func (s *builder) begin(ctx context.Context) {
	if ctx != s.ctx {
		s.ctx, s.add = ctx, s.build.Adder(ctx)
	}
}

func (s *builder) push(morsel int, b *vector.Batch) error     { return s.add(morsel, b) }
func (s *builder) done(ctx context.Context, morsel int) error { return s.build.Done(ctx, morsel) }

type prober struct {
	sink
	prober *join.Prober
	ctx    context.Context
}

func (p *prober) begin(ctx context.Context) {
	p.ctx = ctx
	p.sink.begin(ctx)
}

func (p *prober) push(morsel int, b *vector.Batch) error {
	return p.prober.Probe(p.ctx, b, func(out *vector.Batch) error { return p.sink.push(morsel, out) })
}
