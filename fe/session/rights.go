package session

import (
	"fmt"
	"slices"

	"github.com/cistern-db/cistern/fe/access"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

var _ bind.Guard = (*statement)(nil)

// permit is what a statement knows of its account.
type permit struct {
	known access.Rights // its State is nil until the statement has read the catalog
	// unused means that the state was read only for the rights, and can still be the statement's snapshot.
	unused bool
	// explains means that the statement shows a plan, and so what views read.
	explains bool
}

// authorize is the check before every statement. One that needs no privilege does not wait for etcd.
func (st *statement) authorize(parsed ast.Statement) error {
	_, st.permit.explains = parsed.(*ast.Explain)
	if access.IsOpen(parsed) {
		_, err := st.rightsIn(st.host.warehouse.Latest())
		return err
	}
	rights, err := st.rights()
	if err != nil {
		return err
	}
	switch parsed.(type) {
	case *ast.Insert, *ast.LoadData, *ast.Explain: // these find their table in the transaction's snapshot
		rights = rights.Over(st.transaction.state)
	}
	return rights.Check(parsed, st.database)
}

// rights returns the account's rights as they are now, however old the transaction's snapshot is.
func (st *statement) rights() (access.Rights, error) {
	if st.permit.known.State() == nil {
		if _, err := st.readCatalog(); err != nil {
			return access.Rights{}, err
		}
		st.permit.unused = true
	}
	return st.permit.known, nil
}

// readCatalog returns the newest state. The read that the rights needed serves once more, so they cost no round trip.
func (st *statement) readCatalog() (state *catalog.State, err error) {
	if st.permit.unused {
		st.permit.unused, state = false, st.host.warehouse.Latest()
	} else if state, err = st.host.warehouse.Snapshot(st.ctx); err != nil {
		return nil, fmt.Errorf("cannot read the catalog: %w", err)
	}
	rights, err := st.rightsIn(state)
	if err != nil {
		return nil, err
	}
	st.permit.known = rights
	return state, nil
}

// rightsIn fails, and ends the transaction, if the session's account is gone.
func (st *statement) rightsIn(state *catalog.State) (access.Rights, error) {
	rights := access.OfAccount(state, st.User, st.AccountID)
	if rights.Account() == nil {
		st.transaction.rollBack()
		return rights, sqlerr.New(sqlerr.AccessDenied, "Access denied for user '%s'@'%s': the account has been dropped", st.User, st.hostName())
	}
	return rights, nil
}

// MayRead is called by the binder for each table and view that a query names.
func (st *statement) MayRead(table ast.TableName, through *bind.Table) (lent bool, _ error) {
	c, err := st.catalog()
	if err != nil {
		return false, err
	}
	var view *catalog.View
	if through != nil {
		view = c.State.TableByID(through.ID).View
	}
	lent, err = c.Rights.MayRead(catalog.Name(table), view)
	switch {
	case err != nil && view != nil:
		return false, sqlerr.New(sqlerr.InvalidView, "View '%s.%s' reads a table on which you lack SELECT, and its definer lacks SELECT or GRANT",
			through.Database, through.Name)
	case lent && st.permit.explains:
		return false, sqlerr.New(sqlerr.ViewNoExplain, "EXPLAIN can not be issued; lacking privileges for underlying table of view '%s.%s'",
			through.Database, through.Name)
	}
	return lent, err
}

// bindWrite binds an INSERT, an UPDATE or a DELETE, and checks the table that it turns out to change.
func (st *statement) bindWrite(scope bind.Scope, s ast.Statement) (*bind.Table, plan.Write, error) {
	table, w, err := bind.Write(scope, s)
	if err != nil {
		return nil, w, err
	}
	return table, w, st.permit.known.Over(st.state).Need(catalog.MayLoad, table.Database, table.Name)
}

// noteWrite keeps a table for mayCommit.
func (st *statement) noteWrite(table uint64) {
	if t := &st.transaction; st.inTransaction() && !slices.Contains(t.written, table) {
		t.written = append(t.written, table)
	}
}

// mayCommit returns an error if the account has lost the right to a table or to the group that the transaction wrote with.
func (st *statement) mayCommit() error {
	rights, err := st.rights()
	if err != nil {
		return err
	}
	st.permit.unused = false // it is about to be out of date
	for _, id := range st.transaction.written {
		if t := rights.State().TableByID(id); t != nil {
			if err := rights.Need(catalog.MayLoad, rights.State().DatabaseByID(t.DatabaseID).Name, t.Name); err != nil {
				return err
			}
		}
	}
	return rights.MayUse(st.group)
}

// described is the scope for listing the columns of a view, which needs no SELECT on the view itself.
type described struct{ definitions }

func (d described) MayRead(table ast.TableName, through *bind.Table) (lent bool, _ error) {
	if through == nil {
		return false, nil
	}
	return d.statement.MayRead(table, through)
}
