package sorter

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// A record is one row: its key, whose bytes compare as the row should sort,
// and then its values.

const signBit = 1 << 63

// The first byte of a key's column. An exact value's is tagZero plus its size
// in bytes, or for a negative one less its size and one.
const (
	nullFirst = 0
	tagZero   = 128
	nullLast  = 255
)

// AppendKey writes a column of a key. No such encoding is a prefix of another.
func AppendKey(dst []byte, key plan.SortKey, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		if key.NullsFirst {
			return append(dst, nullFirst)
		}
		return append(dst, nullLast)
	}
	var flip uint64
	if key.Descending {
		flip = math.MaxUint64
	}
	switch {
	case v.Dict != nil || v.Layout == vector.Bytes:
		return appendText(append(dst, tagZero), v.Text(row), byte(flip))
	case v.Layout == vector.Float64:
		word := math.Float64bits(v.Float(row) + 0) // -0 + 0 is 0
		return binary.BigEndian.AppendUint64(append(dst, tagZero), word^(uint64(int64(word)>>63)|signBit)^flip)
	default:
		n := v.Wide(row)
		return appendExact(dst, types.Int128{Lo: n.Lo ^ flip, Hi: n.Hi ^ int64(flip)})
	}
}

func appendText(dst, text []byte, flip byte) []byte {
	start := len(dst)
	for at := bytes.IndexByte(text, 0); at >= 0; at = bytes.IndexByte(text, 0) {
		dst, text = append(append(dst, text[:at]...), 0, 1), text[at+1:]
	}
	dst = append(append(dst, text...), 0, 0)
	for i := start; i < len(dst) && flip != 0; i++ {
		dst[i] ^= flip
	}
	return dst
}

func appendExact(dst []byte, n types.Int128) []byte {
	if n.IsInt64() {
		return appendInt(dst, n.Int64())
	}
	dst = binary.BigEndian.AppendUint64(append(dst, byte(tagZero+(16^n.Hi>>63))), uint64(n.Hi))
	return binary.BigEndian.AppendUint64(dst, n.Lo)
}

// appendInt spends only the bytes that n needs, so that most keys fit an entry's prefix.
func appendInt(dst []byte, n int64) []byte {
	size := (bits.Len64(uint64(n^n>>63)) + 7) >> 3
	dst = binary.BigEndian.AppendUint64(append(dst, byte(tagZero+(int64(size)^n>>63))), uint64(n)<<((64-8*size)&63))
	return dst[:len(dst)-8+size]
}

// The tag before each value.
const (
	tagNull = iota
	tagWord
	tagWide
	tagText
)

// NullValue is what AppendValue writes for NULL.
var NullValue = []byte{tagNull}

// AppendValue writes a value for ReadColumn.
func AppendValue(dst []byte, v *vector.Vector, row int) []byte {
	switch {
	case v.IsNull(row):
		return append(dst, tagNull)
	case v.Dict != nil || v.Layout == vector.Bytes:
		text := v.Text(row)
		return append(binary.LittleEndian.AppendUint32(append(dst, tagText), uint32(len(text))), text...)
	case v.Layout == vector.Float64:
		return binary.LittleEndian.AppendUint64(append(dst, tagWord), math.Float64bits(v.Float(row)))
	case v.Layout == vector.Int128:
		n := v.Wide(row)
		return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(append(dst, tagWide), n.Lo), uint64(n.Hi))
	default:
		return binary.LittleEndian.AppendUint64(append(dst, tagWord), uint64(v.Int(row)))
	}
}

// ReadColumn resets out to the first value of each record, and moves the records past it.
func ReadColumn(out *vector.Builder, t types.Type, records [][]byte) {
	if t.Class() != types.Text && readWords(out, t, records) {
		return
	}
	out.Reset(t)
	for i, r := range records {
		switch tag, r := r[0], r[1:]; tag {
		case tagNull:
			out.AppendNull()
			records[i] = r
		case tagText:
			end := 4 + binary.LittleEndian.Uint32(r)
			out.AppendText(r[4:end])
			records[i] = r[end:]
		case tagWide:
			out.AppendWide(types.Int128{Lo: binary.LittleEndian.Uint64(r), Hi: int64(binary.LittleEndian.Uint64(r[8:]))})
			records[i] = r[16:]
		default:
			out.AppendWide(types.Wide(int64(binary.LittleEndian.Uint64(r))))
			records[i] = r[8:]
		}
	}
}

// readWords is ReadColumn for numbers. It does nothing if one has 128 bits.
func readWords(out *vector.Builder, t types.Type, records [][]byte) bool {
	if slices.ContainsFunc(records, func(r []byte) bool { return r[0] == tagWide }) {
		return false
	}
	exact := t.Class() == types.Exact
	if exact {
		out.Ints(t, len(records))
	} else {
		out.Floats(t, len(records))
	}
	words := vector.Slots[int64](out.Vector())
	for i, r := range records {
		if r[0] == tagNull {
			out.SetNull(i)
			words[i], records[i] = 0, r[1:]
		} else {
			words[i], records[i] = int64(binary.LittleEndian.Uint64(r[1:])), r[9:]
		}
	}
	if exact {
		out.Tighten()
	}
	return true
}
