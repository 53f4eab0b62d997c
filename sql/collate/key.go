package collate

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/types"
)

// AppendKey appends the sort key of text. Two keys compare by bytes as their texts do in c, so they are
// equal just where the texts are. With no collation the key is the text. A key may hold zero bytes, and
// may be a prefix of another.
func AppendKey(dst, text []byte, c types.Collation) []byte {
	key := AppendUnpadded(dst, text, c)
	if collations[c].padded {
		return pad(key, len(dst), collations[c].order().ascii[0][' '])
	}
	return key
}

// AppendUnpadded is AppendKey with trailing spaces counting in any collation.
func AppendUnpadded(dst, text []byte, c types.Collation) []byte {
	if collations[c].order == nil {
		return append(dst, text...)
	}
	return collations[c].order().appendKey(dst, text)
}

// An order gives each character any number of weights at each level. A weight is two bytes, and is not zero.
type order struct {
	levels  int
	weigh   func(dst []byte, r rune, level int) []byte
	ascii   [mostLevels][utf8.RuneSelf]uint16 // zero: no weight
	planes  planes
	folding folding
}

// planes is what LIKE makes of the characters past U+FFFF.
type planes uint8

const (
	allPlanes        planes = iota // they have weights like the rest
	onePlane                       // they all match U+FFFD
	onePlaneDistinct               // each matches only itself
)

const mostLevels = 3

func newOrder(levels int, p planes, weigh func(dst []byte, r rune, level int) []byte) *order {
	o := &order{levels: levels, planes: p, weigh: weigh}
	for level := range levels {
		for r := range rune(utf8.RuneSelf) {
			if w := weigh(nil, r, level); len(w) > 0 {
				o.ascii[level][r] = binary.BigEndian.Uint16(w)
			}
		}
	}
	return o
}

// appendKey appends the levels with a zero between them.
func (o *order) appendKey(dst, text []byte) []byte {
	dst = o.appendLevel(dst, text, 0)
	for level := 1; level < o.levels; level++ {
		dst = o.appendLevel(append(dst, 0, 0), text, level)
	}
	return dst
}

func (o *order) appendLevel(dst, text []byte, level int) []byte {
	ascii := &o.ascii[level]
	dst = slices.Grow(dst, 2*len(text))
	for i := 0; i < len(text); {
		if c := text[i]; c < utf8.RuneSelf {
			if i++; ascii[c] != 0 {
				dst = binary.BigEndian.AppendUint16(dst, ascii[c])
			}
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		dst, i = o.weigh(dst, r, level), i+size
	}
	return dst
}

// leastWeight leaves pad room to lower a primary weight by two.
const leastWeight = 3

// pad makes the weights from start compare as if endless spaces followed them. The end is marked just below a
// space. The weights below a space, and the spaces that lead up to one, move below that mark.
func pad(key []byte, start int, space uint16) []byte {
	for len(key) > start && binary.BigEndian.Uint16(key[len(key)-2:]) == space {
		key = key[:len(key)-2]
	}
	low := false
	for at := len(key) - 2; at >= start; at -= 2 {
		w := binary.BigEndian.Uint16(key[at:])
		if low = w < space || low && w == space; low {
			binary.BigEndian.PutUint16(key[at:], w-2)
		}
	}
	return binary.BigEndian.AppendUint16(key, space-1)
}
