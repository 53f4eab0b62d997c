package session

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/fe/variable"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// statement is one statement while it runs.
type statement struct {
	*Session
	ctx    context.Context
	cancel context.CancelCauseFunc
	now    time.Time
	rows   Rows
	state  *catalog.State // nil until needed
	unpin  func()
	permit permit
	// transactional statements read the transaction's snapshot and writes. Listings and DDL see what is committed.
	transactional bool
	boundTo       string // what current_compute_group() gave, if it was called

	affected, firstNumber int64
	described             bool // it has a result set
	raised                []system.Condition
	listsConditions       bool
}

func (st *statement) run(parsed ast.Statement) error {
	if err := st.authorize(parsed); err != nil {
		return err
	}
	switch p := parsed.(type) {
	case *ast.Select:
		return st.query(p)
	case *ast.Explain:
		return st.explain(p)
	case *ast.Insert:
		return st.insert(p)
	case *ast.Update:
		return st.change(p, &p.Chosen)
	case *ast.Delete:
		return st.change(p, &p.Chosen)
	case *ast.Truncate:
		return st.truncate(p)
	case *ast.Flashback:
		return st.flashback(p)
	case *ast.Undrop:
		return st.undrop(p)
	case *ast.Compact:
		return st.runTask(p.Table, api.Compact)
	case *ast.PurgeHistory:
		return st.runTask(p.Table, api.Purge)
	case *ast.ShowHistory:
		return st.showHistory(p)
	case *ast.CreateDatabase:
		return st.createDatabase(p)
	case *ast.DropDatabase:
		return st.dropDatabase(p)
	case *ast.CreateTable:
		return st.createTable(p)
	case *ast.AlterTable:
		return st.alterTable(p)
	case *ast.AlterDatabase:
		return st.alterDatabase(p)
	case *ast.DropPartitions:
		return st.dropPartitions(p)
	case *ast.RenameTables:
		return st.renameTables(p)
	case *ast.ReplaceTable:
		return st.replaceTable(p)
	case *ast.CreateView:
		return st.createView(p)
	case *ast.DropTable:
		return st.dropTables(p)
	case *ast.Show:
		return st.show(p)
	case *ast.ShowPartitions:
		return st.showPartitions(p)
	case *ast.ShowCreateTable:
		return st.showCreateTable(p)
	case *ast.ShowCreateDatabase:
		return st.showCreateDatabase(p)
	case *ast.CreateGroup:
		return st.createGroup(p)
	case *ast.AlterGroup:
		return st.alterGroup(p)
	case *ast.SuspendGroup:
		return st.suspendGroup(p)
	case *ast.DropGroup:
		return st.dropGroup(p)
	case *ast.FinalizeUpgrade:
		return st.finalizeUpgrade()
	case *ast.SwitchGroup:
		return st.switchGroup(p)
	case *ast.FailoverZone:
		return st.failoverZone(p)
	case *ast.CreateUser, *ast.AlterUser, *ast.DropUser, *ast.CreateRole, *ast.DropRole, *ast.Grant, *ast.GrantRoles, *ast.SetUserProperties:
		return st.editAccounts(p)
	case *ast.ShowGrants, *ast.ShowRoles, *ast.ShowPrivileges, *ast.ShowUserProperties:
		return st.showAccounts(p)
	case *ast.FlushPrivileges: // every statement reads them anew
		return st.commitFirst()
	case *ast.LoadData:
		return st.loadData(p)
	case *ast.WarmUp:
		return st.warmUp(p)
	case *ast.CancelWarmUp:
		return st.cancelWarmUp(p)
	case *ast.Kill:
		return st.kill(p)
	case *ast.Prepare:
		return st.prepareNamed(p)
	case *ast.Execute:
		return st.executeNamed(p)
	case *ast.Deallocate:
		if !st.deallocate(p.Name) {
			return unknownPrepared(p.Name, "DEALLOCATE PREPARE")
		}
		return nil
	case *ast.Use:
		return st.use(p)
	case *ast.Set:
		return st.set(p)
	case *ast.Begin:
		return st.beginTransaction(p)
	case *ast.Commit:
		return st.commitFirst()
	case *ast.Rollback:
		st.transaction.rollBack()
		return nil
	default:
		return sqlerr.Unsupported(fmt.Sprintf("%T", parsed))
	}
}

func (st *statement) raise(level string, code sqlerr.Code, message string) {
	st.raised = append(st.raised, system.Condition{Level: level, Code: code, Message: message})
}

// catalog returns the statement's snapshot.
func (st *statement) catalog() (system.Catalog, error) {
	if st.state == nil && st.transactional {
		st.state = st.transaction.state
	}
	if st.state == nil {
		state, err := st.readCatalog()
		if err != nil {
			return system.Catalog{}, err
		}
		st.state = state
	}
	rights, err := st.rights()
	if st.permit.unused = false; err != nil {
		return system.Catalog{}, err
	}
	return system.Catalog{State: st.state, Rights: rights.Over(st.state), Zone: st.variables.Zone(), ViewColumns: st.viewColumns, Processes: st.processes, Contents: st.contents, Usage: st.usage}, nil
}

// qualify returns the database that a statement names, or else the session's.
func (st *statement) qualify(database string) (string, error) {
	if database = cmp.Or(database, st.database); database == "" {
		return "", sqlerr.New(sqlerr.NoDatabase, "No database selected")
	}
	return database, nil
}

// in is qualify along with the snapshot.
func (st *statement) in(database string) (system.Catalog, string, error) {
	database, err := st.qualify(database)
	if err != nil {
		return system.Catalog{}, "", err
	}
	c, err := st.catalog()
	return c, database, err
}

// use changes nothing unless all that it names exists.
func (st *statement) use(u *ast.Use) error {
	c, err := st.catalog() // which also brings the list of nodes up to date
	if err != nil {
		return err
	}
	database := st.database
	if u.Database != "" {
		if database, _, err = c.Database(u.Database); err != nil {
			return err
		}
	}
	if u.Group != "" && u.Group != st.group && st.transaction.draft != nil {
		return sqlerr.New(sqlerr.NotInTransaction, "The transaction has written on compute group '%s', so COMMIT or ROLLBACK before you change groups", st.group)
	}
	if u.Group != "" {
		if _, err := st.choose(u.Group); err != nil {
			return err
		}
		st.group = u.Group
	}
	st.database = database
	return nil
}

// set computes every value before it assigns any, as MySQL does.
func (st *statement) set(s *ast.Set) (err error) {
	if s.Next != ast.Unstated && st.transaction.open {
		return sqlerr.New(sqlerr.InTransaction, "Transaction characteristics can't be changed while a transaction is in progress")
	}
	st.transactional = true
	assignments := make([]variable.Assignment, len(s.Assignments))
	for i, a := range s.Assignments {
		assignments[i].Variable = a.Variable
		if a.Value == nil {
			continue
		}
		if assignments[i].Value, err = st.evaluate(a.Value); err != nil {
			return err
		}
	}
	autocommit := st.variables.Autocommit()
	warnings, err := st.variables.Assign(assignments)
	for _, w := range warnings {
		st.raise(warning, sqlerr.WrongVariableSet, w)
	}
	if !autocommit && st.variables.Autocommit() {
		err = st.commitFirst() // as in MySQL
	}
	if err == nil {
		st.transaction.access = cmp.Or(s.Next, st.transaction.access)
	}
	return err
}
