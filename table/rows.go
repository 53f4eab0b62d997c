package table

import (
	"strings"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Rows is some of the input of a write. Whoever hands it over may reuse its
// memory when the call returns.
type Rows struct {
	// Columns has a vector for every column of the table, hidden and generated
	// ones too, in order and of exactly its type. Where a row gives no value, it
	// holds the column's default, or else NULL. A column that is NOT NULL may be
	// NULL only there, in a row that deletes, or where AUTO_INCREMENT is to number it.
	Columns []*vector.Vector
	// Deletes marks the rows that delete their key. Here nil marks none.
	Deletes vector.Bitmap
	// Omitted is nil unless the rows are a partial update. Then it marks, for each column,
	// the rows that leave it as it is if their key exists. Here nil marks none.
	Omitted []vector.Bitmap
}

// Len returns the number of rows.
func (r *Rows) Len() int {
	if len(r.Columns) == 0 {
		return 0
	}
	return r.Columns[0].Len
}

// Size returns about the bytes of a copy of r.
func (r *Rows) Size() (size int) {
	for _, v := range r.Columns {
		size += v.PlainSize(0, v.Len)
	}
	return size
}

// Take copies some of the rows.
func (r *Rows) Take(rows []int32) *Rows {
	taken := &Rows{Columns: Take(r.Columns, rows), Deletes: takeMarks(r.Deletes, rows)}
	for _, marks := range r.Omitted {
		taken.Omitted = append(taken.Omitted, takeMarks(marks, rows))
	}
	return taken
}

// Clone copies all rows.
func (r *Rows) Clone() *Rows { return r.Take(Every(r.Len())) }

// Every returns the rows from 0 up to n. Nobody may change them.
func Every(n int) []int32 {
	if n <= vector.BatchRows {
		return vector.Ascending(n)
	}
	return vector.Bitmap(nil).Assign(nil, n).AppendRows(make([]int32, 0, n))
}

func takeMarks(marks vector.Bitmap, rows []int32) vector.Bitmap {
	if marks == nil {
		return nil
	}
	taken := make(vector.Bitmap, vector.Words(len(rows)))
	for i, row := range rows {
		if marks.Has(int(row)) {
			taken.Set(i)
		}
	}
	return taken
}

// Pick returns the vectors at some positions.
func Pick(vectors []*vector.Vector, positions []int) []*vector.Vector {
	picked := make([]*vector.Vector, len(positions))
	for i, at := range positions {
		picked[i] = vectors[at]
	}
	return picked
}

// Spell returns some columns of a row, for a message.
func Spell(schema *types.Schema, ids []int32, r *Rows, row int) string {
	values := make([]string, len(ids))
	for i, id := range ids {
		v := r.Columns[schema.Position(id)]
		if values[i] = "NULL"; !v.IsNull(row) {
			values[i] = string(convert.AppendText(nil, v, row))
		}
	}
	return strings.Join(values, "-")
}
