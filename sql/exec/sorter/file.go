package sorter

import (
	"context"
	"iter"

	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// fanIn is how many files of one size are merged into a larger one, which
// bounds the files and buffers of the last merge.
const fanIn = 32

// A file is sorted records on disk, as rows of fileColumns.
type file struct {
	*spill.Run
	merges int // that its records have been through
}

// fileColumns are the fields of a record.
var fileColumns = []types.Type{types.Of(types.String), types.Of(types.BigInt), types.Of(types.BigInt)}

// spill moves r's rows to a file.
func (r *Run) spill(ctx context.Context) error {
	if r.count == 0 {
		return nil
	}
	sorted, err := r.sorted(ctx)
	if err != nil {
		return err
	}
	f, err := r.write(ctx, []*cursor{{rows: sorted}})
	if err != nil {
		return err
	}
	r.files = append(r.files, file{Run: f})
	r.clear()
	for from := len(r.files) - fanIn; from >= 0 && r.files[from].merges == r.files[len(r.files)-1].merges; from = len(r.files) - fanIn {
		if err := r.hold.Need(r.readingSize(fanIn)); err != nil {
			return err
		}
		if f, err = r.write(ctx, open(r.files[from:])); err != nil {
			return err
		}
		for _, old := range r.files[from:] {
			old.Close()
		}
		r.files = append(r.files[:from], file{f, r.files[from].merges + 1})
	}
	r.hold.Release()
	return nil
}

// readingSize returns the memory of cursors over so many of r's files.
func (r *Run) readingSize(files int) int64 {
	return int64(files) * int64(3*spill.BufferBytes+r.longest)
}

func (r *Run) write(ctx context.Context, cursors []*cursor) (*spill.Run, error) {
	w := spill.NewWriter(r.disk, fileColumns)
	defer w.Close()
	var out [3]vector.Builder
	b := &vector.Batch{Columns: make([]*vector.Vector, len(out))}
	err := merge(ctx, cursors, vector.BatchRows, spill.BufferBytes, func(records []record) error {
		b.Len = len(records)
		out[0].Reset(fileColumns[0])
		keySizes, positions := out[1].Ints(fileColumns[1], b.Len), out[2].Ints(fileColumns[2], b.Len)
		for k, record := range records {
			keySizes[k], positions[k] = int64(record.keySize), int64(record.position)
			out[0].AppendText(record.bytes)
		}
		out[1].Tighten()
		for i := range out {
			b.Columns[i] = out[i].Vector()
		}
		return w.Write(b)
	})
	if err != nil {
		return nil, err
	}
	return w.Finish()
}

// A cursor is the next rows of a sorted sequence: all of them, or one batch of a file.
type cursor struct {
	rows
	next   func() (*vector.Batch, error, bool)
	stop   func()
	buffer []entry
}

func open(files []file) (cursors []*cursor) {
	for _, f := range files {
		c := &cursor{}
		c.next, c.stop = iter.Pull2(f.Batches())
		cursors = append(cursors, c)
	}
	return cursors
}

// fill reads more rows if c has none left.
func (c *cursor) fill() error {
	if len(c.entries) > 0 || c.next == nil {
		return nil
	}
	b, err, ok := c.next()
	if !ok || err != nil {
		return err
	}
	records := b.Columns[0]
	c.buffer = vector.Resize(c.buffer, b.Len)
	c.entries, c.chunks = c.buffer, append(c.chunks[:0], records.Data)
	for row := range c.entries {
		record, keySize := records.Text(row), uint32(b.Columns[1].Int(row))
		c.entries[row] = entry{
			words: [3]uint64{positionWord: uint64(b.Columns[2].Int(row))},
			place: place{at: uint32(records.Offsets[row])}, keySize: keySize, size: uint32(len(record)),
		}
		c.entries[row].setPrefix(record[:keySize])
	}
	return nil
}

func (c *cursor) close() {
	if c.stop != nil {
		c.stop()
	}
}
