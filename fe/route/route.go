// Package route chooses the compute group, and the node within it, that does a
// statement's or a load's work. A group exists while it has a live node.
package route

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/member"
)

// ErrNoNodes means that no group has a live node.
var ErrNoNodes = errors.New("no compute group has a live node")

// Router is safe for concurrent use.
type Router struct {
	Nodes func(context.Context) ([]member.Node, error)
	Dial  api.Dialer
}

// Group is a compute group and its live nodes.
type Group struct {
	Name  string
	Nodes []member.Node
}

// Groups returns the groups in order of name.
func (r *Router) Groups(ctx context.Context) ([]Group, error) {
	nodes, err := r.Nodes(ctx)
	if err != nil {
		return nil, err
	}
	byGroup := map[string][]member.Node{}
	for _, n := range nodes {
		byGroup[n.Group] = append(byGroup[n.Group], n)
	}
	var groups []Group
	for _, name := range slices.Sorted(maps.Keys(byGroup)) {
		groups = append(groups, Group{name, byGroup[name]})
	}
	return groups, nil
}

// Group returns the named group, or the first if name is empty.
func (r *Router) Group(ctx context.Context, name string) (Group, error) {
	groups, err := r.Groups(ctx)
	if err != nil {
		return Group{}, err
	}
	var names []string
	for _, g := range groups {
		if name == "" || g.Name == name {
			return g, nil
		}
		names = append(names, g.Name)
	}
	switch {
	case name == "":
		return Group{}, ErrNoNodes
	case len(names) == 0:
		return Group{}, fmt.Errorf("compute group '%s' is unknown or has no live node; %w", name, ErrNoNodes)
	default:
		return Group{}, fmt.Errorf("compute group '%s' is unknown or has no live node; the live groups are: %s",
			name, strings.Join(names, ", "))
	}
}

// Do calls work with the node of g that caches a table, and with the next in
// line for as long as work reports api.ErrUnreachable.
func (r *Router) Do(g Group, table uint64, work func(api.Node) error) error {
	var err error
	for _, n := range rank(g.Nodes, table) {
		var node api.Node
		if node, err = r.Dial(n); err != nil {
			continue
		}
		if err = work(node); !errors.Is(err, api.ErrUnreachable) {
			return err
		}
	}
	return fmt.Errorf("no node of compute group '%s' answers: %w", g.Name, err)
}

// rank orders nodes by rendezvous hash, so that all front ends send a table's
// loads and queries to one node, and a resize moves few tables. A node is known
// by its address because that, like its disk cache, outlasts a restart.
func rank(nodes []member.Node, table uint64) []member.Node {
	weight := func(n member.Node) uint64 {
		return xxh3.Hash(binary.LittleEndian.AppendUint64([]byte(n.Addr), table))
	}
	return slices.SortedFunc(slices.Values(nodes), func(a, b member.Node) int {
		return cmp.Or(cmp.Compare(weight(b), weight(a)), cmp.Compare(b.ID, a.ID))
	})
}
