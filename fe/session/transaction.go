package session

import (
	"cmp"

	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// transaction is the one that the client believes to be open. Every statement
// commits at once, but drivers open transactions unasked, so BEGIN is accepted,
// and the one request that cannot be met, to undo a write, is an error.
type transaction struct {
	open, wrote bool
	access      ast.Access // of the next one, if none is open
}

func (t *transaction) begin(access ast.Access) {
	if !t.open {
		access = cmp.Or(access, t.access)
	}
	*t = transaction{open: true, access: access}
}

// usedTable ends the transaction that a statement is by itself.
func (st *statement) usedTable() {
	if !st.transaction.open && st.variables.Autocommit() {
		st.transaction = transaction{}
	}
}

func (t *transaction) rollBack() error {
	wrote := t.wrote
	*t = transaction{}
	if wrote {
		return sqlerr.New(sqlerr.CannotRollBack,
			"ROLLBACK undid nothing: every statement commits at once, so this transaction's writes are already committed")
	}
	return nil
}

// InTransaction reports whether the client has a transaction to end.
func (s *Session) InTransaction() bool { return s.transaction.open }

// noteWrite records a write of rows that is, or may be, committed.
func (st *statement) noteWrite() {
	if st.transaction.open || !st.variables.Autocommit() {
		st.transaction.open, st.transaction.wrote = true, true
		st.raise(warning, sqlerr.CannotRollBack, "every statement commits at once, so ROLLBACK cannot undo this one")
	}
}

// writable returns the database that a write names, if the session may change it.
func (st *statement) writable(database string) (string, error) {
	database, err := st.qualify(database)
	switch {
	case err != nil:
		return "", err
	case st.transaction.access == ast.ReadOnly || st.transaction.access == ast.Unstated && st.variables.ReadOnly():
		return "", sqlerr.New(sqlerr.ReadOnlyTransaction, "Cannot execute statement in a READ ONLY transaction.")
	case system.IsReserved(database):
		return "", sqlerr.New(sqlerr.DatabaseDenied, "Access denied for user '%s'@'%%' to database '%s'", st.User, database)
	}
	return database, nil
}
