package meta

import (
	"context"
	"errors"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/labels"
	"github.com/cistern-db/cistern/store"
)

type (
	// LoadState is how far a load has come.
	LoadState = catalog.LoadState
	// LoadStatus describes a load.
	LoadStatus = catalog.LoadStatus
)

// The states. A load that failed before it was prepared left no trace.
const (
	LoadUnknown  = catalog.LoadUnknown
	LoadPrepared = catalog.LoadPrepared
	LoadVisible  = catalog.LoadVisible
	LoadAborted  = catalog.LoadAborted
)

// LoadByLabel returns what became of the last load with a label in a database of state.
// For a label that was never used it seldom does I/O.
func (w *Warehouse) LoadByLabel(ctx context.Context, state *catalog.State, database uint64, label string) (LoadStatus, error) {
	db := state.DatabaseByID(database)
	if db == nil {
		return LoadStatus{}, nil
	}
	if status := db.RecentLabel(label); status.State != LoadUnknown {
		return status, nil
	}
	return w.labels.Find(ctx, state.Labels(), labels.ByLabel(database, label))
}

// LoadByID is LoadByLabel for the id of a two-phase load.
func (w *Warehouse) LoadByID(ctx context.Context, state *catalog.State, database uint64, id int64) (LoadStatus, error) {
	db := state.DatabaseByID(database)
	if db == nil {
		return LoadStatus{}, nil
	}
	if status := db.RecentLoad(id); status.State != LoadUnknown {
		return status, nil
	}
	return w.labels.Find(ctx, state.Labels(), labels.ByID(database, id))
}

// checkLabels refuses a change with a label that is used for good. The rest is for the catalog to decide.
func (w *Warehouse) checkLabels(ctx context.Context, c *catalog.Change) (checked catalog.Checked, _ error) {
	table, taken := c.NewLabels()
	if len(taken) == 0 {
		return checked, nil
	}
	defer w.Pin()()
	state := w.Latest()
	checked, err := w.checkLabelsIn(ctx, state, table, taken)
	if errors.Is(err, store.ErrNotFound) { // this node was away for longer than its lease
		if state, err = w.Snapshot(ctx); err == nil {
			return w.checkLabelsIn(ctx, state, table, taken)
		}
	}
	return checked, err
}

func (w *Warehouse) checkLabelsIn(ctx context.Context, state *catalog.State, table uint64, taken []string) (checked catalog.Checked, _ error) {
	t := state.TableByID(table)
	if t == nil {
		return checked, nil
	}
	for _, label := range taken {
		status, err := w.LoadByLabel(ctx, state, t.DatabaseID, label)
		if err != nil {
			return checked, err
		}
		if status.State == LoadVisible {
			return checked, status.Refuse(label)
		}
	}
	return catalog.Checked{Seq: state.Seq, Database: t.DatabaseID}, nil
}
