package json

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/cistern-db/cistern/ingest/mapping"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/jsondoc"
)

// The functions of this file take a position and return a later one, or -1 if the
// syntax is wrong. None passes a newline, and a chunk ends with one.

// A key is what stands before a member's value. Rows mostly spell the same ones in
// the same order, so each predicts the next, and one comparison passes over it.
type key struct {
	lead string // from the brace or the comma up to the value
	// words and masks hold a lead of up to 16 bytes.
	words, masks [2]uint64
	node         *node // nil: no path takes it
	field        int   // of a node that is matched exactly, or none
	next         *key
}

const (
	// maxKnown and maxLead bound the memory of keys.
	maxKnown = 4096
	maxLead  = 256
	eachByte = 0x0101010101010101
)

var tooDeep = fmt.Sprintf("at most %d levels of nesting", jsondoc.MaxDepth)

func (s *Splitter) fail(at int, expected string) int {
	s.failedAt, s.expected = at, expected
	return -1
}

func skipSpace(text []byte, i int) int {
	for text[i] <= ' ' && (text[i] == ' ' || text[i] == '\t' || text[i] == '\r') {
		i++
	}
	return i
}

// plainEnd finds the next quote, backslash or control character.
func plainEnd(text []byte, i int) int {
	for ; ; i += 8 {
		w := binary.LittleEndian.Uint64(text[i:])
		// Flipping one bit makes a quote the byte just above the control characters.
		if m := ((w ^ 2*eachByte - 0x21*eachByte) | (w ^ '\\'*eachByte - eachByte)) &^ w & (0x80 * eachByte); m != 0 {
			return i + bits.TrailingZeros64(m)/8
		}
	}
}

func digitsEnd(text []byte, i int) int {
	for ; ; i += 8 {
		w := binary.LittleEndian.Uint64(text[i:]) ^ '0'*eachByte
		if m := (w + 0x76*eachByte | w) & (0x80 * eachByte); m != 0 {
			return i + bits.TrailingZeros64(m)/8
		}
	}
}

func (s *Splitter) store(field int, kind mapping.Kind, start, end int) {
	slot := field*s.stride + s.Rows
	s.spans[slot], s.kinds[slot], s.found = convert.Span{Start: uint32(start), End: uint32(end)}, kind, true
}

// object passes over an object, and stores what the paths from n find in it.
func (s *Splitter) object(i int, n *node, depth int) int {
	text := s.chunk
	for link, opening := &n.first, true; ; opening = false {
		k := *link
		if k != nil && (binary.LittleEndian.Uint64(text[i:])^k.words[0])&k.masks[0]|(binary.LittleEndian.Uint64(text[i+8:])^k.words[1])&k.masks[1] == 0 &&
			(len(k.lead) <= 16 || hasPrefix(text[i:], k.lead)) {
			i += len(k.lead)
		} else if text[i] == '}' {
			return i + 1
		} else {
			if k, i = s.key(i, n, opening); k == nil {
				return i
			}
			*link = k
		}
		link = &k.next
		// The usual values, where no path goes deeper.
		if c := text[i]; c == '"' && k.field != none && !s.raw {
			if end := plainEnd(text, i+1); text[end] == '"' {
				s.store(k.field, mapping.String, i+1, end)
				i = end + 1
				continue
			}
		} else if c-'1' < 9 && k.field != none {
			end := digitsEnd(text, i+1)
			if text[end] == '.' && text[end+1]-'0' < 10 {
				end = digitsEnd(text, end+2)
			}
			if text[end]|0x20 != 'e' {
				s.store(k.field, mapping.Text, i, end)
				i = end
				continue
			}
		}
		if i = s.value(skipSpace(text, i), k.node, k.field != none, depth); i < 0 {
			return i
		}
	}
}

// key reads from an object's brace, or from the end of a value, up to the next value.
// If there is none it returns nil, and the end of the object. n may be nil.
func (s *Splitter) key(from int, n *node, opening bool) (*key, int) {
	text := s.chunk
	i := skipSpace(text, from)
	if !opening && text[i] == '}' {
		return nil, i + 1
	}
	if !opening && text[i] != ',' {
		return nil, s.fail(i, "a comma or }")
	}
	if i = skipSpace(text, i+1); opening && text[i] == '}' {
		return nil, i + 1
	}
	if text[i] != '"' {
		return nil, s.fail(i, "a key in double quotes")
	}
	kept := len(s.Text)
	span, i := s.string(i)
	name := span.In(s.Text)
	if s.Text = s.Text[:kept]; i < 0 {
		return nil, i
	}
	if i = skipSpace(text, i); text[i] != ':' {
		return nil, s.fail(i, "a colon")
	}
	if i = skipSpace(text, i+1); n == nil {
		return &unwanted, i
	}
	if k := n.known[string(text[from:i])]; k != nil {
		return k, i
	}
	k := &key{lead: string(text[from:i]), field: none}
	var exact bool
	if k.node, exact = n.match(name); exact {
		k.field = k.node.field
	}
	for w := range k.words {
		k.words[w] = binary.LittleEndian.Uint64(text[from+8*w:])
		k.masks[w] = 1<<(8*min(max(len(k.lead)-8*w, 0), 8)) - 1
	}
	if n.known == nil || len(n.known) == maxKnown {
		n.known, n.first = map[string]*key{}, nil
	}
	if len(k.lead) <= maxLead {
		n.known[k.lead] = k
	}
	return k, i
}

var unwanted = key{field: none}

// value passes over any value. Unless it wins, it does not replace an earlier one of its field.
func (s *Splitter) value(i int, n *node, wins bool, depth int) int {
	text, start, kind := s.chunk, i, mapping.Text
	wanted := n != nil && n.field != none && (wins || s.kinds[n.field*s.stride+s.Rows] == mapping.Missing)
	switch c := text[i]; {
	case c == '"':
		kept := len(s.Text)
		span, end := s.string(i)
		if i = end; wanted && !s.raw && i >= 0 {
			s.store(n.field, mapping.String, int(span.Start), int(span.End))
			return i
		}
		s.Text = s.Text[:kept]
	case c == '-' || c-'0' < 10:
		i = s.number(i)
	case depth > jsondoc.MaxDepth && (c == '{' || c == '['):
		return s.fail(i, tooDeep)
	case c == '{' && n != nil && len(n.members) > 0:
		i = s.object(i, n, depth+1)
	case c == '{':
		var k *key
		for k, i = s.key(i, nil, true); k != nil; k, i = s.key(i, nil, false) {
			if i = s.value(i, nil, false, depth+1); i < 0 {
				break
			}
		}
	case c == '[':
		i = s.array(i, n, depth+1)
	case hasPrefix(text[i:], "null"):
		if i += len("null"); !s.raw {
			start, kind = i, mapping.Null
		}
	case hasPrefix(text[i:], "true"):
		i, kind = i+len("true"), mapping.Bool
	case hasPrefix(text[i:], "false"):
		i, kind = i+len("false"), mapping.Bool
	default:
		return s.fail(i, "a value")
	}
	if wanted && i >= 0 {
		s.store(n.field, kind, start, i)
	}
	return i
}

func (s *Splitter) array(i int, n *node, depth int) int {
	text := s.chunk
	if i = skipSpace(text, i+1); text[i] == ']' {
		return i + 1
	}
	for index := 0; ; index++ {
		var element *node
		if n != nil {
			element = n.elements[index]
		}
		if i = s.value(i, element, true, depth); i < 0 {
			return i
		}
		switch i = skipSpace(text, i); text[i] {
		case ']':
			return i + 1
		case ',':
			i = skipSpace(text, i+1)
		default:
			return s.fail(i, "a comma or ]")
		}
	}
}

func (s *Splitter) number(i int) int {
	text := s.chunk
	digits := func(i int) int {
		if end := digitsEnd(text, i); end > i {
			return end
		}
		return s.fail(i, "a digit")
	}
	if text[i] == '-' {
		i++
	}
	if text[i] == '0' {
		i++
	} else {
		i = digits(i)
	}
	if i >= 0 && text[i] == '.' {
		i = digits(i + 1)
	}
	if i >= 0 && text[i]|0x20 == 'e' {
		if i++; text[i] == '+' || text[i] == '-' {
			i++
		}
		i = digits(i)
	}
	return i
}

// string returns where a string's text is. One with escapes is added to Text without them.
func (s *Splitter) string(i int) (convert.Span, int) {
	text, start := s.chunk, i+1
	if i = plainEnd(text, start); text[i] == '"' {
		return convert.Span{Start: uint32(start), End: uint32(i)}, i + 1
	}
	first := len(s.Text)
	for {
		switch s.Text = append(s.Text, text[start:i]...); text[i] {
		case '"':
			return convert.Span{Start: uint32(first), End: uint32(len(s.Text))}, i + 1
		case '\\':
			r, size := escaped(text[i:])
			if size == 0 {
				return convert.Span{}, s.fail(i, `an escape like \\, \n or \u00e9, with surrogates in pairs`)
			}
			s.Text, start = utf8.AppendRune(s.Text, r), i+size
			i = plainEnd(text, start)
		default:
			return convert.Span{}, s.fail(i, "a closing quote")
		}
	}
}

var escapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escaped reads the escape that text starts with. Its size is 0 if it is none.
func escaped(text []byte) (r rune, size int) {
	if c := escapes[text[1]]; c != 0 {
		return rune(c), 2
	}
	unit := func(text []byte) rune {
		if n, err := strconv.ParseUint(string(text[2:6]), 16, 16); err == nil && hasPrefix(text, `\u`) {
			return rune(n)
		}
		return -1
	}
	if r = unit(text); r < 0 {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	if r = utf16.DecodeRune(r, unit(text[6:])); r == utf8.RuneError {
		return 0, 0
	}
	return r, 12
}
