package zone

import (
	"context"
	"fmt"

	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/meta/catalog"
)

// SwitchTo warms another group, and then sends it a group's new work.
func (m *Mover) SwitchTo(ctx context.Context, user, group, to string) error {
	v, err := m.newest(ctx)
	if err != nil {
		return err
	}
	if err := maySwitch(v, group, to); err != nil {
		return err
	}
	if g := v.Group(group); g.Detour.To == to && !g.Detour.Failover {
		return nil
	}
	if v, err = m.rouse(ctx, v.Group(to)); err != nil {
		return err
	}
	if err := canTakeOver(v, to); err != nil {
		return err
	}
	if err := m.warm(ctx, v, to, v.Serving(group)); err != nil {
		return err
	}
	return m.edit(ctx, user, func(d *draft) error {
		if err := maySwitch(d.View, group, to); err != nil {
			return err
		}
		d.endDetour(group)
		// The group's clients must not lose their standby by the move.
		standby := d.Group(group).Standby
		lend := standby != "" && standby != to && d.Group(to).Standby == ""
		d.change(to, func(g *catalog.Group) {
			if lend {
				g.Standby = standby
			}
		})
		d.change(group, func(g *catalog.Group) { g.Detour = catalog.Detour{To: to, LentStandby: lend} })
		return canTakeOver(d.View, to)
	})
}

func maySwitch(v route.View, group, to string) error {
	for _, name := range []string{group, to} {
		if !v.Exists(name) {
			return fmt.Errorf("compute group '%s' is unknown", name)
		}
	}
	switch serving := v.Serving(to); {
	case to == group:
		return fmt.Errorf("compute group '%s' cannot switch to itself; SWITCH BACK brings its work home", group)
	case serving != to:
		return fmt.Errorf("compute group '%s' sends its own work to '%s', so it cannot take that of '%s'; first ALTER COMPUTE GROUP %[1]s SWITCH BACK", to, serving, group)
	}
	return nil
}

// SwitchBack warms a group, and then ends its switch-over or failover.
func (m *Mover) SwitchBack(ctx context.Context, user, group string) error {
	v, err := m.newest(ctx)
	switch {
	case err != nil:
		return err
	case !v.Exists(group):
		return fmt.Errorf("compute group '%s' is unknown", group)
	case v.Serving(group) == group:
		return fmt.Errorf("compute group '%s' does its own work, so there is nothing to switch back", group)
	}
	if v, err = m.rouse(ctx, v.Group(group)); err != nil {
		return err
	}
	if err := canTakeOver(v, group); err != nil {
		return err
	}
	if err := m.warm(ctx, v, group, v.Serving(group)); err != nil {
		return err
	}
	return m.edit(ctx, user, func(d *draft) error {
		d.endDetour(group)
		return canTakeOver(d.View, group)
	})
}

func (m *Mover) rouse(ctx context.Context, group catalog.Group) (route.View, error) {
	if err := m.router.Wake(ctx, group); err != nil {
		return route.View{}, err
	}
	return m.awaitNodes(ctx, []string{group.Name})
}

func canTakeOver(v route.View, group string) error {
	switch takers := v.Takers(group); {
	case len(takers) == 0:
		return fmt.Errorf("compute group '%s' has no live node, so nothing was moved", group)
	case len(v.Sound(group)) == 0:
		return fmt.Errorf("compute group '%s' is in zone '%s', which is failed over; RECOVER ZONE comes first", group, takers[0].Zone)
	}
	return nil
}
