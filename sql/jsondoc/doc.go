// Package jsondoc reads and edits JSON values where they lie, as text.
//
// A value of the type JSON is held as MySQL prints it: members are sorted and
// unique, and a space follows each comma and colon. So a part of a document is
// a document, no tree is built, and no number passes through a float64.
// go-mysql-server's documents would round integers past 2^53.
package jsondoc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
)

// MaxDepth is how deeply arrays and objects may nest, as in MySQL.
const MaxDepth = 100

// Doc is one valid JSON value, with no space around it.
type Doc []byte

// IsObject reports whether d is an object.
func (d Doc) IsObject() bool { return d[0] == '{' }

// IsArray reports whether d is an array.
func (d Doc) IsArray() bool { return d[0] == '[' }

// IsString reports whether d is a string.
func (d Doc) IsString() bool { return d[0] == '"' }

// IsNull reports whether d is JSON's null.
func (d Doc) IsNull() bool { return d[0] == 'n' }

// IsNumber reports whether d is a number.
func (d Doc) IsNumber() bool { return d[0] == '-' || d[0]-'0' <= 9 }

// IsContainer reports whether d is an array or an object.
func (d Doc) IsContainer() bool { return d.IsArray() || d.IsObject() }

// stringEnd returns the place after the string that starts at i.
func stringEnd(text []byte, i int) int {
	for i++; text[i] != '"'; i++ {
		if text[i] == '\\' {
			i++
		}
	}
	return i + 1
}

// valueEnd returns the place after the value that starts at i, and how deeply that nests.
func valueEnd(text []byte, i int) (end, deepest int) {
	switch text[i] {
	case '"':
		return stringEnd(text, i), 0
	case '[', '{':
	default:
		for i < len(text) && text[i] > ' ' && text[i] != ',' && text[i] != ']' && text[i] != '}' {
			i++
		}
		return i, 0
	}
	for depth := 0; ; i++ {
		switch text[i] {
		case '"':
			i = stringEnd(text, i) - 1
		case '[', '{':
			depth++
			deepest = max(deepest, depth)
		case ']', '}':
			if depth--; depth == 0 {
				return i + 1, deepest
			}
		}
	}
}

// TooDeep reports whether d nests past MaxDepth.
func (d Doc) TooDeep() bool {
	_, deepest := valueEnd(d, 0)
	return deepest > MaxDepth
}

// Children yields an object's names and values, or nil and each element of an array.
func (d Doc) Children() iter.Seq2[Doc, Doc] {
	return func(yield func(name, value Doc) bool) {
		for at := d.skip(1); d.IsContainer() && at < len(d)-1; {
			var name Doc
			if d.IsObject() {
				end := stringEnd(d, at)
				name, at = d[at:end], d.skip(end)
			}
			end, _ := valueEnd(d, at)
			if !yield(name, d[at:end]) {
				return
			}
			at = d.skip(end)
		}
	}
}

func (d Doc) skip(at int) int {
	for at < len(d) && (d[at] <= ' ' || d[at] == ',' || d[at] == ':') {
		at++
	}
	return at
}

// Len counts the children of a container. A scalar has length 1.
func (d Doc) Len() (n int) {
	if !d.IsContainer() {
		return 1
	}
	for range d.Children() {
		n++
	}
	return n
}

// Depth is 1 for a value with no children.
func (d Doc) Depth() (deepest int) {
	for _, child := range d.Children() {
		deepest = max(deepest, child.Depth())
	}
	return deepest + 1
}

// Member returns an object's value for a name, or nil.
func (d Doc) Member(name Doc) Doc {
	for key, value := range d.Children() {
		if bytes.Equal(key, name) {
			return value
		}
	}
	return nil
}

// Elements returns the elements of an array, or else d alone.
func (d Doc) Elements() (elements []Doc) {
	if !d.IsArray() {
		return []Doc{d}
	}
	for _, element := range d.Children() {
		elements = append(elements, element)
	}
	return elements
}

// Member is a member of an object. Name is a JSON string.
type Member struct{ Name, Value Doc }

// Members returns the members of an object.
func (d Doc) Members() (members []Member) {
	for name, value := range d.Children() {
		members = append(members, Member{name, value})
	}
	return members
}

// Unquoted returns the text of a string, and the spelling of any other value.
func (d Doc) Unquoted() []byte {
	switch {
	case !d.IsString():
		return d
	case bytes.IndexByte(d, '\\') < 0:
		return d[1 : len(d)-1]
	}
	var s string
	_ = json.Unmarshal(d, &s) // d is valid
	return []byte(s)
}

// Quote appends text as a string. It escapes only what MySQL does.
func Quote(dst, text []byte) Doc {
	dst = append(dst, '"')
	for _, c := range text {
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if i := bytes.IndexByte([]byte("\"\\\b\f\n\r\t"), c); i >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[i])
		} else {
			dst = fmt.Appendf(dst, `\u%04x`, c)
		}
	}
	return append(dst, '"')
}

// Array appends an array.
func Array(dst []byte, elements []Doc) Doc {
	dst = append(dst, '[')
	for i, element := range elements {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		dst = append(dst, element...)
	}
	return append(dst, ']')
}

// Object appends an object, and reorders members. Of those with one name, the last is kept.
func Object(dst []byte, members []Member) Doc {
	slices.SortStableFunc(members, func(a, b Member) int {
		x, y := a.Name.Unquoted(), b.Name.Unquoted()
		return cmp.Or(len(x)-len(y), bytes.Compare(x, y))
	})
	dst = append(dst, '{')
	start := len(dst)
	for i, m := range members {
		if i+1 < len(members) && bytes.Equal(m.Name, members[i+1].Name) {
			continue
		}
		if len(dst) > start {
			dst = append(dst, ", "...)
		}
		dst = append(append(append(dst, m.Name...), ": "...), m.Value...)
	}
	return append(dst, '}')
}

// Pretty appends d with one value on each line.
func (d Doc) Pretty(dst []byte) []byte {
	out := bytes.NewBuffer(dst)
	_ = json.Indent(out, d, "", "  ") // d is valid
	return out.Bytes()
}
