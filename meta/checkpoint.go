package meta

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/history"
	"github.com/cistern-db/cistern/meta/labels"
	"github.com/cistern-db/cistern/meta/sweep"
	"github.com/cistern-db/cistern/store"
)

const (
	chapterBytes = 1 << 20
	// foldTables is how many tables one commit folds, at up to 1 KB each.
	foldTables = 500
	// foldLabels is how many labels are worth a run.
	foldLabels   = 1024
	foldAttempts = 5
)

// LogBytes returns the size of all the records that this node has applied.
func (w *Warehouse) LogBytes() int64 { return w.log.Bytes() }

// Checkpointed returns the record of the last checkpoint, or 0.
func (w *Warehouse) Checkpointed(ctx context.Context) (uint64, error) { return w.log.Checkpointed(ctx) }

// Archive copies the records up to seq to the store, unless they are there.
func (w *Warehouse) Archive(ctx context.Context, seq uint64) error {
	return w.log.Archive(store.Duty(ctx), seq)
}

// Checkpoint moves all history and labels from the nodes' memory to the store, ends the
// retention of what has expired, writes the state to the store, and trims etcd.
// Any number of nodes may call it at once.
func (w *Warehouse) Checkpoint(ctx context.Context) error { return w.checkpoint(ctx, true) }

// CheckpointLightly is Checkpoint, but leaves in the state what is too little for an object of its own.
func (w *Warehouse) CheckpointLightly(ctx context.Context) error { return w.checkpoint(ctx, false) }

func (w *Warehouse) checkpoint(ctx context.Context, all bool) error {
	ctx = store.Duty(ctx)
	w.folding.Lock()
	defer w.folding.Unlock()
	err := w.fold(ctx, all)
	for n := 1; n < foldAttempts && errors.Is(err, catalog.ErrStale); n++ {
		err = w.fold(ctx, all)
	}
	// One damaged chapter must not let etcd fill up.
	return errors.Join(err, w.log.Checkpoint(ctx, w.Latest()))
}

// ExpiryDue reports whether a checkpoint would end the retention of anything. If
// nothing is old enough, it does no I/O.
func (w *Warehouse) ExpiryDue(ctx context.Context) (bool, error) {
	e := history.Expiry{State: w.Latest(), Now: time.Now(), Floor: math.MaxUint64}
	if len(e.Dropped()) > 0 {
		return true, nil
	}
	due := slices.DeleteFunc(e.State.AllTables(), func(t *catalog.Table) bool { return !e.Due(t) })
	if len(due) == 0 {
		return false, nil
	}
	survey, err := w.Survey(ctx)
	e.Floor = survey.Floor()
	return err == nil && slices.ContainsFunc(due, e.Due), err
}

// fold commits all that it could write, so that one damaged object does not keep the
// history of every table, and all labels, in memory for ever.
func (w *Warehouse) fold(ctx context.Context, all bool) (failure error) {
	defer w.Pin()()
	survey, err := w.Survey(ctx)
	if err != nil {
		return err
	}
	s, err := w.Snapshot(ctx)
	if err != nil {
		return err
	}
	expiry := history.Expiry{State: s, Now: time.Now(), Floor: survey.Floor()}
	gone := expiry.Dropped()
	tables := slices.DeleteFunc(s.AllTables(), func(t *catalog.Table) bool {
		folded, _ := t.Folded()
		wanted := all && folded < t.Version || history.Heavy(t) || expiry.Due(t)
		return !wanted || gone[t.ID] != 0
	})
	recent := labels.Recent(s)
	moveLabels := all && len(recent) > 0 || len(recent) >= foldLabels || labels.FirstStale(s) >= 0

	for after := s.Folds(); len(tables) > 0 || len(gone) > 0 || moveLabels; after++ {
		f, n := &catalog.Fold{After: after, Expired: map[uint64]uint64{}}, min(len(tables), foldTables)
		for id, seq := range gone {
			if len(f.Expired) < foldTables {
				f.Expired[id] = seq
				delete(gone, id)
			}
		}
		err := w.commitFold(ctx, f, func(t *Txn) {
			if moveLabels {
				moved, err := labels.Move(ctx, w.bucket, func() string { return t.name(sweep.Labels, 0, "run") }, s, recent)
				if failure = err; err == nil {
					f.Labels = &moved
				}
			}
			failure = cmp.Or(failure, t.foldTables(ctx, f, expiry, tables[:n]))
		})
		if err != nil {
			return err
		}
		tables, moveLabels = tables[n:], false
	}
	return failure
}

// commitFold commits f once write has filled it in.
func (w *Warehouse) commitFold(ctx context.Context, f *catalog.Fold, write func(*Txn)) error {
	t, err := w.Begin(ctx)
	if err != nil {
		return err
	}
	defer t.Close()
	write(t)
	return t.Commit(ctx, catalog.Change{Fold: f})
}

// foldTables leaves out of f the tables that fail, and returns the first error.
func (t *Txn) foldTables(ctx context.Context, f *catalog.Fold, expiry history.Expiry, tables []*catalog.Table) error {
	folder := history.Folder{
		Reader: t.w.history, Expiry: expiry, FullBytes: t.w.chapterBytes,
		NewName: func(table uint64, extension string) string { return t.name(sweep.History, table, extension) },
	}
	f.Tables = make([]catalog.Folded, len(tables))
	var g errgroup.Group
	g.SetLimit(parallelPuts)
	for i, table := range tables {
		g.Go(func() error {
			folded, err := folder.Fold(ctx, table)
			if err == nil {
				f.Tables[i] = folded
			}
			return err
		})
	}
	err := g.Wait()
	f.Tables = slices.DeleteFunc(f.Tables, func(done catalog.Folded) bool { return done.Table == 0 })
	return err
}
