package vector

import (
	"math"
	"slices"
	"unsafe"

	"github.com/cistern-db/cistern/sql/kernel"
	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/types"
)

// Builder owns the memory of one plain vector, which has layout Int64, Int128,
// Float64 or Bytes and is neither constant nor a dictionary. Fill it by
// appending, or size it with Ints, Wides or Floats and write the slots.
// Its text must stay under 2 GiB.
type Builder struct {
	v     Vector
	valid Bitmap // v.Valid's memory, kept while there is no NULL
}

// NewBuilder returns an empty Builder.
func NewBuilder(t types.Type) *Builder {
	b := &Builder{}
	b.Reset(t)
	return b
}

// Reset empties b and keeps its memory.
func (b *Builder) Reset(t types.Type) {
	if b.v.Valid != nil {
		b.valid = b.v.Valid
	}
	b.v = Vector{Type: t, Layout: Int64, Data: b.v.Data[:0], Offsets: b.v.Offsets[:0], Lo: math.MaxInt64, Hi: math.MinInt64}
	switch t.Class() {
	case types.Approximate:
		b.v.Layout = Float64
	case types.Text:
		b.v.Layout, b.v.Offsets = Bytes, append(b.v.Offsets, 0)
	case types.Exact:
	}
}

// Reserve makes room in an empty Builder for so many rows of 8 bytes.
func (b *Builder) Reserve(rows int) {
	if cap(b.v.Data) < 8*rows {
		b.v.Data = slab.Make[byte](8 * rows)[:0]
	}
}

// Len returns the number of rows.
func (b *Builder) Len() int { return b.v.Len }

// Vector returns the rows. It lasts until b next changes.
func (b *Builder) Vector() *Vector {
	if b.v.Lo > b.v.Hi {
		b.v.Lo, b.v.Hi = 0, 0
	}
	return &b.v
}

// Ints resets b to n rows and returns their slots, with stale content.
// The bounds are those of t until SetBounds narrows them.
func (b *Builder) Ints(t types.Type, n int) []int64 {
	b.Reset(t)
	b.v.Lo, b.v.Hi = math.MinInt64, math.MaxInt64
	if !t.IsWide() {
		lo, hi := t.Range()
		b.SetBounds(lo.Int64(), hi.Int64())
	}
	return extend[int64](b, n)
}

// SetBounds promises that every value that is not NULL lies from lo to hi.
func (b *Builder) SetBounds(lo, hi int64) { b.v.Lo, b.v.Hi = lo, hi }

// Tighten sets the bounds from the slots that Ints gave, which must all be filled.
func (b *Builder) Tighten() { b.SetBounds(kernel.MinMax(Slots[int64](&b.v), b.v.Valid)) }

// Wides is Ints for values that may need 128 bits.
func (b *Builder) Wides(t types.Type, n int) []types.Int128 {
	b.Reset(t)
	b.v.Layout = Int128
	return extend[types.Int128](b, n)
}

// Floats is Ints for an approximate type.
func (b *Builder) Floats(t types.Type, n int) []float64 {
	b.Reset(t)
	return extend[float64](b, n)
}

// extend adds n rows that are not NULL, and returns their slots.
func extend[T Slot](b *Builder, n int) []T {
	at, size := len(b.v.Data), n*b.v.Layout.Width()
	b.v.Data = slices.Grow(b.v.Data, size)[:at+size]
	b.added(n)
	return slotsOf[T](b.v.Data[at:])
}

func (b *Builder) added(n int) {
	b.v.Len += n
	if b.v.Valid != nil {
		b.markValid(b.v.Len - n)
	}
}

func (b *Builder) markValid(from int) {
	for len(b.v.Valid) < Words(b.v.Len) {
		b.v.Valid = append(b.v.Valid, 0)
	}
	for i := from; i < b.v.Len; i++ {
		b.v.Valid.Set(i)
	}
}

// SetNull makes an existing row NULL.
func (b *Builder) SetNull(row int) {
	if b.v.Valid == nil {
		b.v.Valid = b.valid.Assign(nil, b.v.Len)
	}
	b.v.Valid.Clear(row)
}

// KeepValid makes every row NULL that valid does not select.
func (b *Builder) KeepValid(valid Bitmap) {
	switch {
	case valid == nil:
	case b.v.Valid == nil:
		b.v.Valid = b.valid.Assign(valid, b.v.Len)
	default:
		b.v.Valid.And(valid)
	}
}

// AppendText adds a row of text.
func (b *Builder) AppendText(text []byte) { b.EndText(append(b.v.Data, text...)) }

// AppendTexts adds a row for each i of entries: data from ends[i] up to ends[i+1].
func (b *Builder) AppendTexts(data []byte, ends []int, entries []int32) {
	appendTexts(b, data, ends, entries)
}

func (b *Builder) appendTextSlots(src *Vector, slots []int32) {
	if src.Dict == nil {
		appendTexts(b, src.Data, src.Offsets, slots)
		return
	}
	var codes [128]int64
	for some := range slices.Chunk(slots, len(codes)) {
		GatherInts(codes[:], src, some)
		appendTexts(b, src.Dict.Data, src.Dict.Offsets, codes[:len(some)])
	}
}

func appendTexts[End int | int32, Entry int32 | int64](b *Builder, data []byte, ends []End, entries []Entry) {
	size := 0
	for _, i := range entries {
		size += int(ends[i+1] - ends[i])
	}
	at := len(b.v.Data)
	b.v.Data = slices.Grow(b.v.Data, size+shortText)[:at+size]
	offset(b.v.Data)
	to, offsets := b.v.Data[:cap(b.v.Data)], b.v.Offsets
	for _, i := range entries {
		at += CopyText(to[at:], data[ends[i]:ends[i+1]])
		offsets = append(offsets, int32(at))
	}
	b.v.Offsets = offsets
	b.added(len(entries))
}

const shortText = 64

// CopyText is copy into a dst that is long enough, but it may overwrite what
// follows the text there. Copying a fixed size spares a mispredicted branch.
func CopyText(dst, text []byte) int {
	if len(text) > shortText || cap(text) < shortText || len(dst) < shortText {
		return copy(dst, text)
	}
	from, to := (*[shortText / 16][16]byte)(unsafe.Pointer(unsafe.SliceData(text))), (*[shortText / 16][16]byte)(unsafe.Pointer(&dst[0]))
	to[0], to[1], to[2], to[3] = from[0], from[1], from[2], from[3]
	return len(text)
}

// BeginText returns a buffer to append the next row's text to; pass it to EndText.
func (b *Builder) BeginText() []byte { return b.v.Data }

// EndText adds the row that was appended to BeginText's buffer.
func (b *Builder) EndText(buffer []byte) {
	b.v.Data = buffer
	b.v.Offsets = append(b.v.Offsets, offset(buffer))
	b.added(1)
}

// offset panics rather than wrap; every request recovers and fails alone.
func offset(data []byte) int32 {
	if len(data) > math.MaxInt32 {
		panic("the text of one batch of rows exceeds 2 GiB")
	}
	return int32(len(data))
}

// AppendWide adds a row of an exact type.
func (b *Builder) AppendWide(n types.Int128) {
	if b.v.Layout == Int64 && n.IsInt64() {
		extend[int64](b, 1)[0] = n.Int64()
		b.v.Lo, b.v.Hi = min(b.v.Lo, n.Int64()), max(b.v.Hi, n.Int64())
		return
	}
	b.widen()
	extend[types.Int128](b, 1)[0] = n
}

func (b *Builder) widen() {
	if b.v.Layout == Int128 {
		return
	}
	b.v.Layout = Int128
	b.v.Data = slices.Grow(b.v.Data, len(b.v.Data))[:2*len(b.v.Data)]
	narrow, wide := Slots[int64](&b.v), Slots[types.Int128](&b.v)
	for i := b.v.Len - 1; i >= 0; i-- {
		wide[i] = types.Wide(narrow[i])
	}
}

// Narrow undoes Wides if the given rows fit 64 bits; other rows must not count.
func (b *Builder) Narrow(rows Bitmap) {
	wide := Slots[types.Int128](&b.v)
	lo, hi := int64(math.MaxInt64), int64(math.MinInt64)
	for i, n := range wide {
		if rows.Has(i) {
			if !n.IsInt64() {
				return
			}
			lo, hi = min(lo, n.Int64()), max(hi, n.Int64())
		}
	}
	b.v.Layout, b.v.Data, b.v.Lo, b.v.Hi = Int64, b.v.Data[:len(b.v.Data)/2], lo, hi
	for i, narrow := 0, Slots[int64](&b.v); i < len(narrow); i++ {
		narrow[i] = wide[i].Int64()
	}
}

// AppendValue adds a boxed row.
func (b *Builder) AppendValue(value types.Value) {
	switch b.v.Layout {
	case Bytes:
		b.EndText(append(b.v.Data, value.Text...))
	case Float64:
		extend[float64](b, 1)[0] = value.Float
	default:
		b.AppendWide(value.Int)
	}
	if value.Null {
		b.SetNull(b.v.Len - 1)
	}
}

// AppendNull adds a NULL.
func (b *Builder) AppendNull() { b.AppendValue(types.NullValue()) }

// AppendAll adds every row of src, which has b's class.
func (b *Builder) AppendAll(src *Vector) {
	var w Window
	for from := 0; from < src.Len; from += BatchRows {
		to := min(from+BatchRows, src.Len)
		b.Append(w.Of(src, from, to), ascending[:to-from])
	}
}

var zeros [BatchRows]int32

var ascending = func() (up [BatchRows]int32) {
	for i := range up {
		up[i] = int32(i)
	}
	return up
}()

// Ascending returns the rows from 0 up to n, at most BatchRows. Nobody may change them.
func Ascending(n int) []int32 { return ascending[:n:n] }

// Append adds the given rows of src, which has b's class.
func (b *Builder) Append(src *Vector, rows []int32) {
	if !src.Const {
		b.appendSlots(src, rows)
		return
	}
	for n := len(rows); n > 0; n -= BatchRows {
		b.appendSlots(src, zeros[:min(n, BatchRows)])
	}
}

func (b *Builder) appendSlots(src *Vector, slots []int32) {
	first := b.v.Len
	switch {
	case b.v.Layout == Bytes:
		b.appendTextSlots(src, slots)
	case b.v.Layout == Float64:
		gather(extend[float64](b, len(slots)), Slots[float64](src), slots)
	case b.v.Layout == Int128 || src.Layout == Int128:
		b.widen()
		dst := extend[types.Int128](b, len(slots))
		for k, i := range slots {
			dst[k] = src.Wide(int(i))
		}
	default:
		GatherInts(extend[int64](b, len(slots)), src, slots)
		b.v.Lo, b.v.Hi = min(b.v.Lo, src.Lo), max(b.v.Hi, src.Hi)
	}
	if src.Valid != nil {
		for k, i := range slots {
			if !src.Valid.Has(int(i)) {
				b.SetNull(first + k)
			}
		}
	}
}

// Take resets b to the given rows of src and returns them. Unlike Append it
// keeps a constant constant and a dictionary's positions positions, so b takes
// no more rows until it is reset.
func (b *Builder) Take(src *Vector, rows []int32) *Vector {
	switch {
	case src.Const:
		b.Reset(src.Type)
		b.appendSlots(src, zeros[:1])
		b.v.Const, b.v.Len = true, len(rows)
	case src.Dict != nil:
		b.Reset(types.Of(types.Int))
		b.appendSlots(src, rows)
		b.v.Type, b.v.Dict = src.Type, src.Dict
	default:
		b.Reset(src.Type)
		b.appendSlots(src, rows)
	}
	return b.Vector()
}

// Plain returns v if it is plain, and otherwise a plain copy held by b.
func (b *Builder) Plain(v *Vector) *Vector {
	if !v.Const && v.Dict == nil && v.Layout >= Int64 {
		return v
	}
	b.Reset(v.Type)
	b.AppendAll(v)
	return b.Vector()
}

func gather[T Slot](dst, src []T, slots []int32) {
	dst = dst[:len(slots)]
	for k, i := range slots {
		dst[k] = src[i]
	}
}

// GatherInts writes the values in the given slots of a narrow vector.
func GatherInts(dst []int64, src *Vector, slots []int32) {
	switch src.Layout {
	case Int8:
		gatherNarrow(dst, Slots[int8](src), src.Base, slots)
	case Int16:
		gatherNarrow(dst, Slots[int16](src), src.Base, slots)
	case Int32:
		gatherNarrow(dst, Slots[int32](src), src.Base, slots)
	default:
		gather(dst, Slots[int64](src), slots)
	}
}

func gatherNarrow[T Narrow](dst []int64, src []T, base int64, slots []int32) {
	dst = dst[:len(slots)]
	for k, i := range slots {
		dst[k] = base + int64(src[i])
	}
}
