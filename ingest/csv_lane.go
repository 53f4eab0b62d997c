package ingest

import (
	"bytes"
	"fmt"
	"time"

	"github.com/cistern-db/cistern/ingest/csv"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

const nullMarker = `\N`

// csvLane decodes chunks of CSV.
type csvLane struct {
	*csvSource
	chunk    csv.Chunk
	splitter csv.Splitter
	columns  []convert.Column // by column of the table
	// good selects the rows of the run that have no bad value, and bad is the first such value.
	good vector.Bitmap
	bad  badValue
}

type badValue struct {
	row, field int
	reason     error // nil: there is none
}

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

func (l *csvLane) decode() ([]*vector.Vector, tally) {
	m, s := l.mapping, &l.splitter
	for _, column := range m.targets {
		if column != scratch {
			l.columns[column].Reset(m.columns[column].Type, l.rowsIn(len(l.chunk.Text), l.chunk.Lines))
		}
	}
	var t tally
	rows := 0
	// A line of separators may be a spreadsheet's empty row or a row of NULLs, unless a header has said which.
	s.RefuseEmpty = !l.opts.EmptyIsNull && !l.opts.Lenient
	for s.Reset(&l.opts.Dialect, l.chunk.Text, len(m.targets)); s.Next(); rows += s.Rows {
		t.total += int64(s.Rows + s.Flawed)
		l.convert(rows)
		if t.firstError == "" {
			t.firstError = l.describe()
		}
		if l.bad.reason != nil {
			// Converting a run again is simpler than taking rows out of every column.
			s.Keep(l.good)
			l.convert(rows)
		}
	}
	t.filtered = t.total - int64(rows)

	vectors := make([]*vector.Vector, len(m.columns))
	for i, c := range m.columns {
		if v, ok := m.defaults[i]; ok {
			vectors[i] = vector.Constant(c.Type, v, rows)
		} else {
			vectors[i] = l.columns[i].Vector()
		}
	}
	return vectors, t
}

// convert puts the run after the first rows rows of each column.
func (l *csvLane) convert(rows int) {
	l.good, l.bad = l.good.Assign(nil, l.splitter.Rows), badValue{}
	for field, column := range l.mapping.targets {
		if column == scratch {
			continue
		}
		spans, c := l.splitter.Column(field), &l.mapping.columns[column]
		l.columns[column].InUTC = l.mapping.zone == time.UTC
		l.columns[column].Truncate(rows)
		l.columns[column].Append(l.chunk.Text, spans, func(row int) types.Value {
			if !l.good.Has(row) {
				return types.Value{}
			}
			v, err := l.value(c, spans[row].In(l.chunk.Text), l.splitter.Literal(field, row))
			if err != nil {
				l.good.Clear(row)
				if l.bad.reason == nil || row < l.bad.row {
					l.bad = badValue{row, field, err}
				}
			}
			return v
		})
	}
}

// value converts any field. A literal one was quoted or escaped, which keeps it
// from being NULL in a column of text.
func (l *csvLane) value(c *types.Column, text []byte, literal bool) (types.Value, error) {
	if !c.Type.IsString() && !takesEmpty(c.Type, text) {
		if text := bytes.TrimSpace(text); len(text) == 0 || string(text) == nullMarker {
			return null(c)
		}
	} else if !literal && (string(text) == nullMarker || len(text) == 0 && l.opts.EmptyIsNull) {
		return null(c)
	}
	return l.mapping.value(c, text)
}

// takesEmpty reports whether text is empty, and that is a value of an ENUM or a SET.
func takesEmpty(t types.Type, text []byte) bool {
	if !t.IsList() || len(text) > 0 {
		return false
	}
	_, ok := convert.MemberNumber(t, text)
	return ok
}

// describe returns the first fault of the run, or "".
func (l *csvLane) describe() string {
	s, d := &l.splitter, &l.opts.Dialect
	lineAt := func(offset int) int64 { return l.chunk.Line + int64(d.Lines(l.chunk.Text[:offset])) }
	if l.bad.reason != nil && (s.Flawed == 0 || s.Offset(l.bad.row) < s.FirstFlaw.Offset) {
		c := &l.mapping.columns[l.mapping.targets[l.bad.field]]
		line, text := lineAt(s.Offset(l.bad.row)), s.Column(l.bad.field)[l.bad.row].In(l.chunk.Text)
		return withHint(fmt.Sprintf("line %d, column `%s` (%s), value %s: %v", line, c.Name, c.Type, excerpt(text), l.bad.reason),
			valueHint(d, c, text, line == 1))
	}
	if s.Flawed == 0 {
		return ""
	}
	f, want := s.FirstFlaw, len(l.mapping.targets)
	line := lineAt(f.Offset)
	switch f.Kind {
	case csv.OnlySeparators:
		return fmt.Sprintf("line %d, %s: every field is empty; %s", line, excerpt(f.Text), emptyHint)
	case csv.AfterQuote:
		where := fmt.Sprintf("field %d", f.Fields)
		if column := l.mapping.targets[f.Fields-1]; column != scratch {
			where = fmt.Sprintf("column `%s`", l.mapping.columns[column].Name)
		}
		return fmt.Sprintf("line %d, %s, value %s: text follows the closing quote; %s", line, where, excerpt(f.Text), quoteHint)
	default:
		return withHint(fmt.Sprintf("line %d, %s: found %s, expected %d", line, excerpt(f.Text), plural(f.Fields, "field"), want),
			countHint(d, f.Text, f.Fields, want, line == 1))
	}
}
