package sorter

import (
	"context"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/vector"
)

// maxBatchBytes ends a batch of long rows early.
const maxBatchBytes = 16 << 20

// touchEntries is how many of a cursor's records are loaded ahead at once.
const touchEntries = 128

// Merge gives push the rows of finished runs in order, and uses the runs up.
// With a Top, only that many leading rows are right.
func Merge(ctx context.Context, runs []*Run, batchRows int, push func(*vector.Batch) error) error {
	if len(runs) == 0 {
		return nil
	}
	var cursors []*cursor
	for _, r := range runs {
		if err := r.hold.Need(r.size() + r.readingSize(len(r.files))); err != nil {
			return err
		}
		cursors = append(append(cursors, &cursor{rows: r.rows}), open(r.files)...)
	}
	first := runs[0]
	builders, b := make([]vector.Builder, len(first.columns)), &vector.Batch{Columns: make([]*vector.Vector, len(first.columns))}
	var values [][]byte
	return merge(ctx, cursors, batchRows, maxBatchBytes, func(records []record) error {
		values = values[:0]
		for _, r := range records {
			values = append(values, r.bytes[r.keySize:])
		}
		for i, c := range first.columns {
			ReadColumn(&builders[i], c.Type, values)
			b.Columns[i] = builders[i].Vector()
		}
		b.Len = len(records)
		return push(b)
	})
}

type record struct {
	bytes    []byte
	keySize  uint32
	position uint64
}

// merge gives visit the cursors' records in order, some at a time, and closes the cursors.
func merge(ctx context.Context, all []*cursor, maxRows, maxBytes int, visit func([]record) error) error {
	defer func() {
		for _, c := range all {
			c.close()
		}
	}()
	var cursors []*cursor // in the order of their first rows
	for _, c := range all {
		if err := c.fill(); err != nil {
			return err
		}
		if len(c.entries) > 0 {
			cursors = append(cursors, c)
		}
	}
	order := func(c, d *cursor) int { return compare(&c.rows, &c.entries[0], &d.rows, &d.entries[0]) }
	slices.SortFunc(cursors, order)
	var records []record
	for size := 0; len(cursors) > 0; {
		c := cursors[0]
		if len(c.entries)%touchEntries == 0 {
			c.touch(c.entries[1:min(len(c.entries), touchEntries+1)])
		}
		e := &c.entries[0]
		records, size = append(records, record{c.record(e), e.keySize, e.position}), size+int(e.size)
		// Filling a cursor overwrites its records, so they go first.
		if c.entries = c.entries[1:]; len(c.entries) == 0 || len(records) == maxRows || size >= maxBytes {
			if err := fair.Pause(ctx); err != nil {
				return err
			}
			if err := visit(records); err != nil {
				return err
			}
			if err := c.fill(); err != nil {
				return err
			}
			if records, size = records[:0], 0; len(c.entries) == 0 {
				cursors = cursors[1:]
				continue
			}
		}
		if len(cursors) > 1 && order(cursors[1], c) < 0 {
			at, _ := slices.BinarySearchFunc(cursors[2:], c, order)
			copy(cursors, cursors[1:at+2])
			cursors[at+1] = c
		}
	}
	return nil
}
