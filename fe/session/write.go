package session

import (
	"errors"
	"fmt"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/label"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/plan"
)

func (st *statement) insert(i *ast.Insert) error {
	defer st.limit(st.variables.InsertTimeout(), "insert_timeout")()
	if _, err := st.writable(i.Table.Database); err != nil {
		return err
	}
	if i.Label != "" {
		if err := label.Check(i.Label); err != nil {
			return err
		}
	}
	table, rows, err := bind.Insert(st, i)
	if err != nil {
		return err
	}
	request := &api.WriteRequest{Seq: st.state.Seq, Table: table.ID, Write: plan.Write{Rows: st.optimized(rows)}, Label: i.Label, User: st.User}
	result, err := st.write(table.ID, request)
	switch {
	case errors.Is(err, api.ErrOutcomeUnknown):
		st.noteWrite()
		if i.Label == "" {
			return fmt.Errorf("%w; look for its rows before you repeat it, or use INSERT ... WITH LABEL, which is safe to repeat", err)
		}
		return fmt.Errorf("%w; repeat it with the same label, and it will be there exactly once", err)
	case err != nil:
		return err
	case result.Duplicate:
		return errors.New(label.Used(i.Label, result.TxnID))
	}
	st.noteWrite()
	st.affected = result.Loaded
	return nil
}

// createTableAs leaves the whole of it to a node, which commits the table and its rows as one.
func (st *statement) createTableAs(name catalog.Name, c *ast.CreateTable) error {
	defer st.limit(st.variables.InsertTimeout(), "insert_timeout")()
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
	st.transaction = transaction{}
	if st.state.Table(name) != nil { // only to spare the work
		return st.created(name, c.IfNotExists, catalog.ErrTableExists)
	}
	rows = st.optimized(rows)
	result, err := st.write(st.largestTable(rows), &api.WriteRequest{
		Seq: st.state.Seq, Create: &api.NewTable{Name: name, Schema: schema}, Write: plan.Write{Rows: rows}, User: st.User,
	})
	if errors.Is(err, api.ErrOutcomeUnknown) {
		return fmt.Errorf("%w; if the table exists, it has all of its rows", err)
	}
	st.affected = result.Loaded
	return st.created(name, c.IfNotExists, err)
}

func (st *statement) write(table uint64, request *api.WriteRequest) (result api.LoadResult, err error) {
	err = st.onNode(table, func(node api.Node) (err error) {
		result, err = node.Write(st.ctx, request)
		return err
	})
	return result, err
}
