// Package vector holds columns of values in memory.
//
// A Vector is read-only. Whoever hands one over may reuse its memory as soon as
// the call returns, unless it says otherwise; a receiver that keeps rows copies
// them into a Builder. Dictionaries are the exception: they never change, so
// their address identifies them.
package vector

import (
	"unsafe"

	"github.com/cistern-db/cistern/sql/types"
)

// BatchRows is the usual number of rows that operators pass at a time.
const BatchRows = 2048

// Layout is the form of a vector's slots. It belongs to the vector, not to the
// type: a DECIMAL(38,2) whose values are close together may take a byte a row.
type Layout uint8

// The layouts. The first four are the narrow ones.
const (
	Int8 Layout = iota
	Int16
	Int32
	Int64
	Int128
	Float64
	Bytes
)

// Width returns the bytes of a slot in any layout but Bytes.
func (l Layout) Width() int {
	if l == Float64 {
		return 8
	}
	return 1 << l
}

// IsNarrow reports whether slots are integers of at most 64 bits.
func (l Layout) IsNarrow() bool { return l <= Int64 }

// Vector is Len values of one type. Data, Offsets and Valid are Arrow buffers.
type Vector struct {
	Type   types.Type
	Layout Layout
	// Const means that there is one slot, which stands for all Len rows.
	Const bool
	Len   int
	// Valid has a bit for each slot that is not NULL; nil means no NULLs.
	// A NULL's slot is readable, but its content means nothing.
	Valid Bitmap
	Data  []byte
	// Offsets bound the slots of layout Bytes in Data. The first may exceed 0.
	Offsets []int32
	// A narrow slot stands for Base plus its content; Int64 has no Base.
	// Every narrow value that is not NULL lies from Lo to Hi.
	Base, Lo, Hi int64
	// Dict, if set, holds text without NULLs, and the narrow values are
	// positions in it. A NULL's slot is a valid position too.
	Dict *Vector
}

// Slot is an element of Data.
type Slot interface {
	int8 | int16 | int32 | int64 | types.Int128 | float64
}

// Narrow is a slot of a narrow layout.
type Narrow interface{ int8 | int16 | int32 | int64 }

// Slots returns v's slots. T must match its layout.
func Slots[T Slot](v *Vector) []T { return slotsOf[T](v.Data) }

func slotsOf[T Slot](data []byte) []T {
	if len(data) == 0 { // its memory may be too short for a T, which the race detector rejects
		return nil
	}
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), len(data)/int(unsafe.Sizeof(zero)))
}

// BytesOf returns the memory of slots, for use as a vector's Data.
func BytesOf[T Slot](slots []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(slots))), len(slots)*int(unsafe.Sizeof(zero)))
}

// Constant returns n rows of one value.
func Constant(t types.Type, value types.Value, n int) *Vector {
	b := NewBuilder(t)
	b.AppendValue(value)
	v := b.Vector()
	v.Const, v.Len = true, n
	return v
}

func (v *Vector) slot(row int) int {
	if v.Const {
		return 0
	}
	return row
}

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool { return !v.Valid.Has(v.slot(row)) }

// Int returns a row of a narrow vector; with a dictionary, its position there.
func (v *Vector) Int(row int) int64 {
	i := v.slot(row)
	switch v.Layout {
	case Int8:
		return v.Base + int64(Slots[int8](v)[i])
	case Int16:
		return v.Base + int64(Slots[int16](v)[i])
	case Int32:
		return v.Base + int64(Slots[int32](v)[i])
	default:
		return Slots[int64](v)[i]
	}
}

// Wide returns a row of an exact type, in any layout.
func (v *Vector) Wide(row int) types.Int128 {
	if v.Layout == Int128 {
		return Slots[types.Int128](v)[v.slot(row)]
	}
	return types.Wide(v.Int(row))
}

// Float returns a row of an approximate type.
func (v *Vector) Float(row int) float64 { return Slots[float64](v)[v.slot(row)] }

// Text returns a row of a text type. The bytes are v's.
func (v *Vector) Text(row int) []byte {
	if v.Dict != nil {
		v, row = v.Dict, int(v.Int(row))
	}
	i := v.slot(row)
	return v.Data[v.Offsets[i]:v.Offsets[i+1]]
}

// Value boxes a row. It is too slow for loops over table data.
func (v *Vector) Value(row int) types.Value {
	switch {
	case v.IsNull(row):
		return types.NullValue()
	case v.Type.Class() == types.Text:
		return types.Value{Text: string(v.Text(row))}
	case v.Type.Class() == types.Approximate:
		return types.Value{Float: v.Float(row)}
	default:
		return types.Value{Int: v.Wide(row)}
	}
}

// Size returns the bytes that v keeps alive.
func (v *Vector) Size() int {
	size := int(unsafe.Sizeof(*v)) + cap(v.Data) + 4*cap(v.Offsets) + 8*cap(v.Valid)
	if v.Dict != nil {
		size += v.Dict.Size()
	}
	return size
}

// PlainSize returns the bytes that some rows of v take as a plain vector.
func (v *Vector) PlainSize(from, to int) int {
	rows := to - from
	switch {
	case v.Type.IsWide():
		return 16 * rows
	case v.Type.Class() != types.Text:
		return 8 * rows
	case v.Const:
		return (4 + len(v.Text(0))) * rows
	case v.Dict == nil:
		return 4*rows + int(v.Offsets[to]-v.Offsets[from])
	}
	size := 4 * rows
	for row := from; row < to; row++ {
		size += len(v.Text(row))
	}
	return size
}

// Window is a reusable view of consecutive rows of another vector.
type Window struct {
	view  Vector
	valid Bitmap
}

// Of returns rows from up to to of v. The result lasts until the next call.
func (w *Window) Of(v *Vector, from, to int) *Vector {
	w.view = *v
	w.view.Len = to - from
	switch {
	case v.Const:
		return &w.view
	case v.Layout == Bytes:
		w.view.Offsets = v.Offsets[from : to+1]
	default:
		w.view.Data = v.Data[from*v.Layout.Width() : to*v.Layout.Width()]
	}
	if v.Valid != nil {
		w.valid = w.valid.AssignFrom(v.Valid, from, to-from)
		w.view.Valid = w.valid
	}
	return &w.view
}
