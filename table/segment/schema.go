// Package segment is the file format of table data: Parquet that any reader can
// open and that an Iceberg table could adopt. It does no I/O.
//
// It joins parquet-go's encodings and metadata structures itself. That library's
// writer fixes an encoding for each column and boxes every value, whereas here
// each column chunk takes the encoding that suits its data, straight from a vector.
//
// Version 1 is this subset of Parquet. A column chunk is one version 1 data page,
// after a dictionary page if it has one, and every page has a checksum. The four
// bytes before the file's metadata, which other readers never look at, are the
// metadata's CRC-32.
package segment

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/cistern-db/cistern/sql/types"
)

const (
	magic      = "PAR1"
	versionKey = "cistern.format"
	version    = "1"
)

// ErrDamaged marks bytes that are not what was written.
var ErrDamaged = errors.New("damaged segment")

func damaged(reason string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrDamaged, fmt.Errorf(reason, args...))
}

// catch turns a panic into an error: the library's decoders index their input
// without checking every length in it.
func catch(err *error) {
	if r := recover(); r != nil {
		*err = damaged("%v", r)
	}
}

var compact = &thrift.CompactProtocol{}

// decimalBytes is the fewest bytes that hold every value of a precision.
var decimalBytes = func() (widths [types.MaxPrecision + 1]int) {
	for p := range widths {
		widths[p] = types.Pow10(p).Big().BitLen()/8 + 1
	}
	return widths
}()

// signed returns a signed type that holds t, since Iceberg has no other integers.
func signed(t types.Type) types.Type {
	switch {
	case t.IsWide() && t.Kind != types.Decimal:
		return t.AsDecimal()
	case t.Unsigned && (t.Kind == types.Int || t.Kind == types.BigInt):
		return types.Of(types.BigInt)
	case t.Unsigned || t.Kind == types.MediumInt:
		return types.Of(types.Int)
	default:
		return t
	}
}

// physical returns how t is stored, and the bytes of a value if that is fixed.
func physical(t types.Type) (kind format.Type, width int) {
	switch t = signed(t); t.Kind {
	case types.Boolean:
		return format.Boolean, 1
	case types.TinyInt, types.SmallInt, types.Int, types.Date:
		return format.Int32, 4
	case types.BigInt, types.DateTime, types.Time: // Parquet's own TIME lies within one day
		return format.Int64, 8
	case types.Float:
		return format.Float, 4
	case types.Double:
		return format.Double, 8
	case types.Decimal:
		switch {
		case t.IsWide():
			return format.FixedLenByteArray, decimalBytes[t.Precision]
		case t.Precision > 9:
			return format.Int64, 8
		default:
			return format.Int32, 4
		}
	default:
		return format.ByteArray, 0
	}
}

func schemaOf(columns []types.Column) []format.SchemaElement {
	schema := make([]format.SchemaElement, 1, 1+len(columns))
	schema[0] = format.SchemaElement{Name: "table", NumChildren: thrift.New(int32(len(columns)))}
	for _, c := range columns {
		schema = append(schema, elementOf(c))
	}
	return schema
}

func elementOf(c types.Column) format.SchemaElement {
	kind, width := physical(c.Type)
	e := format.SchemaElement{Name: c.Name, FieldID: c.ID, Type: thrift.New(kind), RepetitionType: thrift.New(format.Required)}
	if c.Nullable {
		e.RepetitionType.Set(format.Optional)
	}
	if kind == format.FixedLenByteArray {
		e.TypeLength.Set(int32(width))
	}
	annotate := func(logical format.LogicalTypeValue, converted deprecated.ConvertedType) {
		e.LogicalType.Value = logical
		e.ConvertedType.Set(converted)
	}
	switch t := signed(c.Type); t.Kind {
	case types.TinyInt:
		annotate(&format.IntType{BitWidth: 8, IsSigned: true}, deprecated.Int8)
	case types.SmallInt:
		annotate(&format.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16)
	case types.Decimal:
		annotate(&format.DecimalType{Precision: int32(t.Precision), Scale: int32(t.Scale)}, deprecated.Decimal)
		e.Precision.Set(int32(t.Precision))
		e.Scale.Set(int32(t.Scale))
	case types.Date:
		annotate(&format.DateType{}, deprecated.Date)
	case types.DateTime:
		e.LogicalType.Value = &format.TimestampType{IsAdjustedToUTC: t.Zoned, Unit: format.TimeUnit{Value: &format.MicroSeconds{}}}
		if t.Zoned { // the converted type says that it is adjusted to UTC
			e.ConvertedType.Set(deprecated.TimestampMicros)
		}
	default:
		if t.Class() == types.Text && !t.Binary {
			annotate(&format.StringType{}, deprecated.UTF8)
		}
	}
	return e
}
