package meta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/commitlog"
	"github.com/cistern-db/cistern/meta/lease"
	"github.com/cistern-db/cistern/meta/sweep"
)

// A failed commit matches one of these under errors.Is, as well as its cause.
var (
	// ErrRejected says that the commit has not taken effect and never will.
	ErrRejected = commitlog.ErrRejected
	// ErrUnknown says that the outcome could not be settled, so delete nothing.
	ErrUnknown = commitlog.ErrUnknown
)

// Txn is a write that uploads objects and then commits them. It holds no lock.
// It can commit only while the lease that it was begun under lasts, so the
// objects of a writer whose lease has lapsed are safe to remove.
type Txn struct {
	w       *Warehouse
	writer  *lease.Registration
	id      int64
	objects atomic.Int64

	mu    sync.Mutex // held to commit, so that Close waits for the outcome
	ended bool
}

// Begin starts a write. It seldom calls etcd.
func (w *Warehouse) Begin(ctx context.Context) (*Txn, error) {
	if w.ctx.Err() != nil {
		return nil, commitlog.ErrClosed
	}
	writer, err := w.keeper.Current(ctx)
	if err != nil {
		return nil, err
	}
	id, err := w.ids.nextBy(ctx, func() (int64, bool) { return w.holds.Begin(w.ids.take) })
	if err != nil {
		return nil, err
	}
	return &Txn{w: w, writer: writer, id: id}, nil
}

// Commit commits a change that has no objects of its own, such as DDL. Its
// outcomes are those of Txn.Commit.
func (w *Warehouse) Commit(ctx context.Context, c catalog.Change) error {
	for retried := false; ; retried = true {
		t, err := w.Begin(ctx)
		if err != nil {
			return commitlog.Reject(err)
		}
		// With nothing uploaded under the old lease, the next one serves as well.
		err = t.Commit(ctx, c)
		if t.Close(); retried || len(c.AllWrites()) > 0 || !errors.Is(err, lease.ErrLapsed) {
			return err
		}
	}
}

// ID is positive, below 2^53 and unique in the warehouse.
func (t *Txn) ID() int64 { return t.id }

// ObjectName returns a name for a new segment of a table, never given before.
// A table that this transaction creates has no id yet, and goes by 0.
// It is safe for concurrent use.
func (t *Txn) ObjectName(table uint64) string { return t.name(sweep.Tables, table, "parquet") }

func (t *Txn) name(folder string, table uint64, extension string) string {
	return sweep.Name(folder, table, t.writer.Name, t.id, t.objects.Add(1), extension)
}

// Commit returns nil, or an error that matches ErrRejected or ErrUnknown. Only
// after a rejection may it be called again. Once c has been submitted, cancelling
// ctx has no effect: Commit waits, for a bounded time, to report what really happened.
func (t *Txn) Commit(ctx context.Context, c catalog.Change) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		// Not a rejection: an earlier call may have committed the same objects.
		return fmt.Errorf("transaction %d has already ended", t.id)
	}
	err := t.submit(ctx, c)
	for errors.Is(err, catalog.ErrLabelsMoved) {
		err = t.submit(ctx, c)
	}
	if errors.Is(err, ErrUnknown) {
		t.w.holds.Doubt()
	}
	if !errors.Is(err, ErrRejected) {
		t.end()
	}
	return err
}

func (t *Txn) submit(ctx context.Context, c catalog.Change) error {
	commit, err := catalog.NewCommit(t.id, c)
	if err != nil {
		return commitlog.Reject(err)
	}
	if commit.Checked, err = t.w.checkLabels(ctx, &c); err != nil {
		return commitlog.Reject(err)
	}
	encoded, late, err := t.encode(ctx, commit)
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return commitlog.Reject(err)
	}
	if err = t.w.log.Commit(t.writer, encoded); err == nil && late {
		t.w.addStats(context.WithoutCancel(ctx), &c)
	}
	return err
}

// Close must follow Begin. It deletes nothing, but what was not committed is now for clean-up to take.
func (t *Txn) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.end()
}

func (t *Txn) end() {
	t.ended = true
	t.w.holds.End(t.id)
}
