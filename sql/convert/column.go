package convert

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Span locates one value in a longer text.
type Span struct{ Start, End uint32 }

// In returns the bytes of s.
func (s Span) In(text []byte) []byte { return text[s.Start:s.End] }

// Column fills a vector from many texts at a time. It converts only the usual
// spellings itself, to the values that Parse gives, and asks its caller about
// the rest.
type Column struct {
	// InUTC says that text with no offset is in UTC, so a TIMESTAMP needs no conversion.
	InUTC bool

	out     vector.Vector
	ints    []int64 // of a wide type: only the values being converted
	wides   []types.Int128
	floats  []float64
	text    []byte
	offsets []int32
	nulls   vector.Bitmap
}

// SlotBytes returns the memory of one row in a Column, apart from its text.
func SlotBytes(t types.Type) int {
	switch {
	case t.Class() == types.Text:
		return 4
	case t.IsWide():
		return 16
	default:
		return 8
	}
}

// Reset empties c, and makes room for at most rows rows.
func (c *Column) Reset(t types.Type, rows int) {
	c.out = vector.Vector{Type: t}
	c.nulls = vector.Resize(c.nulls, vector.Words(rows))
	clear(c.nulls)
	switch {
	case t.Class() == types.Text:
		c.out.Layout, c.offsets = vector.Bytes, vector.Resize(c.offsets, rows+1)
		// Otherwise every column would keep as much as it once needed.
		if cap(c.text) > 2*len(c.text)+4*shortText {
			c.text = nil
		}
		c.text = c.text[:0]
	case t.Class() == types.Approximate:
		c.out.Layout, c.floats = vector.Float64, vector.Resize(c.floats, rows)
	case t.IsWide():
		c.out.Layout, c.wides = vector.Int128, vector.Resize(c.wides, rows)
	default:
		lo, hi := t.Range()
		c.out.Lo, c.out.Hi = lo.Int64(), hi.Int64()
		c.out.Layout, c.ints = vector.Int64, vector.Resize(c.ints, rows)
	}
}

// Append adds a row for each span. other gives the value of every span i that
// is not plainly one of c's type, and may be asked twice. That includes all
// that a format may mean as NULL: empty text, and text that starts with a backslash.
func (c *Column) Append(text []byte, spans []Span, other func(i int) types.Value) {
	first := c.out.Len
	if c.out.Layout == vector.Bytes && !c.out.Type.IsPlainText() {
		for i := range spans {
			c.set(first+i, other(i))
			c.offsets[first+i+1] = int32(len(c.text))
		}
		c.out.Len += len(spans)
		return
	}
	if c.out.Layout == vector.Bytes {
		// No plain text starts inside a character, so all are valid if their concatenation is.
		c.appendTexts(text, spans, other, maxChars(c.out.Type))
		if !utf8.Valid(c.text[c.offsets[first]:]) {
			c.Truncate(first)
			c.appendTexts(text, spans, other, 0)
		}
		return
	}
	for i := 0; i < len(spans); i++ {
		if i += c.plain(first+i, text, spans[i:]); i < len(spans) {
			c.set(first+i, other(i))
		}
	}
	c.out.Len += len(spans)
}

// plain converts spans into the rows from at on, and returns how many it did
// before it met an unusual one.
func (c *Column) plain(at int, text []byte, spans []Span) int {
	switch t := c.out.Type; {
	case t.Kind == types.Time || t.Year || t.Zoned && !c.InUTC:
		return 0
	case t.Kind == types.Date:
		return plainDates(c.ints[at:], text, spans)
	case t.Kind == types.DateTime:
		return plainDateTimes(c.ints[at:], t, text, spans)
	case c.out.Layout == vector.Float64:
		return plainFloats(c.floats[at:], t, text, spans)
	case c.out.Layout == vector.Int64:
		return plainScaled(c.ints[at:], int(t.Scale), c.out.Lo, c.out.Hi, text, spans)
	default:
		c.ints = vector.Resize(c.ints, len(spans))
		least := int64(math.MinInt64)
		if t.Unsigned {
			least = 0
		}
		n := plainScaled(c.ints, int(t.Scale), least, math.MaxInt64, text, spans)
		for i, v := range c.ints[:n] {
			c.wides[at+i] = types.Wide(v)
		}
		return n
	}
}

func (c *Column) set(row int, v types.Value) {
	switch c.out.Layout {
	case vector.Bytes:
		c.text = append(c.text, v.Text...)
	case vector.Float64:
		c.floats[row] = v.Float
	case vector.Int128:
		c.wides[row] = v.Int
	default:
		c.ints[row] = v.Int.Int64()
	}
	if v.Null {
		c.nulls.Set(row)
	}
}

// appendTexts leaves the encoding of texts of up to unchecked bytes to its caller.
func (c *Column) appendTexts(text []byte, spans []Span, other func(int) types.Value, unchecked int) {
	first := c.out.Len
	ends := c.offsets[first+1:]
	for i := 0; i < len(spans); i++ {
		var done int
		c.text, done = plainTexts(c.text, ends[i:], unchecked, text, spans[i:])
		if i += done; i == len(spans) {
			break
		}
		field := spans[i].In(text)
		if room := len(field) + shortText; cap(c.text)-len(c.text) < room {
			c.text = slices.Grow(c.text, max(room, len(c.text)/2))
		}
		if len(field) > 0 && startsPlainly(field[0]) && (len(field) <= unchecked || CheckText(c.out.Type, field) == nil) {
			c.text = append(c.text, field...)
		} else {
			c.set(first+i, other(i))
		}
		ends[i] = int32(len(c.text))
	}
	c.out.Len += len(spans)
}

// Truncate keeps the first rows rows.
func (c *Column) Truncate(rows int) {
	for row := rows; row < c.out.Len; row++ {
		c.nulls.Clear(row)
	}
	if c.out.Len = rows; c.out.Layout == vector.Bytes {
		c.text = c.text[:c.offsets[rows]]
	}
}

// Vector returns the rows. It lasts until c next changes.
func (c *Column) Vector() *vector.Vector {
	v := &c.out
	switch v.Layout {
	case vector.Bytes:
		v.Data, v.Offsets = c.text, c.offsets[:v.Len+1]
	case vector.Float64:
		v.Data = vector.BytesOf(c.floats[:v.Len])
	case vector.Int128:
		v.Data = vector.BytesOf(c.wides[:v.Len])
	default:
		v.Data = vector.BytesOf(c.ints[:v.Len])
	}
	if v.Valid = nil; c.nulls.Any() {
		v.Valid = v.Valid.Assign(nil, v.Len)
		v.Valid.AndNot(c.nulls[:len(v.Valid)])
	}
	return v
}
