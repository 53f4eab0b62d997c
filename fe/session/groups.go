package session

import (
	"errors"
	"fmt"

	"github.com/cistern-db/cistern/fe/groups"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

func (st *statement) manager() groups.Manager {
	return groups.Manager{Warehouse: st.host.warehouse, Local: st.host.Local}
}

// Like DDL, each of these statements commits the session's transaction first.

func (st *statement) createGroup(c *ast.CreateGroup) error {
	if err := st.commitFirst(); err != nil {
		return err
	}
	err := st.manager().Create(st.ctx, st.User, c.Name, c.Properties)
	if errors.Is(err, groups.ErrExists) {
		return st.unless(c.IfNotExists, err)
	}
	return err
}

func (st *statement) alterGroup(a *ast.AlterGroup) error {
	if err := st.commitFirst(); err != nil {
		return err
	}
	return st.manager().Alter(st.ctx, st.User, a.Name, a.Properties)
}

func (st *statement) suspendGroup(s *ast.SuspendGroup) error {
	if err := st.commitFirst(); err != nil {
		return err
	}
	if s.Resume {
		return st.manager().Resume(st.ctx, st.User, s.Name)
	}
	return st.manager().Suspend(st.ctx, st.User, s.Name)
}

func (st *statement) dropGroup(d *ast.DropGroup) error {
	if err := st.commitFirst(); err != nil {
		return err
	}
	err := st.manager().Drop(st.ctx, st.User, d.Name)
	if errors.Is(err, groups.ErrUnknown) {
		return st.unless(d.IfExists, err)
	}
	return err
}

func (st *statement) finalizeUpgrade() error {
	if err := st.commitFirst(); err != nil {
		return err
	}
	raised, err := st.host.warehouse.FinalizeUpgrade(st.ctx, st.User)
	if err == nil && !raised {
		st.raise(note, sqlerr.Unknown, fmt.Sprintf("The stored format is %d already, and no live process has a newer one", st.host.warehouse.Format()))
	}
	return err
}

func (st *statement) computeListing(listing ast.Listing) (*bind.Table, error) {
	c, err := st.catalog() // which also brings the list of nodes up to date
	if err != nil {
		return nil, err
	}
	if listing == ast.ShowFrontends {
		processes, err := st.host.warehouse.Processes(st.ctx)
		return c.Frontends(processes, st.host.warehouse.Registered()), err
	}
	view, err := st.host.router.View(st.ctx)
	if err != nil {
		return nil, err
	}
	if listing == ast.ShowBackends {
		return c.Backends(st.ctx, view, st.host.router.Dial), nil
	}
	current, err := st.currentGroup()
	return c.ComputeGroups(view, current, listing == ast.ShowClusters), err
}
