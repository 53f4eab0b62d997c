// Package plan is a bound query: typed expressions in a tree of operators.
//
// Columns are named by an id that is unique within one plan, so rewrites need
// no renumbering. Plans are immutable once built, and may share expressions.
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
}

// Ref returns the expression that reads c.
func (c Column) Ref() *Expr { return &Expr{Op: OpColumn, Type: c.Type, Column: c.ID, Name: c.Name} }

// Node is an operator.
type Node interface {
	Output() []Column
}

// Scan reads a table.
type Scan struct {
	Table   uint64
	Name    string
	Columns []Column
	Fields  []int32 // the table's id of each of Columns
	Filters []*Expr // rows must pass all; set by the optimiser
	Hidden  int     // how many trailing Columns only Filters read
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

// Aggregate yields a row for each distinct key: the keys, then the calls.
// With no keys it yields exactly one row.
type Aggregate struct {
	Input   Node
	Columns []Column
	Keys    []*Expr
	Calls   []Call
}

// AggregateFunc is an aggregate function. AVG is bound as SUM over COUNT.
type AggregateFunc uint8

// The aggregate functions. All skip NULLs.
const (
	Count AggregateFunc = iota // BIGINT; with no Arg it counts rows
	Sum                        // DECIMAL(38, s) of an exact number, DOUBLE of an approximate one
	Min
	Max
)

// Call is one use of an aggregate function.
type Call struct {
	Func     AggregateFunc
	Arg      *Expr
	Distinct bool
}

// Sort orders its input.
type Sort struct {
	Input Node
	Keys  []SortKey
	// Top, if positive, is how many leading rows are needed; set by the optimiser.
	Top int64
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
}

// Exchange ends a fragment. Its input may run on any nodes, each over its share
// of the rows, and the operator above receives them all.
type Exchange struct {
	Input Node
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
func (n *Aggregate) Output() []Column { return n.Columns }

// Output implements Node.
func (n *Sort) Output() []Column { return n.Input.Output() }

// Output implements Node.
func (n *Limit) Output() []Column { return n.Input.Output() }

// Output implements Node.
func (n *Exchange) Output() []Column { return n.Input.Output() }

// Position returns where id is among columns, or -1.
func Position(columns []Column, id ColumnID) int {
	return slices.IndexFunc(columns, func(c Column) bool { return c.ID == id })
}

// Inputs returns the nodes that n reads.
func Inputs(n Node) []Node {
	switch n := n.(type) {
	case *Filter:
		return []Node{n.Input}
	case *Project:
		return []Node{n.Input}
	case *Aggregate:
		return []Node{n.Input}
	case *Sort:
		return []Node{n.Input}
	case *Limit:
		return []Node{n.Input}
	case *Exchange:
		return []Node{n.Input}
	default:
		return nil
	}
}

// Tables returns the ids of the tables that n reads.
func Tables(n Node) []uint64 {
	if scan, ok := n.(*Scan); ok {
		return []uint64{scan.Table}
	}
	var ids []uint64
	for _, input := range Inputs(n) {
		ids = append(ids, Tables(input)...)
	}
	return ids
}
