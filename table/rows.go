package table

import "github.com/cistern-db/cistern/sql/vector"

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
