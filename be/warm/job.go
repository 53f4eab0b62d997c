package warm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/be/job"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
)

const (
	// A batch, the unit of progress, is so many bytes for each node, or so many extents.
	batchBytes   = 64 << 20
	batchExtents = 1024
	// passes bounds the chase after segments and nodes that change during a run.
	passes = 3
	// attempts, a second apart, outlast the lease of a dead node.
	attempts = 10
)

// Ready lets a group's jobs that run once take turns, in their order.
func Ready(state *catalog.State, j *catalog.Job) bool {
	return !j.WarmUp.Once() || !slices.ContainsFunc(state.Jobs(), func(o *catalog.Job) bool {
		return o.ID < j.ID && o.Group == j.Group && o.Active() && o.WarmUp != nil && o.WarmUp.Once()
	})
}

// Work does a warm-up job, on the nodes of this node's group.
func (w *Warmer) Work(ctx context.Context, r *job.Run) error {
	switch spec := r.Job.WarmUp; {
	case spec.OnCommit:
		return w.onCommits(ctx, r)
	case spec.Every > 0:
		return w.periodically(ctx, r)
	}
	for attempt := 1; ; attempt++ {
		err := w.run(ctx, r)
		if attempt == attempts || err == nil || errors.Is(err, catalog.ErrNoTable) {
			note(r, nil)
			return err
		}
		if note(r, err); !pause(ctx, retryAfter) {
			return err
		}
	}
}

// note shows the last error of a job that goes on.
func note(r *job.Run, err error) {
	r.Report(func(p *catalog.Progress) {
		if p.Error = ""; err != nil {
			p.Error = strings.ToValidUTF8(err.Error(), "?")
		}
	})
}

func (w *Warmer) periodically(ctx context.Context, r *job.Run) error {
	for pause(ctx, time.Until(r.Progress().Reached.Add(r.Job.WarmUp.Every))) {
		start := time.Now().UTC()
		err := w.run(ctx, r)
		if errors.Is(err, catalog.ErrNoTable) {
			return err
		}
		if note(r, err); err != nil {
			pause(ctx, attempts*retryAfter)
			continue
		}
		r.Report(func(p *catalog.Progress) { p.Waiting, p.Reached = true, start })
	}
	return nil
}

// run fetches all that the job wants now.
func (w *Warmer) run(ctx context.Context, r *job.Run) error {
	r.Report(func(p *catalog.Progress) { p.Done, p.All, p.Waiting = 0, 0, false })
	var before []member.Node
	var done map[api.Extent]bool
	for range passes {
		nodes, extents, err := w.fitting(ctx, r.Job.WarmUp)
		if err != nil {
			return err
		}
		if !slices.EqualFunc(nodes, before, func(a, b member.Node) bool { return a.ID == b.ID }) {
			before, done = nodes, map[api.Extent]bool{}
		}
		if extents = slices.DeleteFunc(extents, func(e api.Extent) bool { return done[e] }); len(extents) == 0 {
			break
		}
		if err := w.inBatches(ctx, r, nodes, extents, false); err != nil {
			return err
		}
		for _, e := range extents {
			done[e] = true
		}
	}
	return nil
}

// fitting returns the nodes to warm, and as much of what is wanted as they have room for.
func (w *Warmer) fitting(ctx context.Context, spec *catalog.WarmUp) ([]member.Node, []api.Extent, error) {
	defer w.Warehouse.Pin()()
	state, err := w.Warehouse.Snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	if err := allDropped(state, spec); err != nil {
		return nil, nil, err
	}
	nodes, err := w.members(ctx, w.Warehouse.Self().Group, member.Leaving)
	if err != nil {
		return nil, nil, err
	}
	r, err := w.roomOn(ctx, nodes)
	if err != nil {
		return nil, nil, err
	}
	extents, err := w.wanted(ctx, state, spec, w.contents)
	fit, _ := r.measure(state, extents)
	return nodes, fit, err
}

func allDropped(state *catalog.State, spec *catalog.WarmUp) error {
	if spec.From != "" || slices.ContainsFunc(spec.Tables, func(t catalog.WarmTable) bool { return state.TableByID(t.ID) != nil }) {
		return nil
	}
	return fmt.Errorf("%w: the job's tables have been dropped", catalog.ErrNoTable)
}

func (w *Warmer) inBatches(ctx context.Context, r *job.Run, nodes []member.Node, extents []api.Extent, written bool) error {
	var batches [][]api.Extent
	for start, size, i := 0, int64(0), 0; i < len(extents); i++ {
		if size += extents[i].Size; size >= batchBytes*int64(len(nodes)) || i+1-start == batchExtents || i+1 == len(extents) {
			batches, start, size = append(batches, extents[start:i+1]), i+1, 0
		}
	}
	r.Report(func(p *catalog.Progress) { p.All = p.Done + int64(len(batches)) })
	for _, batch := range batches {
		if err := w.spread(ctx, nodes, &api.WarmRequest{Extents: batch, Written: written}); err != nil {
			return err
		}
		r.Report(func(p *catalog.Progress) { p.Done++ })
	}
	return nil
}

// onCommits fetches new segments as they come, after those that its tables have already.
func (w *Warmer) onCommits(ctx context.Context, r *job.Run) error {
	at, chosen := tail{since: r.Progress().Reached}, chooser(r.Job.WarmUp)
	behind := at.since.IsZero() && r.Job.WarmUp.From == ""
	if at.since.IsZero() {
		at.since = r.Job.Created
	}
	for rest := time.Duration(0); pause(ctx, rest); {
		var err error
		if behind {
			err = w.run(ctx, r)
			behind = err != nil
		} else if w.Warehouse.Latest() != at.state {
			err = w.advance(ctx, r, &at, chosen)
		}
		if errors.Is(err, catalog.ErrNoTable) {
			return err
		}
		if rest = commitsEvery; err != nil {
			rest = retryAfter
		}
		note(r, err)
	}
	return nil
}

func (w *Warmer) advance(ctx context.Context, r *job.Run, at *tail, chosen func(*catalog.State) choice) error {
	state, extents, err := w.added(ctx, *at, chosen)
	if err := cmp.Or(allDropped(state, r.Job.WarmUp), err); err != nil {
		return err
	}
	if len(extents) > 0 {
		nodes, err := w.members(ctx, w.Warehouse.Self().Group, member.Leaving)
		if err != nil {
			return err
		}
		if err := w.inBatches(ctx, r, nodes, extents, true); err != nil {
			return err
		}
		r.Report(func(p *catalog.Progress) { p.Reached = state.Time })
	}
	at.state = state
	return nil
}

// chooser returns which commits a job follows in a state.
func chooser(spec *catalog.WarmUp) func(*catalog.State) choice {
	if spec.From == "" {
		c := choice{
			table: func(t *catalog.Table) bool {
				return slices.ContainsFunc(spec.Tables, func(named catalog.WarmTable) bool { return named.ID == t.ID })
			},
			segment: func(t *catalog.Table, s *catalog.Segment) bool { return names(spec, t, s) },
		}
		return func(*catalog.State) choice { return c }
	}
	include, exclude := patterns(spec.Include), patterns(spec.Exclude)
	return func(state *catalog.State) choice {
		return choice{groups: []string{spec.From, state.Serving(spec.From)}, table: func(t *catalog.Table) bool {
			name := state.DatabaseByID(t.DatabaseID).Name + "." + t.Name
			return (len(spec.Include) == 0 || include.MatchString(name)) && !exclude.MatchString(name)
		}}
	}
}

// patterns matches what any of some patterns does, in which * is any text and ? any character.
func patterns(all []string) *regexp.Regexp {
	wild, each := strings.NewReplacer(`\*`, ".*", `\?`, "."), make([]string, len(all))
	for i, pattern := range all {
		each[i] = wild.Replace(regexp.QuoteMeta(strings.ToValidUTF8(pattern, "?")))
	}
	return regexp.MustCompile("(?s)^(?:" + strings.Join(each, "|") + ")$")
}
