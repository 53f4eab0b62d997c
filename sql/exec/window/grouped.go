package window

import (
	"context"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/exec/group"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// EndUnsorted gives push the results for whole partitions that Add took in any order, and empties b.
func (b *Buffer) EndUnsorted(ctx context.Context, push func(*vector.Batch) error) error {
	defer b.Reset()
	ends, err := b.gather(ctx)
	if err != nil {
		return err
	}
	o, start := &b.orderer, 0
	b.peers = resize(b.peers, max(len(ends), b.len*min(len(b.order), 1))+1)[:0]
	for _, end := range ends {
		if rows := b.rows[start:end]; len(b.order) == 0 || len(rows) == 1 {
			b.startPartition(start)
		} else {
			b.partitions = append(b.partitions, int32(len(b.peers)))
			o.order(ctx, rows, start)
		}
		if start = int(end); o.cancelled(ctx) {
			return context.Cause(ctx)
		}
	}
	b.startPartition(b.len)
	return b.emit(ctx, push)
}

// gather puts the rows of each partition next to each other, and returns where each ends.
func (b *Buffer) gather(ctx context.Context) ([]int32, error) {
	var p pacer
	b.rows = resize(b.rows, b.len)
	if len(b.partition) == 0 {
		for row := 0; row < b.len && !p.cancelled(ctx); row++ {
			b.rows[row] = int32(row)
		}
		return []int32{int32(b.len)}, context.Cause(ctx)
	}
	owners, count, err := b.owners(ctx)
	if err != nil {
		return nil, err
	}
	ends := make([]int32, count)
	for row := 0; row < b.len && !p.cancelled(ctx); row++ {
		ends[owners[row]]++
	}
	start := int32(0)
	for partition, rows := range ends {
		ends[partition], start = start, start+rows
	}
	for row := 0; row < b.len && !p.cancelled(ctx); row++ {
		end := &ends[owners[row]]
		b.rows[*end] = int32(row)
		*end++
	}
	return ends, context.Cause(ctx)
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
		if err := fair.Pause(ctx); err != nil {
			return err
		}
		if err := visit(from, &view); err != nil {
			return err
		}
	}
	return nil
}
