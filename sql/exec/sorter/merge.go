package sorter

import (
	"context"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/vector"
)

// touchEntries is how many records are loaded ahead at once.
const touchEntries = 128

// merge gives push the rows of all files in order.
func (r *Result) merge(ctx context.Context, out *decoder, push func(*vector.Batch) error) error {
	var files []file
	for _, run := range r.runs {
		if err := run.hold.Need(run.readingSize(len(run.files))); err != nil {
			return err
		}
		files = append(files, run.files...)
	}
	return merge(ctx, open(files), out.rows, maxBatchBytes, func(records []record) error {
		for _, r := range records {
			out.values = append(out.values, r.bytes[r.keySize:])
		}
		return push(out.batch())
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
		records, size = append(records, record{c.record(e), e.keySize, e.words[positionWord]}), size+int(e.size)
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
