package jsondoc

import (
	"bytes"
	"encoding/binary"
	"slices"
	"strconv"
)

// The first byte of a key, in MySQL's order of types.
const (
	endKey = iota
	nullKey
	negativeKey
	zeroKey
	positiveKey
	stringKey
	objectKey
	arrayKey
	falseKey
	trueKey
)

// Key appends bytes that compare as MySQL compares d: 1 equals 1.0, and 9 is less than 10.
func (d Doc) Key(dst []byte) []byte {
	switch d[0] {
	case 'n':
		return append(dst, nullKey)
	case 'f':
		return append(dst, falseKey)
	case 't':
		return append(dst, trueKey)
	case '"':
		dst = append(dst, stringKey)
		for _, c := range d.Unquoted() {
			dst = append(dst, c+1) // UTF-8 has no byte 255, so none becomes endKey
		}
		return append(dst, endKey)
	case '{':
		dst = append(dst, objectKey)
	case '[':
		dst = append(dst, arrayKey)
	default:
		return d.numberKey(dst)
	}
	for name, value := range d.Children() {
		if name != nil {
			dst = name.Key(dst)
		}
		dst = value.Key(dst)
	}
	return append(dst, endKey)
}

// numberKey is the place of the point, then the significant digits.
func (d Doc) numberKey(dst []byte) []byte {
	magnitude, negative := bytes.CutPrefix(d, []byte("-"))
	mantissa, power, scientific := bytes.Cut(magnitude, []byte("e"))
	whole, fraction, _ := bytes.Cut(mantissa, []byte("."))
	var buffer [48]byte
	digits := bytes.TrimLeft(append(append(buffer[:0], whole...), fraction...), "0")
	if len(digits) == 0 {
		return append(dst, zeroKey)
	}
	point := len(digits) - len(fraction)
	if scientific {
		exponent, _ := strconv.Atoi(string(power))
		point += exponent
	}
	start := len(dst)
	dst = binary.BigEndian.AppendUint16(append(dst, positiveKey), uint16(point+1<<15))
	dst = append(append(dst, bytes.TrimRight(digits, "0")...), endKey)
	if negative {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
		dst[start] = negativeKey
	}
	return dst
}

func equal(a, b Doc) bool {
	return bytes.Equal(a, b) || !a.IsString() && !b.IsString() && bytes.Equal(a.Key(nil), b.Key(nil))
}

// Contains reports whether all of part is in d.
func (d Doc) Contains(part Doc) bool {
	switch {
	case d.IsObject():
		members := d.byName()
		return part.IsObject() && !slices.ContainsFunc(part.Members(), func(m Member) bool {
			value := members[string(m.Name)]
			return value == nil || !value.Contains(m.Value)
		})
	case d.IsArray():
		elements := d.Elements()
		leaves := appendLeaves(nil, elements)
		keys := keysOf(leaves)
		return !slices.ContainsFunc(part.Elements(), func(wanted Doc) bool {
			holds := func(e Doc) bool { return e[0] == wanted[0] && e.Contains(wanted) }
			switch {
			case wanted.IsArray():
				return !slices.ContainsFunc(elements, holds)
			case wanted.IsObject():
				return !slices.ContainsFunc(leaves, holds)
			default:
				return !keys[string(wanted.Key(nil))]
			}
		})
	default:
		return equal(d, part)
	}
}

// appendLeaves appends what is no array, from arrays at any depth.
func appendLeaves(leaves, elements []Doc) []Doc {
	for _, e := range elements {
		if e.IsArray() {
			leaves = appendLeaves(leaves, e.Elements())
		} else {
			leaves = append(leaves, e)
		}
	}
	return leaves
}

// Overlaps reports whether d and other share a member or an element.
func (d Doc) Overlaps(other Doc) bool {
	if d.IsObject() && other.IsObject() {
		members := d.byName()
		return slices.ContainsFunc(other.Members(), func(m Member) bool {
			value := members[string(m.Name)]
			return value != nil && equal(value, m.Value)
		})
	}
	keys := keysOf(d.Elements())
	return slices.ContainsFunc(other.Elements(), func(e Doc) bool { return keys[string(e.Key(nil))] })
}

func keysOf(elements []Doc) map[string]bool {
	keys := make(map[string]bool, len(elements))
	for _, e := range elements {
		keys[string(e.Key(nil))] = true
	}
	return keys
}
