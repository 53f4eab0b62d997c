package sql

import (
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// A typeSuite tests one family of types. Its statements are one to a line.
type typeSuite struct {
	name  string
	setup string
	// agree has queries that give MySQL's answer, and expressions over the table t,
	// whose rows are ordered by id.
	agree, t string
	// fail has statements that MySQL refuses too.
	fail map[string]sqlerr.Code
}

func statementsOf(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == '\n' || r == '\t' })
}

func TestTypesAgreeWithMySQL(t *testing.T) {
	p := startPeers(t)
	_, err := p.mysql.Exec("SET sql_mode = 'STRICT_ALL_TABLES', time_zone = '+00:00'")
	check(t, err)
	for _, suite := range typeSuites {
		t.Run(suite.name, func(t *testing.T) {
			for _, s := range statementsOf(suite.setup) {
				if !p.setZone(t, s) {
					p.exec(t, s)
				}
			}
			for _, query := range statementsOf(suite.agree) {
				if p.setZone(t, query) {
					continue
				}
				if !strings.HasPrefix(query, "SELECT") {
					query = "SELECT id, " + query + " FROM " + suite.t + " ORDER BY id"
				}
				p.agreeOnTypes(t, query)
			}
			for statement, code := range suite.fail {
				if _, err := p.expected(statement); err == nil {
					t.Errorf("%s: MySQL accepts it", statement)
				}
				if err := p.engine.attempt(statement); sqlerr.CodeOf(err) != code {
					t.Errorf("%s: %v (%d), want error %d", statement, err, sqlerr.CodeOf(err), code)
				}
			}
		})
	}
}

// setZone runs a line such as "ZONE +02:00", and reports whether it was one.
func (p peers) setZone(t *testing.T, line string) bool {
	name, ok := strings.CutPrefix(line, "ZONE ")
	if ok {
		_, err := p.mysql.Exec("SET time_zone = '" + name + "'")
		check(t, err)
		p.engine.zone, err = convert.Zone(name)
		check(t, err)
	}
	return ok
}

func (p peers) agreeOnTypes(t *testing.T, query string) {
	t.Helper()
	want, err := p.expected(query)
	if err != nil {
		t.Errorf("%s: MySQL: %v", query, err)
		return
	}
	for _, m := range modes {
		got, columns, err := p.engine.query(m, query)
		if err == nil {
			err = differ(got, want, columns)
		}
		if err != nil {
			t.Errorf("%s (%s): %v", query, m.name, err)
			return
		}
	}
}

// attempt runs a query, or binds another statement.
func (e *engine) attempt(text string) error {
	statement, _, err := parse.Statement(text)
	switch s := statement.(type) {
	case *ast.Insert:
		_, _, err = bind.Write(e, s)
	case *ast.CreateTable:
		_, err = bind.CreateTable(s)
	case *ast.Select:
		_, _, err = e.query(modes[0], text)
	}
	return err
}
