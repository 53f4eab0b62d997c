package csv

import (
	"bytes"
	"math/bits"

	"github.com/cistern-db/cistern/sql/convert"
)

// ending is what ended a record.
type ending uint8

const (
	atDelimiter ending = iota
	atEnd
	inQuotes // the text ended in an enclosed field
)

// record is what a scan learns of one record.
type record struct {
	start, end int // without the delimiter
	fields     int
	ending     ending
	coded      bool // it has an enclosed field or an escape character
}

// scanner walks from record to record. It changes nothing in the text.
type scanner struct {
	*Dialect
	text []byte
	at   int // the start of the next field
	// marks has a bit for each marked byte of the block at base that is still to be visited.
	base  int
	marks uint64
	// window covers the windowBytes before windowEnd, and so the block at base.
	window    window
	windowEnd int
}

func newScanner(d *Dialect, text []byte) scanner {
	return scanner{Dialect: d, text: text, base: -blockBytes}
}

// enter moves forward to a block.
func (s *scanner) enter(base int) {
	if base >= s.windowEnd {
		start := base &^ (windowBytes - 1)
		s.window.fill(s.Dialect, s.text[start:])
		s.windowEnd = start + windowBytes
	}
	s.base, s.marks = base, s.window.marks(base)
}

// skipTo drops the marks before at.
func (s *scanner) skipTo(at int) {
	if at-s.base >= blockBytes {
		s.enter(at &^ (blockBytes - 1))
	}
	s.marks &= ^uint64(0) << (at - s.base)
}

// next scans a record. It stores where field i lies, quotes included, in
// spans[i*stride] as far as there is room.
func (s *scanner) next(r *record, spans []convert.Span, stride int) {
	*r = record{start: s.at, end: -1}
	slot := 0
	for ; r.end < 0; slot += stride {
		slot = s.plainFields(spans, slot, stride)
		start := s.at
		var end int
		if end, s.at = s.field(r, start); slot < len(spans) {
			spans[slot] = convert.Span{Start: uint32(start), End: uint32(end)}
		}
	}
	r.fields = slot / stride
}

// plainFields stores the fields whose first mark is a separator of one byte,
// and returns the next slot. It calls nothing, so its variables stay in registers.
func (s *scanner) plainFields(spans []convert.Span, slot, stride int) int {
	separator := s.Separator[0]
	if len(s.Separator) > 1 || separator == s.Delimiter[0] {
		return slot
	}
	text, start, base, marks := s.text, s.at, s.base, s.marks
	for uint(slot) < uint(len(spans)) {
		if marks == 0 {
			if base+blockBytes >= s.windowEnd {
				break
			}
			base += blockBytes
			marks = s.window.marks(base)
			continue
		}
		at := base + bits.TrailingZeros64(marks)
		if text[at] != separator {
			break
		}
		spans[slot] = convert.Span{Start: uint32(start), End: uint32(at)}
		start, slot, marks = at+1, slot+stride, marks&(marks-1)
	}
	s.at, s.base, s.marks = start, base, marks
	return slot
}

// field finds the end of any field, and the start of the next. If it is the
// record's last, it sets r.end.
func (s *scanner) field(r *record, start int) (end, next int) {
	text := s.text
	if start < len(text) && text[start] == s.Enclose && s.Enclose != 0 {
		r.coded = true
		after := s.closing(text, start)
		if after < 0 {
			r.ending, after = inQuotes, len(text)
		}
		s.skipTo(after)
	}
	for {
		for s.marks == 0 {
			if s.base+blockBytes >= len(text) {
				r.ending = max(r.ending, atEnd)
				return s.last(r, start, len(text)), len(text)
			}
			s.enter(s.base + blockBytes)
		}
		at := s.base + bits.TrailingZeros64(s.marks)
		s.marks &= s.marks - 1
		switch {
		case s.take(at, s.Delimiter):
			return s.last(r, start, at), at + len(s.Delimiter)
		case s.take(at, s.Separator):
			return at, at + len(s.Separator)
		case text[at] == s.Escape && s.Escape != 0:
			r.coded = true
			s.skipTo(at + 1 + s.protected(text[at+1:]))
		}
	}
}

// take passes over token if it stands at the mark at.
func (s *scanner) take(at int, token string) bool {
	return s.text[at] == token[0] && (len(token) == 1 || s.takeLong(at, token))
}

func (s *scanner) takeLong(at int, token string) bool {
	if !hasPrefix(s.text[at:], token) {
		return false
	}
	s.skipTo(at + len(token))
	return true
}

// last ends a record whose last field runs from start to end.
func (s *scanner) last(r *record, start, end int) int {
	if end > start && s.text[end-1] == '\r' && s.Delimiter == "\n" {
		end--
	}
	r.end = end
	return end
}

// whole returns the length of the whole records at the start of text.
func (d *Dialect) whole(text []byte) (n int) {
	if len(d.Delimiter) > 1 || index(text, d.Escape) >= 0 || len(d.Separator) > 1 && index(text, d.Enclose) >= 0 {
		s := newScanner(d, text)
		for r := (record{}); r.ending == atDelimiter; s.next(&r, nil, 1) {
			n = s.at
		}
		return n
	}
	// This runs on one core, so it hops from quote to quote: with punctuation
	// of single bytes, the byte before a quote tells whether it opens a field.
	delimiter := d.Delimiter[0]
	for at := 0; at >= 0; {
		quote := len(text)
		if i := index(text[at:], d.Enclose); i >= 0 {
			quote = at + i
		}
		if i := bytes.LastIndexByte(text[at:quote], delimiter); i >= 0 {
			n = at + i + 1
		}
		switch {
		case quote == len(text):
			return n
		case quote == 0 || text[quote-1] == delimiter || text[quote-1] == d.Separator[0]:
			at = d.closing(text, quote)
		default:
			at = quote + 1
		}
	}
	return n
}
