// Package parse reads MySQL's and Doris's SQL into the nodes of package ast.
package parse

import (
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// Statement parses the first statement of text. rest is what follows it, or ""
// if that is only blanks, comments and semicolons. Text with no statement is
// sqlerr.EmptyQuery.
func Statement(string) (stmt ast.Statement, rest string, err error) {
	return nil, "", sqlerr.Unsupported("SQL")
}

// Target splits what a client names in its handshake or in COM_INIT_DB, which
// is USE's argument without quotes: db, @group, db@group or catalog.db@group.
func Target(string) (*ast.Use, error) { return nil, sqlerr.Unsupported("USE") }
