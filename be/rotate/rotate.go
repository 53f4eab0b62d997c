// Package rotate adds and drops the partitions that tables' properties call for as time passes.
package rotate

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/partition"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/store"
)

const (
	job = "partitions"
	// A round in which nothing is due does no I/O, so rounds can be frequent.
	every = 5 * time.Second
)

// Rotator does the work on one node.
type Rotator struct {
	Warehouse *meta.Warehouse
	Maintain  func(context.Context, *api.MaintainRequest) error
}

// Start runs rounds until stop, which waits for the one in progress.
func (r Rotator) Start() (stop func()) {
	ctx, cancel := context.WithCancel(store.Duty(context.Background()))
	done := make(chan struct{})
	go func() {
		defer close(done)
		for tick := time.Tick(every); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			if err := r.Round(ctx, time.Now()); err != nil && ctx.Err() == nil {
				slog.Warn("partitions are overdue", "error", err)
			}
		}
	}()
	return func() { cancel(); <-done }
}

// Round does all that is due at a time, unless another node is at it.
func (r Rotator) Round(ctx context.Context, now time.Time) error {
	var due []uint64
	for _, db := range r.Warehouse.Latest().Databases() {
		for _, t := range db.Tables() {
			if add, drop := partition.Due(&t.Schema, now); add != nil || drop != nil {
				due = append(due, t.ID)
			}
		}
	}
	if due == nil {
		return nil
	}
	release, ok, err := r.Warehouse.Claim(ctx, job)
	if !ok || err != nil {
		return err
	}
	defer release()
	for _, id := range due { // drops first, since they make room
		err = errors.Join(err, r.step(ctx, id, now, r.drop), r.step(ctx, id, now, r.add))
	}
	return err
}

type task struct {
	state *catalog.State
	table *catalog.Table
	add   []types.Partition
	drop  []string
}

// step decides on a new snapshot. If the table is altered before the commit, the next round decides again.
func (r Rotator) step(ctx context.Context, id uint64, now time.Time, do func(context.Context, task) error) error {
	defer r.Warehouse.Pin()()
	state, err := r.Warehouse.Snapshot(ctx)
	if err != nil || state.TableByID(id) == nil {
		return err
	}
	t := task{state: state, table: state.TableByID(id)}
	t.add, t.drop = partition.Due(&t.table.Schema, now)
	if err := do(ctx, t); err != nil && !errors.Is(err, catalog.ErrStale) && !errors.Is(err, api.ErrReplan) {
		return fmt.Errorf("%s: %w", state.NameOf(t.table), err)
	}
	return nil
}

func (r Rotator) drop(ctx context.Context, t task) error {
	if t.drop == nil {
		return nil
	}
	return r.Maintain(ctx, &api.MaintainRequest{Seq: t.state.Seq, Table: t.table.ID, Task: api.DropPartitions, Partitions: t.drop})
}

func (r Rotator) add(ctx context.Context, t task) error {
	if t.add == nil {
		return nil
	}
	action := t.state.Alter(t.table, t.table.Schema)
	action.Add = t.add
	return r.Warehouse.Commit(ctx, catalog.Change{AlterTable: action})
}
