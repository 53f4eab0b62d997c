// Package types defines SQL types, single values and table columns.
//
// Every type belongs to one of three classes, and the engine computes on the
// class: exact values are integers (a DECIMAL is scaled by 10^Scale, a DATE
// counts days and a DATETIME microseconds from 1970-01-01), approximate values
// are finite float64s, and text is UTF-8 that compares by bytes.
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
)

var kindNames = [...]string{
	"NULL", "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE",
	"DECIMAL", "DATE", "DATETIME", "CHAR", "VARCHAR", "STRING",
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
	MinDate          = -719528 // 0000-01-01
	MaxDate          = 2932896 // 9999-12-31
)

// Type is a SQL type. Equal types compare equal with ==.
type Type struct {
	Kind      Kind   `json:"kind"`
	Precision uint8  `json:"precision,omitempty"` // DECIMAL
	Scale     uint8  `json:"scale,omitempty"`     // DECIMAL and DATETIME: digits after the point
	Length    uint32 `json:"length,omitempty"`    // CHAR and VARCHAR, in characters
}

// Of returns the type of a kind that has no parameters.
func Of(k Kind) Type { return Type{Kind: k} }

// DecimalOf returns DECIMAL(precision, scale).
func DecimalOf(precision, scale int) Type {
	return Type{Kind: Decimal, Precision: uint8(precision), Scale: uint8(scale)}
}

// DateTimeOf returns DATETIME(scale).
func DateTimeOf(scale int) Type { return Type{Kind: DateTime, Scale: uint8(scale)} }

// Class returns how t's values are held.
func (t Type) Class() Class {
	switch t.Kind {
	case Float, Double:
		return Approximate
	case Char, Varchar, String:
		return Text
	default:
		return Exact
	}
}

// IsInteger reports whether t is BOOLEAN or one of the integer types.
func (t Type) IsInteger() bool { return t.Kind >= Boolean && t.Kind <= BigInt }

// IsNumeric reports whether t is an integer, floating-point or decimal type.
func (t Type) IsNumeric() bool { return t.Kind >= Boolean && t.Kind <= Decimal }

// IsTemporal reports whether t is DATE or DATETIME.
func (t Type) IsTemporal() bool { return t.Kind == Date || t.Kind == DateTime }

// IsWide reports whether t has values that do not fit an int64.
func (t Type) IsWide() bool { return t.Kind == Decimal && t.Precision > 18 }

// Range returns the least and greatest value of an exact type.
func (t Type) Range() (lo, hi Int128) {
	switch t.Kind {
	case Boolean:
		return Wide(0), Wide(1)
	case TinyInt:
		return Wide(math.MinInt8), Wide(math.MaxInt8)
	case SmallInt:
		return Wide(math.MinInt16), Wide(math.MaxInt16)
	case Int:
		return Wide(math.MinInt32), Wide(math.MaxInt32)
	case BigInt:
		return Wide(math.MinInt64), Wide(math.MaxInt64)
	case Decimal:
		hi = Pow10(int(t.Precision)).Sub(Wide(1))
		return hi.Neg(), hi
	case Date:
		return Wide(MinDate), Wide(MaxDate)
	case DateTime:
		return Wide(MinDate * MicrosPerDay), Wide((MaxDate+1)*MicrosPerDay - 1)
	default:
		return Int128{}, Int128{}
	}
}

// String spells t as in CREATE TABLE.
func (t Type) String() string {
	switch {
	case t.Kind == Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case t.Kind == DateTime && t.Scale > 0:
		return fmt.Sprintf("DATETIME(%d)", t.Scale)
	case t.Kind == Char || t.Kind == Varchar:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Length)
	default:
		return t.Kind.String()
	}
}
