package convert

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/types"
)

// The loops of this file convert spans until they meet an unusual one, and
// return how many they did. They read eight bytes as one word, whose lowest
// byte comes first in the text.

const (
	eachByte    = 0x0101010101010101
	plainDigits = 18 // an int64 holds every number of this many digits
)

var pow10 = func() (p [plainDigits + 1]uint64) {
	for i := range p {
		p[i] = types.Pow10(i).Lo
	}
	return p
}()

// aboveNine returns the top bit of each byte of w that exceeds 9, and perhaps
// of later bytes.
func aboveNine(w uint64) uint64 { return (w + 0x76*eachByte | w) & (0x80 * eachByte) }

// pairs turns each byte's digit into the two-digit number that starts there.
func pairs(w uint64) uint64 { return w*10 + w>>8 }

// eightDigits returns the number whose digits are the bytes of w.
func eightDigits(w uint64) uint64 {
	w = pairs(w) & 0x00ff00ff00ff00ff * (1 + 100<<16) >> 16
	return w & 0x0000ffff0000ffff * (1 + 10000<<32) >> 32
}

// plainNumeral reads an optional minus and up to 18 digits with an optional
// point. places counts the digits after the point, and is -1 for other text.
func plainNumeral(field []byte) (n int64, places int) {
	negative := len(field) > 0 && field[0] == '-'
	if negative {
		field = field[1:]
	}
	digits, point := len(field), -1
	for i, c := range field {
		switch {
		case isDigit(c):
			n = n*10 + int64(c-'0')
		case c == '.' && point < 0:
			point, places = i, digits-1-i
			digits--
		default:
			return 0, -1
		}
	}
	if digits == 0 || digits > plainDigits {
		return 0, -1
	}
	if negative {
		n = -n
	}
	return n, places
}

// plainScaled converts integers and decimals that need no rounding.
func plainScaled(dst []int64, scale int, lo, hi int64, text []byte, spans []Span) int {
	if scale > plainDigits {
		return 0
	}
	dst = dst[:len(spans)]
	for i := 0; i < len(spans); i++ {
		if scale < 8 {
			if i += shortScaled(dst[i:], scale, uint64(hi), text, spans[i:]); i == len(spans) {
				break
			}
		}
		n, places := plainNumeral(spans[i].In(text))
		if places < 0 || places > scale {
			return i
		}
		over, magnitude := bits.Mul64(uint64(max(n, -n)), pow10[scale-places])
		if n *= int64(pow10[scale-places]); over != 0 || magnitude > math.MaxInt64 || n < lo || n > hi {
			return i
		}
		dst[i] = n
	}
	return len(spans)
}

// shortScaled is plainScaled for text that fits a word and has no sign, with
// either no point or exactly scale places. No branch depends on its length.
func shortScaled(dst []int64, scale int, hi uint64, text []byte, spans []Span) int {
	pointAt := uint(7-scale) * 8 & 63
	pointByte, point := uint64(0xff)<<pointAt, uint64('.'^'0')<<pointAt
	if scale == 0 {
		pointByte = 0 // and so never equal to point
	}
	before, unit := uint64(1)<<pointAt-1, pow10[scale]
	dst = dst[:len(spans)]
	for i, s := range spans {
		unused := 8 - (s.End - s.Start)
		if unused > 7 || s.End < 8 {
			return i
		}
		w := binary.LittleEndian.Uint64(text[s.End-8:s.End]) ^ '0'*eachByte
		w &= math.MaxUint64 << (unused * 8 & 63)
		times := unit
		if w&pointByte == point {
			w, times = w&^(before|pointByte)|w&before<<8, 1
		}
		n := eightDigits(w) * times
		if aboveNine(w) != 0 || n > hi {
			return i
		}
		dst[i] = int64(n)
	}
	return len(spans)
}

// plainFloats converts numbers whose digits and power of ten are both exact in
// the type, so that one division rounds correctly.
func plainFloats(dst []float64, t types.Type, text []byte, spans []Span) int {
	dst = dst[:len(spans)]
	for i, s := range spans {
		switch n, places := plainNumeral(s.In(text)); {
		case places >= 0 && t.Kind == types.Double && max(n, -n) <= 1<<53:
			dst[i] = float64(n) / float64(int64(pow10[places]))
		case places >= 0 && places <= 10 && max(n, -n) <= 1<<24:
			dst[i] = float64(float32(n) / float32(int64(pow10[places])))
		default:
			return i
		}
	}
	return len(spans)
}

const (
	dateLength     = len("2024-01-31")
	dateTimeLength = len("2024-01-31 23:59:59")
)

// threePairs reads a word like 23:59:59, with the given byte between the pairs.
func threePairs(w, between uint64) (a, b, c int, ok bool) {
	const gaps = 1<<16 | 1<<40
	w ^= '0'*(eachByte-gaps) | between*gaps
	p := pairs(w)
	return int(p & 0xff), int(p >> 24 & 0xff), int(p >> 48 & 0xff), aboveNine(w)|w&(0xff*gaps) == 0
}

// yearStarts and monthStarts stand in for types.DaysOf, whose branches on the
// month a column of dates makes unpredictable. monthStarts is by leap day, then month.
var yearStarts, monthStarts = func() (years *[10001]int32, months [2][13]uint16) {
	years = new([10001]int32)
	for year := range years {
		years[year] = int32(types.DaysOf(year, 1, 1))
	}
	for leap, year := range []int{2023, 2024} {
		for month := 1; month <= 12; month++ {
			months[leap][month] = months[leap][month-1] + uint16(types.DaysInMonth(year, month))
		}
	}
	return years, months
}()

func plainDates(dst []int64, text []byte, spans []Span) int {
	dst = dst[:len(spans)]
	for i, s := range spans {
		field := s.In(text)
		if len(field) != dateLength {
			return i
		}
		year, month, day, ok := threePairs(binary.LittleEndian.Uint64(field[2:]), '-')
		if !ok || !isDigit(field[0]) || !isDigit(field[1]) || month < 1 || month > 12 || day < 1 {
			return i
		}
		year += int(field[0]-'0')*1000 + int(field[1]-'0')*100
		months := &monthStarts[(yearStarts[year+1]-yearStarts[year]-365)&1]
		if day += int(months[month-1]); day > int(months[month]) {
			return i
		}
		dst[i] = int64(yearStarts[year]) + int64(day-1)
	}
	return len(spans)
}

// plainDateTimes converts times that have no offset and need no rounding.
func plainDateTimes(dst []int64, t types.Type, text []byte, spans []Span) int {
	dst = dst[:len(spans)]
	for i, s := range spans {
		field := s.In(text)
		if len(field) < dateTimeLength || field[dateLength] != ' ' && field[dateLength] != 'T' ||
			plainDates(dst[i:], field, []Span{{0, uint32(dateLength)}}) == 0 {
			return i
		}
		hour, minute, second, ok := threePairs(binary.LittleEndian.Uint64(field[dateLength+1:]), ':')
		if !ok || hour > 23 || minute > 59 || second > 59 {
			return i
		}
		dst[i] = (dst[i]*secondsPerDay + int64(hour*3600+minute*60+second)) * microsPerSecond
		if fraction := field[dateTimeLength:]; len(fraction) > 0 {
			n, places := plainNumeral(fraction)
			if fraction[0] != '.' || places < 0 || places > int(t.Scale) {
				return i
			}
			dst[i] += n * int64(pow10[types.MaxTimeScale-places])
		}
	}
	return len(spans)
}

// shortText is the size of the fixed copy that stands in for one of any length.
const shortText = 48

// plainTexts appends short texts of up to limit bytes to data, and stores where
// each ends. It leaves their encoding unchecked.
func plainTexts(data []byte, ends []int32, limit int, text []byte, spans []Span) (_ []byte, done int) {
	at, longest := len(data), uint32(min(limit, shortText))
	data, ends = data[:cap(data)], ends[:len(spans)]
	for i, s := range spans {
		start, n := int(s.Start), s.End-s.Start
		if n-1 >= longest || start+shortText > len(text) || at+shortText > len(data) {
			return data[:at], i
		}
		from, to := (*[shortText]byte)(text[start:start+shortText]), (*[shortText]byte)(data[at:at+shortText])
		if !startsPlainly(from[0]) {
			return data[:at], i
		}
		// The compiler would make a call of one larger copy.
		*(*[16]byte)(to[:]) = [16]byte(from[:])
		*(*[16]byte)(to[16:]) = [16]byte(from[16:])
		*(*[16]byte)(to[32:]) = [16]byte(from[32:])
		at += int(n)
		ends[i] = int32(at)
	}
	return data[:at], len(spans)
}

func startsPlainly(first byte) bool { return first != '\\' && utf8.RuneStart(first) }
