package rowset

import (
	"math"
	"slices"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

const (
	// maxStagedText ends a batch of long rows early.
	maxStagedText = 4 << 20
	// smallDictionary is the size up to which a dictionary is worth keeping alive for any number of rows.
	smallDictionary = 64 << 10
)

// Stage gathers small batches into one.
type Stage struct {
	columns []stagedColumn
	rows    int
	maxText int
	drained vector.Batch
}

type stagedColumn struct {
	typ     types.Type
	values  vector.Builder
	dict    *vector.Vector // if set, values are positions in it
	counted *vector.Vector // the last dictionary whose size was reported
	drained vector.Vector
}

// NewStage returns an empty Stage, which is full once a column has maxText bytes.
func NewStage(columns []types.Type, maxText int) Stage {
	s := Stage{columns: make([]stagedColumn, len(columns)), maxText: maxText}
	for i, t := range columns {
		s.columns[i].typ = t
	}
	return s
}

// Takes reports whether some rows of b can join the staged rows.
func (s *Stage) Takes(b *vector.Batch, rows, batchRows int) bool {
	if s.rows == 0 {
		return true
	}
	for i := range s.columns {
		if c := &s.columns[i]; c.dict != nil && c.dict != b.Columns[i].Dict || len(c.values.BeginText()) > s.maxText {
			return false
		}
	}
	return s.rows+rows <= batchRows
}

// Add copies some rows of b, which s Takes.
func (s *Stage) Add(b *vector.Batch, rows []int32) {
	for i, v := range b.Columns {
		c := &s.columns[i]
		switch {
		case s.rows > 0:
		case v.Dict != nil && v.Dict.Size() <= smallDictionary:
			c.dict = v.Dict
			c.values.Reset(types.Of(types.Int))
		default:
			c.dict = nil
			c.values.Reset(c.typ)
		}
		c.values.Append(v, rows)
	}
	s.rows += len(rows)
}

// Drain empties s, and returns its rows, which may be none. They last until the next Add.
func (s *Stage) Drain() *vector.Batch {
	s.drained, s.rows = vector.Batch{Columns: s.drained.Columns[:0], Len: s.rows}, 0
	for i := range s.columns {
		c := &s.columns[i]
		if v := c.values.Vector(); v.Layout == vector.Int64 && c.dict == nil && s.drained.Len > 0 && uint64(v.Hi-v.Lo) > math.MaxUint16 {
			c.values.Tighten() // close values pack better
		}
		c.drained = *c.values.Vector()
		c.drained.Type, c.drained.Dict = c.typ, c.dict
		s.drained.Columns = append(s.drained.Columns, &c.drained)
	}
	return &s.drained
}

// freeze empties s, and returns its rows in memory of their own, with its size.
func (s *Stage) freeze() (b *vector.Batch, size int64) {
	b = &vector.Batch{Len: s.rows, Columns: make([]*vector.Vector, len(s.columns))}
	for i := range s.columns {
		c := &s.columns[i]
		v := compact(c.values.Vector())
		if size += int64(v.Size()); c.dict != nil && c.dict != c.counted {
			size, c.counted = size+int64(c.dict.Size()), c.dict
		}
		v.Type, v.Dict, b.Columns[i] = c.typ, c.dict, v
	}
	s.rows = 0
	return b, size + pieceBytes
}

// pieceBytes is about what a piece and its Batch take.
const pieceBytes = 128

// compact copies a plain vector, with tight bounds and no room to spare.
func compact(v *vector.Vector) *vector.Vector {
	if v.Layout == vector.Int64 {
		return vector.Pack(v.Type, vector.Slots[int64](v), slices.Clone(v.Valid))
	}
	c := *v
	c.Data, c.Offsets, c.Valid = slices.Clone(v.Data), slices.Clone(v.Offsets), slices.Clone(v.Valid)
	return &c
}
