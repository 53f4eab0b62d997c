package keyset

import (
	"context"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/vector"
)

// Crew spreads a loop over workers. The zero value is the calling goroutine alone.
type Crew struct {
	Workers int
	// Divided means that other nodes may hold other parts of the rows.
	Divided bool
	// Run calls task for 0 up to n, with a worker below Workers, until one fails or ctx ends.
	Run func(ctx context.Context, n int, task func(ctx context.Context, worker, i int) error) error
}

// shareRows is the fewest rows that are worth a worker.
const shareRows = 32 * vector.BatchRows

// Parts returns how many workers, up to most, n rows keep busy.
func (c Crew) Parts(n, most int) int { return max(1, min(c.Workers, most, n/shareRows)) }

// Split calls a task for each of steps, in as many runs of consecutive steps as
// there are parts. It stops when ctx ends.
func (c Crew) Split(ctx context.Context, steps, parts int, open func(part int) (task func(step int))) error {
	run := func(ctx context.Context, _, part int) error {
		task := open(part)
		for step := steps * part / parts; step < steps*(part+1)/parts; step++ {
			if err := fair.Pause(ctx); err != nil {
				return err
			}
			task(step)
		}
		return nil
	}
	if parts == 1 {
		return run(ctx, 0, 0)
	}
	return c.Run(ctx, parts, run)
}

// Block is some rows of a long column: a batch's worth from First on, which is a multiple of 64.
type Block struct {
	First, Len int
	Mask       vector.Bitmap // the rows that count; a part of the column's mask

	rows    []int32
	windows []vector.Window
	columns []*vector.Vector
}

// Rows lists the rows of Mask, counting from First.
func (b *Block) Rows() []int32 { return b.Mask.List(&b.rows, b.Len) }

// Of returns the block's part of each column. The result lasts until the next call.
func (b *Block) Of(columns ...*vector.Vector) []*vector.Vector {
	b.windows, b.columns = vector.Resize(b.windows, len(columns)), b.columns[:0]
	for i, v := range columns {
		b.columns = append(b.columns, b.windows[i].Of(v, b.First, b.First+b.Len))
	}
	return b.columns
}

// Blocks is Split over those blocks of n rows in which mask selects any.
func (c Crew) Blocks(ctx context.Context, n int, mask vector.Bitmap, parts int, open func(part int) func(*Block)) error {
	return c.Split(ctx, (n+vector.BatchRows-1)/vector.BatchRows, parts, func(part int) func(int) {
		task, b := open(part), new(Block)
		return func(step int) {
			b.First = step * vector.BatchRows
			b.Len = min(vector.BatchRows, n-b.First)
			if b.Mask = mask[b.First/64:][:vector.Words(b.Len)]; b.Mask.Any() {
				task(b)
			}
		}
	})
}
