// Package bind turns a statement into a plan: it resolves names, gives every
// expression its type and inserts every cast.
package bind

import (
	"time"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// Scope is what a statement can see of its session.
type Scope interface {
	// Database returns the current database, or "".
	Database() string
	// Table finds a table. The database is never empty.
	Table(database, name string) (*Table, error)
	// Variable returns a variable's value as a constant.
	Variable(v *ast.Variable) (*plan.Expr, error)
	// Function returns the value of a session function of no arguments, such as
	// DATABASE(). The name is in lower case.
	Function(name string) (e *plan.Expr, ok bool, err error)
	// Now returns the statement's time, in the session's zone.
	Now() time.Time
}

// Table is a stored table or, with ID 0, a system table that holds Rows.
type Table struct {
	ID             uint64
	Database, Name string
	Schema         types.Schema
	Rows           [][]types.Value
}

// Query binds a query. The names of its output are those of the result.
func Query(Scope, *ast.Select) (plan.Node, error) { return nil, sqlerr.Unsupported("SELECT") }

// Show binds the LIKE, WHERE and LIMIT of a listing over its rows. LIKE matches the first column.
func Show(Scope, *ast.Show, *Table) (plan.Node, error) { return nil, sqlerr.Unsupported("SHOW") }

// Insert binds an INSERT. The rows have every column of the table, in order and of its type.
func Insert(Scope, *ast.Insert) (table *Table, rows plan.Node, err error) {
	return nil, nil, sqlerr.Unsupported("INSERT")
}

// CreateTable checks a definition and returns its schema.
func CreateTable(*ast.CreateTable) (types.Schema, error) {
	return types.Schema{}, sqlerr.Unsupported("CREATE TABLE")
}

// CreateDatabase checks a database's name and properties.
func CreateDatabase(*ast.CreateDatabase) error { return sqlerr.Unsupported("CREATE DATABASE") }

// Constant evaluates an expression that reads no column, and returns an OpConst.
func Constant(Scope, ast.Expr) (*plan.Expr, error) { return nil, sqlerr.Unsupported("SET") }

// ShowCreate returns a CREATE TABLE statement that gives the same schema.
func ShowCreate(name string, _ *types.Schema) string { return name }

// ShowCreateDatabase returns a CREATE DATABASE statement.
func ShowCreateDatabase(name string, _ map[string]string) string { return name }
