package exec

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/exec/rowset"
	"github.com/cistern-db/cistern/sql/exec/scatter"
	"github.com/cistern-db/cistern/sql/exec/window"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/vector"
)

const windowBuckets = 64

// window spreads partitions over buckets, which may spill, and makes a morsel of each bucket.
func (q *query) window(ctx context.Context, n *plan.Window, c consumer) error {
	inner, columns := *q, n.Input.Output()
	if q.Disk != nil {
		disk := spill.NewBundle(q.Disk)
		defer disk.Close()
		inner.Disk = disk
	}
	buckets := make([]*rowset.Set, windowBuckets)
	if len(n.Partition) == 0 {
		buckets = buckets[:1]
	}
	for i := range buckets {
		buckets[i] = inner.newRows(columns)
		defer buckets[i].Close()
	}
	if err := q.spread(ctx, n, buckets); err != nil {
		return err
	}
	buckets = slices.DeleteFunc(buckets, func(s *rowset.Set) bool { return s.Morsels() == 0 })
	outer := *q
	var err error
	if outer.Workers, err = q.makeRoom(ctx, buckets, window.New(n, q.BatchRows)); err != nil {
		return err
	}
	inner.Disk, inner.Workers = q.Disk, q.Workers/outer.Workers
	var workers []*windower
	defer func() {
		for _, w := range workers {
			w.hold.Release()
		}
	}()
	return outer.drive(ctx, len(buckets), func() reader {
		w := &windower{query: &inner, node: n, hold: q.Memory.Hold()}
		workers = append(workers, w)
		return func(ctx context.Context, i int, push func(*vector.Batch) error) error {
			return w.compute(ctx, buckets[i], push)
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
		if len(keys) == 0 {
			return into(buckets[0]).open()
		}
		splitter := scatter.Splitter{Ways: len(buckets)}
		writers := make([]*rowset.Writer, len(buckets))
		for i, bucket := range buckets {
			writers[i] = bucket.WriterAmong(len(buckets))
		}
		return collector(func(morsel int, b *vector.Batch) error {
			for i, rows := range splitter.Split(b, keys) {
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

// makeRoom returns how many workers can hold a bucket each. The buckets go to
// disk first if they are in the way, as a partition must be in memory and they need not.
func (q *query) makeRoom(ctx context.Context, buckets []*rowset.Set, empty *window.Buffer) (workers int, err error) {
	var largest int64
	for _, bucket := range buckets {
		largest = max(largest, empty.Least(bucket.Rows())+2*bucket.Bytes())
	}
	hold := q.Memory.Hold()
	defer hold.Release()
	if workers = max(1, min(q.Workers, len(buckets))); hold.Try(int64(workers) * largest) {
		return workers, nil
	}
	err = q.each(ctx, len(buckets), func(ctx context.Context, _, i int) error { return buckets[i].Evict(ctx) })
	for workers > 1 && !hold.Try(int64(workers)*largest) {
		workers--
	}
	return workers, err
}

// A windower is one worker's instance of a Window.
type windower struct {
	*query
	node   *plan.Window
	buffer *window.Buffer
	hold   memory.Hold // only grows, as the buffer keeps its memory for the next bucket
}

// compute takes a bucket whole if there is room, and else a partition at a time.
func (w *windower) compute(ctx context.Context, bucket *rowset.Set, push func(*vector.Batch) error) error {
	defer bucket.Close()
	if w.buffer == nil {
		w.buffer = window.New(w.node, w.BatchRows)
	}
	switch fits, err := w.load(ctx, bucket); {
	case err != nil:
		return err
	case fits:
		bucket.Close()
		return w.buffer.EndUnsorted(ctx, push)
	}
	w.hold.Release()
	w.buffer = window.New(w.node, w.BatchRows)
	return w.stream(ctx, bucket, push)
}

func (w *windower) load(ctx context.Context, bucket *rowset.Set) (fits bool, err error) {
	if !w.hold.Try(max(w.buffer.Least(bucket.Rows()), w.hold.Bytes())) {
		return false, nil
	}
	w.buffer.Reserve(bucket.Rows())
	fits = true
	for morsel := 0; morsel < bucket.Morsels() && fits && err == nil; morsel++ {
		err = bucket.Read(morsel, func(b *vector.Batch) error { return cmp.Or(w.buffer.Add(b), fair.Pause(ctx)) })
		fits = w.hold.Try(max(w.buffer.Size(), w.hold.Bytes()))
	}
	if errors.Is(err, window.ErrTooLarge) {
		return false, nil
	}
	return fits, err
}

// stream brings each partition's rows together by a Sort, which can spill.
func (w *windower) stream(ctx context.Context, bucket *rowset.Set, push func(*vector.Batch) error) error {
	read := &plan.Read{Columns: w.node.Input.Output()}
	for _, c := range read.Columns {
		read.From = append(read.From, c.ID)
	}
	var input plan.Node = read
	var keys []plan.SortKey
	for _, id := range w.node.Partition {
		keys = append(keys, plan.SortKey{Column: id})
	}
	if keys = append(keys, w.node.Order...); len(keys) > 0 {
		input = &plan.Sort{Input: read, Keys: keys}
	}
	defer w.buffer.Reset()
	enough := false
	err := w.within(&shared{columns: read.Columns, rows: bucket}).produce(ctx, input, inOrder(func(b *vector.Batch) error {
		if err := w.buffer.AddSorted(ctx, b, push); err != nil {
			enough = errors.Is(err, errEnough)
			return err
		}
		return w.hold.Need(max(w.buffer.Size(), w.hold.Bytes()))
	}))
	if err != nil || enough {
		return err
	}
	return w.buffer.EndSorted(ctx, push)
}
