// Package route chooses the compute group, and the node within it, that does a
// statement's or a load's work, and moves that work on when a node is lost.
package route

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/access"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
)

// The reasons why there is no group to choose.
var (
	ErrNoNodes    = errors.New("no compute group has a live node")
	ErrNotGranted = errors.New("the user is not granted permission to the compute group")
)

// Router is safe for concurrent use.
type Router struct {
	Warehouse *meta.Warehouse
	Dial      api.Dialer
}

// Group is a compute group and its live nodes.
type Group struct {
	Name  string
	Nodes []member.Node
}

// Groups returns the groups that have nodes, in order of name.
func (r *Router) Groups(ctx context.Context) (groups []Group, _ error) {
	v, err := r.View(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range v.Names() {
		if nodes := v.Listed(name); len(nodes) > 0 {
			groups = append(groups, Group{name, nodes})
		}
	}
	return groups, nil
}

// Choose returns the name under which a user's work is routed: the group asked for, else the
// user's default if it still exists, else the best that the user may use. It checks that right.
func (r *Router) Choose(ctx context.Context, state *catalog.State, user, asked string) (string, error) {
	v, err := r.View(ctx)
	if err != nil {
		return "", err
	}
	v.State = state
	rights := access.Of(state, user)
	if usual := rights.DefaultGroup(); asked == "" && v.Exists(usual) {
		asked = usual
	}
	if asked != "" {
		if err := rights.MayUse(asked); err != nil {
			return "", err
		}
		if v.Exists(asked) {
			return asked, nil
		}
	}
	all := v.Names()
	permitted := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return rights.MayUse(name) != nil })
	switch {
	case asked != "":
		return "", unknown(asked, slices.DeleteFunc(permitted, func(name string) bool { return !v.serves(name) }))
	case len(all) == 0:
		return "", ErrNoNodes
	case len(permitted) == 0:
		return "", fmt.Errorf("%w; an administrator can run GRANT USAGE_PRIV ON COMPUTE GROUP 'name' TO '%s'", ErrNotGranted, user)
	}
	return v.best(permitted), nil
}

// best returns the first of some groups that serves, and a standby only if no other does.
func (v View) best(names []string) string {
	standbys := map[string]bool{}
	for _, g := range v.Groups() {
		standbys[g.Standby] = true
	}
	at := slices.IndexFunc(names, func(name string) bool { return !standbys[name] && v.serves(name) })
	if at < 0 {
		at = slices.IndexFunc(names, v.serves)
	}
	return names[max(at, 0)]
}

func unknown(name string, live []string) error {
	if len(live) == 0 {
		return fmt.Errorf("compute group '%s' is unknown or has no live node; %w", name, ErrNoNodes)
	}
	return fmt.Errorf("compute group '%s' is unknown or has no live node; the live groups are: %s", name, strings.Join(live, ", "))
}
