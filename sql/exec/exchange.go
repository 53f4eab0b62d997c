package exec

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cistern-db/cistern/sql/exec/exchange"
	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
)

// exchange runs the input and the consumer side by side. Without a consumer, it only sends.
func (q *query) exchange(ctx context.Context, n *plan.Exchange, c *consumer) error {
	x := exchange.New(n, q.steps[n].number, exchange.Options{Mesh: q.Mesh, BatchRows: q.BatchRows, Memory: q.Memory, Guard: guard})
	defer x.Close()
	if q.operator != nil {
		defer func() { q.operator.sent.Add(x.Sent()) }()
	}
	demand := exchange.All
	if c == nil || !x.Receives() {
		demand, c = exchange.None, nil
	} else if c.mayStop {
		demand = exchange.Some
	}
	input := *q
	var err error
	if demand, input.board, err = x.Agree(ctx, demand, q.board, keyset.Crew{Workers: q.Workers, Run: q.each}); err != nil {
		return err
	}
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	// Whoever fails may leave a morsel undone, which others would wait for.
	try := func(work func() error) {
		if err := guard(work); err != nil {
			fail(err)
		}
	}
	var receivers sync.WaitGroup
	out := &outlet{ctx: ctx, fail: fail, enough: x.Drop, to: c, free: make(chan sink, q.Workers)}
	if c != nil {
		inbox, stop := x.Inbox(ctx)
		defer stop()
		for range q.Workers {
			receivers.Go(func() { try(func() error { return q.receive(inbox, out) }) })
		}
	}
	try(func() error {
		if demand == exchange.None || !x.Sends() {
			return input.pass(ctx, n.Input)
		}
		return input.send(ctx, n, x, out, demand == exchange.Some)
	})
	defer fair.Wait(ctx)()
	receivers.Wait()
	return context.Cause(ctx)
}

// receive is one worker's share of the rows that come from other nodes.
func (q *query) receive(inbox *exchange.Inbox, out *outlet) error {
	share, read := fair.Of(out.ctx), inbox.Reader()
	for {
		out.receiving.Lock() // so that morsels are numbered in the order of their messages
		message, err := inbox.Next()
		var t ticket
		if message != nil && err == nil {
			t, err = out.take()
		}
		if out.receiving.Unlock(); message == nil || err != nil {
			return err
		}
		share.AddWorkers(1)
		end := q.operator.beside()
		err = out.give(t, func(push func(*vector.Batch) error) error { return read(message, push) })
		end()
		if share.AddWorkers(-1); err != nil {
			return err
		}
	}
}

// An outlet lends a consumer's sinks to whoever has rows for it. Each loan is a
// morsel, and lasts while rows that are at hand are pushed. So no morsel waits
// for another node, and none holds up those after it.
type outlet struct {
	ctx       context.Context
	fail      context.CancelCauseFunc
	enough    func()
	to        *consumer
	receiving sync.Mutex

	free            chan sink
	mu              sync.Mutex
	opened, morsels int
}

type ticket struct {
	sink
	morsel int
}

func (o *outlet) take() (t ticket, err error) {
	if t.sink = o.open(); t.sink == nil {
		select {
		case t.sink = <-o.free:
		case <-o.ctx.Done():
			return t, context.Cause(o.ctx)
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	t.morsel = o.morsels
	o.morsels++
	return t, nil
}

// open returns a new sink if none is free and there may be more.
func (o *outlet) open() sink {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.free) > 0 || o.opened == cap(o.free) {
		return nil
	}
	o.opened++
	return o.to.open()
}

func (o *outlet) give(t ticket, fill func(push func(*vector.Batch) error) error) error {
	err := guard(func() error { return feed(o.ctx, t.sink, t.morsel, fill) })
	switch {
	case errors.Is(err, errEnough):
		o.enough()
	case err != nil:
		o.fail(err)
		return err
	}
	o.free <- t.sink
	return nil
}

// keep gives the consumer rows that this node made.
func (o *outlet) keep(b *vector.Batch) error {
	resume := fair.Wait(o.ctx)
	t, err := o.take()
	if resume(); err != nil {
		return err
	}
	return o.give(t, func(push func(*vector.Batch) error) error { return push(b) })
}

// send runs the input of an exchange.
func (q *query) send(ctx context.Context, n *plan.Exchange, x *exchange.Exchange, out *outlet, mayStop bool) error {
	all := &senders{node: n, exchange: x, mayStop: mayStop || n.Limit > 0, turns: turns{passed: make(chan struct{})}}
	var opened []*exchange.Sender
	err := q.produce(ctx, n.Input, consumer{mayStop: all.mayStop, places: &all.places, open: func() sink {
		opened = append(opened, x.Sender(out.keep))
		return &sender{senders: all, rows: opened[len(opened)-1]}
	}})
	for i := 0; i < len(opened) && err == nil; i++ {
		err = opened[i].Flush(ctx, 0, false)
	}
	if err != nil {
		return err
	}
	return x.End()
}

// senders is what the sinks of an exchange's input share.
type senders struct {
	node     *plan.Exchange
	exchange *exchange.Exchange
	mayStop  bool
	places   places
	turns    turns
	counted  atomic.Int64 // the rows of morsels that are done
}

type sender struct {
	*senders
	rows  *exchange.Sender
	ctx   context.Context
	count int64 // of this morsel's rows
}

func (s *sender) begin(ctx context.Context) { s.ctx = ctx }

func (s *sender) push(morsel int, b *vector.Batch) error {
	if err := s.rows.Add(s.ctx, b); err != nil {
		return err
	}
	if s.node.Ordered {
		if soon, now := s.rows.Due(); now || soon && s.turns.morsel.Load() == int64(morsel) {
			if err := s.flushInTurn(s.ctx, morsel); err != nil {
				return err
			}
		}
	}
	s.count += int64(b.Live.Count(b.Len))
	return s.goesOn()
}

func (s *sender) goesOn() error {
	if !s.exchange.Wanted() || s.node.Limit > 0 && s.counted.Load()+s.count >= s.node.Limit {
		return errEnough
	}
	return nil
}

func (s *sender) flushInTurn(ctx context.Context, morsel int) error {
	if err := s.turns.await(ctx, morsel); err != nil {
		return err
	}
	return s.rows.Flush(ctx, s.places.of(morsel), true)
}

func (s *sender) done(ctx context.Context, morsel int) (err error) {
	if s.node.Ordered {
		err = s.flushInTurn(ctx, morsel)
	} else if s.mayStop {
		err = s.rows.Flush(ctx, 0, true)
	}
	if err != nil {
		return err
	}
	s.counted.Add(s.count)
	if s.count = 0; s.node.Ordered {
		s.turns.pass()
	}
	return s.goesOn()
}
