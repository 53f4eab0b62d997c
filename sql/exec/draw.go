package exec

import (
	"context"
	"time"

	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/function/random"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

func (q *query) draw(ctx context.Context, n *plan.Draw, c consumer) error {
	if n.Func == plan.Place {
		return q.place(ctx, n, c)
	}
	sequence, err := q.sequenceOf(n)
	if err != nil {
		return err
	}
	if n.Ordered() { // one worker takes the morsels in turn
		q = q.within(q.scope)
		q.Workers = 1
	}
	return q.produce(ctx, n.Input, c.after(func(next sink) sink {
		d, input := &drawer{sink: next, function: n.Func, typ: n.Column.Type, sequence: sequence}, n.Input.Output()
		if n.When != nil {
			d.when = new(expr.CompileCondition(n.When, input))
		}
		if n.Func == plan.Sleep {
			return &sleeper{drawer: d, seconds: expr.Compile([]*plan.Expr{n.Arg}, input)}
		}
		return d
	}))
}

// sequenceOf returns nil without a seed. A sequence goes on through the rounds of a recursion.
func (q *query) sequenceOf(n *plan.Draw) (*random.Sequence, error) {
	if n.Func != plan.Rand || n.Arg == nil {
		return nil, nil
	}
	seed, err := expr.Eval(n.Arg)
	sequence, _ := q.sequences.LoadOrStore(n, random.Seeded(seed.Int.Int64()))
	return sequence.(*random.Sequence), err
}

type drawer struct {
	sink
	function plan.DrawFunc
	typ      types.Type
	sequence *random.Sequence
	when     *expr.Condition

	calling vector.Bitmap
	out     vector.Builder
	batch   vector.Batch
}

// choose finds the rows of b that make a call.
func (d *drawer) choose(b *vector.Batch) error {
	if d.calling = d.calling.Assign(b.Live, b.Len); d.when == nil {
		return nil
	}
	return d.when.Keep(b, d.calling)
}

func (d *drawer) pushWith(morsel int, b *vector.Batch, drawn *vector.Vector, live vector.Bitmap) error {
	d.batch = vector.Batch{Columns: append(append(d.batch.Columns[:0], b.Columns...), drawn), Len: b.Len, Live: live}
	return d.sink.push(morsel, &d.batch)
}

func (d *drawer) push(morsel int, b *vector.Batch) error {
	if err := d.choose(b); err != nil {
		return err
	}
	if d.function == plan.Rand {
		out := d.out.Floats(d.typ, b.Len)
		clear(out)
		for row := range d.calling.Rows() {
			out[row] = d.sequence.Next()
		}
	} else {
		d.out.Reset(d.typ)
		for row := range b.Len {
			text := d.out.BeginText()
			if d.calling.Has(row) {
				text = append(text, random.UUID()...)
			}
			d.out.EndText(text)
		}
	}
	return d.pushWith(morsel, b, d.out.Vector(), b.Live)
}

// A sleeper passes on each row that waited at once, so that a LIMIT spares the rest their wait.
type sleeper struct {
	*drawer
	seconds *expr.Program
	ctx     context.Context
	ready   vector.Bitmap
}

func (s *sleeper) begin(ctx context.Context) {
	s.ctx = ctx
	s.sink.begin(ctx)
}

func (s *sleeper) push(morsel int, b *vector.Batch) error {
	if err := s.choose(b); err != nil {
		return err
	}
	args, err := s.seconds.Run(&vector.Batch{Columns: b.Columns, Len: b.Len, Live: s.calling})
	if err != nil {
		return err
	}
	zero := vector.Constant(s.typ, types.IntValue(0), b.Len)
	s.ready = s.ready.Assign(nil, b.Len)
	clear(s.ready)
	for row := range b.Len {
		if b.Live.Has(row) {
			s.ready.Set(row)
		}
		var wait time.Duration
		if s.calling.Has(row) {
			if wait, err = waitOf(args.Columns[0].Value(row)); err != nil {
				return err
			}
		}
		if wait > 0 {
			select {
			case <-time.After(wait):
			case <-s.ctx.Done():
				return context.Cause(s.ctx)
			}
		}
		if (wait > 0 || row == b.Len-1) && s.ready.Any() {
			if err := s.pushWith(morsel, b, zero, s.ready); err != nil {
				return err
			}
			clear(s.ready)
		}
	}
	return nil
}

func waitOf(seconds types.Value) (time.Duration, error) {
	const longest = 1 << 32 // seconds that fit a Duration
	if seconds.Null || seconds.Float < 0 {
		return 0, sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to sleep: the seconds must not be NULL or negative")
	}
	return time.Duration(min(seconds.Float, longest) * float64(time.Second)), nil
}
