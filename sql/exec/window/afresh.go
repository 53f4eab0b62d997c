package window

import (
	"context"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/vector"
)

// afresh is an aggregate that is no fold, such as a list of the frame's values.
// It reads every row of each frame.
type afresh struct {
	*framer
	grouping
	sets  []int32 // of each position in the span; neighbours with one frame share a set
	taken []vector.Builder

	rows, numbers, places []int32 // that wait to be fed
}

// start keeps the frames of one span small enough together.
func (f *afresh) start(ctx context.Context, b *Buffer) error {
	var s span
	widest := int32(0)
	for s.advance(&b.arrangement, vector.BatchRows) {
		starts, ends := f.frames(b, &s)
		for k, start := range starts {
			widest = max(widest, ends[k]-start)
		}
		if err := fair.Pause(ctx); err != nil {
			return err
		}
	}
	frameBytes := int64(widest) * int64(listedRowBytes+len(f.node.Calls[0].Separator))
	for _, c := range f.columns {
		frameBytes += min(int64(widest)*longestText(b.column(c)), int64(len(b.column(c).Data)))
	}
	b.expect(2 * frameBytes)
	return nil
}

func (f *afresh) next(ctx context.Context, b *Buffer, s *span, out *vector.Builder) error {
	starts, ends := f.frames(b, s)
	f.sets = vector.Resize(f.sets, len(starts))
	err := f.compute(ctx, b, len(starts), func(add feed) error {
		for k, start := range starts {
			if k > 0 && start == starts[k-1] && ends[k] == ends[k-1] {
				f.sets[k] = f.sets[k-1]
				continue
			}
			f.sets[k] = int32(k)
			for at := start; at < ends[k]; at++ {
				f.rows, f.numbers, f.places = append(f.rows, b.rows[at]), append(f.numbers, int32(k)), append(f.places, at)
				if len(f.rows) < vector.BatchRows {
					continue
				}
				if err := f.flush(ctx, b, add); err != nil {
					return err
				}
			}
		}
		return f.flush(ctx, b, add)
	})
	if err == nil {
		f.results(out, f.sets)
	}
	return err
}

func (f *afresh) flush(ctx context.Context, b *Buffer, add feed) error {
	rows, numbers, places := f.rows, f.numbers, f.places
	f.rows, f.numbers, f.places = rows[:0], numbers[:0], places[:0]
	if err := fair.Pause(ctx); err != nil || len(rows) == 0 {
		return err
	}
	f.taken = vector.Resize(f.taken, len(f.columns))
	view := vector.Batch{Len: len(rows)}
	for i, c := range f.columns {
		view.Columns = append(view.Columns, f.taken[i].Take(b.column(c), rows))
	}
	return add(&view, numbers, places)
}
