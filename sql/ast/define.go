package ast

import "github.com/cistern-db/cistern/sql/types"

// ColumnRules are the clauses of a column that say how writes fill it.
type ColumnRules struct {
	Fold          types.Fold
	Primary       bool
	Null          bool  // NULL is stated
	AutoIncrement int64 // its first value
	Generated     string
	OnUpdate      Expr
}

// TableRules are the clauses of CREATE TABLE that say how writes treat its rows.
type TableRules struct {
	Model         types.Model // of the clause that gave Keys
	Primary       []string
	Indexes       []IndexDef
	AutoIncrement int64
	Partitioning  *Partitioning
}

// IndexDef is an index that is no constraint.
type IndexDef struct {
	types.Index // with neither Columns nor, perhaps, a Name
	Names       []string
}

// Partitioning is PARTITION BY.
type Partitioning struct {
	List, Auto bool
	Columns    []string
	Unit       string // of date_trunc
	Partitions []PartitionDef
}

// PartitionDef is a list, a range or, with Step, a run of ranges.
// In a bound, a nil Literal is MAXVALUE.
type PartitionDef struct {
	Name     string
	In       [][]*Literal
	From, To []*Literal // LESS THAN has no From
	Step     int64
	Unit     string // of Step; empty for numbers
}

// ShowPartitions is SHOW PARTITIONS.
type ShowPartitions struct {
	Table   TableName
	Where   Expr
	OrderBy []OrderItem
	Limit   *Limit
}

func (*ShowPartitions) statement() {}
