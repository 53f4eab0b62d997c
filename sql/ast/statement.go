// Package ast is a statement as it was written: names are not resolved and
// expressions have no types. Spellings that mean the same share one node.
package ast

import "github.com/cistern-db/cistern/sql/types"

// Statement is one of the pointer types in this file, control.go and view.go, or *Select.
type Statement interface{ statement() }

// TableName names a table. An empty Database is the session's.
type TableName struct {
	Database, Name string
}

// Insert is INSERT or REPLACE. It has either Rows or Query.
type Insert struct {
	Mode       InsertMode
	Partitions []string
	Upsert     *Upsert
	Table      TableName
	Label      string
	Columns    []string // nil: every column, in order
	Rows       [][]Expr // a nil Expr is DEFAULT
	Query      *Select
}

// CreateDatabase is CREATE DATABASE.
type CreateDatabase struct {
	Name        string
	IfNotExists bool
	Collation   types.Collation
	Properties  map[string]string
}

// DropDatabase is DROP DATABASE.
type DropDatabase struct {
	Name     string
	IfExists bool
	Force    bool
}

// CreateTable is CREATE TABLE. With Like it has no other clause. With Query its
// Columns, if any, are only names.
type CreateTable struct {
	TableRules
	Table       TableName
	IfNotExists bool
	Like        *TableName
	Query       *Select
	Columns     []ColumnDef
	Keys        []string // of DUPLICATE KEY; nil if there is no such clause
	Comment     string
	Collation   types.Collation
	HashColumns []string // nil: RANDOM
	Buckets     int      // 0: AUTO
	Properties  map[string]string
}

// ColumnDef is one column of CREATE TABLE.
type ColumnDef struct {
	ColumnRules
	Name     string
	Type     types.Type
	Key      bool
	NotNull  bool
	BinOrder bool // BINARY follows the type, for the _bin collation of its character set
	Default  Expr // nil if there is no such clause
	Comment  string
}

// DropTable is DROP TABLE or DROP VIEW.
type DropTable struct {
	Tables   []TableName
	Views    bool
	IfExists bool
	Force    bool
}

// Use is USE. An empty field keeps the session's choice.
type Use struct {
	Database, Group string
}

// Listing is what a Show lists.
type Listing uint8

// The listings. DESCRIBE is ShowColumns.
const (
	ShowDatabases Listing = iota
	ShowTables
	ShowColumns
	ShowTableStatus
	ShowVariables
	ShowStatus
	ShowCollation
	ShowCharset
	ShowEngines
	ShowWarnings
	ShowErrors
	ShowComputeGroups
	ShowClusters
	ShowBackends
	ShowZones
	ShowFrontends
	ShowProcesses
	ShowIndex
	ShowTriggers
	ShowRoutines
	ShowCache
	ShowHotspots
	ShowWarmUpJobs
)

// Show is a SHOW statement that lists rows.
type Show struct {
	Listing  Listing
	Full     bool
	Global   bool
	Describe bool   // it was written as DESCRIBE
	Database string // empty: the session's
	Table    string // of ShowColumns, ShowIndex and ShowHotspots
	Group    string // of ShowCache and ShowHotspots; empty for all
	Like     *string
	Where    Expr
	Limit    *Limit
}

// ShowCreateTable is SHOW CREATE TABLE or SHOW CREATE VIEW.
type ShowCreateTable struct {
	Table TableName
	View  bool
}

// ShowCreateDatabase is SHOW CREATE DATABASE.
type ShowCreateDatabase struct {
	Name string
}

// Set is SET. Its other forms are the assignments that they stand for:
//
//	NAMES c [COLLATE k]      character_set_client, _connection and _results [, collation_connection]
//	CHARACTER SET c          character_set_client and _results
//	TRANSACTION ISOLATION …  transaction_isolation, as 'READ-COMMITTED'
//	TRANSACTION READ ONLY    transaction_read_only, as 1 or 0
type Set struct {
	Assignments []Assignment
	// Next is the access mode of SET TRANSACTION without SESSION or GLOBAL,
	// which holds for one transaction and is no assignment.
	Next Access
}

// Assignment gives a variable a value. A bare word such as ON is a string.
type Assignment struct {
	Variable *Variable
	Value    Expr // nil: DEFAULT
}

// Access is a transaction's access mode.
type Access uint8

// The access modes.
const (
	Unstated Access = iota
	ReadOnly
	ReadWrite
)

// Begin is BEGIN or START TRANSACTION.
type Begin struct {
	Access   Access
	Snapshot bool // WITH CONSISTENT SNAPSHOT
}

// Commit is COMMIT.
type Commit struct{}

// Rollback is ROLLBACK.
type Rollback struct{}

func (*Select) statement()             {}
func (*Insert) statement()             {}
func (*CreateDatabase) statement()     {}
func (*DropDatabase) statement()       {}
func (*CreateTable) statement()        {}
func (*DropTable) statement()          {}
func (*Use) statement()                {}
func (*Show) statement()               {}
func (*ShowCreateTable) statement()    {}
func (*ShowCreateDatabase) statement() {}
func (*Set) statement()                {}
func (*Begin) statement()              {}
func (*Commit) statement()             {}
func (*Rollback) statement()           {}
