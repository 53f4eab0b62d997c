// Package write carries loads, statements and transactions from their rows to a
// commit. Each works on a draft with no lock held, and is rebased if it is overtaken:
//
//	appends to a table without keys   need only their schema and label checked
//	upserts and deletes by key        delete the newer rows of their keys
//	other writes by key               merge the keys that collided again
//	writes that read                  fail if what they write has changed, and
//	                                  outside a transaction run again
//
// Small writes to one table share their files and their commit.
package write

import (
	"context"
	"errors"
	"sync"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/draft"
)

// Config is what an Engine needs of its node.
type Config struct {
	Warehouse *meta.Warehouse
	Storage   table.Storage
	Bucket    store.Bucket
	Group     string
	Spill     spill.Disk
	// Run runs a query within the node's memory, together with the others of the tables' Share.
	Run func(ctx context.Context, root plan.Node, tables *Tables, emit func(*vector.Batch) error) error
	// Admit waits until the node has the memory for a large statement, which keeps it until ctx ends.
	Admit func(ctx context.Context) error
	// Settle waits until the node has made up for the IO of earlier writes that had a turn.
	Settle func(ctx context.Context) error
}

// Engine runs a node's writes. It is safe for concurrent use.
type Engine struct {
	Config
	ctx     context.Context // ends at Close
	cancel  context.CancelCauseFunc
	workers sync.WaitGroup

	mu           sync.Mutex
	lanes        map[uint64]*lane
	counters     map[uint64]*counter
	transactions map[int64]*transaction
}

// New returns an Engine.
func New(config Config) *Engine {
	e := &Engine{Config: config, lanes: map[uint64]*lane{}, counters: map[uint64]*counter{}, transactions: map[int64]*transaction{}}
	e.ctx, e.cancel = context.WithCancelCause(context.Background())
	return e
}

// Close rolls back the open transactions. Calls must have ended.
func (e *Engine) Close() {
	e.cancel(errors.New("the node is shutting down"))
	e.rollBackAll()
	e.workers.Wait()
}

var errTableDropped = sqlerr.New(sqlerr.UnknownTable, "The table was dropped before the write could commit")

func find(state *catalog.State, id uint64) (*catalog.Table, error) {
	if t := state.TableByID(id); t != nil {
		return t, nil
	}
	return nil, errTableDropped
}

// checkLabel spares a write its work if the label is used. The commit makes the check that counts.
func (e *Engine) checkLabel(ctx context.Context, state *catalog.State, t *catalog.Table, label string) error {
	if label == "" {
		return nil
	}
	status, err := e.Warehouse.LoadByLabel(ctx, state, t.DatabaseID, label)
	if err != nil {
		return err
	}
	return status.Refuse(label)
}

// conclude turns the end of a write into what api.Node promises.
func conclude(result api.LoadResult, err error) (api.LoadResult, error) {
	if err != nil {
		result.Loaded, result.Affected, result.Unchanged, result.FirstNumber = 0, 0, 0, 0
	}
	if used, ok := errors.AsType[*catalog.LabelUsedError](err); ok {
		result.TxnID, result.Duplicate, result.Prepared = used.TxnID, true, used.Prepared
		return result, nil
	}
	return result, Explain(err)
}

// Explain words an error of the catalog or of a draft for a front end.
func Explain(err error) error {
	switch {
	case err == nil || errors.Is(err, api.ErrOutcomeUnknown):
		return err
	case errors.Is(err, catalog.ErrNoTable) || errors.Is(err, catalog.ErrNoDatabase):
		return errTableDropped
	case errors.Is(err, catalog.ErrTableExists):
		return sqlerr.New(sqlerr.TableExists, "%v", err)
	case errors.Is(err, catalog.ErrNotPrepared):
		return api.ErrNotPrepared
	case errors.Is(err, draft.ErrAltered):
		return api.ErrReplan
	}
	return err
}
