package rpc

import (
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// recordBytes bounds a record batch of more than one row. A batch is split
// before it is made plain, as constants and dictionaries can grow without bound.
const recordBytes = 1 << 20

// wireForm returns the one plain layout in which a type travels. Both ends know
// the plan, so the Arrow type need say no more than how values are laid out.
func wireForm(t types.Type) (vector.Layout, arrow.DataType) {
	switch {
	case t.Binary:
		return vector.Bytes, arrow.BinaryTypes.Binary
	case t.Class() == types.Text:
		return vector.Bytes, arrow.BinaryTypes.String
	case t.Class() == types.Approximate:
		return vector.Float64, arrow.PrimitiveTypes.Float64
	case t.IsWide():
		return vector.Int128, &arrow.Decimal128Type{Precision: int32(t.Digits()), Scale: int32(t.Scale)}
	default:
		return vector.Int64, arrow.PrimitiveTypes.Int64
	}
}

// batchSender writes batches as Arrow record batches.
type batchSender struct {
	writer  *flight.Writer
	schema  *arrow.Schema
	columns []columnSender
}

type columnSender struct {
	typ              types.Type
	layout           vector.Layout
	window           vector.Window
	plain, converted vector.Builder
}

func newBatchSender(stream flight.DataStreamWriter, columns []plan.Column) *batchSender {
	s := &batchSender{columns: make([]columnSender, len(columns))}
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = arrow.Field{Name: c.Name, Nullable: true}
		s.columns[i].typ = c.Type
		s.columns[i].layout, fields[i].Type = wireForm(c.Type)
	}
	s.schema = arrow.NewSchema(fields, nil)
	s.writer = flight.NewRecordWriter(stream, ipc.WithSchema(s.schema))
	return s
}

func (s *batchSender) send(b *vector.Batch) error { return s.sendRows(b, 0, b.Len) }

func (s *batchSender) sendRows(b *vector.Batch, from, to int) error {
	if from == to {
		return nil
	}
	if middle := (from + to) / 2; middle > from && plainBytes(b, from, to) > recordBytes {
		if err := s.sendRows(b, from, middle); err != nil {
			return err
		}
		return s.sendRows(b, middle, to)
	}
	arrays := make([]arrow.Array, len(s.columns))
	for i := range s.columns {
		arrays[i] = arrayOf(s.schema.Field(i).Type, s.columns[i].rows(b.Columns[i], from, to))
	}
	return s.writer.Write(array.NewRecordBatch(s.schema, arrays, int64(to-from)))
}

func plainBytes(b *vector.Batch, from, to int) (size int) {
	for _, v := range b.Columns {
		size += v.PlainSize(from, to)
	}
	return size
}

// rows returns part of v in the wire's layout. It lasts until the next call.
func (c *columnSender) rows(v *vector.Vector, from, to int) *vector.Vector {
	v = c.plain.Plain(c.window.Of(v, from, to))
	switch {
	case v.Layout == c.layout:
		return v
	case c.layout == vector.Int128:
		for row, slots := 0, c.converted.Wides(c.typ, v.Len); row < v.Len; row++ {
			slots[row] = v.Wide(row)
		}
	default:
		for row, slots := 0, c.converted.Ints(c.typ, v.Len); row < v.Len; row++ {
			slots[row] = v.Wide(row).Int64()
		}
	}
	c.converted.KeepValid(v.Valid)
	return c.converted.Vector()
}

// arrayOf shares the memory of a plain vector.
func arrayOf(t arrow.DataType, v *vector.Vector) arrow.Array {
	buffers := []*memory.Buffer{memory.NewBufferBytes(arrow.GetBytes(v.Valid))}
	if v.Layout == vector.Bytes {
		buffers = append(buffers, memory.NewBufferBytes(arrow.GetBytes(v.Offsets)))
	}
	buffers = append(buffers, memory.NewBufferBytes(v.Data))
	return array.MakeFromData(array.NewData(t, v.Len, buffers, nil, v.Len-v.Valid.Count(v.Len), 0))
}

// receiveBatches emits record batches until the stream returns io.EOF.
func receiveBatches(stream flight.DataStreamReader, columns []plan.Column, emit func(*vector.Batch) error) error {
	reader, err := flight.NewRecordReader(stream)
	if errors.Is(err, io.EOF) {
		return nil // a result with no rows has no schema either
	}
	if err != nil {
		return err
	}
	defer reader.Release()
	if n := reader.Schema().NumFields(); n != len(columns) {
		return fmt.Errorf("the compute node sent %d columns for a plan of %d", n, len(columns))
	}
	batch := vector.Batch{Columns: make([]*vector.Vector, len(columns))}
	for i := range columns {
		batch.Columns[i] = &vector.Vector{}
	}
	for reader.Next() {
		record := reader.RecordBatch()
		batch.Len = int(record.NumRows())
		for i, c := range columns {
			view(batch.Columns[i], c.Type, record.Column(i).Data())
		}
		if err := emit(&batch); err != nil {
			return err
		}
	}
	return reader.Err()
}

// view makes v share the memory of an array, which has no offset.
func view(v *vector.Vector, t types.Type, data arrow.ArrayData) {
	buffer := func(i int) []byte {
		if b := data.Buffers()[i]; b != nil {
			return b.Bytes()
		}
		return nil
	}
	layout, _ := wireForm(t)
	spare, n := v.Valid, data.Len()
	*v = vector.Vector{Type: t, Layout: layout, Len: n, Lo: math.MinInt64, Hi: math.MaxInt64}
	if layout == vector.Bytes {
		v.Offsets, v.Data = arrow.GetData[int32](buffer(1))[:n+1], buffer(2)
	} else {
		v.Data = buffer(1)[:n*layout.Width()]
	}
	if layout == vector.Int64 {
		lo, hi := t.Range()
		v.Lo, v.Hi = lo.Int64(), hi.Int64()
	}
	if data.NullN() > 0 {
		// Arrow's bitmap need not fill its last word, nor leave the spare bits zero.
		v.Valid = spare.Assign(nil, n)
		words := arrow.GetBytes(v.Valid)
		for i, bits := range buffer(0)[:(n+7)/8] {
			words[i] &= bits
		}
	}
}
