package access

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// Limits that keep a change small enough for one record of the log.
const (
	maxComment = 1024 // bytes
	maxGrants  = 2048 // targets, of one account or role
	maxRoles   = 256  // of one account
	maxNamed   = 256  // accounts and roles in one statement
)

// DefaultGroupKey is the one property of an account.
const DefaultGroupKey = "default_compute_group"

// A colon would end the name in HTTP's Basic authentication.
var holderName = regexp.MustCompile(`^[\p{L}\p{N}_][-\p{L}\p{N}_.@$]{0,63}$`)

// Edit is what a statement does to accounts and roles.
type Edit struct {
	*catalog.EditAccounts
	Notes, Warnings []error
}

// IsEmpty reports whether there is nothing to commit.
func (e *Edit) IsEmpty() bool { return len(e.Put)+len(e.Drop)+len(e.PutRoles)+len(e.DropRoles) == 0 }

type editor struct {
	checker
	Edit
	isGroup func(name string) bool
}

// Edit works out a statement that changes accounts or roles. Besides what Check asks,
// nobody gives or takes what they lack, nor changes an account that has more than their own.
func (r Rights) Edit(statement ast.Statement, current string, isGroup func(name string) bool) (Edit, error) {
	e := &editor{checker{r, current}, Edit{EditAccounts: r.state.EditAccounts()}, isGroup}
	if err := r.Check(statement, current); err != nil {
		return Edit{}, err
	}
	var err error
	switch s := statement.(type) {
	case *ast.CreateUser:
		err = eachOnce(s.Users, func(u ast.UserSpec) string { return u.Name }, func(u ast.UserSpec) error { return e.createUser(u, s) })
	case *ast.AlterUser:
		err = e.alterUser(s)
	case *ast.DropUser:
		err = e.eachUser(s.Users, s.IfExists, e.dropUser)
	case *ast.CreateRole:
		err = eachName(s.Names, func(name string) error { return e.createRole(name, s) })
	case *ast.DropRole:
		err = eachName(s.Names, func(name string) error { return e.dropRole(name, s.IfExists) })
	case *ast.Grant:
		err = e.grantPrivileges(s)
	case *ast.GrantRoles:
		err = e.eachUser(s.Users, false, func(a catalog.Account) error { return e.grantRoles(a, s) })
	case *ast.SetUserProperties:
		err = e.eachUser([]ast.UserName{s.User}, false, func(a catalog.Account) error { return e.setProperties(a, s.Properties) })
	default:
		err = noRule(fmt.Sprintf("%T", statement))
	}
	return e.Edit, err
}

func eachOnce[T any](items []T, name func(T) string, edit func(T) error) error {
	if len(items) > maxNamed {
		return cannot("A statement may name %d accounts or roles", maxNamed)
	}
	seen := map[string]bool{}
	return each(items, func(item T) error {
		if seen[name(item)] {
			return cannot("'%.200s' is named twice", name(item))
		}
		seen[name(item)] = true
		return edit(item)
	})
}

func eachName(names []string, edit func(string) error) error {
	return eachOnce(names, func(name string) string { return name }, edit)
}

// eachUser passes edit a copy of each account.
func (e *editor) eachUser(users []ast.UserName, ifExists bool, edit func(catalog.Account) error) error {
	return eachOnce(users, func(u ast.UserName) string { return cmp.Or(u.Name, e.account.Name) }, func(u ast.UserName) error {
		account, err := e.Find(u)
		if err != nil {
			return e.unless(ifExists, err)
		}
		return edit(*account)
	})
}

// Find returns the account that a statement names. A name without a host is enough, as it has only one.
func (r Rights) Find(u ast.UserName) (*catalog.Account, error) {
	switch a := r.state.Account(u.Name); {
	case u.Name == "" && r.account != nil:
		return r.account, nil
	case a == nil:
		return nil, cannot("There is no account '%.200s'", u.Name)
	case u.Host != "" && u.Host != Host(a):
		return nil, cannot("There is no account '%s'@'%.200s'; there is %s", u.Name, u.Host, Identity(a))
	default:
		return a, nil
	}
}

func cannot(format string, args ...any) error { return sqlerr.New(sqlerr.CannotUser, format, args...) }

func (e *editor) unless(allowed bool, err error) error {
	if !allowed {
		return err
	}
	e.Notes = append(e.Notes, err)
	return nil
}

func (r Rights) covers(held ...catalog.Grants) bool {
	return !slices.ContainsFunc(slices.Concat(held...), func(g catalog.Grant) bool { return g.Privileges&^r.on(g.On) != 0 })
}

func (e *editor) mayChange(a *catalog.Account) error {
	if !e.covers(Of(e.state, a.Name).held...) {
		return sqlerr.New(sqlerr.PrivilegeNeeded, "Access denied; %s has privileges that you lack", Identity(a))
	}
	return nil
}

func checkName(name, comment string) error {
	switch {
	case !holderName.MatchString(name):
		return cannot("The name of an account or a role is 1 to 64 letters, digits or any of _ - . @ $, and starts with a letter, a digit or _")
	case len(comment) > maxComment:
		return sqlerr.New(sqlerr.CommentTooLong, "The comment is too long (max = %d)", maxComment)
	}
	return nil
}

// SetPassword changes an account that no snapshot holds.
func SetPassword(a *catalog.Account, password string) error {
	if password == "" {
		return sqlerr.New(sqlerr.BadPassword, "An account needs a password that is not empty: add IDENTIFIED BY '...'")
	}
	hashed := catalog.NewAccount(a.Name, password)
	a.NativeHash, a.SHA2Hash = hashed.NativeHash, hashed.SHA2Hash
	return nil
}

func (e *editor) createUser(u ast.UserSpec, s *ast.CreateUser) error {
	account := catalog.Account{Name: u.Name, Host: u.Host, Comment: s.Comment}
	if err := cmp.Or(checkName(u.Name, s.Comment), checkHost(Host(&account))); err != nil {
		return err
	}
	if old := e.state.Account(u.Name); old != nil {
		if Host(old) != Host(&account) {
			return cannot("%s exists, and a name has only one account: choose another name, or one host pattern that covers both", Identity(old))
		}
		return e.unless(s.IfNotExists, cannot("Operation CREATE USER failed for %s: it exists", Identity(old)))
	}
	if err := SetPassword(&account, *cmp.Or(u.Password, new(""))); err != nil {
		return err
	}
	return e.grantRoles(account, &ast.GrantRoles{Roles: s.Roles})
}

func (e *editor) alterUser(s *ast.AlterUser) error {
	return e.eachUser([]ast.UserName{s.User.UserName}, s.IfExists, func(a catalog.Account) error {
		if err := e.mayChange(&a); err != nil {
			return err
		}
		if s.User.Password != nil {
			if err := SetPassword(&a, *s.User.Password); err != nil {
				return err
			}
		}
		a.Comment = *cmp.Or(s.Comment, &a.Comment)
		e.Put = append(e.Put, a)
		return checkName(a.Name, a.Comment)
	})
}

var errFixed = cannot("The account '%s' always exists and has every privilege, so that a warehouse keeps an administrator", Admin)

func (e *editor) dropUser(a catalog.Account) error {
	if a.Name == Admin {
		return errFixed
	}
	e.Drop = append(e.Drop, a.Name)
	return e.mayChange(&a)
}

func (e *editor) createRole(name string, s *ast.CreateRole) error {
	if findRole(e.state, name) != nil {
		return e.unless(s.IfNotExists, cannot("Operation CREATE ROLE failed for '%s': it exists", name))
	}
	e.PutRoles = append(e.PutRoles, catalog.Role{Name: name, Comment: s.Comment})
	return checkName(name, s.Comment)
}

func unknownRole(name string) error {
	return sqlerr.New(sqlerr.UnknownRole, "There is no role '%.200s'", name)
}

var errBuiltIn = cannot("The role '%s' is built in, and cannot be changed", Admin)

func (e *editor) dropRole(name string, ifExists bool) error {
	switch {
	case name == Admin:
		return errBuiltIn
	case e.state.Role(name) == nil:
		return e.unless(ifExists, unknownRole(name))
	}
	e.DropRoles = append(e.DropRoles, name)
	return e.mayPass(name)
}

// mayPass returns an error unless the editor may give a role, or take it away.
func (e *editor) mayPass(name string) error {
	switch role := findRole(e.state, name); {
	case role == nil:
		return unknownRole(name)
	case !e.covers(role.Grants):
		return sqlerr.New(sqlerr.PrivilegeNeeded, "Access denied; the role '%s' has privileges that you lack", name)
	}
	return nil
}

func (e *editor) grantRoles(a catalog.Account, s *ast.GrantRoles) error {
	a.Roles = slices.Clone(a.Roles)
	err := eachName(s.Roles, func(name string) error {
		if err := e.mayPass(name); err != nil {
			return err
		}
		switch at, has := slices.BinarySearch(a.Roles, name); {
		case a.Name == Admin && s.Revoke:
			return errFixed
		case a.Name == Admin:
		case s.Revoke && !has:
			return sqlerr.New(sqlerr.NoSuchGrant, "%s does not have the role '%s'", Identity(&a), name)
		case s.Revoke:
			a.Roles = slices.Delete(a.Roles, at, at+1)
		case !has:
			a.Roles = slices.Insert(a.Roles, at, name)
		}
		return nil
	})
	if len(a.Roles) > maxRoles {
		return cannot("An account may have %d roles", maxRoles)
	}
	e.Put = append(e.Put, a)
	return err
}

func (e *editor) setProperties(a catalog.Account, properties [][2]string) error {
	if err := e.mayChange(&a); err != nil {
		return err
	}
	for _, p := range properties {
		if key := strings.ToLower(p[0]); key != DefaultGroupKey && key != "default_cloud_cluster" {
			return sqlerr.New(sqlerr.WrongArguments, "Unknown property '%.100s'; an account has only %s", p[0], DefaultGroupKey)
		}
		if a.DefaultGroup = p[1]; a.DefaultGroup == "" {
			continue
		}
		if err := Of(e.state, a.Name).MayUse(a.DefaultGroup); err != nil {
			return err
		}
		if !e.isGroup(a.DefaultGroup) {
			return sqlerr.New(sqlerr.WrongArguments, "Unknown compute group '%.200s'", a.DefaultGroup)
		}
	}
	e.Put = append(e.Put, a)
	return nil
}
