package csv

import (
	"bytes"
	"slices"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/vector"
)

// runFields bounds a run, so that its text and spans stay in the CPU's cache
// while one column after another is converted.
const runFields = 4000

// FlawKind is why a record is no row.
type FlawKind uint8

// The kinds of flaw.
const (
	FieldCount FlawKind = iota
	AfterQuote          // a field has text after its closing quote
	OnlySeparators
)

// Flaw is a record that cannot be a row.
type Flaw struct {
	Kind   FlawKind
	Offset int    // of the record in the text
	Text   []byte // the record, or for AfterQuote the field
	// Fields is how many the record has, or else the number of that field.
	Fields int
}

// Splitter finds the fields of whole records, a run of rows at a time. It skips
// blank lines, and rewrites the text where a field holds quotes or escapes.
type Splitter struct {
	// RefuseEmpty makes a flaw of a record that has only separators.
	RefuseEmpty bool

	// Rows counts the rows of the run. FirstFlaw is the first record that was
	// left out of it. Flawed counts the lines of all such records, because a
	// stray quote can swallow any number of rows.
	Rows, Flawed int
	FirstFlaw    Flaw

	scanner
	fields, stride int
	spans          []convert.Span // at field*stride + row
	literal        vector.Bitmap  // by span
	offsets        []int          // by row
}

// Reset starts on a text whose rows have the given number of fields.
func (s *Splitter) Reset(d *Dialect, text []byte, fields int) {
	s.scanner, s.fields = newScanner(d, text), fields
	// An odd stride spreads a row's spans over the cache's sets.
	s.stride = min(max(runFields/fields, 16), len(text)/fields) | 1
	s.spans = slices.Grow(s.spans[:0], fields*s.stride)[:fields*s.stride]
	s.literal = s.literal.Assign(nil, len(s.spans))
	s.offsets = slices.Grow(s.offsets[:0], s.stride)[:s.stride]
}

// Next finds the next run, and reports whether there was any text left.
func (s *Splitter) Next() bool {
	s.Rows, s.Flawed = 0, 0
	clear(s.literal)
	more := s.at < len(s.text)
	var r record
	for s.Rows < s.stride && s.at < len(s.text) {
		s.next(&r, s.spans[s.Rows:], s.stride)
		switch {
		case r.end == r.start:
		case r.fields != s.fields:
			if line := s.text[r.start:r.end]; r.fields > 1 || len(bytes.TrimSpace(line)) > 0 {
				s.flaw(&r, Flaw{Kind: FieldCount, Text: line, Fields: r.fields})
			}
		case s.RefuseEmpty && r.end-r.start == (r.fields-1)*len(s.Separator):
			s.flaw(&r, Flaw{Kind: OnlySeparators, Text: s.text[r.start:r.end], Fields: r.fields})
		case !r.coded && !s.TrimQuotes || s.decode(&r):
			s.offsets[s.Rows] = r.start
			s.Rows++
		}
	}
	return more
}

func (s *Splitter) flaw(r *record, f Flaw) {
	if f.Offset = r.start; s.Flawed == 0 {
		s.FirstFlaw = f
	}
	s.Flawed += 1 + s.Lines(s.text[r.start:r.end])
}

// decode strips the quotes and escapes of the next row, and reports whether it is sound.
func (s *Splitter) decode(r *record) bool {
	for slot := s.Rows; slot < len(s.spans); slot += s.stride {
		span := &s.spans[slot]
		field := span.In(s.text)
		if len(field) < 2 {
			continue
		}
		enclosed := field[0] == s.Enclose && s.Enclose != 0
		if enclosed && s.closing(field, 0) != len(field) {
			s.flaw(r, Flaw{Kind: AfterQuote, Text: field, Fields: slot/s.stride + 1})
			for ; slot >= 0; slot -= s.stride {
				s.literal.Clear(slot)
			}
			return false
		}
		if enclosed || s.TrimQuotes && field[0] == '"' && field[len(field)-1] == '"' {
			span.Start, span.End = span.Start+1, span.End-1
			s.literal.Set(slot)
		}
		if enclosed || s.Escape != 0 {
			if end := span.Start + uint32(s.unescape(span.In(s.text), enclosed)); end != span.End {
				span.End = end
				s.literal.Set(slot)
			}
		}
	}
	return true
}

// Column returns where one field of each row of the run lies in the text.
func (s *Splitter) Column(field int) []convert.Span { return s.spans[field*s.stride:][:s.Rows] }

// Literal reports whether a field was quoted or escaped, and so is no marker.
func (s *Splitter) Literal(field, row int) bool { return s.literal.Has(field*s.stride + row) }

// Offset returns where a row of the run starts in the text.
func (s *Splitter) Offset(row int) int { return s.offsets[row] }

// Keep drops the rows of the run that rows does not select.
func (s *Splitter) Keep(rows vector.Bitmap) {
	s.Rows = 0
	for row := range rows.Rows() {
		for column := 0; column < len(s.spans); column += s.stride {
			s.spans[column+s.Rows] = s.spans[column+row]
			if s.literal.Has(column + row) {
				s.literal.Set(column + s.Rows)
			} else {
				s.literal.Clear(column + s.Rows)
			}
		}
		s.offsets[s.Rows] = s.offsets[row]
		s.Rows++
	}
}

// Fields splits one record on its own. ok is false if it is blank, has text
// after a closing quote, or has more than limit fields.
func (d *Dialect) Fields(text []byte, limit int) (fields []string, ok bool) {
	var r record
	counter := newScanner(d, text)
	if counter.next(&r, nil, 1); r.fields > limit {
		return nil, false
	}
	var s Splitter
	if s.Reset(d, bytes.Clone(text), r.fields); !s.Next() || s.Rows == 0 {
		return nil, false
	}
	for i := range r.fields {
		fields = append(fields, string(s.Column(i)[0].In(s.text)))
	}
	return fields, true
}
