// Package plan is a bound query: typed expressions in a tree of operators.
//
// Columns are named by an id that is unique within one plan, so rewrites need
// no renumbering, and a node's consumer relies on no order of its columns except
// at the root. A Project or a Read may yield a column under the id that it had,
// when it leaves the value as it was.
//
// Plans are immutable once built, and may share expressions.
package plan

import (
	"slices"

	"github.com/cistern-db/cistern/sql/types"
)

// ColumnID names a column within one plan.
type ColumnID int32

// Column is an output of a Node.
type Column struct {
	ID   ColumnID
	Name string // for messages and EXPLAIN
	Type types.Type
	// Coercibility matters only to the binder.
	Coercibility types.Coercibility
}

// Ref returns the expression that reads c.
func (c Column) Ref() *Expr {
	return &Expr{Op: OpColumn, Type: c.Type, Column: c.ID, Name: c.Name, Coercibility: c.Coercibility}
}

// Node is an operator.
type Node interface {
	Output() []Column
}

// Scan reads a table.
type Scan struct {
	Table   uint64
	Slice   types.Slice
	Name    string
	Columns []Column
	Fields  []int32 // the table's id of each of Columns
	Filters []*Expr // rows must pass all; set by the optimiser
	Hidden  int     // how many trailing Columns only Filters and Dynamic read
	Dynamic []DynamicUse
	NotNull []ColumnID // the columns that are declared NOT NULL
	Divided bool       // each node reads only its share
}

// DynamicID names a filter that an operator makes while the query runs. It is positive.
type DynamicID int32

// DynamicUse lets a scan drop the rows whose Column a dynamic filter rejects.
// That is never needed for the right result, and a filter that is not there
// when the scan reads a morsel is skipped.
type DynamicUse struct {
	ID     DynamicID
	Column ColumnID
}

// Values yields rows of expressions that read no column.
// A query without FROM reads one row of no columns.
type Values struct {
	Columns []Column
	Rows    [][]*Expr
}

// Filter keeps the rows for which every BOOLEAN condition is true.
type Filter struct {
	Input      Node
	Conditions []*Expr
}

// Project computes one expression for each of Columns.
type Project struct {
	Input   Node
	Columns []Column
	Exprs   []*Expr
}

// Sort orders its input.
type Sort struct {
	Input Node
	Keys  []SortKey
	// Top, if positive, is how many leading rows are needed; set by the optimiser.
	Top int64
	// Dynamic, if set, is published as the bound that the first key must not sort after.
	Dynamic DynamicID
}

// SortKey is one column of a sort order.
type SortKey struct {
	Column     ColumnID
	Descending bool
	NullsFirst bool
}

// Limit skips Offset rows and yields at most Count.
type Limit struct {
	Input         Node
	Offset, Count int64
	// Fence marks one that keeps every row. It hides the rows that its input drops from all that can fail above it.
	Fence bool
}

// Output implements Node.
func (n *Scan) Output() []Column { return n.Columns[:len(n.Columns)-n.Hidden] }

// Output implements Node.
func (n *Values) Output() []Column { return n.Columns }

// Output implements Node.
func (n *Filter) Output() []Column { return n.Input.Output() }

// Output implements Node.
func (n *Project) Output() []Column { return n.Columns }

// Output implements Node.
func (n *Sort) Output() []Column { return n.Input.Output() }

// Output implements Node.
func (n *Limit) Output() []Column { return n.Input.Output() }

// Position returns where id is among columns, or -1.
func Position(columns []Column, id ColumnID) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.ID == id })
}
