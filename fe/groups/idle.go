package groups

import (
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
// group's work, or keeping warm for a group that is awake.
func busy(s *catalog.State, name string) bool {
	return s.HasRunningJob(name) || slices.ContainsFunc(s.Groups(), func(other *catalog.Group) bool {
		return other.Name != name && s.Serving(other.Name) == name ||
			other.Standby == name && !s.Group(s.Serving(other.Name)).Suspended && s.Group(name).Standby != other.Name
	})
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
		if g.Suspended || g.AutoSuspend == 0 || busy(state, g.Name) {
			continue
		}
		c := w.clocks[g.Name]
		if c == nil || c.revision != g.Revision {
			c = &clock{g.Revision, time.Now(), time.Now().Add(g.AutoSuspend)}
		}
		if clocks[g.Name] = c; time.Now().After(c.due) {
			check(g.Name, func() error { return w.suspendIfIdle(ctx, *g, c) })
		}
	}
	checks.Wait()
	w.clocks = clocks
}

func (w *watcher) suspendIfIdle(ctx context.Context, g catalog.Group, c *clock) error {
	c.due = time.Now().Add(g.AutoSuspend)
	idle, err := w.idle(ctx, g, c)
	if err != nil || idle < g.AutoSuspend {
		c.due = time.Now().Add(g.AutoSuspend - idle)
		return err
	}
	suspended := false
	err = w.Warehouse.EditGroups(ctx, "", func(s *catalog.State) (edit catalog.EditGroups, _ error) {
		if suspended = s.Group(g.Name).Revision == g.Revision && !busy(s, g.Name); suspended {
			g.Suspended = true
			edit.Put = []catalog.Group{g}
		}
		return edit, nil
	})
	if err != nil || !suspended {
		return err
	}
	// Work that came between the question and the commit has found the group awake.
	if idle, err = w.idle(ctx, g, c); err == nil && idle < g.AutoSuspend {
		return w.Resume(ctx, "", g.Name)
	}
	return err
}

// idle returns for how long no node has had work. One that does not answer may have some.
func (w *watcher) idle(ctx context.Context, g catalog.Group, c *clock) (time.Duration, error) {
	nodes, err := w.Warehouse.Nodes(ctx)
	if err != nil {
		return 0, err
	}
	nodes = slices.DeleteFunc(nodes, func(n member.Node) bool { return n.Group != g.Name })
	idle := time.Since(c.since)
	if len(nodes) == 0 { // until then a statement may be waiting for one
		return max(idle-g.Patience(), 0), nil
	}
	for _, answer := range Ask(ctx, w.dial, nodes) {
		idle = min(idle, answer.Idle)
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
