package sorter

import (
	"bytes"
	"encoding/binary"
	"math"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// A record is one row: its key, whose bytes compare as the row should sort,
// and then its values.

const signBit = 1 << 63

// appendKey writes a column of a key. No such encoding is a prefix of another.
func appendKey(dst []byte, key plan.SortKey, v *vector.Vector, row int) []byte {
	if v.IsNull(row) {
		if key.NullsFirst {
			return append(dst, 0)
		}
		return append(dst, 2)
	}
	dst = append(dst, 1)
	start := len(dst)
	switch t := v.Type; {
	case t.Class() == types.Text:
		text := v.Text(row)
		for at := bytes.IndexByte(text, 0); at >= 0; at = bytes.IndexByte(text, 0) {
			dst, text = append(append(dst, text[:at]...), 0, 1), text[at+1:]
		}
		dst = append(append(dst, text...), 0, 0)
	case t.Class() == types.Approximate:
		bits := math.Float64bits(v.Float(row) + 0) // -0 + 0 is 0
		dst = binary.BigEndian.AppendUint64(dst, bits^(uint64(int64(bits)>>63)|signBit))
	case t.IsWide():
		dst = appendWide(dst, v.Wide(row))
	case t.Kind <= types.Int || t.Kind == types.Date:
		dst = binary.BigEndian.AppendUint32(dst, uint32(v.Int(row))^1<<31)
	default:
		dst = binary.BigEndian.AppendUint64(dst, uint64(v.Int(row))^signBit)
	}
	for i := start; i < len(dst) && key.Descending; i++ {
		dst[i] = ^dst[i]
	}
	return dst
}

// appendWide spends 16 bytes only on values that need them, so that sums, whose
// type is wide, are usually decided by an entry's prefix.
func appendWide(dst []byte, n types.Int128) []byte {
	if n.IsInt64() {
		return binary.BigEndian.AppendUint64(append(dst, 1), n.Lo^signBit)
	}
	dst = binary.BigEndian.AppendUint64(append(dst, byte(1+(n.Hi>>63|1))), uint64(n.Hi))
	return binary.BigEndian.AppendUint64(dst, n.Lo)
}

// The tag before each value.
const (
	tagNull = iota
	tagWord
	tagWide
	tagText
)

func appendValue(dst []byte, v *vector.Vector, row int) []byte {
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

// readColumn resets out to the first value of each record, and moves the records past it.
func readColumn(out *vector.Builder, t types.Type, records [][]byte) {
	out.Reset(t)
	approximate := t.Class() == types.Approximate
	for i, r := range records {
		switch tag, r := r[0], r[1:]; {
		case tag == tagNull:
			out.AppendNull()
			records[i] = r
		case tag == tagText:
			end := 4 + binary.LittleEndian.Uint32(r)
			out.AppendText(r[4:end])
			records[i] = r[end:]
		case tag == tagWide:
			out.AppendWide(types.Int128{Lo: binary.LittleEndian.Uint64(r), Hi: int64(binary.LittleEndian.Uint64(r[8:]))})
			records[i] = r[16:]
		case approximate:
			out.AppendValue(types.Value{Float: math.Float64frombits(binary.LittleEndian.Uint64(r))})
			records[i] = r[8:]
		default:
			out.AppendWide(types.Wide(int64(binary.LittleEndian.Uint64(r))))
			records[i] = r[8:]
		}
	}
}
