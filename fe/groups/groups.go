// Package groups creates, alters, suspends and drops compute groups.
//
// A group exists while it has a record in the catalog or a live node.
package groups

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// The errors that IF [NOT] EXISTS forgives.
var (
	ErrExists  = errors.New("already exists")
	ErrUnknown = errors.New("is unknown")
)

func groupError(name string, what error) error {
	return fmt.Errorf("compute group '%.64s' %w", name, what)
}

// Local runs nodes in the front end's own process.
type Local interface {
	// Start returns when the group has a node that takes work.
	Start(ctx context.Context, group string) error
	// Stop ends the group's node, if there is one, and removes its cache.
	Stop(ctx context.Context, group string) error
	Runs(member.Node) bool
}

// Manager is safe for concurrent use.
type Manager struct {
	Warehouse *meta.Warehouse
	Local     Local // nil if nodes are processes of their own
}

func find(v route.View, name string) (catalog.Group, error) {
	if !v.Exists(name) {
		return catalog.Group{}, groupError(name, ErrUnknown)
	}
	return v.Group(name), nil
}

func (m Manager) edit(ctx context.Context, user string, edit func(route.View) (catalog.EditGroups, error)) error {
	return m.Warehouse.EditGroups(ctx, user, func(s *catalog.State) (catalog.EditGroups, error) {
		nodes, err := m.Warehouse.Nodes(ctx)
		if err != nil {
			return catalog.EditGroups{}, err
		}
		return edit(route.View{State: s, Nodes: nodes})
	})
}

// Create makes a group. The record comes before the node, so a restricted group is never open to all.
func (m Manager) Create(ctx context.Context, user, name string, given map[string]string) error {
	if err := member.CheckGroup(name); err != nil {
		return sqlerr.New(sqlerr.WrongArguments, "%v", err)
	}
	err := m.edit(ctx, user, func(v route.View) (none catalog.EditGroups, _ error) {
		if v.Exists(name) {
			return none, groupError(name, ErrExists)
		}
		if err := member.CheckCase(name, v.Names()); err != nil {
			return none, err
		}
		return configure(v, catalog.Group{Name: name, Created: true, Woken: time.Now().UTC()}, given)
	})
	if err != nil || m.Local == nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	if err = m.Local.Start(ctx, name); err != nil {
		undo := m.edit(ctx, user, func(v route.View) (catalog.EditGroups, error) {
			return catalog.EditGroups{Drop: []catalog.Group{v.Group(name)}}, nil
		})
		return errors.Join(fmt.Errorf("cannot start the node of compute group '%s': %w", name, err), undo)
	}
	return nil
}

// Alter sets properties, all or none.
func (m Manager) Alter(ctx context.Context, user, name string, given map[string]string) error {
	return m.edit(ctx, user, func(v route.View) (catalog.EditGroups, error) {
		g, err := find(v, name)
		if err != nil {
			return catalog.EditGroups{}, err
		}
		return configure(v, g, given)
	})
}

func configure(v route.View, g catalog.Group, given map[string]string) (none catalog.EditGroups, _ error) {
	before := g.Standby
	if err := setProperties(&g, given); err != nil {
		return none, err
	}
	if g.Standby == before || g.Standby == "" {
		return catalog.EditGroups{Put: []catalog.Group{g}}, nil
	}
	if g.Standby == g.Name {
		return none, sqlerr.New(sqlerr.WrongArguments, "Compute group '%s' cannot be its own standby", g.Name)
	}
	standby, err := find(v, g.Standby)
	if err != nil {
		return none, sqlerr.New(sqlerr.WrongArguments, "Property 'standby' names no group: %v", err)
	}
	// Writing the standby too gives it a record, and makes a DROP that races with this look again.
	return catalog.EditGroups{Put: []catalog.Group{g, standby.Resumed()}}, nil
}

// Suspend has the group's nodes free their memory once their running work has ended.
func (m Manager) Suspend(ctx context.Context, user, name string) error {
	return m.edit(ctx, user, func(v route.View) (none catalog.EditGroups, _ error) {
		g, err := find(v, name)
		if err != nil || g.Suspended {
			return none, err
		}
		if j := v.RunningJob(name); j != nil {
			return none, fmt.Errorf("compute group '%s' cannot be suspended: %s", name, hasJob(j))
		}
		g.Suspended = true
		return catalog.EditGroups{Put: []catalog.Group{g}}, nil
	})
}

// Resume ends the suspension of a group and of its standby. It does not wait for nodes.
func (m Manager) Resume(ctx context.Context, user, name string) error {
	return m.edit(ctx, user, func(v route.View) (catalog.EditGroups, error) {
		_, err := find(v, name)
		return v.Waking(name), err
	})
}

// Drop removes a group that nothing depends on.
func (m Manager) Drop(ctx context.Context, user, name string) error {
	err := m.edit(ctx, user, func(v route.View) (none catalog.EditGroups, _ error) {
		g, err := find(v, name)
		if err != nil {
			return none, err
		}
		if reason := m.needed(v, g); reason != "" {
			return none, fmt.Errorf("compute group '%s' cannot be dropped: %s", name, reason)
		}
		return catalog.EditGroups{Drop: []catalog.Group{g}}, nil
	})
	if err != nil || m.Local == nil {
		return err
	}
	return m.Local.Stop(ctx, name)
}

func hasJob(j *catalog.Job) string {
	return fmt.Sprintf("it has a running job; wait for that, or CANCEL WARM UP JOB WHERE ID = %d", j.ID)
}

// needed returns why a group has to stay, or "".
func (m Manager) needed(v route.View, g catalog.Group) string {
	for _, other := range v.Groups() {
		if other.Detour.To == g.Name {
			return fmt.Sprintf("it does the work of '%s'; first SWITCH BACK, or RECOVER ZONE", other.Name)
		}
		if other.Standby == g.Name {
			return fmt.Sprintf(`it is the standby of '%s'; first ALTER COMPUTE GROUP %[1]s SET ("standby"="")`, other.Name)
		}
	}
	for _, j := range v.Jobs() {
		if j.Active() && j.Group == g.Name {
			return hasJob(j)
		}
	}
	// Such a node would make the group exist again at once, without its restriction and its limits.
	if slices.ContainsFunc(v.Listed(g.Name), func(n member.Node) bool { return m.Local == nil || !m.Local.Runs(n) }) {
		return "it has live nodes in other processes (SHOW BACKENDS); stop those first, or send the statement to the `cistern up` that runs its node"
	}
	return ""
}
