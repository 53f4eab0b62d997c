package columnar

import (
	"fmt"
	"io"

	"github.com/cistern-db/cistern/ingest/mapping"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/vector"
)

// CellBytes is the memory of a cell in a Chunk, apart from its text.
const CellBytes = 9

// Chunk is some rows as text.
type Chunk struct {
	Text  []byte
	Rows  int
	First int64 // the number of its first row in the body, from 1
	// Spans and Kinds are by field, then row.
	Spans [][]convert.Span
	Kinds [][]mapping.Kind
}

// Select says which of Names are the fields of a row. It comes before any Next.
func (r *Reader) Select(columns []int) (err error) {
	defer r.explain(&err)
	for _, i := range columns {
		r.fields = append(r.fields, r.Names[i])
	}
	r.next, err = r.open(columns)
	return err
}

// Drained reports whether every row has been returned.
func (r *Reader) Drained() bool { return r.ended }

// Next reads rows into c's memory until it is full, given its bytes and rows. At the end the error is io.EOF.
func (r *Reader) Next(c *Chunk, full func(bytes, rows int) bool) (err error) {
	defer r.explain(&err)
	c.Text, c.Rows, c.First = c.Text[:0], 0, r.rows+1
	c.Spans, c.Kinds = vector.Resize(c.Spans, len(r.fields)), vector.Resize(c.Kinds, len(r.fields))
	for field := range r.fields {
		c.Spans[field], c.Kinds[field] = c.Spans[field][:0], c.Kinds[field][:0]
	}
	for !r.ended && (c.Rows == 0 || !full(len(c.Text), c.Rows)) {
		if r.at == r.end {
			if err := r.nextBatch(); err != nil {
				return err
			}
			continue
		}
		for field, spell := range r.spellers {
			start := len(c.Text)
			var kind mapping.Kind
			if c.Text, kind = spell(c.Text, r.at); len(c.Text) > 2*MaxBatchBytes {
				return errBuffer
			}
			c.Spans[field] = append(c.Spans[field], convert.Span{Start: uint32(start), End: uint32(len(c.Text))})
			c.Kinds[field] = append(c.Kinds[field], kind)
		}
		r.at, r.rows, c.Rows = r.at+1, r.rows+1, c.Rows+1
	}
	if c.Rows == 0 {
		return io.EOF
	}
	return nil
}

func (r *Reader) nextBatch() error {
	batch, err := r.next()
	if r.ended = err == io.EOF; r.ended { //nolint:errorlint // a failure that wraps io.EOF is not the end
		return nil
	} else if err != nil {
		return err
	}
	r.at, r.end, r.spellers = 0, int(batch.NumRows()), r.spellers[:0]
	for _, name := range r.fields {
		found := batch.Schema().FieldIndices(name)
		if len(found) != 1 {
			return fmt.Errorf("the rows from %d on have %d columns named %s", r.rows+1, len(found), mapping.Excerpt(name))
		}
		spell, err := spellerOf(batch.Column(found[0]))
		if err != nil {
			return fmt.Errorf("column %s: %w", mapping.Excerpt(name), err)
		}
		r.spellers = append(r.spellers, spell)
	}
	return nil
}
