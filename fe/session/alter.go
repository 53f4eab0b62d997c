package session

import (
	"errors"
	"slices"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/define"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// errNoTask ends st.maintain when nothing is left for a node to do.
var errNoTask = errors.New("no node is needed")

// maintainIfNeeded is maintain for a describe that may return errNoTask.
func (st *statement) maintainIfNeeded(name ast.TableName, describe func(*bind.Table, *api.MaintainRequest) error) error {
	if err := st.maintain(name, describe); !errors.Is(err, errNoTask) {
		return err
	}
	return nil
}

func (st *statement) alterTable(s *ast.AlterTable) error {
	if s.Actions == nil && s.Rename != nil { // which a view may do too
		return st.renameTables(&ast.RenameTables{Pairs: [][2]ast.TableName{{s.Table, *s.Rename}}})
	}
	var rename *catalog.Name
	if s.Rename != nil {
		to, err := st.newName(*s.Rename)
		if err != nil {
			return err
		}
		rename = &to
	}
	var altered *define.Altered
	err := st.maintainIfNeeded(s.Table, func(bound *bind.Table, r *api.MaintainRequest) (err error) {
		t := st.state.TableByID(bound.ID)
		switch altered, err = bind.AlterTable(st, &t.Schema, t.Rows == 0, s.Actions); {
		case err != nil:
			return err
		case s.Actions == nil:
			return errNoTask
		case altered.Rewrite && rename != nil:
			return sqlerr.Unsupported("Renaming a table in the statement that rewrites it")
		case altered.Rewrite:
			r.Task, r.Schema, r.Zone = api.Rewrite, &altered.Schema, st.variables.Zone().String()
			return st.permit.known.Need(catalog.MaySelect, bound.Database, bound.Name) // its errors quote the rows
		}
		action := st.state.Alter(t, altered.Schema)
		action.Rename = rename
		switch err := st.commit(catalog.Change{AlterTable: action}); {
		case errors.Is(err, catalog.ErrStale):
			return api.ErrReplan
		case err != nil:
			return wordNameError(err)
		}
		return errNoTask
	})
	if err != nil {
		return err
	}
	for _, skipped := range altered.Skipped {
		st.raise(note, sqlerr.CodeOf(skipped), skipped.Error())
	}
	if rename != nil {
		s.Table = *s.Rename
	}
	if slices.ContainsFunc(s.Actions, func(a ast.Alteration) bool { _, ok := a.(ast.SetProperties); return ok }) {
		st.dropExpired(s.Table)
	}
	return nil
}

func (st *statement) writableName(t ast.TableName) (catalog.Name, error) {
	database, err := st.writable(t.Database)
	return catalog.Name{Database: database, Name: t.Name}, err
}

func (st *statement) newName(t ast.TableName) (catalog.Name, error) {
	if err := bind.TableName(t.Name); err != nil {
		return catalog.Name{}, err
	}
	return st.writableName(t)
}

func (st *statement) renameTables(s *ast.RenameTables) (err error) {
	pairs := make([][2]catalog.Name, len(s.Pairs))
	for i, pair := range s.Pairs {
		if pairs[i][0], err = st.writableName(pair[0]); err != nil {
			return err
		}
		if pairs[i][1], err = st.newName(pair[1]); err != nil {
			return err
		}
	}
	return wordNameError(st.commit(catalog.Change{RenameTables: &catalog.RenameTables{Pairs: pairs}}))
}

func (st *statement) replaceTable(s *ast.ReplaceTable) error {
	name, err := st.writableName(s.Table)
	if err != nil {
		return err
	}
	with := catalog.Name{Database: name.Database, Name: s.With.Name} // as in Doris, whatever the session's database
	if s.With.Database != "" {
		if with, err = st.writableName(s.With); err != nil {
			return err
		}
	}
	if with == name {
		return sqlerr.New(sqlerr.DuplicateAlias, "Not unique table/alias: '%s'", name.Name)
	}
	return wordNameError(st.commit(catalog.Change{ReplaceTable: &catalog.ReplaceTable{Name: name, With: with, Swap: s.Swap, Force: s.Force}}))
}

func wordNameError(err error) error {
	switch e, ok := errors.AsType[*catalog.NameError](err); {
	case !ok:
		return err
	case errors.Is(err, catalog.ErrNoDatabase):
		return system.UnknownDatabase(e.Name.Database)
	case errors.Is(err, catalog.ErrTableExists):
		return sqlerr.New(sqlerr.TableExists, "Table '%s' already exists", e.Name.Name)
	case errors.Is(err, catalog.ErrIsView):
		return sqlerr.New(sqlerr.WrongObject, "'%s' is not BASE TABLE", e.Name)
	default:
		return sqlerr.New(sqlerr.UnknownTable, "Table '%s' doesn't exist", e.Name)
	}
}

func (st *statement) alterDatabase(s *ast.AlterDatabase) error {
	if err := define.DatabaseProperties(s.Properties); err != nil {
		return err
	}
	if _, err := st.writable(s.Name); err != nil {
		return err
	}
	err := st.commit(catalog.Change{AlterDatabase: &catalog.AlterDatabase{Name: s.Name, Properties: s.Properties}})
	if errors.Is(err, catalog.ErrNoDatabase) {
		return system.UnknownDatabase(s.Name)
	}
	return err
}
