package ast

// AlterTable is ALTER TABLE, CREATE INDEX or DROP INDEX.
type AlterTable struct {
	Table   TableName
	Actions []Alteration
	Rename  *TableName
}

// Alteration is one of the types that follow, up to AddPartitions.
type Alteration interface{ alteration() }

// Place is FIRST or AFTER. The zero value is neither.
type Place struct {
	First bool
	After string
}

// AddColumn is ADD COLUMN.
type AddColumn struct {
	Column      ColumnDef
	Place       Place
	IfNotExists bool
}

// DropColumn is DROP COLUMN.
type DropColumn struct {
	Name     string
	IfExists bool
}

// ChangeColumn is CHANGE, or MODIFY with a type.
type ChangeColumn struct {
	Name   string
	Column ColumnDef
	Place  Place
}

// RenameColumn is RENAME COLUMN.
type RenameColumn struct{ Name, To string }

// SetComment comments on a column or, with no Column, on the table.
type SetComment struct{ Column, Comment string }

// SetDefault is ALTER COLUMN ... SET DEFAULT or, with no Default, DROP DEFAULT.
type SetDefault struct {
	Column  string
	Default Expr
}

// SetProperties is SET ("name" = "value", ...).
type SetProperties map[string]string

// DropIndex is DROP INDEX.
type DropIndex struct {
	Name     string
	IfExists bool
}

// AddPartitions is ADD PARTITION or ADD PARTITIONS.
type AddPartitions struct {
	Partitions  []PartitionDef
	IfNotExists bool
}

// DropPartitions is an ALTER TABLE that only drops partitions.
type DropPartitions struct {
	Table TableName
	// Names must exist, and IfExists need not.
	Names, IfExists []string
}

// RenameTables is RENAME TABLE. Each pair is a name and its new name.
type RenameTables struct{ Pairs [][2]TableName }

// ReplaceTable is ALTER TABLE ... REPLACE WITH TABLE.
type ReplaceTable struct {
	Table, With TableName
	Swap        bool
	Force       bool
}

// AlterDatabase is ALTER DATABASE ... SET PROPERTIES.
type AlterDatabase struct {
	Name       string
	Properties map[string]string
}

func (AddColumn) alteration()     {}
func (DropColumn) alteration()    {}
func (ChangeColumn) alteration()  {}
func (RenameColumn) alteration()  {}
func (SetComment) alteration()    {}
func (SetDefault) alteration()    {}
func (SetProperties) alteration() {}
func (IndexDef) alteration()      {}
func (DropIndex) alteration()     {}
func (AddPartitions) alteration() {}

func (*AlterTable) statement()     {}
func (*DropPartitions) statement() {}
func (*RenameTables) statement()   {}
func (*ReplaceTable) statement()   {}
func (*AlterDatabase) statement()  {}
