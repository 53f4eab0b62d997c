package write

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/draft"
)

const (
	// patience is how often a write may be overtaken before it takes its tables' turns.
	patience       = 2
	discardTimeout = 10 * time.Second
)

// Job is the objects of one write and its attempts to commit them. Only its Outputs
// are for concurrent use.
type Job struct {
	engine *Engine
	txn    *meta.Txn
	unpin  func()
	losses int
	turns  []func() // releases

	mu    sync.Mutex
	named map[string]bool // what it may have uploaded, and no commit names
}

// Begin starts a job. All that can be read from a state that is taken afterwards stays until End.
func (e *Engine) Begin(ctx context.Context) (*Job, error) {
	txn, err := e.Warehouse.Begin(ctx)
	if err != nil {
		return nil, err
	}
	return &Job{engine: e, txn: txn, unpin: e.Warehouse.Pin(), named: map[string]bool{}}, nil
}

// Output is where j's segments for a table go.
func (j *Job) Output(table uint64) draft.Output {
	return draft.Output{Storage: j.engine.Storage, NewName: func() string {
		name := j.txn.ObjectName(table)
		j.mu.Lock()
		defer j.mu.Unlock()
		j.named[name] = true
		return name
	}}
}

// End deletes the objects that no commit names or ever will. No upload may be running.
func (j *Job) End() {
	for _, release := range j.turns {
		release()
	}
	defer j.unpin()
	defer j.txn.Close()
	if len(j.named) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), discardTimeout)
	defer cancel()
	for name := range j.named {
		if err := j.engine.Bucket.Delete(ctx, name); err != nil {
			slog.Warn("a write left unused objects for clean-up", "objects", len(j.named), "error", err)
			return
		}
		delete(j.named, name)
	}
}

// Lose notes that j was overtaken on some tables. One that keeps losing waits for their turns.
func (j *Job) Lose(ctx context.Context, tables ...uint64) error {
	if j.losses++; j.losses < patience || j.turns != nil {
		return context.Cause(ctx)
	}
	if err := j.engine.Settle(ctx); err != nil {
		return err
	}
	store.Hurry(ctx) // other groups wait for a turn, so its holder must not wait under an IO limit
	for _, id := range slices.Sorted(slices.Values(tables)) {
		release, err := j.engine.Warehouse.TakeTurn(ctx, id)
		if err != nil {
			return err
		}
		j.turns = append(j.turns, release)
	}
	_, err := j.engine.Warehouse.Snapshot(ctx) // the last holder's commit may not have arrived
	return err
}

// Latest lets those go first who have the turn of one of some tables, and returns the newest state.
func (j *Job) Latest(ctx context.Context, tables ...uint64) (*catalog.State, error) {
	for i := 0; i < len(tables) && j.turns == nil; i++ {
		if err := j.engine.Warehouse.AwaitTurn(ctx, tables[i]); err != nil {
			return nil, err
		}
	}
	return j.engine.Warehouse.Latest(), nil
}

// Commit commits what build makes of the newest state, again and again while that is overtaken on
// one of some tables. An error that is not api.ErrOutcomeUnknown means that nothing was committed.
func (j *Job) Commit(ctx context.Context, tables []uint64, build func(*catalog.State) (catalog.Change, error)) error {
	for {
		state, err := j.Latest(ctx, tables...)
		if err != nil {
			return err
		}
		change, err := build(state)
		if err != nil {
			return err
		}
		if err = j.send(ctx, change); !errors.Is(err, catalog.ErrStale) {
			return err
		}
		if err := j.Lose(ctx, tables...); err != nil {
			return err
		}
	}
}

func (j *Job) send(ctx context.Context, change catalog.Change) error {
	change.Group = j.engine.Group
	err := func() (err error) {
		defer table.Contain(&err) // a panic is no rejection
		return j.txn.Commit(ctx, change)
	}()
	if errors.Is(err, meta.ErrRejected) {
		return err
	}
	for _, w := range change.AllWrites() {
		for s := range w.Delta.Segments {
			delete(j.named, s.Name)
		}
	}
	if err != nil {
		return fmt.Errorf("%w: %w", api.ErrOutcomeUnknown, err)
	}
	return nil
}

// Edits returns what has happened to a table since an earlier version.
func (e *Engine) Edits(ctx context.Context, t *catalog.Table, since uint64) (edits []*catalog.Edit, _ error) {
	for edit, err := range e.Warehouse.Edits(ctx, t, since) {
		if err != nil {
			return nil, err
		}
		edits = append(edits, edit)
	}
	return edits, nil
}
