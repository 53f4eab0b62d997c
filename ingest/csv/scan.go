package csv

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/cistern-db/cistern/sql/convert"
)

const blockBytes = 64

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
	at   int // the start of the next record
	// marks has a bit for each unvisited byte of the block at base that may
	// start a separator, a delimiter or an escape.
	base  int
	marks uint64
}

func newScanner(d *Dialect, text []byte) scanner {
	return scanner{Dialect: d, text: text, base: -blockBytes}
}

// either returns a bit for each byte of block that is a or b.
func either(block *[blockBytes]byte, a, b byte) uint64 {
	const each, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	as, bs := uint64(a)*each, uint64(b)*each
	word := func(at int) uint64 {
		w := binary.LittleEndian.Uint64(block[at:])
		x, y := w^as, w^bs
		// The top bit of a byte stays clear only where it is zero; the product gathers those bits.
		return ^((x&low+low|x)&(y&low+low|y) | low) * 0x0002040810204081 >> 56 << at
	}
	return word(0) | word(8) | word(16) | word(24) | word(32) | word(40) | word(48) | word(56)
}

func (s *scanner) marksAt(base int) uint64 {
	rest, inside := s.text[base:], ^uint64(0)
	if len(rest) < blockBytes {
		var padded [blockBytes]byte
		inside = 1<<copy(padded[:], rest) - 1
		rest = padded[:]
	}
	block := (*[blockBytes]byte)(rest)
	marks := either(block, s.Separator[0], s.Delimiter[0])
	if s.Escape != 0 {
		marks |= either(block, s.Escape, s.Escape)
	}
	return marks & inside
}

// skipTo drops the marks before at.
func (s *scanner) skipTo(at int) {
	if at-s.base < blockBytes {
		s.marks &= ^uint64(0) << (at - s.base)
	} else {
		s.base, s.marks = at-blockBytes, 0
	}
}

// next scans a record. It stores where field i lies, quotes included, in
// spans[i*stride] as far as there is room.
func (s *scanner) next(r *record, spans []convert.Span, stride int) {
	*r = record{start: s.at}
	text, start, slot := s.text, s.at, 0
	// These hold a value that no byte has where they do not apply.
	separator, enclose := -1, -1
	if len(s.Separator) == 1 && s.Separator[0] != s.Delimiter[0] {
		separator = int(s.Separator[0])
	}
	if s.Enclose != 0 {
		enclose = int(s.Enclose)
	}
	for r.end = -1; r.end < 0; slot += stride {
		// The usual case calls nothing, so that its variables stay in registers.
		base, marks := s.base, s.marks
		for marks != 0 && int(text[start]) != enclose {
			at := base + bits.TrailingZeros64(marks)
			if int(text[at]) != separator || uint(slot) >= uint(len(spans)) {
				break
			}
			spans[slot] = convert.Span{Start: uint32(start), End: uint32(at)}
			start, slot, marks = at+1, slot+stride, marks&(marks-1)
		}
		s.marks = marks
		end, next := s.field(r, start)
		if slot < len(spans) {
			spans[slot] = convert.Span{Start: uint32(start), End: uint32(end)}
		}
		start = next
	}
	s.at, r.fields = start, int(uint32(slot)/uint32(stride))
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
			s.base += blockBytes
			s.marks = s.marksAt(s.base)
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
