// Package access decides what an account may do. It works on a snapshot of the catalog, and does no I/O.
//
// Privileges are held on names, whether or not anything has them, so a refusal never tells what exists.
package access

import (
	"cmp"
	"strings"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// Admin names the first account, which always has every privilege, and the built-in role, which has ADMIN.
const Admin = "admin"

// adminRole is not stored.
var adminRole = &catalog.Role{Name: Admin, Comment: "Built in", Grants: catalog.Grants{{Privileges: catalog.MayAdmin}}}

// Rights is what one account may do in one snapshot. The zero value allows nothing.
type Rights struct {
	state   *catalog.State
	account *catalog.Account // nil if there is none
	held    []catalog.Grants // its own, and its roles'
	global  catalog.Privileges
	then    *Rights // set by Over
}

// Of returns a user's rights, which are none if there is no such account.
func Of(state *catalog.State, user string) Rights {
	r := Rights{state: state, account: state.Account(user)}
	if r.account == nil {
		return r
	}
	r.held = append(make([]catalog.Grants, 0, 1+len(r.account.Roles)), r.account.Grants)
	for _, name := range r.account.Roles {
		if role := findRole(state, name); role != nil {
			r.held = append(r.held, role.Grants)
		}
	}
	if user == Admin {
		r.held = append(r.held, catalog.Grants{{Privileges: catalog.MayNode | catalog.MayAdmin}})
	}
	if r.global = r.exactly(catalog.Target{}); r.IsAdmin() {
		r.global |= ^catalog.MayNode
	}
	return r
}

// OfAccount is Of for the account that had this id, and not for a later one of its name.
func OfAccount(state *catalog.State, user string, id int64) Rights {
	if a := state.Account(user); a == nil || a.ID != id {
		return Rights{state: state}
	}
	return Of(state, user)
}

// Over returns the rights to the tables of an older snapshot, which may be nil. Where a name
// has come to stand for something else, what was granted on it since was not meant for the old table.
func (r Rights) Over(snapshot *catalog.State) Rights {
	if snapshot != nil && snapshot != r.state && r.account != nil {
		r.then = new(OfAccount(snapshot, r.account.Name, r.account.ID))
	}
	return r
}

func (r Rights) hasMoved(name catalog.Name) bool {
	was, is := r.then.state.Table(name), r.state.Table(name)
	return was != nil && (is == nil || is.ID != was.ID || is.View != nil && is.Version != was.Version)
}

func findRole(state *catalog.State, name string) *catalog.Role {
	if name == Admin {
		return adminRole
	}
	return state.Role(name)
}

// State returns the snapshot that the rights are of.
func (r Rights) State() *catalog.State { return r.state }

// Account returns the account, or nil.
func (r Rights) Account() *catalog.Account { return r.account }

// Identity spells an account as 'name'@'host'.
func Identity(a *catalog.Account) string {
	if a == nil {
		return "''@''"
	}
	return "'" + a.Name + "'@'" + Host(a) + "'"
}

// Host returns the pattern of the addresses that an account may log in from.
func Host(a *catalog.Account) string { return cmp.Or(a.Host, anyHost) }

func (r Rights) exactly(on catalog.Target) (p catalog.Privileges) {
	for _, grants := range r.held {
		p |= grants.On(on)
	}
	return p
}

// on returns what is held on a target or on anything that contains it.
func (r Rights) on(t catalog.Target) catalog.Privileges {
	if r.then != nil && r.hasMoved(catalog.Name{Database: t.Database, Name: t.Table}) {
		return r.onName(t) & r.then.onName(t)
	}
	return r.onName(t)
}

func (r Rights) onName(t catalog.Target) catalog.Privileges {
	switch {
	case r.IsAdmin():
		return r.global
	case t.Group != "":
		return r.global | r.exactly(catalog.Target{Group: catalog.AllGroups}) | r.exactly(t)
	default:
		return r.global | r.exactly(catalog.Target{Database: t.Database}) | r.exactly(t)
	}
}

func (r Rights) within(database string) catalog.Privileges {
	p := r.global
	for _, grants := range r.held {
		p |= grants.Within(database)
	}
	return p
}

// IsAdmin reports whether the account has ADMIN, which includes every privilege but NODE.
func (r Rights) IsAdmin() bool { return r.global&catalog.MayAdmin != 0 }

// IsOperator reports whether the account may change compute groups, and so see all of them.
func (r Rights) IsOperator() bool { return r.global&(catalog.MayAdmin|catalog.MayNode) != 0 }

// ManagesAccounts reports whether the account may see others, and make them.
func (r Rights) ManagesAccounts() bool { return r.global&catalog.MayGrant != 0 }

// DefaultGroup returns the account's default compute group, or "". It may be gone, or closed to the account.
func (r Rights) DefaultGroup() string {
	if r.account == nil {
		return ""
	}
	return r.account.DefaultGroup
}

// MayUse returns an error unless the account may send work to a group of this name, wherever that work then runs.
func (r Rights) MayUse(group string) error {
	if r.mayUse(group) {
		return nil
	}
	return sqlerr.New(sqlerr.PrivilegeNeeded, "USAGE denied to user %s for compute group '%.200s'", Identity(r.account), group)
}

func (r Rights) mayUse(group string) bool {
	if r.account == nil {
		return false
	}
	if !r.state.Group(group).Restricted || r.HasUsage(group) {
		return true
	}
	for _, g := range r.state.Groups() {
		if g.Detour.To != "" && r.state.Serving(g.Name) == group && r.HasUsage(g.Name) {
			return true
		}
	}
	return false
}

// HasUsage reports whether the account could use a group even if that were restricted.
func (r Rights) HasUsage(group string) bool {
	return r.on(catalog.Target{Group: group})&catalog.MayUse != 0
}

// SeesGroup reports whether listings show a compute group.
func (r Rights) SeesGroup(group string) bool { return r.IsOperator() || r.mayUse(group) }

// isPublic reports whether a database is information_schema, whose rows are filtered instead.
func (r Rights) isPublic(database string) bool {
	return r.account != nil && strings.EqualFold(database, "information_schema")
}

// SeesDatabase reports whether the account has a privilege on a database or on a table of it.
func (r Rights) SeesDatabase(database string) bool {
	return r.within(database)&onData != 0 || r.isPublic(database)
}

// SeesTable reports whether the account has any privilege on a table or a view.
func (r Rights) SeesTable(database, table string) bool {
	return r.on(catalog.Target{Database: database, Table: table})&onData != 0 || r.isPublic(database)
}

// SeesQuery reports whether the account may see the text of a view.
func (r Rights) SeesQuery(database, view string) bool {
	const enough = catalog.MayShowView | catalog.MayCreate | catalog.MayAlter | catalog.MayDrop
	return r.on(catalog.Target{Database: database, Table: view})&enough != 0
}

// Need returns an error unless the account has all of p on a table or, with no table, on a whole database.
func (r Rights) Need(p catalog.Privileges, database, table string) error {
	switch lacks := p &^ r.on(catalog.Target{Database: database, Table: table}); {
	case lacks == 0, lacks == catalog.MaySelect && r.isPublic(database):
		return nil
	case table == "":
		return r.databaseDenied(database)
	default:
		return sqlerr.New(sqlerr.TableDenied, "%s command denied to user %s for table '%.200s.%.200s'", verbs(lacks), Identity(r.account), database, table)
	}
}

// NeedWithin returns an error unless the account has one of p on a database or on some table of it.
func (r Rights) NeedWithin(p catalog.Privileges, database string) error {
	if r.within(database)&p == 0 {
		return r.databaseDenied(database)
	}
	return nil
}

func (r Rights) databaseDenied(database string) error {
	return sqlerr.New(sqlerr.DatabaseDenied, "Access denied for user %s to database '%.200s'", Identity(r.account), database)
}

func needs(allowed bool, privileges string) error {
	if allowed {
		return nil
	}
	return sqlerr.New(sqlerr.PrivilegeNeeded, "Access denied; you need (at least one of) the %s privilege(s) for this operation", privileges)
}
