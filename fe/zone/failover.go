package zone

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/meta/member"
)

const (
	// fenceAfter is when a failover stops waiting for its commit, which a process of the zone may be holding up.
	fenceAfter = 200 * time.Millisecond
	// signOfLife is how soon a node with nowhere to send its work must answer to keep its lease.
	signOfLife = 500 * time.Millisecond
)

// FailOver takes a zone out of service. It returns the groups that were in it, and why each of
// those that had nowhere to go stays there.
func (m *Mover) FailOver(ctx context.Context, user, zone string) (groups, stranded []string, _ error) {
	v, err := m.newest(ctx)
	if err != nil {
		return nil, nil, err
	}
	if groups, err = m.groupsIn(ctx, v, zone); err != nil {
		return nil, nil, err
	}
	var stay []string
	for _, name := range groups {
		if _, why := fate(v, zone, name); why != "" {
			stay, stranded = append(stay, name), append(stranded, why)
		}
	}
	if len(stay) > 0 && len(stay) == len(groups) {
		return nil, nil, fmt.Errorf("zone '%s' was not failed over: %s", zone, strings.Join(stranded, "; "))
	}

	committed := make(chan struct{})
	var steps errgroup.Group
	steps.Go(func() error {
		select {
		case <-committed:
		case <-time.After(fenceAfter):
		}
		if err := m.fence(ctx, v, zone, stay); err != nil {
			return fmt.Errorf("the processes of zone '%s' may still hold their leases, so repeat the statement: %w", zone, err)
		}
		return nil
	})
	err = m.edit(ctx, user, func(d *draft) error {
		d.failZone = zone
		for _, name := range groups {
			if moves, _ := fate(d.View, zone, name); moves {
				d.failOver(name, zone)
			}
		}
		return nil
	})
	close(committed)
	return groups, stranded, errors.Join(err, steps.Wait())
}

// fate tells whether a group moves when a zone fails or, if it should and cannot, why.
func fate(v route.View, zone, group string) (moves bool, stranded string) {
	outside := func(group string) bool {
		return slices.ContainsFunc(v.Sound(group), func(n member.Node) bool { return n.Zone != zone })
	}
	switch g := v.Group(group); {
	case g.Detour.To != "" || outside(group):
		return false, ""
	case g.Standby == "":
		return false, fmt.Sprintf("compute group '%s' has no standby", group)
	case !outside(v.Refuge(group)):
		return false, fmt.Sprintf("the standby '%s' of compute group '%s' has no live node in another zone", g.Standby, group)
	}
	return true, ""
}

// fence spares only the groups that stay in the zone and still answer.
func (m *Mover) fence(ctx context.Context, v route.View, zone string, stay []string) error {
	fence := func(chosen func(group string) bool) error {
		return m.router.Warehouse.Fence(ctx, func(p member.Process) bool { return p.Zone == zone && chosen(p.Group) })
	}
	errs := make([]error, len(stay))
	var probes sync.WaitGroup
	for i, name := range stay {
		probes.Go(func() {
			if failing, _ := m.router.Probe(ctx, v.Listed(name), signOfLife); len(failing) == len(v.Listed(name)) {
				errs[i] = fence(func(group string) bool { return group == name })
			}
		})
	}
	err := fence(func(group string) bool { return !slices.Contains(stay, group) })
	probes.Wait()
	return errors.Join(append(errs, err)...)
}

// groupsIn returns the groups that are or were last in a zone. It refuses a zone in which nothing is known to be.
func (m *Mover) groupsIn(ctx context.Context, v route.View, zone string) (groups []string, _ error) {
	known := v.FailedZones()
	for _, name := range m.names(v) {
		zones := m.zonesOf(v, name)
		if known = append(known, zones...); slices.Contains(zones, zone) {
			groups = append(groups, name)
		}
	}
	if slices.Contains(known, zone) {
		return groups, nil
	}
	processes, err := m.router.Warehouse.Processes(ctx)
	for _, p := range processes {
		if p.Zone != "" {
			known = append(known, p.Zone)
		}
	}
	slices.Sort(known)
	switch {
	case err != nil || slices.Contains(known, zone):
		return nil, err
	case len(known) == 0:
		return nil, fmt.Errorf("zone '%.100s' is unknown: no process was started with --zone", zone)
	}
	return nil, fmt.Errorf("zone '%.100s' is unknown; the zones are: %s", zone, strings.Join(slices.Compact(known), ", "))
}

// Recover brings a zone back into service, and returns the groups whose work has gone back to it.
func (m *Mover) Recover(ctx context.Context, user, zone string) (groups, stranded []string, _ error) {
	v, err := m.newest(ctx)
	if err != nil {
		return nil, nil, err
	}
	waiting := awayFrom(v, zone)
	if len(waiting) == 0 && !v.ZoneFailed(zone) {
		return nil, nil, fmt.Errorf("zone '%.100s' is not failed over", zone)
	}
	if v, err = m.awaitNodes(ctx, waiting); err != nil {
		return nil, nil, err
	}
	for _, name := range waiting {
		if present(v, name) {
			groups = append(groups, name)
		} else {
			stranded = append(stranded, fmt.Sprintf("compute group '%s' has no live node to go back to, and stays with '%s'", name, v.Serving(name)))
		}
	}
	if len(groups) == 0 && len(waiting) > 0 {
		return nil, nil, fmt.Errorf("zone '%s' was not recovered: %s", zone, strings.Join(stranded, "; "))
	}
	warming, warmCtx := errgroup.WithContext(ctx)
	for _, name := range groups {
		warming.Go(func() error { return m.warm(warmCtx, v, name, v.Serving(name)) })
	}
	if err := warming.Wait(); err != nil {
		return nil, nil, err
	}
	return waiting, stranded, m.edit(ctx, user, func(d *draft) error {
		d.recoverZone = zone
		for _, name := range awayFrom(d.View, zone) {
			if !slices.Contains(groups, name) {
				continue
			}
			if !present(d.View, name) {
				return fmt.Errorf("zone '%s' was not recovered: compute group '%s' has lost its nodes again", zone, name)
			}
			d.endDetour(name)
		}
		return nil
	})
}

// awayFrom returns the groups that were failed over from a zone.
func awayFrom(v route.View, zone string) (groups []string) {
	for _, g := range v.Groups() {
		if g.Detour.Failover && g.Detour.Zone == zone {
			groups = append(groups, g.Name)
		}
	}
	return groups
}
