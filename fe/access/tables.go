package access

import (
	"cmp"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// What a table needs to leave a name, and to take one. Without SELECT, a table
// could be moved to a name that its mover, or a view, may read.
const (
	depart = catalog.MaySelect | catalog.MayAlter | catalog.MayDrop
	arrive = catalog.MayCreate | catalog.MayLoad
)

var viewPrivileges = [...]catalog.Privileges{
	ast.Fail: catalog.MayCreate, ast.Keep: catalog.MayCreate, ast.Replace: catalog.MayCreate | catalog.MayDrop, ast.Alter: catalog.MayAlter,
}

var errNoDatabase = sqlerr.New(sqlerr.NoDatabase, "No database selected")

// checker checks the names in one statement.
type checker struct {
	Rights
	current string // the session's database
}

func (c checker) table(p catalog.Privileges, t ast.TableName) error {
	if t.Database = cmp.Or(t.Database, c.current); t.Database == "" {
		return errNoDatabase
	}
	return c.Need(p, t.Database, t.Name)
}

func (c checker) seeTable(t ast.TableName) error {
	if database := cmp.Or(t.Database, c.current); database != "" && c.SeesTable(database, t.Name) {
		return nil
	}
	return c.table(catalog.MaySelect, t)
}

func (c checker) seeDatabase(name string) error {
	if name == "" || c.SeesDatabase(name) {
		return nil
	}
	return c.databaseDenied(name)
}

func (c checker) showCreate(t ast.TableName) error {
	if err := c.seeTable(t); err != nil {
		return err
	}
	name := catalog.Name{Database: cmp.Or(t.Database, c.current), Name: t.Name}
	if found := c.state.Table(name); found != nil && found.View != nil && !c.SeesQuery(name.Database, name.Name) {
		return c.table(catalog.MayShowView, t)
	}
	return nil
}

func (c checker) createTable(s *ast.CreateTable) error {
	switch {
	case s.Query != nil:
		return c.table(arrive, s.Table)
	case s.Like != nil:
		return cmp.Or(c.table(catalog.MayCreate, s.Table), c.table(catalog.MaySelect, *s.Like))
	}
	return c.table(catalog.MayCreate, s.Table)
}

func (c checker) move(from, to ast.TableName) error {
	return cmp.Or(c.table(depart, from), c.table(arrive, to), c.passOn(from))
}

// passOn needs GRANT on another's view, which would go on lending under a name that its definer did not choose.
func (c checker) passOn(t ast.TableName) error {
	found := c.state.Table(catalog.Name{Database: cmp.Or(t.Database, c.current), Name: t.Name})
	if found == nil || found.View == nil || c.account != nil && found.View.DefinerID == c.account.ID {
		return nil
	}
	return c.table(catalog.MayGrant, t)
}

func (c checker) replace(s *ast.ReplaceTable) error {
	with := ast.TableName{Database: cmp.Or(s.With.Database, s.Table.Database), Name: s.With.Name}
	if s.Swap {
		return cmp.Or(c.move(s.Table, with), c.move(with, s.Table))
	}
	return cmp.Or(c.table(catalog.MayAlter|catalog.MayDrop, s.Table), c.move(with, s.Table))
}

// MayRead returns an error unless the account may read a table, which through names if it is not nil.
// A view lends its readers only what its definer could grant them now; lent says that this was needed.
func (r Rights) MayRead(table catalog.Name, through *catalog.View) (lent bool, _ error) {
	err := r.Need(catalog.MaySelect, table.Database, table.Name)
	if err == nil || through == nil {
		return false, err
	}
	definer := OfAccount(r.state, through.Definer, through.DefinerID)
	if r.then != nil {
		definer = definer.Over(r.then.state)
	}
	if definer.Need(catalog.MaySelect|catalog.MayGrant, table.Database, table.Name) == nil {
		return true, nil
	}
	return false, err
}
