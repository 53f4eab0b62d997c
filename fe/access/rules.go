package access

import (
	"cmp"
	"fmt"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// IsOpen reports whether a statement needs no privilege of its own, and so no snapshot for Check.
// In every statement, each table that a query reads is checked as it is bound, by MayRead.
func IsOpen(statement ast.Statement) bool {
	switch s := statement.(type) {
	case *ast.Select, *ast.Set, *ast.Begin, *ast.Commit, *ast.Rollback, *ast.ShowPrivileges:
		return true
	case *ast.Prepare, *ast.Execute, *ast.Deallocate: // what they hold is checked in its turn
		return true
	case *ast.Explain:
		return IsOpen(s.Statement)
	case *ast.Show:
		switch s.Listing {
		case ast.ShowVariables, ast.ShowStatus, ast.ShowCollation, ast.ShowCharset, ast.ShowEngines, ast.ShowWarnings, ast.ShowErrors, ast.ShowRoutines:
			return true
		}
	}
	return false
}

// Check returns an error unless the account may run a statement in a session whose database is current.
// It refuses a statement that it has no rule for.
func (r Rights) Check(statement ast.Statement, current string) error {
	if IsOpen(statement) {
		return nil
	}
	c := checker{r, current}
	switch s := statement.(type) {
	case *ast.Explain:
		return r.Check(s.Statement, current)
	case *ast.Use: // its group is checked where every choice of one is
		return c.seeDatabase(s.Database)
	case *ast.Kill: // its target is checked when it is known
		return nil

	case *ast.Insert:
		if s.Upsert != nil {
			return c.table(catalog.MayLoad|catalog.MaySelect, s.Table)
		}
		return c.table(catalog.MayLoad, s.Table)
	case *ast.Update, *ast.Delete: // only the binder can tell which of their tables needs LOAD
		return nil
	case *ast.LoadData:
		return c.table(catalog.MayLoad, s.Table)
	case *ast.Truncate:
		return c.table(catalog.MayLoad, s.Table)

	case *ast.CreateDatabase:
		return r.Need(catalog.MayCreate, s.Name, "")
	case *ast.AlterDatabase:
		return c.table(catalog.MayAlter, ast.TableName{Database: s.Name})
	case *ast.DropDatabase:
		return r.Need(catalog.MayDrop, s.Name, "")
	case *ast.CreateTable:
		return c.createTable(s)
	case *ast.CreateView:
		return c.table(viewPrivileges[s.IfExists], s.View)
	case *ast.AlterTable:
		if s.Rename != nil {
			return c.move(s.Table, *s.Rename)
		}
		return c.table(catalog.MayAlter, s.Table)
	case *ast.DropPartitions:
		return c.table(catalog.MayAlter, s.Table)
	case *ast.RenameTables:
		return each(s.Pairs, func(pair [2]ast.TableName) error { return c.move(pair[0], pair[1]) })
	case *ast.ReplaceTable:
		return c.replace(s)
	case *ast.DropTable:
		return each(s.Tables, func(t ast.TableName) error { return c.table(catalog.MayDrop, t) })

	case *ast.ShowHistory:
		return c.table(catalog.MaySelect, s.Table)
	case *ast.Flashback:
		return c.table(catalog.MayAlter|catalog.MayLoad, s.Table)
	case *ast.Undrop:
		if s.Rename != "" {
			return c.move(s.Table, ast.TableName{Database: s.Table.Database, Name: s.Rename})
		}
		return c.table(arrive, s.Table)
	case *ast.Compact:
		return c.table(catalog.MayAlter, s.Table)
	case *ast.PurgeHistory:
		return c.table(catalog.MayDrop, s.Table)

	case *ast.Show:
		return c.show(s)
	case *ast.ShowPartitions:
		return c.seeTable(s.Table)
	case *ast.ShowCreateTable:
		return c.showCreate(s.Table)
	case *ast.ShowCreateDatabase:
		return c.seeDatabase(s.Name)

	case *ast.CreateGroup, *ast.DropGroup, *ast.AlterGroup, *ast.SuspendGroup, *ast.SwitchGroup, *ast.FailoverZone, *ast.FinalizeUpgrade:
		return r.operates()

	case *ast.WarmUp:
		return c.warmUp(s)
	case *ast.CancelWarmUp: // its job is checked when it is known, by MayCancel
		return nil

	// Edit also holds these to what the account itself has.
	case *ast.CreateUser, *ast.DropUser, *ast.CreateRole, *ast.DropRole, *ast.GrantRoles, *ast.ShowRoles, *ast.FlushPrivileges:
		return r.manages()
	case *ast.Grant:
		return c.grant(s)
	case *ast.AlterUser:
		return r.isOrManages(s.User.UserName)
	case *ast.SetUserProperties:
		return r.isOrManages(s.User)
	case *ast.ShowUserProperties:
		return r.isOrManages(s.User)
	case *ast.ShowGrants:
		if s.All {
			return r.manages()
		}
		return r.isOrManages(s.User)
	}
	return noRule(fmt.Sprintf("%T", statement))
}

// show lets through the listings that leave out what the account may not see.
func (c checker) show(s *ast.Show) error {
	switch s.Listing {
	case ast.ShowDatabases, ast.ShowProcesses, ast.ShowWarmUpJobs, ast.ShowComputeGroups, ast.ShowClusters:
		return nil
	case ast.ShowTables, ast.ShowTableStatus, ast.ShowTriggers:
		return c.seeDatabase(cmp.Or(s.Database, c.current))
	case ast.ShowCache, ast.ShowHotspots:
		return c.showCache(s)
	case ast.ShowColumns, ast.ShowIndex:
		return c.seeTable(ast.TableName{Database: s.Database, Name: s.Table})
	case ast.ShowZones, ast.ShowBackends, ast.ShowFrontends:
		return c.operates()
	}
	return noRule("this SHOW")
}

func noRule(statement string) error {
	return sqlerr.New(sqlerr.PrivilegeNeeded, "Access denied; no privilege allows %s", statement)
}

func (r Rights) operates() error { return needs(r.IsOperator(), "NODE, ADMIN") }

func (r Rights) manages() error { return needs(r.ManagesAccounts(), "global GRANT, ADMIN") }

func (r Rights) isOrManages(user ast.UserName) error {
	if r.account != nil && (user.Name == "" || user.Name == r.account.Name) {
		return nil
	}
	return r.manages()
}

func each[T any](items []T, check func(T) error) error {
	for _, item := range items {
		if err := check(item); err != nil {
			return err
		}
	}
	return nil
}
