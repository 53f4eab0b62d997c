package route

import (
	"context"
	"slices"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
)

// View is the groups' settings and their nodes, at about one moment.
type View struct {
	*catalog.State
	Nodes []member.Node
}

// View is at least as new as the front end's last snapshot, and seldom calls etcd.
func (r *Router) View(ctx context.Context) (View, error) {
	nodes, err := r.Warehouse.Nodes(ctx)
	return View{r.Warehouse.Latest(), nodes}, err
}

// Names returns the groups that exist, sorted.
func (v View) Names() (names []string) {
	for _, g := range v.Groups() {
		names = append(names, g.Name)
	}
	for _, n := range v.Nodes {
		names = append(names, n.Group)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Exists reports whether a group has a record or a node.
func (v View) Exists(group string) bool {
	return v.Group(group).Revision > 0 || slices.ContainsFunc(v.Nodes, func(n member.Node) bool { return n.Group == group })
}

// Listed returns all of a group's nodes.
func (v View) Listed(group string) []member.Node {
	return those(v.Nodes, func(n member.Node) bool { return n.Group == group })
}

// Sound returns a group's nodes that take work and are in no failed zone.
func (v View) Sound(group string) []member.Node {
	return those(v.Nodes, func(n member.Node) bool { return n.Group == group && n.TakesWork() && !v.ZoneFailed(n.Zone) })
}

// Takers returns the nodes that get a group's work. Those in a failed zone do if it has no others.
func (v View) Takers(group string) []member.Node {
	if sound := v.Sound(group); len(sound) > 0 {
		return sound
	}
	return those(v.Listed(group), member.Node.TakesWork)
}

// Refuge returns the group that would do a group's work after a failover, or "" if it has no
// standby. That is the standby itself if the standby's own work now comes to the group.
func (v View) Refuge(group string) string {
	standby := v.Group(group).Standby
	for at := standby; at != ""; at = v.Group(at).Detour.To {
		if at == group {
			return standby
		}
	}
	return v.Serving(standby)
}

// Ready reports whether some group can take work, if need be after it has woken.
func (v View) Ready() bool {
	return slices.ContainsFunc(v.Names(), func(name string) bool {
		g := v.Group(name)
		return g.Suspended || g.Starting() || len(v.Takers(name)) > 0
	})
}

// serves reports whether work sent to a name finds a node, if need be after a failover.
func (v View) serves(name string) bool {
	group := v.Serving(name)
	return len(v.Takers(group)) > 0 || v.covered(group)
}

// covered reports whether the loss of a group's nodes leads to a failover.
func (v View) covered(group string) bool {
	g := v.Group(group)
	return !g.Suspended && (g.Due() || len(v.Listed(group)) > 0) && len(v.Takers(v.Refuge(group))) > 0
}

// evicted reports whether a node is in a failed zone, and its group's work has somewhere else to go.
func (v View) evicted(n member.Node) bool {
	return v.ZoneFailed(n.Zone) && (v.Serving(n.Group) != n.Group || len(v.Sound(n.Group)) > 0)
}

func (v View) lists(n member.Node) bool {
	return slices.ContainsFunc(v.Nodes, func(o member.Node) bool { return same(n, o) })
}

// same knows a node by its address, which outlasts a restart. Those without one differ in their groups.
func same(a, b member.Node) bool { return a.Addr == b.Addr && a.Group == b.Group }

func those(nodes []member.Node, keep func(member.Node) bool) (kept []member.Node) {
	for _, n := range nodes {
		if keep(n) {
			kept = append(kept, n)
		}
	}
	return kept
}
