package columnar

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"

	"github.com/cistern-db/cistern/ingest/mapping"
	"github.com/cistern-db/cistern/sql/jsondoc"
	"github.com/cistern-db/cistern/sql/types"
)

// A speller appends the text of one row of an array, with nothing lost.
type speller func(dst []byte, row int) ([]byte, mapping.Kind)

func spellerOf(a arrow.Array) (speller, error) {
	switch a := a.(type) {
	case *array.Null:
		return func(dst []byte, _ int) ([]byte, mapping.Kind) { return dst, mapping.Null }, nil
	case *array.Dictionary:
		return through(a, a.Dictionary(), a.GetValueIndex)
	case *array.RunEndEncoded:
		return through(a, a.Values(), a.GetPhysicalIndex)
	case *extensions.UUIDArray:
		return each(a, mapping.Text, func(dst []byte, row int) []byte { return append(dst, a.ValueStr(row)...) }), nil
	case array.ExtensionArray:
		return spellerOf(a.Storage())
	case *array.Boolean:
		return each(a, mapping.Bool, func(dst []byte, row int) []byte { return strconv.AppendBool(dst, a.Value(row)) }), nil
	case *array.Map:
		return object(a)
	case array.ListLike:
		return list(a)
	case *array.Struct:
		return record(a)
	}
	if text := scalar(a); text != nil {
		return each(a, mapping.Text, text), nil
	}
	return nil, fmt.Errorf("the type %s cannot be loaded", a.DataType())
}

func each(a arrow.Array, kind mapping.Kind, text func([]byte, int) []byte) speller {
	nulls := a.NullN() > 0
	return func(dst []byte, row int) ([]byte, mapping.Kind) {
		if nulls && a.IsNull(row) {
			return dst, mapping.Null
		}
		return text(dst, row), kind
	}
}

func through(a, values arrow.Array, index func(int) int) (speller, error) {
	spell, err := spellerOf(values)
	return func(dst []byte, row int) ([]byte, mapping.Kind) {
		if a.IsNull(row) {
			return dst, mapping.Null
		}
		return spell(dst, index(row))
	}, err
}

func signed[T int8 | int16 | int32 | int64](values []T) func([]byte, int) []byte {
	return func(dst []byte, row int) []byte { return strconv.AppendInt(dst, int64(values[row]), 10) }
}

func unsigned[T uint8 | uint16 | uint32 | uint64](values []T) func([]byte, int) []byte {
	return func(dst []byte, row int) []byte { return strconv.AppendUint(dst, uint64(values[row]), 10) }
}

// appendFloat gives the shortest text that means f, with an exponent only where JSON's writers use one.
func appendFloat(dst []byte, f float64, bits int) []byte {
	if size := max(f, -f); size != 0 && (size < 1e-6 || size >= 1e21) {
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

func scalar(a arrow.Array) func(dst []byte, row int) []byte {
	switch a := a.(type) {
	case *array.Int8:
		return signed(a.Values())
	case *array.Int16:
		return signed(a.Values())
	case *array.Int32:
		return signed(a.Values())
	case *array.Int64:
		return signed(a.Values())
	case *array.Uint8:
		return unsigned(a.Values())
	case *array.Uint16:
		return unsigned(a.Values())
	case *array.Uint32:
		return unsigned(a.Values())
	case *array.Uint64:
		return unsigned(a.Values())
	case *array.Float16:
		return func(dst []byte, row int) []byte { return appendFloat(dst, float64(a.Value(row).Float32()), 32) }
	case *array.Float32:
		return func(dst []byte, row int) []byte { return appendFloat(dst, float64(a.Value(row)), 32) }
	case *array.Float64:
		return func(dst []byte, row int) []byte { return appendFloat(dst, a.Value(row), 64) }
	case interface{ Value(int) string }:
		return func(dst []byte, row int) []byte { return append(dst, a.Value(row)...) }
	case interface{ Value(int) []byte }:
		return func(dst []byte, row int) []byte { return append(dst, a.Value(row)...) }
	}
	if t, ok := a.DataType().(arrow.DecimalType); ok {
		digits, scale := unscaled(a), int(t.GetScale())
		return func(dst []byte, row int) []byte { return point(digits(dst, row), len(dst), scale) }
	}
	return temporal(a)
}

func unscaled(a arrow.Array) func([]byte, int) []byte {
	var exact func(int) *big.Int
	switch a := a.(type) {
	case *array.Decimal32:
		return func(dst []byte, row int) []byte { return strconv.AppendInt(dst, int64(a.Value(row)), 10) }
	case *array.Decimal64:
		return func(dst []byte, row int) []byte { return strconv.AppendInt(dst, int64(a.Value(row)), 10) }
	case *array.Decimal128:
		return func(dst []byte, row int) []byte {
			n := a.Value(row)
			if wide := (types.Int128{Lo: n.LowBits(), Hi: n.HighBits()}); wide.IsInt64() {
				return strconv.AppendInt(dst, wide.Int64(), 10)
			}
			return n.BigInt().Append(dst, 10)
		}
	case *array.Decimal256:
		exact = func(row int) *big.Int { return a.Value(row).BigInt() }
	}
	return func(dst []byte, row int) []byte { return exact(row).Append(dst, 10) }
}

// point divides the integer that dst ends with, from start on, by a power of ten.
func point(dst []byte, start, scale int) []byte {
	const widest = 76
	switch {
	case scale == 0:
		return dst
	case scale < 0 || scale > widest:
		return strconv.AppendInt(append(dst, 'e'), int64(-scale), 10)
	case dst[start] == '-':
		start++
	}
	for len(dst)-start <= scale {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}

func temporal(a arrow.Array) func(dst []byte, row int) []byte {
	switch a := a.(type) {
	case *array.Date32:
		return func(dst []byte, row int) []byte { return a.Value(row).ToTime().AppendFormat(dst, time.DateOnly) }
	case *array.Date64:
		return func(dst []byte, row int) []byte { return a.Value(row).ToTime().AppendFormat(dst, time.DateOnly) }
	case *array.Timestamp:
		// One with a zone is an instant, which the load puts on its own clock.
		t, layout := a.DataType().(*arrow.TimestampType), "2006-01-02 15:04:05.999999999"
		if t.TimeZone != "" {
			layout += "Z07:00"
		}
		return func(dst []byte, row int) []byte { return a.Value(row).ToTime(t.Unit).UTC().AppendFormat(dst, layout) }
	case *array.Time32:
		return clock(a.Values(), a.DataType().(*arrow.Time32Type).Unit)
	case *array.Time64:
		return clock(a.Values(), a.DataType().(*arrow.Time64Type).Unit)
	case *array.Duration:
		return clock(a.Values(), a.DataType().(*arrow.DurationType).Unit)
	}
	return nil
}

func clock[T ~int32 | ~int64](values []T, unit arrow.TimeUnit) func([]byte, int) []byte {
	tick := uint64(unit.Multiplier())
	perSecond := uint64(time.Second) / tick
	return func(dst []byte, row int) []byte {
		n := uint64(values[row])
		if values[row] < 0 {
			dst, n = append(dst, '-'), -n
		}
		seconds := n / perSecond
		dst = fmt.Appendf(dst, "%02d:%02d:%02d.%09d", seconds/3600, seconds/60%60, seconds%60, n%perSecond*tick)
		return bytes.TrimSuffix(bytes.TrimRight(dst, "0"), []byte("."))
	}
}

// asJSON spells the values within a list, a map or a struct, which load as JSON.
func asJSON(a arrow.Array) (func([]byte, int) []byte, error) {
	spell, err := spellerOf(a)
	t := a.DataType()
	if d, ok := t.(*arrow.DictionaryType); ok {
		t = d.ValueType
	}
	bare := arrow.IsNested(t.ID()) || arrow.IsInteger(t.ID()) || arrow.IsFloating(t.ID()) || arrow.IsDecimal(t.ID())
	var text []byte
	return func(dst []byte, row int) []byte {
		var kind mapping.Kind
		switch text, kind = spell(text[:0], row); {
		case kind == mapping.Null:
			return append(dst, "null"...)
		case kind == mapping.Bool || bare && json.Valid(text):
			return append(dst, text...)
		}
		return jsondoc.Quote(dst, text)
	}, err
}

// enclose appends some items between two brackets.
func enclose(dst []byte, brackets string, from, to int64, item func([]byte, int) []byte) []byte {
	dst = append(dst, brackets[0])
	for i := from; i < to && len(dst) <= types.MaxTextBytes; i++ {
		if i > from {
			dst = append(dst, ", "...)
		}
		dst = item(dst, int(i))
	}
	return append(dst, brackets[1])
}

// nested spells each row on its own, so that one which is too long can be cut off.
func nested(a arrow.Array, brackets string, bounds func(int) (from, to int64), item func(dst []byte, row, i int) []byte) speller {
	var text []byte
	return each(a, mapping.Text, func(dst []byte, row int) []byte {
		from, to := bounds(row)
		text = enclose(text[:0], brackets, from, to, func(dst []byte, i int) []byte { return item(dst, row, i) })
		return append(dst, text...)
	})
}

func list(a array.ListLike) (speller, error) {
	element, err := asJSON(a.ListValues())
	return nested(a, "[]", a.ValueOffsets, func(dst []byte, _, i int) []byte { return element(dst, i) }), err
}

func object(a *array.Map) (speller, error) {
	key, err := spellerOf(a.Keys())
	if err != nil {
		return nil, err
	}
	value, err := asJSON(a.Items())
	return nested(a, "{}", a.ValueOffsets, func(dst []byte, _, i int) []byte {
		name, _ := key(nil, i)
		return value(append(jsondoc.Quote(dst, name), ": "...), i)
	}), err
}

func record(a *array.Struct) (_ speller, err error) {
	fields := a.DataType().(*arrow.StructType).Fields()
	values := make([]func([]byte, int) []byte, len(fields))
	for i := range values {
		if values[i], err = asJSON(a.Field(i)); err != nil {
			return nil, err
		}
	}
	all := func(int) (from, to int64) { return 0, int64(len(fields)) }
	return nested(a, "{}", all, func(dst []byte, row, i int) []byte {
		return values[i](append(jsondoc.Quote(dst, []byte(fields[i].Name)), ": "...), row)
	}), nil
}
