package spill

import (
	"fmt"
	"iter"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// BufferBytes is how much a Writer gathers before it writes, and so about what
// a Writer or a reader holds beyond one batch.
const BufferBytes = 64 << 10

// Writer writes batches to a new Run. It is not safe for concurrent use.
type Writer struct {
	disk    Disk
	run     Run
	encoder Encoder
	buffer  []byte
}

// NewWriter returns a Writer of rows with these columns. It takes no file until it needs one.
func NewWriter(disk Disk, columns []types.Type) *Writer {
	return &Writer{disk: disk, run: Run{columns: columns}}
}

// Write adds the live rows of b. They are read back as one batch.
func (w *Writer) Write(b *vector.Batch) error {
	rows := b.Live.Count(b.Len)
	if rows == 0 {
		return nil
	}
	w.buffer, w.run.rows = w.encoder.Append(w.buffer, b), w.run.rows+int64(rows)
	if len(w.buffer) < BufferBytes {
		return nil
	}
	return w.flush()
}

func (w *Writer) flush() (err error) {
	if len(w.buffer) == 0 {
		return nil
	}
	if w.run.file == nil {
		if w.run.file, err = w.disk.Create(); err != nil {
			return err
		}
	}
	if _, err := w.run.file.Write(w.buffer); err != nil {
		return err
	}
	w.run.extents = append(w.run.extents, extent{w.run.bytes, len(w.buffer)})
	w.run.bytes, w.buffer = w.run.bytes+int64(len(w.buffer)), w.buffer[:0]
	return nil
}

// Finish returns what was written, and ends the Writer.
func (w *Writer) Finish() (*Run, error) {
	if err := w.flush(); err != nil {
		w.Close()
		return nil, err
	}
	run := w.run
	*w = Writer{}
	return &run, nil
}

// Close drops what was written. After Finish it does nothing.
func (w *Writer) Close() { w.run.Close() }

// Run is rows on disk. Several goroutines may read it at once.
type Run struct {
	columns     []types.Type
	file        File
	extents     []extent
	rows, bytes int64
}

// An extent is whole blocks that were written at once.
type extent struct {
	at   int64
	size int
}

// Rows returns the number of rows.
func (r *Run) Rows() int64 { return r.rows }

// Bytes returns the size on disk.
func (r *Run) Bytes() int64 { return r.bytes }

// Batches yields the batches as they were written, without dead rows or
// dictionaries. Each lasts until the next. An error ends the sequence.
func (r *Run) Batches() iter.Seq2[*vector.Batch, error] {
	return func(yield func(*vector.Batch, error) bool) {
		var buffer []byte
		d := NewDecoder(r.columns)
		for _, e := range r.extents {
			buffer = vector.Resize(buffer, e.size)
			if _, err := r.file.ReadAt(buffer, e.at); err != nil {
				yield(nil, fmt.Errorf("read spilled rows: %w", err))
				return
			}
			for data := buffer; len(data) > 0; {
				var b *vector.Batch
				if b, data = d.next(data); !yield(b, nil) {
					return
				}
			}
		}
	}
}

// Close removes the rows. It may be called again, and on nil.
func (r *Run) Close() {
	if r != nil && r.file != nil {
		_ = r.file.Close() // nothing will read what a failure could lose
		r.file = nil
	}
}
