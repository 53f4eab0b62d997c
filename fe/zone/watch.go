package zone

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
)

const (
	lookEvery = 100 * time.Millisecond
	// lossGrace is how long a group may have no nodes. It covers a warehouse whose processes are all being stopped.
	lossGrace = 2 * time.Second
	// startGrace replaces it unless the other group was seen live at the time of the loss: they may all be starting.
	startGrace = 30 * time.Second
	// memoryOfGone is how long FAILOVER ZONE still names a group that has neither nodes nor a record.
	memoryOfGone = 10 * time.Minute
	// etcdGrace is how long a front end may fail to read etcd and keep its clients.
	etcdGrace = 10 * time.Second
)

// sighting is what a front end has seen of a group's nodes since it was last suspended.
type sighting struct {
	zones       []string
	first, last time.Time // of the latest unbroken run in which it had some
	missed      time.Time // when that run was seen to have ended
}

// Watch fails over the groups that lose all their nodes, until ctx ends. Every front end does so, and the first wins.
// One that is leaving does not, since the whole warehouse may be stopping.
func (m *Mover) Watch(ctx context.Context, leaving func() bool) {
	for ticks := time.Tick(lookEvery); ctx.Err() == nil; {
		if v, err := m.router.View(ctx); err == nil {
			m.observe(v, time.Now())
			if m.judgeSelf(ctx, v); !leaving() {
				m.repair(ctx, v)
			}
		}
		select {
		case <-ticks:
		case <-ctx.Done():
		}
	}
}

func (m *Mover) observe(v route.View, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.looked = now
	for _, name := range slices.AppendSeq(v.Names(), maps.Keys(m.sightings)) {
		g, s := v.Group(name), m.sightings[name]
		switch live := len(v.Takers(name)) > 0; {
		case live && (s.first.IsZero() || !s.missed.IsZero()):
			s = sighting{zones: zonesOf(v.Listed(name)), first: now, last: now}
		case live:
			s.zones, s.last = zonesOf(v.Listed(name)), now
		case s.missed.IsZero():
			s.missed = now
		}
		if !s.missed.IsZero() && (g.Suspended || g.Woken.After(s.last)) {
			s.first, s.last = time.Time{}, time.Time{}
		}
		if m.sightings[name] = s; !v.Exists(name) && now.Sub(s.missed) > memoryOfGone {
			delete(m.sightings, name)
		}
	}
}

func (m *Mover) sighting(group string) sighting {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sightings[group]
}

// names returns the groups that exist, and those whose nodes have gone lately.
func (m *Mover) names(v route.View) []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(v.Names(), maps.Keys(m.sightings)))))
}

// zonesOf returns where a group's nodes are, or last were.
func (m *Mover) zonesOf(v route.View, group string) []string {
	if nodes := v.Listed(group); len(nodes) > 0 {
		return zonesOf(nodes)
	}
	if zones := m.sighting(group).zones; len(zones) > 0 || v.Group(group).Zone == "" {
		return zones
	}
	return []string{v.Group(group).Zone}
}

func zonesOf(nodes []member.Node) (zones []string) {
	for _, n := range nodes {
		if n.Zone != "" && !slices.Contains(zones, n.Zone) {
			zones = append(zones, n.Zone)
		}
	}
	slices.Sort(zones)
	return zones
}

func (m *Mover) zoneOf(v route.View, group string) string {
	if zones := m.zonesOf(v, group); len(zones) > 0 {
		return zones[0]
	}
	return ""
}

func (m *Mover) repair(ctx context.Context, v route.View) {
	d := &draft{View: v, changed: map[string]catalog.Group{}}
	if m.plan(d, time.Now()); len(d.changed) == 0 {
		return
	}
	err := m.edit(ctx, "", func(newest *draft) error {
		d = newest
		m.plan(d, time.Now())
		return nil
	})
	for name, g := range d.changed {
		if g.Detour != d.Group(name).Detour && ctx.Err() == nil {
			slog.Warn("moving a compute group's work, as the nodes that did it are lost", "group", name, "to", g.Detour.To, "error", err)
		}
	}
}

// plan moves at most one group's work, since that changes what is right for the others.
func (m *Mover) plan(d *draft, now time.Time) {
	for _, g := range d.Groups() {
		switch serving := d.Serving(g.Name); {
		case serving == g.Name && g.Standby != "" && m.lost(d.View, g.Name, d.Refuge(g.Name), now):
			d.failOver(g.Name, m.zoneOf(d.View, g.Name))
			return
		case g.Detour.Failover && len(d.Takers(d.Refuge(serving))) == 0 && m.lost(d.View, serving, g.Name, now):
			d.endDetour(g.Name)
			return
		case g.Standby != "":
			// For front ends that start after a loss.
			seen, zone := !g.Suspended && (g.Seen || len(d.Takers(g.Name)) > 0), g.Zone
			if zones := zonesOf(d.Listed(g.Name)); len(zones) > 0 {
				zone = zones[0]
			}
			if seen != g.Seen || zone != g.Zone {
				d.change(g.Name, func(g *catalog.Group) { g.Seen, g.Zone = seen, zone })
			}
		}
	}
}

// lost reports whether a group has been without the nodes that it had for so long that another should step in.
func (m *Mover) lost(v route.View, group, other string, now time.Time) bool {
	g, mine, theirs := v.Group(group), m.sighting(group), m.sighting(other)
	switch {
	case g.Suspended || !g.Due() && mine.last.IsZero() || len(v.Takers(group)) > 0 || len(v.Takers(other)) == 0:
		return false
	case mine.missed.IsZero() || !theirs.missed.IsZero() || theirs.first.IsZero(): // v is newer than the last look
		return false
	case theirs.first.After(mine.last):
		return min(now.Sub(mine.missed), now.Sub(theirs.first)) >= startGrace
	}
	return now.Sub(mine.missed) >= lossGrace
}

// judgeSelf keeps a front end of a failed zone in service only while no other zone has one.
func (m *Mover) judgeSelf(ctx context.Context, v route.View) {
	var unfit error
	if v.ZoneFailed(m.zone) {
		processes, err := m.router.Warehouse.Processes(ctx)
		if err != nil || slices.ContainsFunc(processes, func(p member.Process) bool { return p.Group == "" && !v.ZoneFailed(p.Zone) }) {
			unfit = fmt.Errorf("zone '%s' is failed over", m.zone)
		}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unfit = unfit
}

// Unfit returns why clients should leave this front end for another, or nil. It does no I/O.
func (m *Mover) Unfit() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.looked) > etcdGrace {
		return errors.New("etcd does not answer")
	}
	return m.unfit
}
