package window

import (
	"context"

	"github.com/cistern-db/cistern/sql/exec/group"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// EndUnsorted gives push the results for whole partitions that Add took in any
// order, and empties b. The window has partition keys and no order.
func (b *Buffer) EndUnsorted(ctx context.Context, push func(*vector.Batch) error) error {
	defer b.Reset()
	owners, count, err := b.owners(ctx)
	if err != nil {
		return err
	}
	ends := make([]int32, count)
	for _, p := range owners {
		ends[p]++
	}
	start := int32(0)
	for p, rows := range ends {
		ends[p], start = start, start+rows
	}
	b.rows = vector.Resize(b.rows, b.len)
	for row, p := range owners {
		b.rows[ends[p]] = int32(row)
		ends[p]++
	}
	start = 0
	for _, end := range ends {
		b.startPartition(int(start))
		start = end
	}
	b.startPartition(b.len)
	return b.emit(ctx, push)
}

// owners numbers the partitions, and returns that of each row.
func (b *Buffer) owners(ctx context.Context) (owners []int32, count int, err error) {
	keyTypes := make([]types.Type, len(b.partition))
	for i, c := range b.partition {
		keyTypes[i] = b.input[c].Type
	}
	table, owners := group.New(keyTypes), make([]int32, b.len)
	err = b.eachView(ctx, b.partition, b.len, func(from int, keys *vector.Batch) error {
		table.Find(owners[from:][:keys.Len], keys.Columns, vector.Ascending(keys.Len))
		return nil
	})
	return owners, table.Len(), err
}

// eachView calls visit with some columns of the first rows, as they lie, a batch at a time.
func (b *Buffer) eachView(ctx context.Context, columns []int, rows int, visit func(from int, view *vector.Batch) error) error {
	windows := make([]vector.Window, len(columns))
	var view vector.Batch
	for from := 0; from < rows; from += vector.BatchRows {
		view = vector.Batch{Columns: view.Columns[:0], Len: min(vector.BatchRows, rows-from)}
		for i, c := range columns {
			view.Columns = append(view.Columns, windows[i].Of(b.column(c), from, from+view.Len))
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := visit(from, &view); err != nil {
			return err
		}
	}
	return nil
}
