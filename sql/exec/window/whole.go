package window

import (
	"context"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/aggregate"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// whole is an aggregate over whole partitions: a GROUP BY their numbers.
type whole struct {
	node    *plan.Aggregate
	columns []int

	owners  []int32        // the partition of each row
	values  vector.Builder // of each group
	groups  []int32        // of each partition
	numbers vector.Builder
	picked  []int32
}

// numberColumn has an id that no plan uses.
var numberColumn = plan.Column{ID: -1, Type: types.Of(types.Int)}

func newWhole(b *Buffer, call plan.Call, result types.Type) *whole {
	w := &whole{node: &plan.Aggregate{
		Columns: []plan.Column{numberColumn, {Type: result}},
		Keys:    []*plan.Expr{numberColumn.Ref()},
		Calls:   []plan.Call{call},
	}}
	var input []plan.Column
	plan.EachUse(w.node, func(id plan.ColumnID) {
		if at := plan.Position(b.input, id); at >= 0 && !slices.Contains(w.columns, at) {
			w.columns, input = append(w.columns, at), append(input, b.input[at])
		}
	})
	w.node.Input = &plan.Values{Columns: append(input, numberColumn)}
	b.rowBytes += 16
	return w
}

func (w *whole) start(ctx context.Context, b *Buffer) error {
	w.owners, w.groups = resize(w.owners, len(b.rows)), vector.Resize(w.groups, len(b.partitions)-1)
	var p pacer
	for partition := range int32(len(w.groups)) {
		for at, end := b.extent(partition); at < end && !p.cancelled(ctx); at++ {
			w.owners[b.rows[at]] = partition
		}
	}
	fill := func(add func(*vector.Batch) error) error {
		return b.eachView(ctx, w.columns, len(b.rows), func(from int, view *vector.Batch) error {
			numbers := w.numbers.Ints(numberColumn.Type, view.Len)
			for k := range numbers {
				numbers[k] = int64(w.owners[from+k])
			}
			w.numbers.SetBounds(0, int64(len(w.groups)-1))
			view.Columns = append(view.Columns, w.numbers.Vector())
			return add(view)
		})
	}
	w.values.Reset(w.node.Columns[1].Type)
	return aggregate.Run(ctx, w.node, fill, func(out *vector.Batch) error {
		for k := range out.Len {
			w.groups[out.Columns[0].Int(k)] = int32(w.values.Len() + k)
		}
		w.values.AppendAll(out.Columns[1])
		return nil
	})
}

func (w *whole) next(_ context.Context, _ *Buffer, s *span, out *vector.Builder) error {
	w.picked = vector.Resize(w.picked, len(s.rows))
	for k, partition := range s.partition {
		w.picked[k] = w.groups[partition]
	}
	out.Take(w.values.Vector(), w.picked)
	return nil
}
