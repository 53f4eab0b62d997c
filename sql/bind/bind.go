// Package bind turns a statement into a plan: it resolves names, gives every
// expression its type and inserts every cast.
//
// The first error sticks, and a NULL stands in for the expression that failed,
// so the rules need not check for errors.
package bind

import (
	"time"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// Limits of a statement, beside those of package ast.
const (
	// MaxColumns bounds the columns of a table or a result, and the keys and
	// aggregate calls of a query.
	MaxColumns = 4096
	// MaxTables bounds the tables, views and CTEs that a statement names, those within views included.
	MaxTables = 4096
	// MaxJoins bounds the tables in one FROM clause, and the subqueries of one query
	// block. Planning them takes more than linear time.
	MaxJoins = 128
	// MaxViewDepth bounds views within views, which a cycle exceeds.
	MaxViewDepth = 64
	// MaxExpansion bounds the nodes that a statement gains by repeating operands.
	MaxExpansion = 1 << 20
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
	View           *View   // if set, the table is a view, and only its names count
	History        History // nil unless it is stored
}

// View is a stored query.
type View struct {
	Database string   // where its unqualified tables are
	Text     string   // the query alone
	Columns  []string // nil: the query's names
}

// Query binds a query. The names of its output are those of the result.
func Query(scope Scope, s *ast.Select) (plan.Node, error) {
	b := &binder{scope: scope}
	return b.result(b.query(s))
}

// ErrNeedsQuery is how Constant refuses an expression that only a query can compute.
var ErrNeedsQuery = sqlerr.Unsupported("A subquery or SLEEP in this statement")

// Constant evaluates an expression that reads no column, and returns an OpConst.
func Constant(scope Scope, e ast.Expr) (*plan.Expr, error) {
	b := &binder{scope: scope}
	q := b.blockOver(noTable())
	constant := q.expr(e)
	if len(q.subqueries) > 0 {
		b.fail(ErrNeedsQuery)
	}
	constant = b.fold(constant)
	if b.err != nil {
		return nil, b.err
	}
	return constant, nil
}

// binder is the state of one statement.
type binder struct {
	scope      Scope
	lastID     plan.ColumnID
	depth      int
	expansion  int
	tables     int
	lent       int // how many of them only a view may read
	lastShared plan.SharedID
	addressed  []*ast.Table // those of the statement's own FROM, if it changes rows
	// storing is the column whose new value is being bound, outside any subquery.
	storing *types.Column
	sight
	err error
}

// sight is the names that a query can see beyond its own FROM clause.
type sight struct {
	database string // of the view being expanded, if any
	through  *Table // that view
	views    int    // how many views enclose the query
	ctes     []*commonTable
	outer    []*relation // of the enclosing queries, innermost last
	// lateral is the tables to the left in the FROM clause being bound.
	lateral     []*relation
	lateralUses int
}

func (b *binder) result(n plan.Node) (plan.Node, error) {
	if b.err != nil {
		return nil, b.err
	}
	return b.collateRows(n), nil
}

// fail keeps the first error, and returns a stand-in for the failed expression.
func (b *binder) fail(err error) *plan.Expr {
	if b.err == nil {
		b.err = err
	}
	return null(nullType)
}

func (b *binder) failf(code sqlerr.Code, format string, args ...any) *plan.Expr {
	return b.fail(sqlerr.New(code, format, args...))
}

func (b *binder) newColumn(name string, t types.Type) plan.Column {
	b.lastID++
	return plan.Column{ID: b.lastID, Name: name, Type: t}
}

// limitCount fails if a query has too many of something.
func (b *binder) limitCount(n int, what string) {
	if n > MaxColumns {
		b.failf(sqlerr.TooManyColumns, "Too many %s: the limit is %d", what, MaxColumns)
	}
}

// repeat accounts for one more use of e, and returns it. Later passes walk a
// plan as a tree, so nested repeats would otherwise cost them exponential time.
// The root is free, as the statement's own text pays for that.
func (b *binder) repeat(e *plan.Expr) *plan.Expr {
	if b.err == nil {
		b.expand(weight(e) - 1)
	}
	if b.err != nil {
		return null(e.Type)
	}
	return e
}

func (b *binder) expand(nodes int) {
	if b.expansion += nodes; b.expansion > MaxExpansion {
		b.failf(sqlerr.TooDeep, "The statement grows by more than %d terms when the operands that BETWEEN, CASE, IN, "+
			"NULLIF, GREATEST, LEAST, <=> and aliases repeat are written out", MaxExpansion)
	}
}

// weight is the size of e as a tree, in nodes.
func weight(e *plan.Expr) int {
	const textPerNode = 128
	n := 1 + len(e.Value.Text)/textPerNode
	for _, arg := range e.Args {
		n += weight(arg)
	}
	return n
}
