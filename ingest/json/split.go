package json

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/cistern-db/cistern/ingest/mapping"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/vector"
)

const (
	// runFields bounds a run, so that its text and spans stay in the CPU's cache
	// while one column after another is converted.
	runFields = 2000
	// padding follows a chunk, so that any of its bytes can be read as the first of two words.
	padding = 16
)

// FlawKind is why a line is no row.
type FlawKind uint8

// The kinds of flaw.
const (
	Syntax FlawKind = iota
	NoField
	NoRoot
)

// Flaw is a line that cannot be a row.
type Flaw struct {
	Kind   FlawKind
	Offset int
	Text   []byte
	// Expected is what the syntax needs at byte At of the text.
	Expected string
	At       int
}

// Problem describes a flaw of Syntax.
func (f *Flaw) Problem() string {
	if f.At >= len(bytes.TrimRight(f.Text, "\r")) {
		return "not valid JSON: it ends before " + f.Expected
	}
	return fmt.Sprintf("not valid JSON: expected %s at byte %d", f.Expected, f.At+1)
}

// Splitter checks the rows of a chunk and finds their fields, a run at a time.
type Splitter struct {
	// Text is the chunk, and then those of its strings that had escapes, without them.
	Text []byte
	// Rows, Offsets and Flaws describe the run.
	Rows    int
	Offsets []int32
	Flaws   []Flaw

	root    node
	alias   []int // by field: the first with the same path
	raw     bool  // strings keep their quotes
	chunk   []byte
	at, end int
	stride  int
	spans   []convert.Span // at field*stride + row
	kinds   []mapping.Kind
	found   bool // the row has a field
	// expected is what was not at failedAt.
	expected string
	failedAt int
}

// NewSplitter returns a Splitter of rows that have a field at each path.
func NewSplitter(paths []Path) *Splitter {
	s := &Splitter{root: node{field: none, members: make([]member, 0, len(paths))}, alias: make([]int, len(paths))}
	for field, path := range paths {
		n := &s.root
		for _, leg := range path {
			n = n.child(leg)
		}
		if n.field == none {
			n.field = field
		}
		s.alias[field] = n.field
	}
	return s
}

// Reset starts on a chunk's text, whose memory it takes over.
func (s *Splitter) Reset(text []byte) {
	s.at, s.end = 0, len(text)
	s.Text = append(text, make([]byte, padding)...)
	s.chunk = s.Text
	// An odd stride spreads a row's spans over the cache's sets.
	s.stride = max(runFields/len(s.alias), 16) | 1
	if len(text) < maxRead {
		s.stride = min(s.stride, bytes.Count(text, []byte{'\n'})) | 1
	}
	s.spans, s.kinds = vector.Resize(s.spans, len(s.alias)*s.stride), vector.Resize(s.kinds, len(s.alias)*s.stride)
	s.Offsets = slices.Grow(s.Offsets[:0], s.stride)
}

// Next finds the next run, and reports whether there was any text left.
func (s *Splitter) Next() bool {
	s.Rows, s.Offsets, s.Flaws = 0, s.Offsets[:0], s.Flaws[:0]
	clear(s.spans)
	clear(s.kinds)
	text, more := s.chunk, s.at < s.end
	for s.Rows+len(s.Flaws) < s.stride && s.at < s.end {
		start := skipSpace(text, s.at)
		if s.at = start + 1; text[start] == '\n' {
			continue
		}
		s.found = false
		end := s.value(start, &s.root, true, 0)
		if end >= 0 {
			if end = skipSpace(text, end); text[end] != '\n' {
				end = s.fail(end, "the end of the line")
			}
		}
		if end >= 0 && s.found {
			s.Rows, s.Offsets, s.at = s.Rows+1, append(s.Offsets, int32(start)), end+1
		} else {
			s.flaw(start, end >= 0)
		}
	}
	return more
}

func (s *Splitter) flaw(start int, valid bool) {
	f := Flaw{Offset: start, Text: s.chunk[start : start+lineLength(s.chunk[start:])], Expected: s.expected, At: s.failedAt - start}
	switch s.at = start + len(f.Text) + 1; {
	case valid:
		f.Kind = NoField
	case f.Text[0] == noRoot:
		f.Kind, f.Text = NoRoot, f.Text[1:]
	}
	s.Flaws = append(s.Flaws, f)
	for slot := s.Rows; slot < len(s.spans); slot += s.stride {
		s.spans[slot], s.kinds[slot] = convert.Span{}, mapping.Missing
	}
}

// Column implements mapping.Cells.
func (s *Splitter) Column(field int) []convert.Span {
	return s.spans[s.alias[field]*s.stride:][:s.Rows]
}

// Kind implements mapping.Cells.
func (s *Splitter) Kind(field, row int) mapping.Kind { return s.kinds[s.alias[field]*s.stride+row] }
