package session

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/define"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// The commit alone decides what exists, so IF [NOT] EXISTS holds against other front ends too.

func (st *statement) createDatabase(c *ast.CreateDatabase) error {
	if err := bind.CreateDatabase(c); err != nil {
		return err
	}
	if _, err := st.writable(c.Name); err != nil {
		return err
	}
	err := st.commit(catalog.Change{CreateDatabase: &catalog.CreateDatabase{Name: c.Name, Properties: bind.DatabaseProperties(c)}})
	if errors.Is(err, catalog.ErrDatabaseExists) {
		return st.unless(c.IfNotExists, sqlerr.New(sqlerr.DatabaseExists, "Can't create database '%s'; database exists", c.Name))
	}
	return err
}

func (st *statement) dropDatabase(d *ast.DropDatabase) error {
	if _, err := st.writable(d.Name); err != nil {
		return err
	}
	err := st.commit(catalog.Change{DropDatabase: &catalog.DropDatabase{Name: d.Name, Force: d.Force}})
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
	name := catalog.Name{Database: database, Name: c.Table.Name}
	snapshot, err := st.catalog()
	if err != nil {
		return err
	}
	_, properties, _ := snapshot.Database(database) // the commit decides whether it exists
	c = bind.InDatabase(*c, properties)
	var schema types.Schema
	switch {
	case c.Query != nil:
		return st.createTableAs(name, c)
	case c.Like != nil:
		schema, err = st.schemaLike(c)
	default:
		schema, err = bind.CreateTable(c)
	}
	if err == nil {
		err = define.AddDue(&schema, st.now)
	}
	if err != nil {
		return err
	}
	err = st.commit(catalog.Change{CreateTable: &catalog.CreateTable{Database: database, Name: name.Name, Schema: schema}})
	return st.created(name, c.IfNotExists, err)
}

func (st *statement) schemaLike(c *ast.CreateTable) (types.Schema, error) {
	snapshot, database, err := st.in(c.Like.Database)
	if err != nil {
		return types.Schema{}, err
	}
	t, err := snapshot.Definition(database, c.Like.Name)
	if err != nil {
		return types.Schema{}, err
	}
	if t.View != nil {
		return types.Schema{}, sqlerr.New(sqlerr.WrongObject, "'%s.%s' is not BASE TABLE", t.Database, t.Name)
	}
	return define.Like(t.Schema), bind.TableName(c.Table.Name)
}

// created words the outcome of creating a table or a view.
func (st *statement) created(name catalog.Name, ifNotExists bool, err error) error {
	switch {
	case errors.Is(err, catalog.ErrNoDatabase):
		return system.UnknownDatabase(name.Database)
	case errors.Is(err, catalog.ErrTableExists) || sqlerr.CodeOf(err) == sqlerr.TableExists: // the second is a node's
		return st.unless(ifNotExists, sqlerr.New(sqlerr.TableExists, "Table '%s' already exists", name.Name))
	}
	return err
}

// dropTables drops all in one commit.
func (st *statement) dropTables(d *ast.DropTable) error {
	var names []catalog.Name
	listed := map[catalog.Name]bool{}
	for _, t := range d.Tables {
		database, err := st.writable(t.Database)
		if err != nil {
			return err
		}
		name := catalog.Name{Database: database, Name: t.Name}
		if listed[name] {
			return sqlerr.New(sqlerr.DuplicateAlias, "Not unique table/alias: '%s'", t.Name)
		}
		names, listed[name] = append(names, name), true
	}
	for len(names) > 0 {
		err := st.commit(catalog.Change{DropTables: &catalog.DropTables{Names: names, Views: d.Views, Force: d.Force}})
		missing, ok := errors.AsType[*catalog.NoTablesError](err)
		if !ok {
			return err
		}
		if err := st.unless(d.IfExists, st.cannotDrop(missing, d.Views)); err != nil {
			return err
		}
		for _, name := range missing.Names {
			delete(listed, name)
		}
		names = slices.DeleteFunc(names, func(n catalog.Name) bool { return !listed[n] })
	}
	return nil
}

func (st *statement) cannotDrop(missing *catalog.NoTablesError, views bool) error {
	if c, err := st.catalog(); err == nil {
		switch t := c.State.Table(missing.Names[0]); {
		case t != nil && t.View == nil && views:
			return notView(missing.Names[0])
		case t != nil && t.View != nil && !views:
			return sqlerr.New(sqlerr.BadTable, "Unknown table '%s': it is a view, so use DROP VIEW", missing.Names[0])
		}
	}
	return sqlerr.New(sqlerr.BadTable, "Unknown table '%.400s'", missing.List())
}

func notView(name catalog.Name) error {
	return sqlerr.New(sqlerr.WrongObject, "'%s' is not VIEW", name)
}

func (st *statement) commit(change catalog.Change) error {
	if err := st.commitFirst(); err != nil {
		return err
	}
	change.User = st.User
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
