package access

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// maxTargetName is above the longest name of a database, a table or a group.
const maxTargetName = 128

// Spell writes a target as GRANT takes it.
func Spell(t catalog.Target) string {
	if t.Group != "" {
		return "COMPUTE GROUP '" + t.Group + "'"
	}
	return cmp.Or(t.Database, "*") + "." + cmp.Or(t.Table, "*")
}

func (c checker) target(s *ast.Grant) (t catalog.Target, _ error) {
	switch s.Level {
	case ast.OnWarehouse, ast.OnAnything:
		return t, nil
	case ast.OnGroup:
		if t.Group = s.Name; s.Name == "*" || s.Name == catalog.AllGroups {
			return catalog.Target{Group: catalog.AllGroups}, nil
		}
	default:
		if t.Database, t.Table = cmp.Or(s.Database, c.current), s.Name; t.Database == "" {
			return t, errNoDatabase
		}
	}
	switch {
	case strings.ContainsAny(t.Group+t.Database, `%*\`):
		return t, sqlerr.Unsupported("A pattern as the name of a database or a compute group in GRANT")
	case utf8.RuneCountInString(t.Group+t.Database) > maxTargetName || utf8.RuneCountInString(t.Table) > maxTargetName:
		return t, sqlerr.New(sqlerr.NameTooLong, "Identifier name '%.64s' is too long", Spell(t))
	case c.isPublic(t.Database):
		return t, c.databaseDenied(t.Database)
	}
	return t, nil
}

// granted returns what a GRANT or a REVOKE names, and a warning for each name that stands for more, or less, than it says.
func (c checker) granted(s *ast.Grant) (g catalog.Grant, warnings []error, err error) {
	if g.On, err = c.target(s); err != nil {
		return g, nil, err
	}
	for _, name := range s.Privileges {
		if name == "USAGE" && s.Level != ast.OnGroup { // MySQL's word for no privilege
			warnings = append(warnings, sqlerr.New(sqlerr.Unknown, "USAGE on %s is no privilege; the use of a group is USAGE ON COMPUTE GROUP 'name'", Spell(g.On)))
			continue
		}
		p, wider, err := named(name)
		if err != nil {
			return g, nil, err
		}
		if wider && g.Privileges&p == 0 {
			if one := Each(p)[0]; slices.ContainsFunc(one.MySQL, func(n string) bool { return !slices.Contains(s.Privileges, n) }) {
				warnings = append(warnings, sqlerr.New(sqlerr.Unknown, "%s stands for %s, which is all of %s", name, one.Name, strings.Join(one.MySQL, ", ")))
			}
		}
		g.Privileges |= p
	}
	if wrong := g.Privileges &^ grantable(g.On); wrong != 0 {
		return g, nil, sqlerr.New(sqlerr.WrongGrantLevel, "%s cannot be held on %s; SHOW PRIVILEGES tells where it can", verbs(wrong), Spell(g.On))
	}
	return g, warnings, nil
}

func (c checker) grant(s *ast.Grant) error {
	g, _, err := c.granted(s)
	if err != nil {
		return err
	}
	if s.Level == ast.OnAnything {
		return c.manages()
	}
	if lacks := (g.Privileges | catalog.MayGrant) &^ c.on(g.On); lacks != 0 {
		return sqlerr.New(sqlerr.PrivilegeNeeded, "Access denied; you need the %s privilege(s) on %s for this operation", verbs(lacks), Spell(g.On))
	}
	return nil
}

func (e *editor) grantPrivileges(s *ast.Grant) error {
	g, warnings, err := e.granted(s)
	if e.Warnings = warnings; err != nil {
		return err
	}
	if group := g.On.Group; !s.Revoke && group != "" && group != catalog.AllGroups && !e.isGroup(group) {
		e.Warnings = append(e.Warnings, sqlerr.New(sqlerr.Unknown, "There is no compute group '%s' now; the grant will apply to one of exactly that name", group))
	}
	for _, u := range s.Users {
		if e.state.Account(u.Name) == nil && findRole(e.state, u.Name) != nil {
			return cannot("There is no account '%s', but there is such a role: write %s ROLE '%[1]s'", u.Name, map[bool]string{false: "TO", true: "FROM"}[s.Revoke])
		}
	}
	return cmp.Or(e.eachUser(s.Users, false, func(a catalog.Account) (err error) {
		switch {
		case a.Name == Admin && s.Revoke:
			return errFixed
		case a.Name == Admin:
			return nil
		}
		a.Grants, err = e.changed(Identity(&a), a.Grants, s, g)
		e.Put = append(e.Put, a)
		return err
	}), eachName(s.Roles, func(name string) (err error) {
		switch {
		case name == Admin:
			return errBuiltIn
		case e.state.Role(name) == nil:
			return unknownRole(name)
		}
		role := *e.state.Role(name)
		role.Grants, err = e.changed("The role '"+name+"'", role.Grants, s, g)
		e.PutRoles = append(e.PutRoles, role)
		return err
	}))
}

func (e *editor) changed(holder string, held catalog.Grants, s *ast.Grant, g catalog.Grant) (catalog.Grants, error) {
	switch has := held.On(g.On); {
	case s.Level == ast.OnAnything && !e.covers(held):
		return nil, sqlerr.New(sqlerr.PrivilegeNeeded, "Access denied; %s has privileges that you lack", holder)
	case s.Level == ast.OnAnything:
		return nil, nil
	case s.Revoke && has&g.Privileges == 0: // silence would suggest that a wider grant, or a role's, was gone
		return nil, sqlerr.New(sqlerr.NoSuchGrant, "%s has no such grant on exactly %s; SHOW GRANTS and SHOW ROLES tell what there is", holder, Spell(g.On))
	case s.Revoke:
		return held.With(g.On, has&^g.Privileges), nil
	case has == 0 && len(held) >= maxGrants:
		return nil, cannot("%s has privileges on %d objects, which is the limit: grant them on databases, or to roles", holder, maxGrants)
	default:
		return held.With(g.On, has|g.Privileges), nil
	}
}

// Grants returns the account's privileges and those of its roles, together.
func (r Rights) Grants() (all catalog.Grants) {
	for i, held := range r.held {
		if i == 0 {
			all = held
			continue
		}
		for _, g := range held {
			all = all.With(g.On, all.On(g.On)|g.Privileges)
		}
	}
	return all
}

// Roles returns all roles, the built-in one first.
func Roles(state *catalog.State) []*catalog.Role {
	return append([]*catalog.Role{adminRole}, state.Roles()...)
}

// RolesOf returns the names of an account's roles.
func RolesOf(a *catalog.Account) []string {
	if a.Name == Admin {
		return []string{Admin}
	}
	return a.Roles
}
