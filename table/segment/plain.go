package segment

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/format"

	"github.com/cistern-db/cistern/sql/types"
)

// A word is a fixed-width value as an int64: an exact value itself, or the bits
// of a FLOAT or DOUBLE. It lets all those types share one dictionary and one
// PLAIN encoding.

func floatWord(t types.Type, f float64) int64 {
	if t.Kind == types.Float {
		return int64(int32(math.Float32bits(float32(f))))
	}
	return int64(math.Float64bits(f))
}

func wordFloat(kind format.Type, word int64) float64 {
	if kind == format.Float {
		return float64(math.Float32frombits(uint32(word)))
	}
	return math.Float64frombits(uint64(word))
}

// appendWords writes PLAIN values. Only a wide DECIMAL has a width above 8.
func appendWords(dst []byte, words []int64, width int) []byte {
	for _, w := range words {
		switch width {
		case 1:
			dst = append(dst, byte(w))
		case 4:
			dst = binary.LittleEndian.AppendUint32(dst, uint32(w))
		case 8:
			dst = binary.LittleEndian.AppendUint64(dst, uint64(w))
		default:
			dst = appendWide(dst, types.Wide(w), width)
		}
	}
	return dst
}

// readWords is the reverse of appendWords. It stops and reports false at a
// value that does not fit a word.
func readWords(words []int64, src []byte, width int) bool {
	for i := range words {
		switch at := src[i*width:]; width {
		case 1:
			words[i] = int64(at[0])
		case 4:
			words[i] = int64(int32(binary.LittleEndian.Uint32(at)))
		case 8:
			words[i] = int64(binary.LittleEndian.Uint64(at))
		default:
			n := readWide(at, width)
			if !n.IsInt64() {
				return false
			}
			words[i] = n.Int64()
		}
	}
	return true
}

// appendWide writes n big-endian in 9 to 16 bytes.
func appendWide(dst []byte, n types.Int128, width int) []byte {
	dst = binary.BigEndian.AppendUint64(dst, uint64(n.Hi)<<(8*(16-width)))
	return binary.BigEndian.AppendUint64(dst[:len(dst)-(16-width)], n.Lo)
}

func readWide(src []byte, width int) types.Int128 {
	return types.Int128{
		Hi: int64(binary.BigEndian.Uint64(src)) >> (8 * (16 - width)),
		Lo: binary.BigEndian.Uint64(src[width-8:]),
	}
}
