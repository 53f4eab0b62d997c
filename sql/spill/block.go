package spill

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unsafe"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// A block is one batch: its row count, then for each column a header and the
// vector's own buffers, each padded to 8 bytes so that it is read in place.
// Blocks are never stored, so they have no version. They pass between nodes, so
// a change to them is one of the nodes' protocol.
type header struct {
	base, lo, hi         int64
	data, offsets, valid uint32 // in bytes
	layout               vector.Layout
	constant             bool
	coded                bool // its dictionary follows, as one more column
}

func bytesOf[T any](s []T) []byte {
	var zero T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), len(s)*int(unsafe.Sizeof(zero)))
}

func put[T any](dst []byte, s []T) []byte {
	dst = append(dst, bytesOf(s)...)
	return append(dst, make([]byte, -len(dst)&7)...)
}

func take[T any](block *[]byte, size uint32) []T {
	if size == 0 {
		return nil
	}
	var zero T
	data := (*block)[:size]
	*block = (*block)[(size+7)&^7:]
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), uintptr(size)/unsafe.Sizeof(zero))
}

// Encoder writes blocks. The zero value is ready for use.
type Encoder struct {
	// Dictionaries keeps those that are much shorter than their column.
	Dictionaries bool

	rows    []int32
	builder vector.Builder
	packer  vector.Packer
}

// Append adds the live rows of b to dst, whose length is a multiple of 8.
func (e *Encoder) Append(dst []byte, b *vector.Batch) []byte {
	if b.Live != nil {
		e.rows = b.Live.AppendRows(e.rows[:0])
	}
	rows := b.Live.Count(b.Len)
	dst = binary.NativeEndian.AppendUint64(dst, uint64(rows))
	for _, v := range b.Columns {
		switch {
		case v.Const && v.Dict != nil:
			v = vector.Constant(v.Type, v.Value(0), v.Len)
		case v.Const:
		case e.Dictionaries && v.Dict != nil && b.Live == nil && 4*v.Dict.Len <= rows && v.Dict.Offsets[0] == 0:
		case b.Live != nil:
			e.builder.Reset(v.Type)
			e.builder.Append(v, e.rows)
			v = e.builder.Vector()
		case v.Dict != nil || v.Layout == vector.Bytes && v.Offsets[0] != 0:
			e.builder.Reset(v.Type)
			e.builder.AppendAll(v)
			v = e.builder.Vector()
		}
		if dst = putColumn(dst, e.packer.Narrow(v)); v.Dict != nil {
			dst = putColumn(dst, v.Dict)
		}
	}
	return dst
}

func putColumn(dst []byte, v *vector.Vector) []byte {
	data, offsets := v.Data, []int32(nil)
	if v.Layout == vector.Bytes {
		data, offsets = data[:v.Offsets[len(v.Offsets)-1]], v.Offsets
	}
	h := [1]header{{v.Base, v.Lo, v.Hi, uint32(len(data)), uint32(4 * len(offsets)), uint32(8 * len(v.Valid)), v.Layout, v.Const, v.Dict != nil}}
	return put(put(put(put(dst, h[:]), data), offsets), v.Valid)
}

// Decoder reads blocks.
type Decoder struct {
	batch vector.Batch
	dicts []*vector.Vector // the last of each column
}

// NewDecoder returns a Decoder of rows with these columns.
func NewDecoder(columns []types.Type) *Decoder {
	d := &Decoder{dicts: make([]*vector.Vector, len(columns))}
	for _, t := range columns {
		d.batch.Columns = append(d.batch.Columns, &vector.Vector{Type: t})
	}
	return d
}

// Each gives push the blocks in data, whose memory they share.
func (d *Decoder) Each(data []byte, push func(*vector.Batch) error) (err error) {
	for len(data) > 0 && err == nil {
		var b *vector.Batch
		b, data = d.next(data)
		err = push(b)
	}
	return err
}

// next returns the block at the start of data, sharing its memory, and what follows it.
func (d *Decoder) next(data []byte) (*vector.Batch, []byte) {
	d.batch.Len, d.batch.Live, data = int(binary.NativeEndian.Uint64(data)), nil, data[8:]
	for i, v := range d.batch.Columns {
		if takeColumn(&data, v, d.batch.Len) {
			v.Dict = d.dictionary(&data, i)
		}
	}
	return &d.batch, data
}

func takeColumn(data *[]byte, v *vector.Vector, rows int) (coded bool) {
	h := &take[header](data, uint32(unsafe.Sizeof(header{})))[0]
	*v = vector.Vector{Type: v.Type, Layout: h.layout, Const: h.constant, Len: rows, Base: h.base, Lo: h.lo, Hi: h.hi}
	v.Data = take[byte](data, h.data)
	v.Offsets = take[int32](data, h.offsets)
	v.Valid = take[uint64](data, h.valid)
	return h.coded
}

// dictionary gives equal dictionaries one address, as operators remember what they learn of each.
func (d *Decoder) dictionary(data *[]byte, column int) *vector.Vector {
	v := vector.Vector{Type: d.batch.Columns[column].Type}
	takeColumn(data, &v, 0)
	if last := d.dicts[column]; last == nil || !bytes.Equal(last.Data, v.Data) || !slices.Equal(last.Offsets, v.Offsets) {
		d.dicts[column] = &vector.Vector{Type: v.Type, Layout: vector.Bytes, Len: len(v.Offsets) - 1, Data: slices.Clone(v.Data), Offsets: slices.Clone(v.Offsets)}
	}
	return d.dicts[column]
}
