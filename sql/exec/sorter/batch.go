package sorter

import (
	"encoding/binary"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// An encoder makes records of a batch's rows. It is AppendKey and AppendValue,
// with what a whole column has in common decided once.
type encoder struct {
	sources []source
}

type source struct {
	*vector.Vector
	ints    []int64 // if all are small exact numbers
	scratch []int64
}

// begin takes a batch of which so many rows will be encoded.
func (e *encoder) begin(b *vector.Batch, rows int) {
	e.sources = vector.Resize(e.sources, len(b.Columns))
	for i, v := range b.Columns {
		s := &e.sources[i]
		if s.Vector, s.ints = v, nil; v.Type.Class() == types.Exact && v.Layout.IsNarrow() && v.Valid == nil && rows > b.Len/8 {
			s.ints = v.Ints(&s.scratch)
		}
	}
}

func (e *encoder) appendKey(dst []byte, keys []plan.SortKey, columns []int, row int) []byte {
	for i, c := range columns {
		switch s := &e.sources[c]; {
		case s.ints == nil:
			dst = AppendKey(dst, keys[i], s.Vector, row)
		case keys[i].Descending:
			dst = appendInt(dst, ^s.ints[row])
		default:
			dst = appendInt(dst, s.ints[row])
		}
	}
	return dst
}

func (e *encoder) appendValues(dst []byte, row int) []byte {
	for i := range e.sources {
		if s := &e.sources[i]; s.ints == nil {
			dst = AppendValue(dst, s.Vector, row)
		} else {
			dst = binary.LittleEndian.AppendUint64(append(dst, tagWord), uint64(s.ints[row]))
		}
	}
	return dst
}

// A decoder makes batches of records' values.
type decoder struct {
	columns  []plan.Column
	rows     int // in a full batch
	values   [][]byte
	builders []vector.Builder
	out      vector.Batch
}

func newDecoder(r *Run) *decoder {
	return &decoder{columns: r.columns, rows: r.batchRows, builders: make([]vector.Builder, len(r.columns))}
}

// batch uses up the values.
func (d *decoder) batch() *vector.Batch {
	d.out = vector.Batch{Columns: d.out.Columns[:0], Len: len(d.values)}
	for i, c := range d.columns {
		ReadColumn(&d.builders[i], c.Type, d.values)
		d.out.Columns = append(d.out.Columns, d.builders[i].Vector())
	}
	d.values = d.values[:0]
	return &d.out
}
