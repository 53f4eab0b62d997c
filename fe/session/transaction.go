package session

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// transaction is the statements from BEGIN, or with autocommit off from the first
// that uses a table, up to COMMIT or ROLLBACK. The zero value is none.
type transaction struct {
	open   bool
	access ast.Access // of the next one, if none is open

	state   *catalog.State // nil until a statement uses a table
	unpin   func()
	draft   *draft   // nil until one has written
	written []uint64 // the tables that it has tried to write
}

// rollBack ends the transaction, whatever has become of its node.
func (t *transaction) rollBack() {
	if t.draft != nil {
		t.draft.discard()
	}
	if t.unpin != nil {
		t.unpin()
	}
	*t = transaction{}
}

// InTransaction reports whether the client has a transaction to end.
func (s *Session) InTransaction() bool { return s.transaction.open }

// ReadOnly reports whether a write would now be refused.
func (s *Session) ReadOnly() bool {
	return s.transaction.access == ast.ReadOnly || s.transaction.access == ast.Unstated && s.variables.ReadOnly()
}

// inTransaction reports whether a write would wait for COMMIT.
func (s *Session) inTransaction() bool { return s.transaction.open || !s.variables.Autocommit() }

func (st *statement) beginTransaction(b *ast.Begin) error {
	access := b.Access
	if !st.transaction.open {
		access = cmp.Or(access, st.transaction.access)
	}
	if err := st.commitFirst(); err != nil {
		return err
	}
	if b.Snapshot {
		if _, err := st.catalog(); err != nil {
			return err
		}
		st.keepSnapshot()
	}
	st.transaction.open, st.transaction.access = true, access
	return nil
}

// keepSnapshot makes the statement's snapshot the transaction's, unless that has one.
func (st *statement) keepSnapshot() {
	if t := &st.transaction; t.state == nil {
		t.open, t.state, t.unpin, st.unpin = true, st.state, st.unpin, func() {}
	}
}

// commitFirst ends the open transaction, as COMMIT and in MySQL all DDL do.
// A snapshot that the statement has taken then includes its writes.
func (st *statement) commitFirst() error {
	defer st.transaction.rollBack()
	d := st.transaction.draft
	if d == nil {
		return nil
	}
	if err := st.mayCommit(); err != nil {
		return fmt.Errorf("the transaction was rolled back: %w", err)
	}
	st.transaction.draft = nil
	defer st.limit(st.variables.InsertTimeout(), "insert_timeout")()
	switch err := d.commit(st.ctx); {
	case errors.Is(err, api.ErrOutcomeUnknown):
		return fmt.Errorf("the transaction is over, and %w; all of it is there or none, so look before you repeat it", err)
	case errors.Is(err, api.ErrUnreachable), errors.Is(err, api.ErrNodeLost):
		return rolledBack(err)
	case sqlerr.CodeOf(err) == sqlerr.Conflict:
		return err
	case err != nil:
		return fmt.Errorf("the transaction was rolled back: %w", err)
	case st.state != nil:
		st.state = nil
		_, err := st.catalog()
		return err
	}
	return nil
}

func rolledBack(cause error) error {
	return sqlerr.New(sqlerr.Conflict, "The transaction was rolled back: %v; try restarting transaction", cause)
}

// survive ends the transaction if err is one that it cannot outlive, and returns what the client is told.
func (st *statement) survive(err error) error {
	switch {
	case errors.Is(err, api.ErrOutcomeUnknown): // nothing is committed, but the statement cannot be undone alone
		err = rolledBack(errors.New("its compute node did not finish answering a write"))
	case errors.Is(err, api.ErrUnreachable), errors.Is(err, api.ErrNodeLost), errors.Is(err, api.ErrReplan):
		err = rolledBack(err)
	case sqlerr.CodeOf(err) != sqlerr.Conflict:
		return err
	}
	st.transaction.rollBack()
	return err
}

// writeOnNode is onNode for a write. The first one of a transaction chooses its node.
func (st *statement) writeOnNode(table uint64, write func(route.Target, api.Txn) error) error {
	if !st.inTransaction() || st.transaction.draft != nil {
		return st.onNode(table, write)
	}
	var reached route.Target
	var id int64
	err := st.onNode(table, func(t route.Target, _ api.Txn) error {
		attempt, err := st.host.warehouse.NewID(st.ctx)
		if err != nil {
			return err
		}
		if err = write(t, api.Txn{ID: attempt, Opens: true}); !errors.Is(err, api.ErrUnreachable) {
			reached, id = route.Target{Group: t.Group, Node: t.Node, Addrs: t.Addrs[:1]}, attempt
		}
		if errors.Is(err, api.ErrNodeLost) { // only the last attempt is ever told to commit
			return route.Repeatable(err)
		}
		return err
	})
	if reached.Node == nil {
		return err
	}
	if d := openDraft(reached, id); err == nil {
		st.transaction.draft = d
	} else { // it holds nothing, and the node may not even know of it
		d.discard()
	}
	return st.survive(err)
}

// writable returns the database that a write names, if the session may change it.
func (st *statement) writable(database string) (string, error) {
	database, err := st.qualify(database)
	switch {
	case err != nil:
		return "", err
	case st.ReadOnly():
		return "", sqlerr.New(sqlerr.ReadOnlyTransaction, "Cannot execute statement in a READ ONLY transaction.")
	case system.IsReserved(database):
		return "", sqlerr.New(sqlerr.DatabaseDenied, "Access denied for user '%s'@'%%' to database '%s'", st.User, database)
	}
	return database, nil
}
