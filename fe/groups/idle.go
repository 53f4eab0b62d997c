package groups

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/route"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
)

const (
	idleEvery     = 250 * time.Millisecond
	statusTimeout = 2 * time.Second
)

// SuspendIdle suspends the groups that have been idle for long enough, until ctx ends. One front end at a time does it.
func SuspendIdle(ctx context.Context, r *route.Router) {
	m := Manager{Warehouse: r.Warehouse}
	for tick := time.Tick(idleEvery); pause(ctx, tick); {
		if !watched(m.Warehouse.Latest()) {
			continue
		}
		term, end := context.WithCancel(ctx)
		m.Warehouse.Lead(term, "auto-suspend", func(ctx context.Context) {
			w := watcher{Manager: m, dial: r.Dial}
			for pause(ctx, tick) && watched(m.Warehouse.Latest()) {
				w.round(ctx)
			}
			end()
		})
		end()
	}
}

func pause(ctx context.Context, tick <-chan time.Time) bool {
	select {
	case <-ctx.Done():
	case <-tick:
	}
	return ctx.Err() == nil
}

// watched reports whether there is anything to do. If not, etcd is left alone.
func watched(s *catalog.State) bool {
	return slices.ContainsFunc(s.Groups(), func(g *catalog.Group) bool {
		return g.AutoSuspend > 0 && !g.Suspended || g.Suspended && s.HasRunningJob(g.Name)
	})
}

// busy reports whether a group has work that its nodes' calls do not show: a job, another
// group's work, or keeping warm for a group that is awake and not in its unit.
func busy(s *catalog.State, name string) bool {
	return s.HasRunningJob(name) || slices.ContainsFunc(s.Groups(), func(other *catalog.Group) bool {
		return other.Name != name && s.Serving(other.Name) == name ||
			other.Standby == name && !s.Group(s.Serving(other.Name)).Suspended && !paired(s.Group(name), *other)
	})
}

// paired reports whether two groups would keep each other awake for ever, unless they are suspended together.
func paired(a, b catalog.Group) bool {
	return a.Standby == b.Name && b.Standby == a.Name && a.AutoSuspend > 0 && b.AutoSuspend > 0
}

// unit is the groups that are suspended at once: one, or a pair.
type unit struct {
	groups    []catalog.Group // by name
	revisions uint64          // their sum, which any edit raises
	after     time.Duration   // of idleness
}

// unitOf returns false if a group's unit cannot be suspended now.
func unitOf(s *catalog.State, name string) (u unit, ok bool) {
	first := s.Group(name)
	u.groups = []catalog.Group{first}
	if standby := s.Group(first.Standby); paired(first, standby) && !standby.Suspended {
		u.groups = append(u.groups, standby)
		slices.SortFunc(u.groups, func(a, b catalog.Group) int { return cmp.Compare(a.Name, b.Name) })
	}
	for _, g := range u.groups {
		if g.Suspended || g.AutoSuspend == 0 || busy(s, g.Name) {
			return u, false
		}
		u.revisions, u.after = u.revisions+g.Revision, max(u.after, g.AutoSuspend)
	}
	return u, true
}

// watcher compares only durations, so the clocks of processes need not agree.
type watcher struct {
	Manager
	dial   api.Dialer
	clocks map[string]*clock
}

// clock says when to ask a group's nodes next. Any edit of the group, such as waking it, starts it again.
type clock struct {
	revision   uint64
	since, due time.Time
}

func (w *watcher) round(ctx context.Context) {
	state, clocks := w.Warehouse.Latest(), map[string]*clock{}
	var checks sync.WaitGroup
	check := func(name string, do func() error) {
		checks.Go(func() {
			if err := do(); err != nil && ctx.Err() == nil {
				slog.Warn("cannot suspend or resume a compute group, and will try again", "group", name, "error", err)
			}
		})
	}
	for _, g := range state.Groups() {
		if g.Suspended && state.HasRunningJob(g.Name) {
			check(g.Name, func() error { return w.Resume(ctx, "", g.Name) })
		}
		u, ok := unitOf(state, g.Name)
		if !ok || u.groups[0].Name != g.Name {
			continue
		}
		c := w.clocks[g.Name]
		if c == nil || c.revision != u.revisions {
			c = &clock{u.revisions, time.Now(), time.Now().Add(u.after)}
		}
		if clocks[g.Name] = c; time.Now().After(c.due) {
			check(g.Name, func() error { return w.suspendIfIdle(ctx, u, c) })
		}
	}
	checks.Wait()
	w.clocks = clocks
}

func (w *watcher) suspendIfIdle(ctx context.Context, u unit, c *clock) error {
	c.due = time.Now().Add(u.after)
	idle, err := w.idle(ctx, u, c)
	if err != nil || idle < u.after {
		c.due = time.Now().Add(u.after - idle)
		return err
	}
	name, suspended := u.groups[0].Name, false
	err = w.Warehouse.EditGroups(ctx, "", func(s *catalog.State) (edit catalog.EditGroups, _ error) {
		now, ok := unitOf(s, name)
		if suspended = ok && slices.Equal(now.groups, u.groups); suspended {
			for _, g := range u.groups {
				g.Suspended = true
				edit.Put = append(edit.Put, g)
			}
		}
		return edit, nil
	})
	if err != nil || !suspended {
		return err
	}
	// Work that came between the question and the commit has found the group awake.
	if idle, err = w.idle(ctx, u, c); err == nil && idle < u.after {
		return w.Resume(ctx, "", name)
	}
	return err
}

// idle returns for how long no node has had work. One that does not answer may have some.
func (w *watcher) idle(ctx context.Context, u unit, c *clock) (time.Duration, error) {
	nodes, err := w.Warehouse.Nodes(ctx)
	if err != nil {
		return 0, err
	}
	since := time.Since(c.since)
	idle := since
	for _, g := range u.groups {
		listed := route.View{Nodes: nodes}.Listed(g.Name)
		if len(listed) == 0 { // until then a statement may be waiting for one
			idle = min(idle, max(since-g.Patience(), 0))
		}
		for _, answer := range Ask(ctx, w.dial, listed) {
			idle = min(idle, answer.Idle)
		}
	}
	return idle, nil
}

// Answer is a node's status, or why there is none.
type Answer struct {
	api.Status
	Err error
}

// Ask asks nodes for their status, all at once, and waits a short time for them.
func Ask(ctx context.Context, dial api.Dialer, nodes []member.Node) []Answer {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	answers := make([]Answer, len(nodes))
	var calls sync.WaitGroup
	for i, n := range nodes {
		calls.Go(func() {
			node, err := dial(n)
			if err == nil {
				answers[i].Status, err = node.Status(ctx)
			}
			answers[i].Err = err
		})
	}
	calls.Wait()
	return answers
}
