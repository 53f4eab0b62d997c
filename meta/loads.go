package meta

import (
	"context"

	"github.com/cistern-db/cistern/meta/catalog"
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
	return state.DatabaseByID(database).RecentLabel(label), nil
}

// LoadByID is LoadByLabel for the id of a two-phase load.
func (w *Warehouse) LoadByID(ctx context.Context, state *catalog.State, database uint64, id int64) (LoadStatus, error) {
	return state.DatabaseByID(database).RecentLoad(id), nil
}
