package session

import (
	"errors"
	"fmt"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/label"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

func (st *statement) insert(i *ast.Insert) error {
	if _, err := st.writable(i.Table.Database); err != nil {
		return err
	}
	if i.Label != "" {
		if st.inTransaction() {
			return sqlerr.New(sqlerr.NotInTransaction, "A label names a commit of its own, so WITH LABEL needs autocommit and no open transaction")
		}
		if err := label.Check(i.Label); err != nil {
			return err
		}
	}
	err := st.write(i, i.Label)
	switch {
	case !errors.Is(err, api.ErrOutcomeUnknown):
		return err
	case i.Label == "":
		return fmt.Errorf("%w; look for its rows before you repeat it, or use INSERT ... WITH LABEL, which is safe to repeat", err)
	default:
		return fmt.Errorf("%w; repeat it with the same label, and it will be there exactly once", err)
	}
}

// change runs an UPDATE or a DELETE.
func (st *statement) change(s ast.Statement, rows *ast.Chosen) error {
	if rows.Where == nil && rows.Limit == nil && st.variables.SafeUpdates() {
		return sqlerr.New(sqlerr.UnsafeUpdate, "You are using safe update mode and you tried to update a table without a WHERE or a LIMIT")
	}
	err := st.write(s, "")
	if errors.Is(err, api.ErrOutcomeUnknown) {
		return fmt.Errorf("%w; look at its rows or at SHOW HISTORY before you repeat it", err)
	}
	return err
}

func (st *statement) write(s ast.Statement, loadLabel string) error {
	defer st.limit(st.variables.InsertTimeout(), "insert_timeout")()
	st.transactional = true
	return st.replanning(func() error {
		table, w, err := st.bindWrite(st, s)
		if err != nil {
			return err
		}
		if _, err := st.writable(table.Database); err != nil {
			return err
		}
		st.noteWrite(table.ID)
		w.Rows = st.optimized(w.Rows)
		request := api.WriteRequest{Seq: st.state.Seq, Table: table.ID, Write: w, Label: loadLabel, User: st.User}
		key := table.ID
		if readsTogether(w) && st.readsDivided(w.Rows) {
			key = route.LoadKey(st.state.TableByID(key), -1)
		}
		result, err := st.send(key, request)
		switch {
		case err != nil:
			return err
		case result.Duplicate:
			return errors.New(label.Used(loadLabel, result.TxnID))
		}
		if st.affected, st.firstNumber = result.Affected, result.FirstNumber; st.FoundRows {
			st.affected += result.Unchanged
		}
		return nil
	})
}

// replanning repeats an attempt, on a new snapshot, for as long as a table is altered under it.
func (st *statement) replanning(attempt func() error) error {
	for {
		if err := attempt(); !errors.Is(err, api.ErrReplan) || st.ctx.Err() != nil {
			return err
		}
		st.state = nil
	}
}

// createTableAs leaves the whole of it to a node, which commits the table and its rows as one.
func (st *statement) createTableAs(name catalog.Name, c *ast.CreateTable) error {
	defer st.limit(st.variables.InsertTimeout(), "insert_timeout")()
	if err := st.commitFirst(); err != nil {
		return err
	}
	snapshot, err := st.catalog()
	if err != nil {
		return err
	}
	if _, _, err := snapshot.Database(name.Database); err != nil {
		return err
	}
	schema, rows, err := bind.CreateTableAs(st, c)
	if err != nil {
		return err
	}
	if st.state.Table(name) != nil { // only to spare the work
		return st.created(name, c.IfNotExists, catalog.ErrTableExists)
	}
	rows = st.optimized(rows)
	result, err := st.send(st.largestTable(rows), api.WriteRequest{
		Seq: st.state.Seq, Create: &api.NewTable{Name: name, Schema: schema}, Write: plan.Write{Rows: rows}, User: st.User,
	})
	if errors.Is(err, api.ErrOutcomeUnknown) {
		return fmt.Errorf("%w; if the table exists, it has all of its rows", err)
	}
	st.affected = result.Loaded
	return st.created(name, c.IfNotExists, err)
}

func (st *statement) send(key uint64, request api.WriteRequest) (result api.LoadResult, err error) {
	on := st.onNode
	if st.transactional {
		on = st.writeOnNode
	}
	err = on(key, func(t route.Target, txn api.Txn) (err error) {
		attempt := request
		if attempt.Txn = txn; readsTogether(request.Write) {
			attempt.Write.Rows, attempt.Nodes = st.divided(request.Write.Rows, t.Addrs, txn)
		}
		result, err = t.Node.Write(st.ctx, &attempt)
		return err
	})
	return result, err
}
