// Package zone moves the work of compute groups to others: when a zone or a group's
// nodes are lost, and when an operator switches over. Each move is a catalog.Detour.
package zone

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/meta/catalog"
)

// rejoinTime is how long a node that is alive may take to be listed again after a failover.
const rejoinTime = 3 * time.Second

// Mover belongs to one front end. It is safe for concurrent use.
type Mover struct {
	router *route.Router
	zone   string // the front end's

	mu        sync.Mutex
	sightings map[string]sighting // by group
	unfit     error
	looked    time.Time
}

// New returns the Mover of a front end in a zone, which may be "".
func New(router *route.Router, zone string) *Mover {
	return &Mover{router: router, zone: zone, sightings: map[string]sighting{}, looked: time.Now()}
}

// draft is an edit of the groups while it is worked out.
type draft struct {
	route.View
	changed               map[string]catalog.Group
	failZone, recoverZone string
}

func (d *draft) change(group string, how func(*catalog.Group)) {
	g, ok := d.changed[group]
	if !ok {
		g = d.Group(group)
	}
	how(&g)
	d.changed[group] = g
}

// failOver sends a group's work to its standby.
func (d *draft) failOver(group, zone string) {
	standby := d.Group(group).Standby
	if d.Refuge(group) == standby && d.Serving(standby) != standby { // its work came here
		d.endDetour(standby)
	}
	d.change(group, func(g *catalog.Group) { g.Detour = catalog.Detour{To: standby, Failover: true, Zone: zone} })
}

func (d *draft) endDetour(group string) {
	g := d.Group(group)
	if g.Detour.LentStandby && d.Group(g.Detour.To).Standby == g.Standby {
		// A failover to the borrowed standby ends too, unless a third group's work depends on it.
		shared := slices.ContainsFunc(d.Groups(), func(o *catalog.Group) bool { return o.Name != group && o.Detour.To == g.Detour.To })
		d.change(g.Detour.To, func(to *catalog.Group) {
			if to.Standby = ""; to.Detour.Failover && to.Detour.To == g.Standby && !shared {
				to.Detour = catalog.Detour{}
			}
		})
	}
	d.change(group, func(g *catalog.Group) { g.Detour = catalog.Detour{} })
}

// edit commits what plan makes of the newest view. It may call plan more than once.
func (m *Mover) edit(ctx context.Context, user string, plan func(*draft) error) error {
	return m.router.Warehouse.EditGroups(ctx, user, func(state *catalog.State) (e catalog.EditGroups, _ error) {
		nodes, err := m.router.Warehouse.Nodes(ctx)
		if err != nil {
			return e, err
		}
		d := &draft{View: route.View{State: state, Nodes: nodes}, changed: map[string]catalog.Group{}}
		err = plan(d)
		for _, name := range slices.Sorted(maps.Keys(d.changed)) {
			e.Put = append(e.Put, d.changed[name])
		}
		e.FailZone, e.RecoverZone = d.failZone, d.recoverZone
		return e, err
	})
}

func (m *Mover) newest(ctx context.Context) (route.View, error) {
	if _, err := m.router.Warehouse.Snapshot(ctx); err != nil {
		return route.View{}, err
	}
	return m.router.View(ctx)
}

// awaitNodes gives the groups' nodes a moment to be listed, and returns the view then.
func (m *Mover) awaitNodes(ctx context.Context, groups []string) (route.View, error) {
	for end := time.Now().Add(rejoinTime); ; time.Sleep(lookEvery) {
		v, err := m.newest(ctx)
		if err != nil || time.Now().After(end) || !slices.ContainsFunc(groups, func(name string) bool { return !present(v, name) }) {
			return v, err
		}
	}
}

// present reports whether a group could take its work back. One that is suspended wakes when it is used.
func present(v route.View, group string) bool {
	return len(v.Takers(group)) > 0 || v.Group(group).Suspended
}

// warm has each node of a group fetch its share of what is hot in another. That also shows that they answer.
func (m *Mover) warm(ctx context.Context, v route.View, group, from string) error {
	calls, ctx := errgroup.WithContext(ctx)
	nodes := v.Takers(group)
	for i := range nodes {
		calls.Go(func() error {
			t, err := m.router.Reach(nodes[i : i+1])
			if err != nil {
				return err
			}
			return t.Node.Warm(ctx, &api.WarmRequest{From: from})
		})
	}
	if err := calls.Wait(); err != nil {
		return fmt.Errorf("compute group '%s' could not be warmed, so nothing was moved: %w", group, err)
	}
	return nil
}
