package window

import (
	"context"
	"unsafe"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// A measure is an aggregate function as a fold.
type measure[S any] interface {
	// over returns the fold of the rows of a plain vector.
	over(v *vector.Vector) fold[S]
	// results resets out to the function's value for each of sums.
	results(out *vector.Builder, v *vector.Vector, sums []S) error
}

// moving is an aggregate over frames that are not whole partitions.
type moving[S any] struct {
	*framer
	measure measure[S]
	arg     int
	slider  slider[S]
	sums    []S
}

func newMoving(b *Buffer, w plan.WindowCall, result types.Type) function {
	call := w.Call
	switch {
	case call.Func == plan.Min || call.Func == plan.Max:
		return move(b, w, extreme{greatest: call.Func == plan.Max})
	case call.Func == plan.MinBy || call.Func == plan.MaxBy:
		return move(b, w, extremeBy{extreme{greatest: call.Func == plan.MaxBy}, b, b.keep(call.More[0])})
	case call.Distinct:
	case call.Func == plan.Count && call.Arg == nil:
		return frameSize{newFramer(b, w.Frame)}
	case call.Func == plan.Count:
		return move(b, w, count{})
	case call.Func == plan.Sum && result.Class() == types.Approximate:
		return move(b, w, floatSum{})
	case call.Func == plan.Sum:
		return move(b, w, exactSum{result})
	case call.Func >= plan.VarPop && call.Func <= plan.Corr:
		return move(b, w, statistic{call.Func, b, b.keep(call.Args()[len(call.More)])})
	case call.Func >= plan.BitAnd && call.Func <= plan.BitXor:
		return move(b, w, bitwise{call.Func, result})
	}
	return &afresh{framer: newFramer(b, w.Frame), grouping: newGrouping(b, call, result)}
}

func move[S any](b *Buffer, w plan.WindowCall, m measure[S]) function {
	if start := w.Frame.Start; start.Kind != plan.UnboundedPreceding {
		var sum S
		b.rowBytes += int64(unsafe.Sizeof(sum))
	}
	return &moving[S]{framer: newFramer(b, w.Frame), measure: m, arg: b.keep(w.Call.Arg)}
}

func (m *moving[S]) start(_ context.Context, b *Buffer) error {
	m.slider.fold = m.measure.over(b.column(m.arg))
	m.slider.restart(0)
	return nil
}

func (m *moving[S]) next(ctx context.Context, b *Buffer, s *span, out *vector.Builder) error {
	starts, ends := m.frames(b, s)
	m.sums = vector.Resize(m.sums, len(starts))
	if err := m.slider.slide(ctx, b.rows, starts, ends, m.sums); err != nil {
		return err
	}
	return m.measure.results(out, b.column(m.arg), m.sums)
}

// frameSize is COUNT(*).
type frameSize struct{ *framer }

func (f frameSize) next(_ context.Context, b *Buffer, s *span, out *vector.Builder) error {
	starts, ends := f.frames(b, s)
	slots := out.Ints(types.Of(types.BigInt), len(starts))
	for k, start := range starts {
		slots[k] = int64(ends[k] - start)
	}
	out.Tighten()
	return nil
}
