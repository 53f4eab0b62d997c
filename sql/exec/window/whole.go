package window

import (
	"context"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// whole is an aggregate over whole partitions.
type whole struct {
	grouping
	owners, places []int32 // the partition and, if it matters, the position of each row
}

func newWhole(b *Buffer, call plan.Call, result types.Type) *whole {
	b.rowBytes += 16
	return &whole{grouping: newGrouping(b, call, result)}
}

func (w *whole) start(ctx context.Context, b *Buffer) error {
	if w.owners = resize(w.owners, len(b.rows)); w.ordered {
		w.places = resize(w.places, len(b.rows))
	}
	var p pacer
	partitions := len(b.partitions) - 1
	for partition := range int32(partitions) {
		for at, end := b.extent(partition); at < end && !p.cancelled(ctx); at++ {
			if w.owners[b.rows[at]] = partition; w.ordered {
				w.places[b.rows[at]] = at
			}
		}
	}
	err := w.compute(ctx, b, partitions, func(add feed) error {
		return b.eachView(ctx, w.columns, len(b.rows), func(from int, view *vector.Batch) error {
			var places []int32
			if w.ordered {
				places = w.places[from:][:view.Len]
			}
			return add(view, w.owners[from:][:view.Len], places)
		})
	})
	b.expect(longestText(w.values.Vector()))
	return err
}

func (w *whole) next(_ context.Context, _ *Buffer, s *span, out *vector.Builder) error {
	w.results(out, s.partition)
	return nil
}
