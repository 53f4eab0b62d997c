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
	// Lines is how many it has: a stray quote can swallow any number of rows.
	Lines int
}

// Splitter finds the fields of whole records, a run of rows at a time. It skips
// blank lines, and rewrites the text where a field holds quotes or escapes.
type Splitter struct {
	// RefuseEmpty makes a flaw of a record that has only separators.
	RefuseEmpty bool

	// Rows counts the rows of the run, and Offsets says where each starts. Flaws are the
	// records that were left out of it, and Flawed counts their lines.
	Rows, Flawed int
	Offsets      []int32
	Flaws        []Flaw

	scanner
	fields, stride int
	spans          []convert.Span // at field*stride + row
	literal        vector.Bitmap  // by span
	// made has the offset of its record for each delimiter that an escape was rewritten to.
	made []int
	// line is how many lines come before located.
	line, located int
}

// Reset starts on a text whose rows have the given number of fields.
func (s *Splitter) Reset(d *Dialect, text []byte, fields int) {
	s.scanner, s.fields = newScanner(d, text), fields
	// An odd stride spreads a row's spans over the cache's sets.
	s.stride = min(max(runFields/fields, 16), len(text)/fields) | 1
	s.spans = slices.Grow(s.spans[:0], fields*s.stride)[:fields*s.stride]
	s.literal = s.literal.Assign(nil, len(s.spans))
	s.Offsets, s.made, s.line, s.located = slices.Grow(s.Offsets[:0], s.stride), s.made[:0], 0, 0
}

// Next finds the next run, and reports whether there was any text left.
func (s *Splitter) Next() bool {
	s.Rows, s.Flawed, s.Offsets, s.Flaws = 0, 0, s.Offsets[:0], s.Flaws[:0]
	clear(s.literal)
	more := s.at < len(s.text)
	var r record
	for s.Rows+len(s.Flaws) < s.stride && s.at < len(s.text) {
		s.next(&r, s.spans[s.Rows:], s.stride)
		switch {
		case r.end == r.start:
		case r.fields != s.fields:
			if line := s.text[r.start:r.end]; r.fields > 1 || len(bytes.TrimSpace(line)) > 0 {
				s.flaw(&r, Flaw{Kind: FieldCount, Text: line, Fields: r.fields})
			}
		case s.RefuseEmpty && r.end-r.start == (r.fields-1)*len(s.Separator):
			s.flaw(&r, Flaw{Kind: OnlySeparators, Text: s.text[r.start:r.end], Fields: r.fields})
		case !r.coded && !s.TrimQuotes && (!s.MySQL || s.Enclose == 0) || s.decode(&r):
			s.Rows, s.Offsets = s.Rows+1, append(s.Offsets, int32(r.start))
		}
	}
	return more
}

func (s *Splitter) flaw(r *record, f Flaw) {
	f.Offset, f.Lines = r.start, 1+s.Lines(s.text[r.start:r.end])
	s.Flaws, s.Flawed = append(s.Flaws, f), s.Flawed+f.Lines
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
		if s.MySQL {
			s.decodeMySQL(r, slot, enclosed)
		} else if enclosed || s.Escape != 0 {
			s.unescapeAt(slot, enclosed)
		}
	}
	return true
}

func (s *Splitter) unescapeAt(slot int, enclosed bool) {
	span := &s.spans[slot]
	if end := span.Start + uint32(s.unescape(span.In(s.text), enclosed)); end != span.End {
		span.End = end
		s.literal.Set(slot)
	}
}

// decodeMySQL leaves a NULL as the one field that is literal and has no text of its own.
func (s *Splitter) decodeMySQL(r *record, slot int, enclosed bool) {
	field := s.spans[slot].In(s.text)
	if len(field) == 2 && s.Escape != 0 && field[0] == s.Escape && field[1] == 'N' || s.Enclose != 0 && !enclosed && string(field) == "NULL" {
		s.spans[slot] = convert.Span{}
		s.literal.Set(slot)
		return
	}
	before := s.Lines(field)
	s.unescapeAt(slot, enclosed)
	for range s.Lines(field) - before {
		s.made = append(s.made, r.start)
	}
}

// Null reports whether a field is NULL, given whether an empty one is.
func (s *Splitter) Null(field, row int, emptyIsNull bool) bool {
	span, literal := s.spans[field*s.stride+row], s.Literal(field, row)
	if literal {
		return span.End == 0
	}
	return span.Start == span.End && emptyIsNull || !s.MySQL && string(span.In(s.text)) == `\N`
}

// Column returns where one field of each row of the run lies in the text.
func (s *Splitter) Column(field int) []convert.Span { return s.spans[field*s.stride:][:s.Rows] }

// Literal reports whether a field was quoted or escaped, and so is no marker.
func (s *Splitter) Literal(field, row int) bool { return s.literal.Has(field*s.stride + row) }

// Locate returns how many lines of the text come before a record, and the first line of that. Offsets ascend.
func (s *Splitter) Locate(offset int) (lines int, text []byte) {
	s.line, s.located = s.line+s.Lines(s.text[s.located:offset]), offset
	made, _ := slices.BinarySearch(s.made, offset)
	text, _, _ = bytes.Cut(s.text[offset:], []byte(s.Delimiter))
	return s.line - made, bytes.TrimSuffix(text, []byte("\r"))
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
