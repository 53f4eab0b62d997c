package route

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/cache/place"
	"github.com/cistern-db/cistern/meta/member"
)

const (
	// lookEvery is how often work that waits, for a node or on one, looks at the groups again.
	lookEvery = 100 * time.Millisecond
	// failoverPatience outlasts a lease and the failover that follows it.
	failoverPatience = 15 * time.Second
)

// Target is where work runs.
type Target struct {
	Group string
	// Node may be kept. Its calls end with api.ErrNodeLost rather than wait for a node that is gone.
	Node api.Node
	// Addrs are the nodes that take work, less those found dead. The first is Node's.
	Addrs []string
}

// Do calls work with the node that ranks first for key, in the group that serves name. It calls it
// again, with another, after api.ErrUnreachable or api.ErrNodeLost, but see Final and Repeatable.
// If no node is left and a failover is to be expected, it waits for that.
func (r *Router) Do(ctx context.Context, name string, key uint64, work func(context.Context, Target) error) error {
	t := trip{router: r, name: name}
	for {
		nodes, err := t.next(ctx)
		if err != nil {
			return t.outcome(err)
		}
		nodes = place.Rank(nodes, func(n member.Node) string { return n.Addr }, key)
		target, err := r.reach(nodes, &t.sent)
		if err == nil {
			if err = work(ctx, target); !mayRepeat(err) || ctx.Err() != nil {
				return t.outcome(err)
			}
		}
		t.lose(nodes, err)
	}
}

// Reach returns the Target for the first of some nodes of one group.
func (r *Router) Reach(nodes []member.Node) (Target, error) { return r.reach(nodes, new([]int64)) }

func (r *Router) reach(nodes []member.Node, sent *[]int64) (Target, error) {
	node, err := r.Dial(nodes[0])
	t := Target{Group: nodes[0].Group, Node: &leash{Node: node, router: r, nodes: nodes, sent: sent}, Addrs: make([]string, len(nodes))}
	for i, n := range nodes {
		t.Addrs[i] = n.Addr
	}
	return t, err
}

type final struct{ error }

func (f final) Unwrap() error { return f.error }

// Final marks the error of work that has had an effect, so that Do does not repeat it.
func Final(err error) error {
	if err == nil {
		return nil
	}
	return final{err}
}

type repeatable struct{ error }

func (r repeatable) Unwrap() error { return r.error }

// Repeatable marks the error of a write that takes effect once however often it is sent, such as
// one with a label. Do then repeats it after api.ErrOutcomeUnknown too.
func Repeatable(err error) error {
	if err == nil {
		return nil
	}
	return repeatable{err}
}

func mayRepeat(err error) bool {
	if _, ok := errors.AsType[final](err); ok {
		return false
	}
	if errors.Is(err, api.ErrOutcomeUnknown) {
		_, ok := errors.AsType[repeatable](err)
		return ok
	}
	return errors.Is(err, api.ErrUnreachable) || errors.Is(err, api.ErrNodeLost)
}

// trip is one call of Do.
type trip struct {
	router *Router
	name   string

	sent    []int64
	dead    []member.Node
	last    error // why the last node was given up
	doubt   error // of an attempt that may yet commit
	waiting time.Time
}

// outcome keeps a doubt, which only an attempt that succeeds can settle.
func (t *trip) outcome(err error) error {
	switch {
	case err == nil || t.doubt == nil || errors.Is(err, api.ErrOutcomeUnknown):
		return err
	case errors.Is(err, api.ErrReplan): // which would promise that nothing was done
		return t.doubt
	}
	return fmt.Errorf("%w, and when it was sent again: %w", t.doubt, err)
}

// next returns the nodes for the next attempt.
func (t *trip) next(ctx context.Context) ([]member.Node, error) {
	for woken := ""; ; {
		v, err := t.router.View(ctx)
		if err != nil {
			return nil, err
		}
		group := v.Serving(t.name)
		takers := v.Takers(group)
		if woken != group && (v.Group(group).Suspended || len(takers) == 0 && !v.covered(group)) {
			if err := t.router.Wake(ctx, v.Group(group)); err != nil {
				return nil, err
			}
			woken = group
			continue
		}
		if live := those(takers, func(n member.Node) bool { return !t.foundDead(n) }); len(live) > 0 {
			return live, nil
		}
		if t.waiting.IsZero() {
			t.waiting = time.Now()
		}
		warming := len(takers) < len(v.Listed(group))
		if !v.covered(group) && !warming || time.Since(t.waiting) > failoverPatience {
			return nil, t.stranded(group)
		}
		select {
		case <-time.After(lookEvery):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
		if t.doubt == nil { // one may have restarted
			t.dead = nil
		}
	}
}

func (t *trip) foundDead(n member.Node) bool {
	return slices.ContainsFunc(t.dead, func(d member.Node) bool { return same(n, d) })
}

func (t *trip) stranded(group string) error {
	name := fmt.Sprintf("'%s'", group)
	if group != t.name {
		name += fmt.Sprintf(", which does the work of '%s',", t.name)
	}
	if t.last == nil {
		return fmt.Errorf("compute group %s has no live node", name)
	}
	return fmt.Errorf("no node of compute group %s answers: %w", name, t.last)
}

// lose gives up one of the nodes of a failed attempt, so the attempts come to an end.
func (t *trip) lose(nodes []member.Node, err error) {
	if t.last = err; errors.Is(err, api.ErrOutcomeUnknown) {
		t.doubt = err
	}
	at := 0
	if lost, ok := errors.AsType[*api.LostError](err); ok {
		at = max(0, slices.IndexFunc(nodes, func(n member.Node) bool { return n.Addr == lost.Addr }))
	}
	t.dead = append(t.dead, nodes[at])
}
