package maintain

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/compact"
)

const (
	claimEvery = 50 * time.Millisecond
	// briefBytes is the size of a table that is compacted so soon that its small segments can wait for that.
	briefBytes = 64 << 20
)

var errGivenUp = errors.New("there is nothing to commit")

// compaction is one commit that merges segments.
type compaction struct {
	*Maintainer
	table    uint64
	user     string
	encoders int
	admit    func(context.Context) error
}

// run does those of some merges whose segments are still there. complete is false if it should be planned again.
func (c compaction) run(ctx context.Context, merges []compact.Merge) (complete bool, err error) {
	ctx, cancel := context.WithCancel(store.Errand(ctx))
	defer cancel()
	if compact.Bytes(merges...) > compact.LightBytes {
		if err := c.admit(ctx); err != nil {
			return false, err
		}
	}
	job, err := c.Begin(ctx)
	if err != nil {
		return false, err
	}
	defer job.End()
	base, contents, err := c.contents(ctx, c.Warehouse.Latest(), c.table)
	if err != nil {
		return false, err
	}
	m := &mover{out: job.Output(c.table), from: &base.Schema, to: &base.Schema, encoders: c.encoders}
	if err := m.copy(ctx, within(merges, byName(contents))); err != nil {
		return false, err
	}
	complete = true
	err = job.Commit(ctx, []uint64{c.table}, func(state *catalog.State) (change catalog.Change, err error) {
		t, contents, err := c.contents(ctx, state, c.table)
		if err != nil {
			return change, err
		}
		if !table.Serves(&base.Schema, &t.Schema) {
			complete = false
			return change, errGivenUp
		}
		files := byName(contents)
		moved, err := c.moved(ctx, m, files, t, base.Version)
		if err != nil {
			return change, err
		}
		if complete = !m.giveUp(files, moved) && complete; len(m.moves) == 0 {
			return change, errGivenUp
		}
		w := m.write(files)
		w.Table, w.Schema, w.Base = t.ID, t.Schema.Version, t.Version
		if t.Version == base.Version && len(m.rest(contents)) == 0 {
			m.refresh(w)
		}
		return catalog.Change{Writes: &catalog.Writes{Tables: []*catalog.Write{w}, Compaction: true}, User: c.user}, nil
	})
	if errors.Is(err, errGivenUp) {
		err = nil
	}
	return complete, err
}

func (m *Maintainer) contents(ctx context.Context, state *catalog.State, id uint64) (*catalog.Table, catalog.Contents, error) {
	t, err := find(state, id)
	if err != nil {
		return nil, nil, err
	}
	contents, err := t.Contents(ctx, m.Storage.Fetch)
	return t, contents, err
}

// within returns some merges as a later version has their segments.
func within(merges []compact.Merge, files map[string]catalog.File) (left []compact.Merge) {
	for _, merge := range merges {
		var now compact.Merge
		for _, f := range merge {
			if f, ok := files[f.Name]; ok {
				now = append(now, f)
			}
		}
		if now != nil {
			left = append(left, now)
		}
	}
	return left
}

// moved returns the segments that others have moved since a version, if that may matter.
func (c compaction) moved(ctx context.Context, m *mover, files map[string]catalog.File, t *catalog.Table, since uint64) (map[string]bool, error) {
	if !slices.ContainsFunc(slices.Collect(m.sources), func(name string) bool { return files[name].Segment == nil }) {
		return nil, nil
	}
	edits, err := c.Edits(ctx, t, since)
	if err != nil {
		return nil, err
	}
	edits = slices.DeleteFunc(edits, func(e *catalog.Edit) bool { return e.Kind == catalog.KindData })
	deltas, err := catalog.LoadDeltas(ctx, edits, c.Storage.Fetch)
	if err != nil {
		return nil, err
	}
	moved := map[string]bool{}
	for _, d := range deltas {
		for _, mv := range d.Moves {
			for _, from := range mv.From {
				moved[from.Name] = true
			}
		}
	}
	return moved, nil
}

// claim makes the caller the only one to merge one class of a table's segments, if nobody else is.
// A group with an IO limit may take long, so it keeps out only its own nodes. If another group then
// merges the same segments, the later to commit gives up.
func (m *Maintainer) claim(ctx context.Context, table uint64, class compact.Class) (release func(), ok bool, err error) {
	job := fmt.Sprintf("compact-%d-%s", table, class)
	release, ok, err = m.Warehouse.Claim(ctx, job)
	if !ok || !m.Warehouse.Latest().Group(m.Group).Limited() {
		return release, ok, err
	}
	defer release()
	return m.Warehouse.Claim(ctx, job+"@"+m.Group)
}

func (m *Maintainer) awaitClaim(ctx context.Context, table uint64, class compact.Class) (release func(), err error) {
	for {
		if release, ok, err := m.claim(ctx, table, class); ok || err != nil {
			return sync.OnceFunc(release), err
		}
		if err := pause(ctx, claimEvery); err != nil {
			return nil, err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return context.Cause(ctx)
}

// picker chooses merges among some files of a table.
type picker func(context.Context, *catalog.Table, catalog.Contents) ([]compact.Merge, error)

// compactAll offers pick every row that the table has now, and does what it chooses.
// The small segments of a large table go first, so that new ones do not pile up meanwhile.
func (m *Maintainer) compactAll(ctx context.Context, req *api.MaintainRequest, pick picker) error {
	releaseLarge, err := m.awaitClaim(ctx, req.Table, compact.Large)
	if err != nil {
		return err
	}
	defer releaseLarge()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	state, err := m.Warehouse.SnapshotAt(ctx, req.Seq)
	if err != nil {
		return err
	}
	t, err := find(state, req.Table)
	if err != nil {
		return err
	}
	// It waits for memory before it holds up the merging of small segments.
	admit := sync.OnceValue(func() error { return m.Admit(ctx) })
	if t.Bytes > compact.LightBytes && admit() != nil {
		return admit()
	}
	releaseSmall, err := m.awaitClaim(ctx, req.Table, compact.Small)
	if err != nil {
		return err
	}
	defer releaseSmall()
	c := compaction{Maintainer: m, table: req.Table, user: req.User, encoders: runtime.GOMAXPROCS(0), admit: func(context.Context) error { return admit() }}
	if t.Bytes <= briefBytes {
		return c.finish(ctx, slices.Clone, pick)
	}
	if err := c.finish(ctx, compact.Small.Of, pick); err != nil {
		return err
	}
	releaseSmall()
	return c.finish(ctx, compact.Large.Of, pick)
}

// finish plans and runs until nothing has got in the way.
func (c compaction) finish(ctx context.Context, among func(catalog.Contents) catalog.Contents, pick picker) error {
	for {
		merges, err := c.plan(ctx, c.table, func(ctx context.Context, t *catalog.Table, files catalog.Contents) ([]compact.Merge, error) {
			return pick(ctx, t, among(files))
		})
		if err != nil || len(merges) == 0 {
			return err
		}
		if complete, err := c.run(ctx, merges); complete || err != nil {
			return err
		}
	}
}

// plan picks from a version that has the commits of whoever held a claim before.
func (m *Maintainer) plan(ctx context.Context, id uint64, pick picker) ([]compact.Merge, error) {
	defer m.Warehouse.Pin()()
	state, err := m.Warehouse.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	t, contents, err := m.contents(ctx, state, id)
	if err != nil {
		return nil, err
	}
	return pick(ctx, t, contents)
}
