package window

import (
	"context"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
)

// none stands for a row where there is none.
const none = -1

// take resets out to the given rows of v, with NULL for none.
func take(out *vector.Builder, v *vector.Vector, rows []int32) {
	takeOr(out, v, rows, func(int) { out.AppendNull() })
}

// takeOr resets out to the given rows of v, and calls missing to append the k-th if it is none.
func takeOr(out *vector.Builder, v *vector.Vector, rows []int32, missing func(k int)) {
	out.Reset(v.Type)
	from := 0
	for k, row := range rows {
		if row == none {
			if from < k {
				out.Append(v, rows[from:k])
			}
			missing(k)
			from = k + 1
		}
	}
	out.Append(v, rows[from:])
}

// A shift is LAG or LEAD.
type shift struct {
	by            int64
	arg, fallback int
	rows          []int32
}

func newShift(b *Buffer, call plan.WindowCall) *shift {
	f := &shift{by: min(call.N, maxOffset), arg: b.keep(call.Call.Arg), fallback: none}
	if call.Func == plan.Lag {
		f.by = -f.by
	}
	if more := call.Call.More; len(more) > 0 && (more[0].Op != plan.OpConst || !more[0].Value.Null) {
		f.fallback = b.keep(more[0])
	}
	return f
}

func (*shift) start(context.Context, *Buffer) error { return nil }

func (f *shift) next(_ context.Context, b *Buffer, s *span, out *vector.Builder) error {
	f.rows = vector.Resize(f.rows, len(s.rows))
	for k, partition := range s.partition {
		from, to := b.extent(partition)
		f.rows[k] = b.rowWithin(int64(s.from)+int64(k)+f.by, from, to)
	}
	if f.fallback == none {
		take(out, b.column(f.arg), f.rows)
	} else {
		takeOr(out, b.column(f.arg), f.rows, func(k int) { out.Append(b.column(f.fallback), s.rows[k:k+1]) })
	}
	return nil
}

func (a *arrangement) rowWithin(position int64, from, to int32) int32 {
	if position < int64(from) || position >= int64(to) {
		return none
	}
	return a.rows[position]
}

// nth is FIRST_VALUE, LAST_VALUE or NTH_VALUE.
type nth struct {
	*framer
	call plan.WindowCall
	arg  int
	rows []int32
}

func (f *nth) next(_ context.Context, b *Buffer, s *span, out *vector.Builder) error {
	starts, ends := f.frames(b, s)
	f.rows = vector.Resize(f.rows, len(s.rows))
	for k, from := range starts {
		position := int64(from)
		switch f.call.Func {
		case plan.LastValue:
			position = int64(ends[k]) - 1
		case plan.NthValue:
			position += min(f.call.N, maxOffset) - 1
		default:
		}
		f.rows[k] = b.rowWithin(position, from, ends[k])
	}
	take(out, b.column(f.arg), f.rows)
	return nil
}
