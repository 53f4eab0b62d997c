// Package like matches UTF-8 text against LIKE patterns, by bytes.
package like

import (
	"bytes"
	"slices"
	"unicode/utf8"
)

// Pattern is a compiled pattern: the parts between its % signs.
type Pattern struct {
	parts []part
}

// A part matches a fixed number of characters.
type part []piece

// A piece is literal text followed by a run of _ signs.
type piece struct {
	text []byte
	skip int
}

// Compile reads a pattern. escape is one character, or empty for none.
func Compile(pattern, escape []byte) *Pattern {
	p := &Pattern{}
	current := part{{}}
	for len(pattern) > 0 {
		escaped := len(escape) > 0 && len(pattern) > len(escape) && bytes.HasPrefix(pattern, escape)
		if escaped {
			pattern = pattern[len(escape):]
		}
		last := &current[len(current)-1]
		_, size := utf8.DecodeRune(pattern)
		switch {
		case pattern[0] == '%' && !escaped:
			p.parts, current = append(p.parts, current), part{{}}
		case pattern[0] == '_' && !escaped:
			last.skip++
		case last.skip > 0:
			current = append(current, piece{text: bytes.Clone(pattern[:size])})
		default:
			last.text = append(last.text, pattern[:size]...)
		}
		pattern = pattern[size:]
	}
	p.parts = append(p.parts, current)
	return p
}

// Prefix returns the text that every match starts with.
func (p *Pattern) Prefix() []byte { return p.parts[0][0].text }

// Needle returns the longest text that every match contains.
func (p *Pattern) Needle() []byte {
	var longest []byte
	for _, part := range p.parts {
		for _, piece := range part {
			if len(piece.text) > len(longest) {
				longest = piece.text
			}
		}
	}
	return longest
}

// Match reports whether all of text matches. Parts have a fixed length, so the
// leftmost place for each is the best, and nothing backtracks.
func (p *Pattern) Match(text []byte) bool {
	text, ok := p.parts[0].cutFront(text)
	if !ok || len(p.parts) == 1 {
		return ok && len(text) == 0
	}
	if text, ok = p.parts[len(p.parts)-1].cutBack(text); !ok {
		return false
	}
	for _, part := range p.parts[1 : len(p.parts)-1] {
		if text, ok = part.find(text); !ok {
			return false
		}
	}
	return true
}

func (p part) cutFront(text []byte) (rest []byte, ok bool) {
	for _, piece := range p {
		if text, ok = bytes.CutPrefix(text, piece.text); !ok {
			return nil, false
		}
		for range piece.skip {
			_, size := utf8.DecodeRune(text)
			if size == 0 {
				return nil, false
			}
			text = text[size:]
		}
	}
	return text, true
}

func (p part) cutBack(text []byte) (rest []byte, ok bool) {
	for _, piece := range slices.Backward(p) {
		for range piece.skip {
			_, size := utf8.DecodeLastRune(text)
			if size == 0 {
				return nil, false
			}
			text = text[:len(text)-size]
		}
		if text, ok = bytes.CutSuffix(text, piece.text); !ok {
			return nil, false
		}
	}
	return text, true
}

// find returns what follows the leftmost match.
func (p part) find(text []byte) (rest []byte, ok bool) {
	for {
		at := bytes.Index(text, p[0].text)
		if at < 0 {
			return nil, false
		}
		if rest, ok = p.cutFront(text[at:]); ok || at == len(text) {
			return rest, ok
		}
		_, size := utf8.DecodeRune(text[at:])
		text = text[at+size:]
	}
}
