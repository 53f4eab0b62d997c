package convert

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/cistern-db/cistern/sql/jsondoc"
	"github.com/cistern-db/cistern/sql/types"
)

var (
	errJSONDepth  = syntax(fmt.Sprintf("JSON nested more than %d deep", jsondoc.MaxDepth))
	errJSONEscape = syntax("not valid JSON: a string holds half of a surrogate pair")
	errJSONNumber = syntax("not valid JSON: a number is too large for a DOUBLE")
)

// appendJSON appends the one spelling that a document is held in.
func appendJSON(dst, text []byte) ([]byte, error) {
	if !json.Valid(text) {
		return dst, syntax("not valid JSON: " + json.Unmarshal(text, new(json.RawMessage)).Error())
	}
	doc := jsondoc.Doc(bytes.TrimSpace(text))
	if doc.TooDeep() {
		return dst, errJSONDepth
	}
	var r respeller
	dst = r.value(dst, doc)
	return dst, r.err
}

type respeller struct{ err error }

func (r *respeller) value(dst []byte, d jsondoc.Doc) jsondoc.Doc {
	switch {
	case d.IsObject():
		members := d.Members()
		for i, m := range members {
			members[i] = jsondoc.Member{Name: r.part(m.Name), Value: r.part(m.Value)}
		}
		return jsondoc.Object(dst, members)
	case d.IsArray():
		elements := d.Elements()
		for i, element := range elements {
			elements[i] = r.part(element)
		}
		return jsondoc.Array(dst, elements)
	default:
		return append(dst, r.part(d)...)
	}
}

// part copies only what is not already spelled right.
func (r *respeller) part(d jsondoc.Doc) jsondoc.Doc {
	switch {
	case d.IsContainer():
		return r.value(make([]byte, 0, len(d)+len(d)/4), d)
	case d.IsString() && bytes.IndexByte(d, '\\') >= 0:
		text, replacement := d.Unquoted(), []byte("\ufffd")
		// The decoder replaces what it cannot read.
		if n := bytes.Count(text, replacement); n > 0 && n > bytes.Count(d, replacement)+bytes.Count(bytes.ToLower(d), []byte(`\ufffd`)) {
			r.err = errJSONEscape
		}
		return jsondoc.Quote(nil, text)
	case !d.IsNumber():
		return d
	case string(d) == "-0":
		return d[1:]
	case !bytes.ContainsAny(d, ".eE"):
		n, err := parseScaled(types.Of(types.LargeInt), d)
		if err == nil && (n.IsInt64() || n.Hi == 0) {
			return d
		}
	}
	f, err := strconv.ParseFloat(string(d), 64)
	if err != nil {
		r.err = errJSONNumber
		return d
	}
	return AppendJSONFloat(nil, f)
}

// AppendJSONFloat spells f so that it does not look like an integer.
func AppendJSONFloat(dst []byte, f float64) []byte {
	start := len(dst)
	if f == 0 && math.Signbit(f) {
		dst = append(dst, '-')
	}
	if dst = appendFloat(dst, types.Of(types.Double), f); !bytes.ContainsAny(dst[start:], ".e") {
		dst = append(dst, ".0"...)
	}
	return dst
}
