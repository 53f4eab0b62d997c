package ingest

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/ingest/columnar"
	"github.com/cistern-db/cistern/ingest/mapping"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table"
)

// openColumnar finds the fields among the body's columns by name: exactly, and then ignoring case.
func (j *job) openColumnar(ctx context.Context, r *columnar.Reader, body io.Reader) (newLane func() lane, err error) {
	if j.opts.Format == Parquet {
		err = r.OpenParquet(ctx, body)
	} else {
		err = r.OpenArrow(body)
	}
	if err != nil || r.Names == nil {
		return func() lane { return new(columnarLane) }, err
	}
	var names []string
	var columns []int
	for _, name := range j.opts.Names(j.schema) {
		i := slices.Index(r.Names, name)
		if i < 0 {
			i = slices.IndexFunc(r.Names, func(other string) bool { return strings.EqualFold(other, name) })
		}
		if i >= 0 {
			names, columns = append(names, name), append(columns, i)
		} else if len(j.opts.Fields) > 0 {
			return nil, sqlerr.New(sqlerr.BadValue, "header columns names %s, but the body's columns are %s", excerpt(name), excerpt(strings.Join(r.Names, ", ")))
		}
	}
	if names == nil {
		return nil, sqlerr.New(sqlerr.BadValue, "none of the body's columns, %s, is in the table; map them in the columns header", excerpt(strings.Join(r.Names, ", ")))
	}
	m, err := j.bind(names)
	if err != nil {
		return nil, err
	}
	rowBytes := m.RowBytes() + len(names)*columnar.CellBytes
	return func() lane { return &columnarLane{job: j, reader: r, rowBytes: rowBytes, decoder: m.NewDecoder()} }, r.Select(columns)
}

// columnarLane decodes chunks of Parquet or Arrow. The zero value is that of an empty body.
type columnarLane struct {
	*job
	reader   *columnar.Reader
	rowBytes int
	chunk    columnar.Chunk
	decoder  *mapping.Decoder
	from, to int // the run
	offsets  []int32
}

func (l *columnarLane) drained() bool { return l.reader.Drained() }

func (l *columnarLane) read() (oversized bool, err error) {
	if l.reader == nil {
		return false, io.EOF
	}
	size := l.budget.laneBytes
	err = l.reader.Next(&l.chunk, func(bytes, rows int) bool { return rows == table.GroupRows || 2*bytes+rows*l.rowBytes >= size })
	return len(l.chunk.Text) > size*3/4, err
}

func (l *columnarLane) decode() (*table.Rows, mapping.Tally, error) {
	const runRows = 256
	l.decoder.Reset(l.chunk.Rows)
	for l.from = 0; l.from < l.chunk.Rows; l.from = l.to {
		l.to, l.offsets = min(l.from+runRows, l.chunk.Rows), l.offsets[:0]
		for row := l.from; row < l.to; row++ {
			l.offsets = append(l.offsets, int32(row))
		}
		l.decoder.Append(l.chunk.Text, l, l.offsets)
	}
	return l.decoder.Finish(l)
}

func (l *columnarLane) Column(field int) []convert.Span  { return l.chunk.Spans[field][l.from:l.to] }
func (l *columnarLane) Kind(field, row int) mapping.Kind { return l.chunk.Kinds[field][l.from+row] }
func (l *columnarLane) Text() []byte                     { return l.chunk.Text }
func (*columnarLane) Hint(*types.Column, []byte) string  { return "" }

func (l *columnarLane) Locate(row int) (place string, text []byte) {
	for field, spans := range l.chunk.Spans {
		if text = append(append(text, ','), spans[row].In(l.chunk.Text)...); l.chunk.Kinds[field][row] == mapping.Null {
			text = append(text, nullMarker...)
		}
	}
	return fmt.Sprint("row ", l.chunk.First+int64(row)), text[1:]
}
