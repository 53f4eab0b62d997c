// Package estimate predicts the rows of a plan's operators from tables' statistics.
//
// Estimates only choose between plans that give the same result. Nothing may
// rely on one for correctness.
package estimate

import "github.com/cistern-db/cistern/sql/types"

// Tables returns a table's statistics, or nil if they are unknown. It may itself be nil.
type Tables = func(table uint64) *Table

// Table is what is known of a whole table.
type Table struct {
	Rows    int64
	Columns map[int32]Column // by the table's id of the column; any may be missing
}

// Column is what is known of one column of a table.
type Column struct {
	Min, Max types.Value // NULL if unknown
	Nulls    int64
	Distinct int64 // of the values other than NULL; 0 if unknown
}
