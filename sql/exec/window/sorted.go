package window

import (
	"context"

	"github.com/cistern-db/cistern/sql/vector"
)

// AddSorted takes rows that come partition by partition, each in the window's
// order. It gives push the results of finished partitions now and then, so b
// holds little more than one. EndSorted must follow.
func (b *Buffer) AddSorted(ctx context.Context, batch *vector.Batch, push func(*vector.Batch) error) error {
	if err := b.Add(batch); err != nil {
		return err
	}
	b.mark()
	if len(b.partitions) < 2 || b.len < 4*b.batchRows {
		return nil
	}
	// The start of the unfinished partition serves as the end.
	last := b.partitions[len(b.partitions)-1]
	end := int(b.peers[last])
	b.rows, b.peers = b.rows[:end], b.peers[:last+1]
	if err := b.emit(ctx, push); err != nil {
		return err
	}
	var view vector.Window
	var rest vector.Builder
	for i, e := range b.exprs {
		rest.Reset(e.Type)
		rest.AppendAll(view.Of(b.column(i), end, b.len))
		b.columns[i].Reset(e.Type)
		b.columns[i].AppendAll(rest.Vector())
	}
	b.len -= end
	b.unarrange()
	b.mark()
	return nil
}

// EndSorted gives push the remaining results, and empties b.
func (b *Buffer) EndSorted(ctx context.Context, push func(*vector.Batch) error) error {
	defer b.Reset()
	if b.len == 0 {
		return nil
	}
	b.startPartition(b.len)
	return b.emit(ctx, push)
}

// mark arranges the rows that have no position yet, as they lie.
func (b *Buffer) mark() {
	for row := len(b.rows); row < b.len; row++ {
		b.rows = append(b.rows, int32(row))
		if row == 0 || b.differ(b.partition, row-1, row) {
			b.startPartition(row)
		} else if b.differ(b.order, row-1, row) {
			b.startPeers(row)
		}
	}
}

func (b *Buffer) differ(columns []int, i, j int) bool {
	for _, c := range columns {
		v := b.column(c)
		if null := !v.Valid.Has(i); null == v.Valid.Has(j) || !null && compareRows(v, i, j) != 0 {
			return true
		}
	}
	return false
}
