package session

import (
	"errors"
	"fmt"

	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// These statements never look before they commit. The commit alone decides
// what exists, so IF [NOT] EXISTS holds against other front ends too.

func (st *statement) createDatabase(c *ast.CreateDatabase) error {
	if err := bind.CreateDatabase(c); err != nil {
		return err
	}
	if _, err := st.writable(c.Name); err != nil {
		return err
	}
	err := st.commit(catalog.Change{CreateDatabase: &catalog.CreateDatabase{Name: c.Name, Properties: c.Properties}})
	if errors.Is(err, catalog.ErrDatabaseExists) {
		return st.unless(c.IfNotExists, sqlerr.New(sqlerr.DatabaseExists, "Can't create database '%s'; database exists", c.Name))
	}
	return err
}

func (st *statement) dropDatabase(d *ast.DropDatabase) error {
	if _, err := st.writable(d.Name); err != nil {
		return err
	}
	err := st.commit(catalog.Change{DropDatabase: &catalog.DropDatabase{Name: d.Name}})
	if errors.Is(err, catalog.ErrNoDatabase) {
		return st.unless(d.IfExists, sqlerr.New(sqlerr.CannotDropDB, "Can't drop database '%s'; database doesn't exist", d.Name))
	}
	if err == nil && st.database == d.Name {
		st.database = ""
	}
	return err
}

func (st *statement) createTable(c *ast.CreateTable) error {
	database, err := st.writable(c.Table.Database)
	if err != nil {
		return err
	}
	schema, err := bind.CreateTable(c)
	if err != nil {
		return err
	}
	err = st.commit(catalog.Change{CreateTable: &catalog.CreateTable{Database: database, Name: c.Table.Name, Schema: schema}})
	switch {
	case errors.Is(err, catalog.ErrNoDatabase):
		return system.UnknownDatabase(database)
	case errors.Is(err, catalog.ErrTableExists):
		return st.unless(c.IfNotExists, sqlerr.New(sqlerr.TableExists, "Table '%s' already exists", c.Table.Name))
	}
	return err
}

func (st *statement) dropTable(d *ast.DropTable) error {
	database, err := st.writable(d.Table.Database)
	if err != nil {
		return err
	}
	err = st.commit(catalog.Change{DropTable: &catalog.DropTable{Database: database, Name: d.Table.Name}})
	if errors.Is(err, catalog.ErrNoDatabase) || errors.Is(err, catalog.ErrNoTable) {
		return st.unless(d.IfExists, sqlerr.New(sqlerr.BadTable, "Unknown table '%s.%s'", database, d.Table.Name))
	}
	return err
}

func (st *statement) commit(change catalog.Change) error {
	st.transaction = transaction{} // in MySQL too, DDL commits all that came before it
	change.User = st.user
	err := st.host.warehouse.Commit(st.ctx, change)
	if errors.Is(err, meta.ErrUnknown) {
		return fmt.Errorf("the statement may or may not have taken effect, so look before you repeat it: %w", err)
	}
	return err
}

// unless returns err or, if the statement allows for it, keeps it as a note.
func (st *statement) unless(allowed bool, err error) error {
	if !allowed {
		return err
	}
	st.raise(note, sqlerr.CodeOf(err), err.Error())
	return nil
}
