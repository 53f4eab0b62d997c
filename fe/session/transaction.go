package session

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cistern-db/cistern/be/api"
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

	state *catalog.State // nil until a statement uses a table
	unpin func()
	draft *draft // nil until one has written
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
	st.transaction.draft = nil
	defer st.limit(st.variables.InsertTimeout(), "insert_timeout")()
	switch err := d.commit(st.ctx); {
	case errors.Is(err, api.ErrOutcomeUnknown):
		return fmt.Errorf("the transaction is over, and %w; all of it is there or none, so look before you repeat it", err)
	case errors.Is(err, api.ErrUnreachable):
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

// onNode gives work to the transaction's node or, if there is none, to the one that caches a table.
func (st *statement) onNode(table uint64, work func(api.Node, api.Txn) error) error {
	switch {
	case !st.inTransaction():
		st.transaction = transaction{} // the statement is a transaction by itself
	case st.transactional:
		if st.keepSnapshot(); st.transaction.draft != nil {
			return st.survive(work(st.transaction.draft.node, api.Txn{ID: st.transaction.draft.id}))
		}
	}
	group, err := st.chooseGroup(st.ctx)
	if err != nil {
		return err
	}
	return st.host.router.Do(group, table, func(node api.Node) error { return work(node, api.Txn{}) })
}

// survive ends the transaction if err is one that it cannot outlive, and returns what the client is told.
func (st *statement) survive(err error) error {
	switch {
	case errors.Is(err, api.ErrOutcomeUnknown): // nothing is committed, but the statement cannot be undone alone
		err = rolledBack(errors.New("its compute node did not finish answering a write"))
	case errors.Is(err, api.ErrUnreachable), errors.Is(err, api.ErrReplan):
		err = rolledBack(err)
	case sqlerr.CodeOf(err) != sqlerr.Conflict:
		return err
	}
	st.transaction.rollBack()
	return err
}

// writeOnNode is onNode for a write. The first one of a transaction chooses its node.
func (st *statement) writeOnNode(table uint64, write func(api.Node, api.Txn) error) error {
	if !st.inTransaction() || st.transaction.draft != nil {
		return st.onNode(table, write)
	}
	id, err := st.host.warehouse.NewID(st.ctx)
	if err != nil {
		return err
	}
	var reached api.Node
	err = st.onNode(table, func(node api.Node, _ api.Txn) (err error) {
		if err = write(node, api.Txn{ID: id, Opens: true}); !errors.Is(err, api.ErrUnreachable) {
			reached = node
		}
		return err
	})
	if reached == nil {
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
