package session

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// maintain has a node do the task that describe fills in. It calls describe again if the table is altered meanwhile.
func (st *statement) maintain(name ast.TableName, describe func(*bind.Table, *api.MaintainRequest) error) error {
	defer st.limit(st.variables.InsertTimeout(), "insert_timeout")()
	database, err := st.writable(name.Database)
	if err != nil {
		return err
	}
	if err := st.commitFirst(); err != nil {
		return err
	}
	err = st.replanning(func() error {
		table, err := st.baseTable(database, name.Name)
		if err != nil {
			return err
		}
		request := &api.MaintainRequest{Seq: st.state.Seq, Table: table.ID, User: st.User}
		if err := describe(table, request); err != nil {
			return err
		}
		if request.Task == api.Purge { // it waits for every older pin
			st.unpin()
			st.unpin = func() {}
		}
		return st.onNode(table.ID, func(t route.Target, _ api.Txn) error { return t.Node.Maintain(st.ctx, request) })
	})
	if errors.Is(err, api.ErrOutcomeUnknown) {
		return fmt.Errorf("%w; SHOW HISTORY tells which", err)
	}
	return err
}

func (st *statement) baseTable(database, name string) (*bind.Table, error) {
	t, err := definitions{st}.Table(database, name)
	if err == nil && t.History == nil {
		return nil, sqlerr.New(sqlerr.WrongObject, "'%s.%s' is not BASE TABLE", t.Database, t.Name)
	}
	return t, err
}

// runTask is maintain for a task that needs no description.
func (st *statement) runTask(name ast.TableName, task api.Task) error {
	return st.maintain(name, func(_ *bind.Table, r *api.MaintainRequest) error {
		r.Task = task
		return nil
	})
}

func (st *statement) truncate(s *ast.Truncate) error {
	return st.maintain(s.Table, func(t *bind.Table, r *api.MaintainRequest) (err error) {
		r.Task = api.Truncate
		r.Partitions, err = bind.Partitions(t, s.Partitions)
		return err
	})
}

func (st *statement) flashback(s *ast.Flashback) error {
	return st.maintain(s.Table, func(t *bind.Table, r *api.MaintainRequest) (err error) {
		r.Task = api.Flashback
		r.Version, err = bind.Version(st, t, &s.To)
		return err
	})
}

func (st *statement) undrop(s *ast.Undrop) error {
	database, err := st.writable(s.Table.Database)
	if err != nil {
		return err
	}
	name, restored := catalog.Name{Database: database, Name: s.Table.Name}, cmp.Or(s.Rename, s.Table.Name)
	if err := bind.TableName(restored); err != nil {
		return err
	}
	if err := st.commitFirst(); err != nil {
		return err
	}
	switch err = st.host.warehouse.Undrop(st.ctx, name, s.Rename, st.User); {
	case errors.Is(err, meta.ErrExpired) || errors.Is(err, catalog.ErrNoTable):
		return sqlerr.New(sqlerr.UnknownTable, "No dropped table '%s' is kept: there was none, or its history has expired", name)
	case errors.Is(err, catalog.ErrTableExists):
		return sqlerr.New(sqlerr.TableExists, "Table '%s' already exists; RENAME TO gives the dropped one another name", restored)
	case errors.Is(err, meta.ErrUnknown):
		return fmt.Errorf("the table may or may not be back, so look before you repeat it: %w", err)
	}
	return st.created(name, false, err)
}
