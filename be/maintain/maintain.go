// Package maintain does the work on tables that needs their segments but brings no rows:
// truncation, flashback, conversion, compaction and erasure.
package maintain

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/be/write"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/compact"
	"github.com/cistern-db/cistern/table/draft"
)

// Maintainer works on one node. It is safe for concurrent use.
type Maintainer struct {
	*write.Engine
	// Queue is Admit for work that can wait, so that no slow load is ended for its sake.
	Queue func(context.Context) error
	// Busy says that the node does background work until end.
	Busy func() (end func())

	patrolling atomic.Int64
}

// Compacting reports whether a compaction is running in the background.
func (m *Maintainer) Compacting() bool { return m.patrolling.Load() > 0 }

// Start compacts and follows purges in the background until stop, which waits for that to end.
// It notes in cacheDir which purges the cache has seen.
func (m *Maintainer) Start(cacheDir string) (stop func()) {
	ctx, cancel := context.WithCancel(store.Background(context.Background()))
	var wg sync.WaitGroup
	wg.Go(func() { m.patrol(ctx, compact.Small) })
	wg.Go(func() { m.patrol(ctx, compact.Large) })
	wg.Go(func() { m.followPurges(ctx, cacheDir) })
	return func() { cancel(); wg.Wait() }
}

// Maintain does a task, as api.Node does.
func (m *Maintainer) Maintain(ctx context.Context, req *api.MaintainRequest) (err error) {
	defer func() { err = write.Explain(err) }()
	defer table.Contain(&err)
	switch req.Task {
	case api.Truncate, api.DropPartitions:
		return m.run(ctx, req, (*task).clear)
	case api.Flashback:
		return m.run(ctx, req, (*task).flashback)
	case api.Rewrite:
		return m.run(ctx, req, (*task).rewrite)
	case api.Compact:
		return m.compactAll(ctx, req, func(_ context.Context, _ *catalog.Table, files catalog.Contents) ([]compact.Merge, error) {
			return compact.All(files), nil
		})
	case api.Purge:
		return m.purge(ctx, req)
	}
	return fmt.Errorf("no such task: %d", req.Task)
}

// task is a request that is one commit of its whole table.
type task struct {
	*Maintainer
	*api.MaintainRequest
	job     *write.Job
	state   *catalog.State // at Seq
	planned *catalog.Table // in state
}

func (m *Maintainer) run(ctx context.Context, req *api.MaintainRequest, do func(*task, context.Context) error) (err error) {
	k := &task{Maintainer: m, MaintainRequest: req}
	if k.job, err = m.Begin(ctx); err != nil {
		return err
	}
	defer k.job.End()
	if k.state, err = m.Warehouse.StateAt(ctx, req.Seq); err != nil {
		return err
	}
	if k.planned, err = find(k.state, req.Table); err != nil {
		return err
	}
	return do(k, ctx)
}

func find(state *catalog.State, id uint64) (*catalog.Table, error) {
	if t := state.TableByID(id); t != nil {
		return t, nil
	}
	return nil, catalog.ErrNoTable
}

// current returns the table in a later state, unless it has been altered.
func (k *task) current(state *catalog.State) (*catalog.Table, error) {
	t, err := find(state, k.Table)
	if err == nil && t.Schema.Version != k.planned.Schema.Version {
		return nil, api.ErrReplan
	}
	return t, err
}

// commit commits what build makes of the newest version.
func (k *task) commit(ctx context.Context, build func(*catalog.State, *catalog.Table) (*catalog.Write, error)) error {
	return k.job.Commit(ctx, []uint64{k.Table}, func(state *catalog.State) (catalog.Change, error) {
		t, err := k.current(state)
		if err != nil {
			return catalog.Change{}, err
		}
		w, err := build(state, t)
		if err != nil {
			return catalog.Change{}, err
		}
		w.Table, w.Schema, w.Base, w.Whole = t.ID, t.Schema.Version, t.Version, true
		return catalog.Change{Writes: &catalog.Writes{Tables: []*catalog.Write{w}, Compaction: k.Task == api.Rewrite}, User: k.User}, nil
	})
}

func (k *task) clear(ctx context.Context) error {
	if k.Task == api.DropPartitions && (len(k.Partitions) == 0 || k.planned.Schema.Partitioning == nil) {
		return sqlerr.New(sqlerr.BadPartitionList, "Error in list of partitions to DROP")
	}
	return k.commit(ctx, func(_ *catalog.State, t *catalog.Table) (*catalog.Write, error) {
		d := draft.New(k.job.Output(t.ID), t)
		if err := d.Clear(ctx, k.Partitions); err != nil {
			return nil, err
		}
		w := d.Write()
		if k.Task == api.DropPartitions {
			w.Alter = t.Reshape(t.Schema)
			w.Alter.Drop = k.Partitions
		}
		return w, nil
	})
}

// refusePrepared stops a change of columns that could make the second phase of a load fail.
func refusePrepared(state *catalog.State, t *catalog.Table) error {
	all := state.AllPrepared()
	if at := slices.IndexFunc(all, func(p *catalog.Prepared) bool { return p.Table == t.ID }); at >= 0 {
		return sqlerr.New(sqlerr.Unknown, "The columns of table '%s' cannot be converted while it has a prepared load: commit or abort transaction %d first",
			t.Name, all[at].ID)
	}
	return nil
}
