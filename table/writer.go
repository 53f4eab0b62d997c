package table

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/table/keys"
	"github.com/cistern-db/cistern/table/segment"
)

var errAborted = errors.New("the write was aborted")

// Writer turns rows into segments in the store. After any error, a caller's cancelled context included,
// every call fails with that error.
//
// However large the load and however many goroutines feed it, a Writer holds at
// most fileBuffers segments, queueBytes of row groups and one group more, and the
// scratch memory of the few that were encoded at once.
type Writer struct {
	columns   []types.Column
	key       []int // positions among columns
	splinters int
	// failed ends, with the first error as its cause, when the Writer stops.
	failed context.Context
	fail   context.CancelCauseFunc
	join   func(context.Context) // makes the uploads as urgent as a caller
	queue  *queue
	files  *files
	stats  catalog.Stats

	encoders freeList[segment.Encoder]
	groups   freeList[segment.Group]
}

// NewWriter returns a Writer of rows that have the given columns. It names each
// segment by newName, and indexes it by the columns whose ids are key, if there are any.
// The caller must defer Abort.
func NewWriter(st Storage, columns []types.Column, key []int32, newName func() string) *Writer {
	w := &Writer{columns: columns, splinters: max(st.Splinters, 1), stats: catalog.Stats{}}
	for _, id := range key {
		w.key = append(w.key, slices.IndexFunc(columns, func(c types.Column) bool { return c.ID == id }))
	}
	var uploads context.Context
	uploads, w.join = store.Shared(context.Background())
	w.failed, w.fail = context.WithCancelCause(uploads)
	w.files = newFiles(w.failed, w.fail, st.Disk, columns, newName)
	w.queue = newQueue(w.failed, func(g *segment.Group) error {
		defer w.groups.put(g)
		w.count(g)
		return w.files.add(g)
	})
	return w
}

// do runs one of w's calls. Since a cancelled caller stops the whole Writer,
// everything that waits need only watch w.failed.
func (w *Writer) do(ctx context.Context, call func() error) error {
	w.join(ctx)
	if ctx.Err() != nil {
		w.fail(context.Cause(ctx))
	}
	if w.failed.Err() == nil {
		defer context.AfterFunc(ctx, func() { w.fail(context.Cause(ctx)) })()
		if err := call(); err != nil {
			w.fail(err)
		}
	}
	return context.Cause(w.failed)
}

// WriteGroup encodes a vector for each column, on the calling goroutine, as one
// row group, or as several if they are too much for one. It does not keep them.
//
// It is for concurrent use. Rows land in the order of seq, which takes each of
// 0, 1, 2... once, also for a group without rows. A call may wait for those with
// a lower seq, so they must not depend on its returning.
func (w *Writer) WriteGroup(ctx context.Context, seq int, columns []*vector.Vector) error {
	return w.do(ctx, func() error { return w.writeGroup(seq, columns) })
}

func (w *Writer) writeGroup(seq int, columns []*vector.Vector) error {
	rows := 0
	if len(columns) > 0 {
		rows = columns[0].Len
	}
	if err := w.checkShape(columns, rows); err != nil {
		return err
	}
	return w.queue.run(seq, encodingCost(columns, rows), func() ([]*segment.Group, error) {
		return w.encode(columns, rows)
	})
}

func (w *Writer) checkShape(columns []*vector.Vector, rows int) error {
	if rows > 0 && len(columns) != len(w.columns) || slices.ContainsFunc(columns, func(v *vector.Vector) bool { return v.Len != rows }) {
		return fmt.Errorf("a write needs %d columns of %d rows", len(w.columns), rows)
	}
	return nil
}

// encodingCost estimates the memory that encoding takes: the result, and the
// copies of one column at a time on its way there.
func encodingCost(columns []*vector.Vector, rows int) int {
	total, largest := 0, 0
	for _, v := range columns {
		if rows > 0 {
			size := v.PlainSize(0, rows)
			total, largest = total+size, max(largest, size)
		}
	}
	return total + 2*min(largest, groupBytes)
}

func (w *Writer) encode(columns []*vector.Vector, rows int) ([]*segment.Group, error) {
	encoder := w.encoders.get()
	defer w.encoders.put(encoder)
	var groups []*segment.Group
	windows, part := make([]vector.Window, len(columns)), make([]*vector.Vector, len(columns))
	for from := 0; from < rows; {
		if err := context.Cause(w.failed); err != nil {
			return nil, err
		}
		// Parts are even, so that a little over the limit does not leave a sliver.
		parts := max((rows-from+GroupRows-1)/GroupRows, w.splinters-len(groups))
		to, _ := fit(columns, from, from+(rows-from+parts-1)/parts, groupBytes)
		to = max(to, from+1)
		for i, v := range columns {
			part[i] = windows[i].Of(v, from, to)
		}
		g := w.groups.get()
		if err := encoder.Encode(g, w.columns, part); err != nil {
			return nil, err
		}
		if g.Hashes = g.Hashes[:0]; w.key != nil {
			g.Hashes = keys.Of(Pick(part, w.key)...).Hashes(g.Hashes)
		}
		groups, from = append(groups, g), to
	}
	return groups, nil
}

// Finish follows the last write. It returns the segments, in the order of their
// rows, once all are durable in the store. No rows make no segments.
func (w *Writer) Finish(ctx context.Context) (segments []catalog.Segment, err error) {
	err = w.do(ctx, func() error {
		if err := w.queue.close(); err != nil {
			return err
		}
		segments, err = w.files.finish()
		return err
	})
	if err != nil {
		return nil, err
	}
	return segments, nil
}

// Abort wakes blocked callers, cancels uploads and waits for them, so that none
// lands after the caller has deleted its segments. It deletes nothing itself, so
// it is harmless after Finish.
func (w *Writer) Abort() { w.files.stop(errAborted) }
