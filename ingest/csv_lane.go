package ingest

import (
	"fmt"

	"github.com/cistern-db/cistern/ingest/csv"
	"github.com/cistern-db/cistern/ingest/mapping"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table"
)

// csvLane decodes chunks of CSV.
type csvLane struct {
	*csvSource
	chunk    csv.Chunk
	splitter csv.Splitter
	decoder  *mapping.Decoder
	line     int64 // that was last located
}

func (l *csvLane) drained() bool { return l.reader.Drained() }

func (l *csvLane) read() (oversized bool, err error) {
	if l.reader.Drained() {
		l.bufferBytes = 0
	}
	buffer := l.chunk.Text
	if buffer == nil {
		buffer = make([]byte, 0, l.bufferBytes)
	}
	if l.chunk, err = l.reader.Next(buffer, l.room); err != nil {
		return false, err
	}
	oversized = len(l.chunk.Text) > l.budget.laneBytes/2
	if !oversized {
		l.bufferBytes = len(l.chunk.Text) + len(l.chunk.Text)/8
	}
	return oversized, nil
}

func (l *csvLane) decode() (*table.Rows, mapping.Tally, error) {
	s := &l.splitter
	l.decoder.Reset(l.rowsIn(len(l.chunk.Text), l.chunk.Lines))
	// A line of separators may be a spreadsheet's empty row or a row of NULLs, unless a header has said which.
	s.RefuseEmpty = !l.opts.EmptyIsNull && !l.opts.Lenient
	for s.Reset(&l.opts.Dialect, l.chunk.Text, l.fields); s.Next(); {
		l.decoder.Append(l.chunk.Text, l, s.Offsets)
		for _, f := range s.Flaws {
			l.decoder.Reject(f.Offset, f.Lines, func() string { return l.describe(f) })
		}
	}
	return l.decoder.Finish(l)
}

func (l *csvLane) Column(field int) []convert.Span { return l.splitter.Column(field) }

func (l *csvLane) Kind(field, row int) mapping.Kind {
	if l.splitter.Null(field, row, l.opts.EmptyIsNull) {
		return mapping.Null
	}
	return mapping.Text
}

func (l *csvLane) Text() []byte { return l.chunk.Text }

func (l *csvLane) Locate(offset int) (place string, text []byte) {
	lines, text := l.splitter.Locate(offset)
	l.line = l.chunk.Line + int64(lines)
	return fmt.Sprint("line ", l.line), text
}

func (l *csvLane) Hint(c *types.Column, value []byte) string {
	return valueHint(&l.opts.Dialect, c, value, l.line == 1)
}

func (l *csvLane) describe(f csv.Flaw) string {
	switch f.Kind {
	case csv.OnlySeparators:
		return fmt.Sprintf("%s: every field is empty; %s", excerpt(f.Text), emptyHint)
	case csv.AfterQuote:
		where := fmt.Sprintf("field %d", f.Fields)
		if c := l.mapping.Column(f.Fields - 1); c != nil {
			where = fmt.Sprintf("column `%s`", c.Name)
		}
		return fmt.Sprintf("%s, value %s: text follows the closing quote; %s", where, excerpt(f.Text), quoteHint)
	default:
		return withHint(fmt.Sprintf("%s: found %s, expected %d", excerpt(f.Text), plural(f.Fields, "field"), l.fields),
			countHint(&l.opts.Dialect, f.Text, f.Fields, l.fields, l.line == 1))
	}
}
