package types

import (
	"cmp"
	"strings"
)

// Value is one value of a type that is known from elsewhere. Only the field of
// that type's class is set, so equal values compare equal with ==.
type Value struct {
	Null  bool    `json:"null,omitempty"`
	Int   Int128  `json:"int,omitzero"`
	Float float64 `json:"float,omitempty"`
	Text  string  `json:"text,omitempty"`
}

// NullValue returns NULL.
func NullValue() Value { return Value{Null: true} }

// IntValue returns an exact value.
func IntValue(n int64) Value { return Value{Int: Wide(n)} }

// BoolValue returns 1 or 0.
func BoolValue(b bool) Value {
	if b {
		return IntValue(1)
	}
	return IntValue(0)
}

// Compare orders two values of one type, neither of them NULL.
func (v Value) Compare(w Value) int {
	return cmp.Or(v.Int.Cmp(w.Int), cmp.Compare(v.Float, w.Float), strings.Compare(v.Text, w.Text))
}

// Stats describes one column over a set of rows. Min and Max are bounds, not
// always values that occur; a NULL bound is unknown.
type Stats struct {
	Min   Value `json:"min"`
	Max   Value `json:"max"`
	Rows  int64 `json:"rows"`
	Nulls int64 `json:"nulls,omitempty"`
}
