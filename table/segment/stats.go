package segment

import (
	"bytes"
	"math"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// The longest text bounds. A segment's statistics go into its commit record and
// stay in every node's memory, so they are shorter and cover fewer columns.
const (
	groupBoundBytes   = 64
	segmentBoundBytes = 24
	segmentColumns    = 32
)

// lowerBound returns text's longest prefix of whole characters within limit bytes.
func lowerBound(text []byte, limit int) []byte {
	n := 0
	for n < len(text) {
		r, size := utf8.DecodeRune(text[n:])
		if n+size > limit || r == utf8.RuneError && size == 1 {
			break
		}
		n += size
	}
	return text[:n]
}

// upperBound returns valid UTF-8 of about limit bytes that is not less than
// text, or NULL if there is none.
func upperBound(text []byte, limit int) types.Value {
	prefix := lowerBound(text, limit)
	if len(prefix) == len(text) {
		return types.Value{Text: string(text)}
	}
	for len(prefix) > 0 {
		r, size := utf8.DecodeLastRune(prefix)
		prefix = prefix[:len(prefix)-size]
		if utf8.ValidRune(r + 1) {
			return types.Value{Text: string(prefix) + string(r+1)}
		}
	}
	return types.NullValue()
}

// textBounds bounds a flat vector that has rows and no NULLs.
func textBounds(v *vector.Vector) (lower, upper types.Value) {
	lo, hi := v.Text(0), v.Text(0)
	offsets := v.Offsets[:v.Len+1]
	for i, end := range offsets[1:] {
		text := v.Data[offsets[i]:end]
		if len(text) > 0 && len(lo) > 0 && text[0] > lo[0] && text[0] < hi[0] {
			continue
		}
		if bytes.Compare(text, lo) < 0 {
			lo = text
		} else if bytes.Compare(text, hi) > 0 {
			hi = text
		}
	}
	return types.Value{Text: string(lowerBound(lo, groupBoundBytes))}, upperBound(hi, groupBoundBytes)
}

func minMax[T int64 | float64](values []T) (lo, hi T) {
	lo, hi = values[0], values[0]
	for _, v := range values {
		lo, hi = min(lo, v), max(hi, v)
	}
	return lo, hi
}

func wideMinMax(values []types.Int128) (lo, hi types.Int128) {
	lo, hi = values[0], values[0]
	for _, v := range values {
		if v.Less(lo) {
			lo = v
		} else if hi.Less(v) {
			hi = v
		}
	}
	return lo, hi
}

// merge returns the statistics of the rows of both a and b.
func merge(a, b types.Stats) types.Stats {
	if a.Nulls == a.Rows {
		a, b = b, a
	}
	if b.Nulls < b.Rows {
		if b.Min.Null || !a.Min.Null && b.Min.Compare(a.Min) < 0 {
			a.Min = b.Min
		}
		if b.Max.Null || !a.Max.Null && b.Max.Compare(a.Max) > 0 {
			a.Max = b.Max
		}
	}
	a.Rows += b.Rows
	a.Nulls += b.Nulls
	return a
}

// shorten cuts text bounds to the length that a segment's statistics have.
func shorten(s types.Stats) types.Stats {
	s.Min.Text = string(lowerBound([]byte(s.Min.Text), segmentBoundBytes))
	if s.Max.Text != "" {
		s.Max = upperBound([]byte(s.Max.Text), segmentBoundBytes)
	}
	return s
}

// encodeBounds spells bounds as a footer does. Some readers take one bound to
// imply the other, so it gives both or neither.
func encodeBounds(t types.Type, s types.Stats) (lo, hi []byte) {
	if s.Min.Null || s.Max.Null {
		return nil, nil
	}
	// Parquet wants a zero bound to include both zeros.
	if s.Min.Float == 0 {
		s.Min.Float = math.Copysign(0, -1)
	}
	if s.Max.Float == 0 {
		s.Max.Float = 0
	}
	return encodeBound(t, s.Min), encodeBound(t, s.Max)
}

func encodeBound(t types.Type, v types.Value) []byte {
	_, width := physical(t)
	switch {
	case t.Class() == types.Text:
		return []byte(v.Text)
	case t.Class() == types.Approximate:
		return appendWords(nil, []int64{floatWord(t, v.Float)}, width)
	case t.IsWide():
		return appendWide(nil, v.Int, width)
	default:
		return appendWords(nil, []int64{v.Int.Int64()}, width)
	}
}

func (c *Chunk) decodeBound(bound string) types.Value {
	switch width := c.width(); {
	case c.kind == format.ByteArray:
		return types.Value{Text: bound}
	case len(bound) != width:
		return types.NullValue()
	case c.kind == format.FixedLenByteArray:
		return types.Value{Int: readWide([]byte(bound), width)}
	}
	var word [1]int64
	readWords(word[:], []byte(bound), len(bound))
	if c.kind == format.Float || c.kind == format.Double {
		return types.Value{Float: wordFloat(c.kind, word[0])}
	}
	return types.IntValue(word[0])
}
