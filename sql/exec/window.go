package exec

import (
	"context"
	"errors"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/rowset"
	"github.com/cistern-db/cistern/sql/exec/window"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/vector"
)

// window spreads partitions over buckets, which may spill, and makes a morsel of each bucket.
func (q *query) window(ctx context.Context, n *plan.Window, c consumer) error {
	// Made before any input is read, so that a call that cannot run is refused at once.
	first, err := window.New(n, q.BatchRows)
	if err != nil {
		return err
	}
	if len(n.Partition) == 0 {
		return q.drive(ctx, 1, func() reader {
			return func(ctx context.Context, _ int, push func(*vector.Batch) error) error {
				return q.windowSorted(ctx, n, n.Input, first, push)
			}
		}, c)
	}
	inner, columns := *q, n.Input.Output()
	if q.Disk != nil {
		disk := spill.NewBundle(q.Disk)
		defer disk.Close()
		inner.Disk = disk
	}
	buckets := make([]*rowset.Set, window.Buckets)
	for i := range buckets {
		buckets[i] = inner.newRows(columns)
		defer buckets[i].Close()
	}
	if err := q.spread(ctx, n, buckets); err != nil {
		return err
	}
	buckets = slices.DeleteFunc(buckets, func(s *rowset.Set) bool { return s.Morsels() == 0 })
	inner.Disk, inner.Workers = q.Disk, max(1, q.Workers/max(1, len(buckets)))
	return q.drive(ctx, len(buckets), func() reader {
		buffer, err := window.New(n, q.BatchRows)
		return func(ctx context.Context, i int, push func(*vector.Batch) error) error {
			if err != nil {
				return err
			}
			defer buckets[i].Close()
			return inner.windowBucket(ctx, n, buckets[i], buffer, push)
		}
	}, c)
}

// spread fills and finishes buckets.
func (q *query) spread(ctx context.Context, n *plan.Window, buckets []*rowset.Set) error {
	var keys []int
	for _, id := range n.Partition {
		keys = append(keys, plan.Position(n.Input.Output(), id))
	}
	err := q.produce(ctx, n.Input, consumer{open: func() sink {
		var spreader window.Spreader
		writers := make([]*rowset.Writer, len(buckets))
		for i, bucket := range buckets {
			writers[i] = bucket.Writer()
		}
		return collector(func(morsel int, b *vector.Batch) error {
			for i, rows := range spreader.Spread(b, keys) {
				if err := writers[i].AddRows(morsel, b, rows); err != nil {
					return err
				}
			}
			return nil
		})
	}})
	if err != nil {
		return err
	}
	return q.each(ctx, len(buckets), func(_ context.Context, _, i int) error { return buckets[i].Finish() })
}

var errNoRoom = errors.New("no room for the bucket")

// windowBucket computes a bucket in memory if it can, and else has it sorted, which may spill.
func (q *query) windowBucket(ctx context.Context, n *plan.Window, bucket *rowset.Set, buffer *window.Buffer, push func(*vector.Batch) error) error {
	if len(n.Order) == 0 {
		if err := q.windowUnsorted(ctx, bucket, buffer, push); !errors.Is(err, errNoRoom) {
			return err
		}
	}
	read := &plan.Read{Columns: n.Input.Output()}
	for _, c := range read.Columns {
		read.From = append(read.From, c.ID)
	}
	return q.within(&shared{columns: read.Columns, rows: bucket}).windowSorted(ctx, n, read, buffer, push)
}

func (q *query) windowUnsorted(ctx context.Context, bucket *rowset.Set, buffer *window.Buffer, push func(*vector.Batch) error) error {
	hold := q.Memory.Hold()
	defer hold.Release()
	defer buffer.Reset()
	for morsel := range bucket.Morsels() {
		if err := bucket.Read(morsel, buffer.Add); err != nil {
			return err
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if !hold.Try(buffer.Size()) {
			return errNoRoom
		}
	}
	return buffer.EndUnsorted(ctx, push)
}

func (q *query) windowSorted(ctx context.Context, n *plan.Window, input plan.Node, buffer *window.Buffer, push func(*vector.Batch) error) error {
	var keys []plan.SortKey
	for _, id := range n.Partition {
		keys = append(keys, plan.SortKey{Column: id})
	}
	if keys = append(keys, n.Order...); len(keys) > 0 {
		input = &plan.Sort{Input: input, Keys: keys}
	}
	hold := q.Memory.Hold()
	defer hold.Release()
	defer buffer.Reset()
	enough := false
	err := q.produce(ctx, input, inOrder(func(b *vector.Batch) error {
		if err := buffer.AddSorted(ctx, b, push); err != nil {
			enough = errors.Is(err, errEnough)
			return err
		}
		return hold.Need(max(buffer.Size(), hold.Bytes()))
	}))
	if err != nil || enough {
		return err
	}
	return buffer.EndSorted(ctx, push)
}
