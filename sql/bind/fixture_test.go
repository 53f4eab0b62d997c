package bind_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

const (
	columnsOfT = `(a int, b bigint, s varchar(10), d date, m decimal(10,2), f float, ts datetime(3), ok boolean)`
	rowsOfT    = `(1, 30, 'x', '2024-01-01', 1.5, 0.1, '2024-01-01 10:00:00.5', true),
		(2, 20, '10', '2024-01-02', 2.5, 0.5, '2024-01-02 00:00:00', false),
		(2, 9007199254740993, '9', '2024-01-31', -3.25, 2, '2024-03-01 23:59:59', true),
		(3, 10, 'x', null, null, null, null, null),
		(null, 10, null, '2024-02-29', 0, -1, '2023-12-31 00:00:01', false)`
	columnsOfW = `(k tinyint not null, n decimal(5,2) default "10.05", c char(3), at datetime default current_timestamp)`
)

// session has the stored tables stored and w, and t, which is stored's twin with rows in memory.
type session map[string]*bind.Table

func newSession(t testing.TB) session {
	s := session{}
	for name, columns := range map[string]string{"stored": columnsOfT, "w": columnsOfW} {
		s[name] = &bind.Table{ID: uint64(len(name)), Database: "db", Name: name, Schema: schemaOf(t, "create table x "+columns)}
	}
	s["t"] = &bind.Table{Database: "db", Name: "t", Schema: s["stored"].Schema}
	for _, row := range s.mustBind(t, "insert into stored values "+rowsOfT).(*plan.Values).Rows {
		var values []types.Value
		for _, e := range row {
			values = append(values, e.Value)
		}
		s["t"].Rows = append(s["t"].Rows, values)
	}
	return s
}

func (session) Database() string { return "db" }

func (session) Now() time.Time {
	return time.Date(2024, 3, 4, 1, 6, 7, 891_234_000, time.FixedZone("", 2*60*60))
}

func (s session) Table(database, name string) (*bind.Table, error) {
	if t := s[name]; t != nil && database == "db" {
		return t, nil
	}
	return nil, sqlerr.New(sqlerr.UnknownTable, "Table '%s.%s' doesn't exist", database, name)
}

func (session) Variable(v *ast.Variable) (*plan.Expr, error) {
	return plan.Const(types.Of(types.String), types.Value{Text: v.Name}), nil
}

func (session) Function(name string) (*plan.Expr, bool, error) {
	return plan.Const(types.Of(types.String), types.Value{Text: "db"}), name == "database", nil
}

// bind returns a statement's plan, if it has one. Every listing is of t.
func (s session) bind(text string) (node plan.Node, err error) {
	stmt, _, err := parse.Statement(text)
	switch stmt := stmt.(type) {
	case *ast.Select:
		node, err = bind.Query(s, stmt)
	case *ast.Insert, *ast.Update, *ast.Delete:
		var w plan.Write
		_, w, err = bind.Write(s, stmt)
		node = w.Rows
	case *ast.Show:
		node, err = bind.Show(s, stmt, s["t"])
	case *ast.CreateTable:
		_, err = bind.CreateTable(stmt)
	case *ast.CreateDatabase:
		err = bind.CreateDatabase(stmt)
	}
	return node, err
}

func (s session) mustBind(t testing.TB, text string) plan.Node {
	t.Helper()
	node, err := s.bind(text)
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return node
}

func schemaOf(t testing.TB, text string) types.Schema {
	t.Helper()
	stmt, _, err := parse.Statement(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	schema, err := bind.CreateTable(stmt.(*ast.CreateTable))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return schema
}

// spell writes an expression with the types of its constants and casts.
func spell(e *plan.Expr) string {
	switch e.Op {
	case plan.OpConst:
		return convert.Format(e.Type, e.Value) + ":" + e.Type.String()
	case plan.OpColumn:
		return e.Name
	case plan.OpCast, plan.OpAssign:
		return spell(e.Args[0]) + "::" + e.Type.String()
	}
	name := map[plan.Op]string{plan.OpEq: "eq", plan.OpLt: "lt", plan.OpIn: "in", plan.OpOr: "or", plan.OpCall: e.Name}[e.Op]
	return fmt.Sprintf("%s(%s)", name, spellAll(e.Args))
}

func spellAll(exprs []*plan.Expr) string {
	var parts []string
	for _, e := range exprs {
		parts = append(parts, spell(e))
	}
	return strings.Join(parts, " ")
}
