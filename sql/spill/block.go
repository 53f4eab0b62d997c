package spill

import (
	"encoding/binary"
	"unsafe"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// A block is one batch: its row count, then for each column a header and the
// vector's own buffers, each padded to 8 bytes so that it is read in place.
// Blocks never outlive the process that wrote them, so they have no version.
type header struct {
	base, lo, hi         int64
	data, offsets, valid uint32 // in bytes
	layout               vector.Layout
	constant             bool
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

// An encoder writes blocks.
type encoder struct {
	rows    []int32
	builder vector.Builder
	packer  vector.Packer
}

// append adds the live rows of b to dst, whose length is a multiple of 8.
func (e *encoder) append(dst []byte, b *vector.Batch) []byte {
	if b.Live != nil {
		e.rows = b.Live.AppendRows(e.rows[:0])
	}
	dst = binary.NativeEndian.AppendUint64(dst, uint64(b.Live.Count(b.Len)))
	for _, v := range b.Columns {
		switch {
		case v.Const && v.Dict != nil:
			v = vector.Constant(v.Type, v.Value(0), v.Len)
		case v.Const:
		case b.Live != nil:
			e.builder.Reset(v.Type)
			e.builder.Append(v, e.rows)
			v = e.builder.Vector()
		case v.Dict != nil || v.Layout == vector.Bytes && v.Offsets[0] != 0:
			e.builder.Reset(v.Type)
			e.builder.AppendAll(v)
			v = e.builder.Vector()
		}
		v = e.packer.Narrow(v)
		data, offsets := v.Data, []int32(nil)
		if v.Layout == vector.Bytes {
			data, offsets = data[:v.Offsets[len(v.Offsets)-1]], v.Offsets
		}
		h := [1]header{{v.Base, v.Lo, v.Hi, uint32(len(data)), uint32(4 * len(offsets)), uint32(8 * len(v.Valid)), v.Layout, v.Const}}
		dst = put(put(put(put(dst, h[:]), data), offsets), v.Valid)
	}
	return dst
}

// A decoder reads blocks.
type decoder struct {
	batch vector.Batch
}

func newDecoder(columns []types.Type) *decoder {
	d := &decoder{}
	for _, t := range columns {
		d.batch.Columns = append(d.batch.Columns, &vector.Vector{Type: t})
	}
	return d
}

// next returns the block at the start of data, sharing its memory, and what follows it.
func (d *decoder) next(data []byte) (*vector.Batch, []byte) {
	d.batch.Len, d.batch.Live, data = int(binary.NativeEndian.Uint64(data)), nil, data[8:]
	for _, v := range d.batch.Columns {
		h := &take[header](&data, uint32(unsafe.Sizeof(header{})))[0]
		*v = vector.Vector{Type: v.Type, Layout: h.layout, Const: h.constant, Len: d.batch.Len, Base: h.base, Lo: h.lo, Hi: h.hi}
		v.Data = take[byte](&data, h.data)
		v.Offsets = take[int32](&data, h.offsets)
		v.Valid = take[uint64](&data, h.valid)
	}
	return &d.batch, data
}
