package session

import (
	"errors"
	"slices"

	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// editAccounts works a statement out again, rights and all, if any account or role changes before it commits.
func (st *statement) editAccounts(s ast.Statement) error {
	if st.ReadOnly() {
		return sqlerr.New(sqlerr.ReadOnlyTransaction, "Cannot execute statement in a READ ONLY transaction.")
	}
	for ; ; st.state = nil {
		c, err := st.catalog()
		if err != nil {
			return err
		}
		live, err := st.host.router.Groups(st.ctx)
		if err != nil {
			return err
		}
		edit, err := c.Rights.Edit(s, st.database, func(group string) bool {
			return c.State.Group(group).Revision > 0 || slices.ContainsFunc(live, func(g route.Group) bool { return g.Name == group })
		})
		switch {
		case err != nil:
			return err
		case edit.IsEmpty():
			err = st.commitFirst()
		default:
			err = st.commit(catalog.Change{EditAccounts: edit.EditAccounts})
		}
		if errors.Is(err, catalog.ErrAccountsChanged) {
			continue
		}
		for _, n := range edit.Notes {
			st.raise(note, sqlerr.CodeOf(n), n.Error())
		}
		for _, w := range edit.Warnings {
			st.raise(warning, sqlerr.CodeOf(w), w.Error())
		}
		return err
	}
}

func (st *statement) showAccounts(s ast.Statement) error {
	c, err := st.catalog()
	if err != nil {
		return err
	}
	switch s := s.(type) {
	case *ast.ShowGrants:
		if s.All {
			return st.list(&ast.Show{}, c.Grants(c.State.Accounts()...))
		}
		account, err := c.Rights.Find(s.User)
		if err != nil {
			return err
		}
		return st.list(&ast.Show{}, c.Grants(account))
	case *ast.ShowUserProperties:
		account, err := c.Rights.Find(s.User)
		if err != nil {
			return err
		}
		return st.list(&ast.Show{Like: s.Like}, system.Properties(account))
	case *ast.ShowRoles:
		return st.list(&ast.Show{}, c.Roles())
	default:
		return st.list(&ast.Show{}, system.Privileges())
	}
}
