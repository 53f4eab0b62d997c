package session

import (
	"slices"

	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

func (st *statement) show(s *ast.Show) error {
	table, err := st.listing(s)
	if err != nil {
		return err
	}
	return st.list(s, table)
}

// list sends the rows of a listing that pass its LIKE, WHERE and LIMIT.
func (st *statement) list(s *ast.Show, table *bind.Table) error {
	root, err := bind.Show(st, s, table)
	if err != nil {
		return err
	}
	return st.stream(root)
}

func (st *statement) listing(s *ast.Show) (*bind.Table, error) {
	switch s.Listing {
	case ast.ShowDatabases:
		c, err := st.catalog()
		if err != nil {
			return nil, err
		}
		return c.Databases(), nil
	case ast.ShowProcesses:
		return system.Processes(st.processes(), s.Full), nil
	case ast.ShowRoutines:
		return system.Routines(), nil
	case ast.ShowTables, ast.ShowTableStatus, ast.ShowColumns, ast.ShowIndex, ast.ShowTriggers:
		return st.tableListing(s)
	case ast.ShowComputeGroups, ast.ShowClusters, ast.ShowBackends, ast.ShowFrontends:
		return st.computeListing(s.Listing)
	case ast.ShowZones:
		return st.zoneListing(nil)
	case ast.ShowWarmUpJobs:
		return st.warmUpJobs()
	case ast.ShowCache, ast.ShowHotspots:
		return st.cacheListing(s)
	case ast.ShowVariables:
		scope := ast.Session
		if s.Global {
			scope = ast.Global
		}
		return system.Pairs("Variable_name", "Value", st.variables.List(scope)...), nil
	case ast.ShowStatus:
		status := st.host.Status()
		if !s.Global {
			status.Questions = st.questions
		}
		return system.Pairs("Variable_name", "Value", status.list()...), nil
	case ast.ShowWarnings, ast.ShowErrors:
		st.listsConditions = true
		return system.Conditions(slices.DeleteFunc(slices.Clone(st.conditions), func(c system.Condition) bool {
			return s.Listing == ast.ShowErrors && c.Level != failure
		})), nil
	case ast.ShowCollation:
		return system.Collations(), nil
	case ast.ShowCharset:
		return system.Charsets(), nil
	case ast.ShowEngines:
		return system.Engines(), nil
	default:
		return nil, sqlerr.Unsupported("this SHOW")
	}
}

func (st *statement) tableListing(s *ast.Show) (*bind.Table, error) {
	c, database, err := st.in(s.Database)
	switch {
	case err != nil:
		return nil, err
	case s.Listing == ast.ShowTables:
		return c.Tables(database, s.Full)
	case s.Listing == ast.ShowTableStatus:
		return c.TableStatus(database)
	case s.Listing == ast.ShowIndex:
		return c.Indexes(database, s.Table)
	case s.Listing == ast.ShowTriggers:
		_, _, err := c.Database(database)
		return system.Triggers(), err
	default:
		return c.Columns(database, s.Table, s.Full)
	}
}

func (st *statement) showCreateTable(s *ast.ShowCreateTable) error {
	c, database, err := st.in(s.Table.Database)
	if err != nil {
		return err
	}
	name := catalog.Name{Database: database, Name: s.Table.Name}
	if t := c.State.Table(name); t != nil && t.View != nil {
		return st.showCreateView(t.Name, t.View)
	}
	schema, err := c.Schema(database, s.Table.Name)
	if err != nil {
		return err
	}
	if s.View {
		return notView(name)
	}
	return st.list(&ast.Show{}, system.Pairs("Table", "Create Table", [2]string{s.Table.Name, bind.ShowCreate(s.Table.Name, schema)}))
}

func (st *statement) showCreateDatabase(s *ast.ShowCreateDatabase) error {
	c, err := st.catalog()
	if err != nil {
		return err
	}
	name, properties, err := c.Database(s.Name)
	if err != nil {
		return err
	}
	return st.list(&ast.Show{}, system.Pairs("Database", "Create Database", [2]string{name, bind.ShowCreateDatabase(name, properties)}))
}
