// Package types defines SQL types, single values and table columns.
//
// Every type belongs to one of three classes, and the engine computes on the
// class: exact values are integers (a DECIMAL is scaled by 10^Scale, a DATE
// counts days and a DATETIME microseconds from 1970-01-01), approximate values
// are finite float64s, and text compares by bytes. Text is UTF-8, unless its
// type is binary. A TIME counts microseconds, and JSON, ENUM and SET are text
// that has one spelling for each value.
package types

import (
	"fmt"
	"math"
)

// Kind is a type without its parameters. Its numbers are stored: only append.
type Kind uint8

// The kinds. Null is the type of a bare NULL, which no table column has.
const (
	Null Kind = iota
	Boolean
	TinyInt
	SmallInt
	Int
	BigInt
	Float
	Double
	Decimal
	Date
	DateTime
	Char
	Varchar
	String
	MediumInt
	LargeInt
	JSON
	Time
	Enum
	Set
)

var kindNames = [...]string{
	"NULL", "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE",
	"DECIMAL", "DATE", "DATETIME", "CHAR", "VARCHAR", "STRING", "MEDIUMINT", "LARGEINT", "JSON", "TIME", "ENUM", "SET",
}

func (k Kind) String() string { return kindNames[k] }

// Class is how the values of a type are held.
type Class uint8

// The classes. A FLOAT is a float64 that a float32 can hold exactly.
const (
	Exact Class = iota
	Approximate
	Text
)

// Limits of types and values.
const (
	MaxPrecision     = 38
	MaxTimeScale     = 6
	MaxCharLength    = 255
	MaxVarcharLength = 65533
	MaxTextBytes     = 16 << 20
	MicrosPerDay     = 86_400_000_000
	MaxTime          = (839*3600 - 1) * 1_000_000 // 838:59:59
	MinDate          = -719528                    // 0000-01-01
	MaxDate          = 2932896                    // 9999-12-31
	MinYear          = 1901                       // of a YEAR, which may also be zero
	MaxYear          = 2155
	MaxBits          = 64
)

// Type is a SQL type. Equal types compare equal with ==.
type Type struct {
	Kind      Kind   `json:"kind"`
	Precision uint8  `json:"precision,omitempty"` // DECIMAL
	Scale     uint8  `json:"scale,omitempty"`     // DECIMAL, DATETIME and TIME: digits after the point
	Length    uint32 `json:"length,omitempty"`    // CHAR and VARCHAR, in characters
	Unsigned  bool   `json:"unsigned,omitempty"`  // the integers up to BIGINT
	// Binary makes CHAR, VARCHAR and STRING into BINARY, VARBINARY and BLOB, whose lengths count bytes.
	Binary bool `json:"binary,omitempty"`
	// Zoned makes DATETIME into TIMESTAMP. A table holds it in UTC, and the binder
	// converts it from and to the session's zone.
	Zoned bool `json:"zoned,omitempty"`
	// Year makes SMALLINT UNSIGNED into YEAR, and Bits makes BIGINT UNSIGNED into BIT(Bits).
	Year bool  `json:"year,omitempty"`
	Bits uint8 `json:"bits,omitempty"`
	// Collation is set only on text that is neither binary nor JSON. The engine ignores it:
	// the binder compares keys from package collate in place of such text.
	Collation Collation `json:"collation,omitempty"`
	List      string    `json:"list,omitempty"` // ENUM and SET: see Members
}

// Of returns the type of a kind that has no parameters.
func Of(k Kind) Type { return Type{Kind: k} }

// UnsignedOf returns the unsigned form of an integer kind.
func UnsignedOf(k Kind) Type { return Type{Kind: k, Unsigned: true} }

// YearType is YEAR.
var YearType = Type{Kind: SmallInt, Unsigned: true, Year: true}

// BitOf returns BIT(n).
func BitOf(n int) Type { return Type{Kind: BigInt, Unsigned: true, Bits: uint8(n)} }

// DecimalOf returns DECIMAL(precision, scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: uint8(precision), Scale: uint8(scale)}
}

// DateTimeOf returns DATETIME(scale).
func DateTimeOf(scale int) Type { return Type{Kind: DateTime, Scale: uint8(scale)} }

// TimeOf returns TIME(scale).
func TimeOf(scale int) Type { return Type{Kind: Time, Scale: uint8(scale)} }

// Class returns how t's values are held.
func (t Type) Class() Class {
	switch t.Kind {
	case Float, Double:
		return Approximate
	case Char, Varchar, String, JSON, Enum, Set:
		return Text
	default:
		return Exact
	}
}

// IsInteger reports whether t is BOOLEAN or one of the integer types.
func (t Type) IsInteger() bool {
	return t.Kind >= Boolean && t.Kind <= BigInt || t.Kind == MediumInt || t.Kind == LargeInt
}

// IsNumeric reports whether t is an integer, floating-point or decimal type.
func (t Type) IsNumeric() bool { return t.IsInteger() || t.Kind >= Float && t.Kind <= Decimal }

// IsString reports whether t is CHAR, VARCHAR or STRING, binary or not.
func (t Type) IsString() bool { return t.Kind >= Char && t.Kind <= String }

// IsPlainText reports whether any UTF-8 that is short enough is a value of t as it stands.
func (t Type) IsPlainText() bool { return t.IsString() && !t.Binary }

// IsTemporal reports whether t is DATE or DATETIME.
func (t Type) IsTemporal() bool { return t.Kind == Date || t.Kind == DateTime }

// IsWide reports whether t has values that do not fit an int64.
func (t Type) IsWide() bool {
	return t.Precision > 18 || t.Kind == LargeInt || t.Kind == BigInt && t.Unsigned && t.Bits%MaxBits == 0
}

// Digits returns the most digits in a value of an integer or decimal type.
func (t Type) Digits() int {
	_, hi := t.Range()
	n := 0
	for !hi.Less(Pow10(n)) {
		n++
	}
	return n
}

// AsDecimal returns the smallest DECIMAL that holds an integer or decimal type.
func (t Type) AsDecimal() Type { return DecimalOf(t.Digits(), int(t.Scale)) }

var integerBits = [...]int{TinyInt: 8, SmallInt: 16, MediumInt: 24, Int: 32, BigInt: 64}

// Range returns the least and greatest value of an exact type.
func (t Type) Range() (lo, hi Int128) {
	switch t.Kind {
	case Boolean:
		return Wide(0), Wide(1)
	case TinyInt, SmallInt, MediumInt, Int, BigInt:
		unused := 64 - integerBits[t.Kind]
		if t.Year {
			return Int128{}, Wide(MaxYear)
		} else if t.Bits > 0 {
			unused = MaxBits - int(t.Bits)
		}
		if t.Unsigned {
			return Int128{}, Int128{Lo: math.MaxUint64 >> unused}
		}
		return Wide(math.MinInt64 >> unused), Wide(math.MaxInt64 >> unused)
	case LargeInt: // as many digits as a Parquet decimal may have in an Iceberg table
		return DecimalOf(MaxPrecision, 0).Range()
	case Decimal:
		hi = Pow10(int(t.Precision)).Sub(Wide(1))
		return hi.Neg(), hi
	case Time:
		return Wide(-MaxTime), Wide(MaxTime)
	case Date:
		return Wide(MinDate), Wide(MaxDate)
	case DateTime:
		return Wide(MinDate * MicrosPerDay), Wide((MaxDate+1)*MicrosPerDay - 1)
	default:
		return Int128{}, Int128{}
	}
}

var binaryNames = map[Kind]string{Char: "BINARY", Varchar: "VARBINARY", String: "BLOB"}

// String spells t as in CREATE TABLE.
func (t Type) String() string {
	name := t.Kind.String()
	switch {
	case t.Year:
		return "YEAR"
	case t.Bits > 0:
		return fmt.Sprintf("BIT(%d)", t.Bits)
	case t.Unsigned:
		name += " UNSIGNED"
	case t.Binary:
		name = binaryNames[t.Kind]
	case t.Zoned:
		name = "TIMESTAMP"
	}
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case t.Scale > 0:
		return fmt.Sprintf("%s(%d)", name, t.Scale)
	case t.Kind == Char || t.Kind == Varchar:
		return fmt.Sprintf("%s(%d)", name, t.Length)
	case t.IsList():
		return name + "('" + memberEscaper.Replace(t.List) + "')"
	default:
		return name
	}
}
