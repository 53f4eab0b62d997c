package collate

import (
	"bytes"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/types"
)

// foldedRunes is past the last character that weighs the same as another in a Unicode order, but for the
// tags and variation selectors, which weigh nothing.
const foldedRunes = 0x30000

// folding maps each character to the first that has its weights.
type folding struct {
	once  sync.Once
	first []rune
}

func (o *order) fold(r rune) rune {
	switch {
	case r > 0xFFFF && o.planes == onePlaneDistinct:
		return r
	case r > 0xFFFF && o.planes == onePlane:
		return unicode.ReplacementChar
	case r < foldedRunes:
		return o.folding.first[r]
	case len(o.weigh(nil, r, 0)) == 0:
		return 0
	default:
		return r
	}
}

func (o *order) learnFolding() {
	o.folding.first = make([]rune, foldedRunes)
	seen := map[string]rune{}
	var text, key []byte
	for r := range rune(foldedRunes) {
		if o.folding.first[r] = r; !utf8.ValidRune(r) {
			continue
		}
		text = utf8.AppendRune(text[:0], r)
		key = o.appendKey(key[:0], text)
		if first, ok := seen[string(key)]; ok {
			o.folding.first[r] = first
		} else {
			seen[string(key)] = r
		}
	}
}

func foldingOrder(c types.Collation) *order {
	o := collations[c].order()
	o.folding.once.Do(o.learnFolding)
	return o
}

// AppendFolded appends text with one spelling for all the characters that c holds equal. LIKE compares
// character by character, so it can match such text by bytes. c is not zero, as in the rest of this file.
func AppendFolded(dst, text []byte, c types.Collation) []byte {
	o := foldingOrder(c)
	for _, r := range string(text) {
		dst = utf8.AppendRune(dst, o.fold(r))
	}
	return dst
}

// AppendPattern is AppendFolded for a LIKE pattern, whose escape is one character or empty.
// The result's escape is a backslash.
func AppendPattern(dst, pattern, escape []byte, c types.Collation) []byte {
	o := foldingOrder(c)
	for len(pattern) > 0 {
		escaped := len(escape) > 0 && len(pattern) > len(escape) && bytes.HasPrefix(pattern, escape)
		if escaped {
			pattern = pattern[len(escape):]
		}
		r, size := utf8.DecodeRune(pattern)
		if pattern = pattern[size:]; escaped || r != '%' && r != '_' {
			if r = o.fold(r); r == '%' || r == '_' || r == '\\' {
				dst = append(dst, '\\')
			}
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}

// A Searcher finds text within text. It keeps its buffers between calls.
type Searcher struct {
	text, needle [mostLevels][]byte
	skipped      []byte
}

// Index returns how many characters of text precede the first place where the weights of needle start
// at every level, or -1.
func (s *Searcher) Index(text, needle []byte, c types.Collation) int {
	o := collations[c].order()
	var rest [mostLevels][]byte
	for level := range o.levels {
		s.text[level], s.needle[level] = o.appendLevel(s.text[level][:0], text, level), o.appendLevel(s.needle[level][:0], needle, level)
		if rest[level] = s.text[level]; !bytes.Contains(rest[level], s.needle[level]) {
			return -1
		}
	}
	for at := 0; len(text) > 0 || len(needle) == 0; at++ {
		_, size := utf8.DecodeRune(text)
		found := true
		for level := range o.levels {
			found = found && bytes.HasPrefix(rest[level], s.needle[level])
			s.skipped = o.appendLevel(s.skipped[:0], text[:size], level)
			rest[level] = rest[level][len(s.skipped):]
		}
		if text = text[size:]; found {
			return at
		}
	}
	return -1
}
