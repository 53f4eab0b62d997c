package convert

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// AppendText appends a row that is not NULL, as MySQL's text protocol spells it.
func AppendText(dst []byte, v *vector.Vector, row int) []byte {
	switch v.Type.Class() {
	case types.Text:
		return append(dst, v.Text(row)...)
	case types.Approximate:
		return appendFloat(dst, v.Type, v.Float(row))
	default:
		if v.Type.Bits > 0 {
			var word [8]byte
			binary.BigEndian.PutUint64(word[:], v.Wide(row).Lo)
			return append(dst, word[(types.MaxBits-v.Type.Bits)/8:]...)
		}
		return appendExact(dst, v.Type, v.Wide(row))
	}
}

// Format spells v as AppendText does, but NULL as NULL and a BIT as its number, which is what Parse reads.
func Format(t types.Type, v types.Value) string {
	var buffer [48]byte
	switch {
	case v.Null:
		return "NULL"
	case t.Class() == types.Text:
		return v.Text
	case t.Class() == types.Approximate:
		return string(appendFloat(buffer[:0], t, v.Float))
	default:
		return string(appendExact(buffer[:0], t, v.Int))
	}
}

func appendExact(dst []byte, t types.Type, n types.Int128) []byte {
	switch t.Kind {
	case types.Date:
		return appendDate(dst, n.Int64())
	case types.DateTime:
		return appendDateTime(dst, t, n.Int64())
	case types.Time:
		return appendTime(dst, t, n.Int64())
	case types.Decimal:
		return appendDecimal(dst, n, int(t.Scale))
	default:
		if t.Year {
			return appendPadded(dst, n.Int64(), 4)
		}
		if !n.IsInt64() {
			return appendDecimal(dst, n, 0)
		}
		return strconv.AppendInt(dst, n.Int64(), 10)
	}
}

// appendPadded appends n with leading zeros up to width digits.
func appendPadded(dst []byte, n int64, width int) []byte {
	for ; width > 1 && n < types.Pow10(width-1).Int64(); width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, n, 10)
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

// appendMagnitude appends the digits of an n that is not negative.
func appendMagnitude(dst []byte, n types.Int128) []byte {
	var low [2]int64 // groups of 18 digits, the least significant first
	groups := 0
	for ; n.Hi > 0; groups++ {
		q, r := n.QuoRem(types.Pow10(18))
		n, low[groups] = q, r.Int64()
	}
	dst = strconv.AppendUint(dst, n.Lo, 10)
	for ; groups > 0; groups-- {
		dst = appendPadded(dst, low[groups-1], 18)
	}
	return dst
}

func appendDecimal(dst []byte, n types.Int128, scale int) []byte {
	if n.Hi < 0 {
		dst = append(dst, '-')
	}
	var buffer [types.MaxPrecision + 2]byte
	digits := appendMagnitude(buffer[:0], n.Abs())
	return appendPointed(dst, digits, len(digits)-scale)
}

// appendPointed appends digits with the point after the first whole of them,
// where whole may lie outside them.
func appendPointed(dst, digits []byte, whole int) []byte {
	switch {
	case whole <= 0:
		return append(appendZeros(append(dst, "0."...), -whole), digits...)
	case whole < len(digits):
		return append(append(append(dst, digits[:whole]...), '.'), digits[whole:]...)
	default:
		return appendZeros(append(dst, digits...), whole-len(digits))
	}
}

// appendFloat gives a DOUBLE the fewest digits that identify it and a FLOAT at
// most six, and uses an exponent only beyond 15 places from the point.
func appendFloat(dst []byte, t types.Type, f float64) []byte {
	const plainPlaces, floatDigits = 15, 6
	if f == 0 {
		return append(dst, '0')
	}
	if f < 0 {
		dst = append(dst, '-')
	}
	precision := -1
	if t.Kind == types.Float {
		precision = floatDigits - 1
	}
	var buffer [32]byte
	text := strconv.AppendFloat(buffer[:0], math.Abs(f), 'e', precision, 64)
	e := bytes.IndexByte(text, 'e')
	exponent, _ := strconv.Atoi(string(text[e+1:]))
	digits := text[:e]
	if e > 1 {
		digits[1] = digits[0] // over the point
		digits = bytes.TrimRight(digits[1:], "0")
	}
	if whole := exponent + 1; whole > -plainPlaces && (whole <= plainPlaces || whole < len(digits)) {
		return appendPointed(dst, digits, whole)
	}
	return strconv.AppendInt(append(appendPointed(dst, digits, 1), 'e'), int64(exponent), 10)
}

func appendPair(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

func appendDate(dst []byte, days int64) []byte {
	year, month, day := types.CivilOf(days)
	dst = appendPair(appendPair(dst, year/100), year%100)
	dst = appendPair(append(dst, '-'), month)
	return appendPair(append(dst, '-'), day)
}

func appendDateTime(dst []byte, t types.Type, n int64) []byte {
	days, micros := types.SplitDateTime(n)
	seconds := int(micros / microsPerSecond)
	dst = appendPair(append(appendDate(dst, days), ' '), seconds/3600)
	dst = appendPair(append(dst, ':'), seconds/60%60)
	dst = appendPair(append(dst, ':'), seconds%60)
	if t.Scale == 0 {
		return dst
	}
	return appendPadded(append(dst, '.'), micros%microsPerSecond/tick(t), int(t.Scale))
}
