package write

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/draft"
	"github.com/cistern-db/cistern/table/merge"
)

var errForgotten = sqlerr.New(sqlerr.Conflict, "The transaction was rolled back, because its compute node lost it; try restarting transaction")

// transaction is the drafts of several statements, on one snapshot.
type transaction struct {
	engine *Engine
	id     int64
	idle   *time.Timer

	mu    sync.Mutex // held by a statement, and to end it
	job   *Job       // nil once it has ended
	state *catalog.State
	works map[uint64]*work
	user  string
}

// enter returns a transaction, locked, which it opens if that is asked for.
func (e *Engine) enter(ctx context.Context, txn api.Txn, seq uint64) (_ *transaction, err error) {
	e.mu.Lock()
	t := e.transactions[txn.ID]
	e.mu.Unlock()
	if t != nil {
		if t.mu.Lock(); t.job != nil {
			t.idle.Stop()
			return t, nil
		}
		t.mu.Unlock()
	}
	if !txn.Opens {
		return nil, errForgotten
	}
	t = &transaction{engine: e, id: txn.ID, works: map[uint64]*work{}}
	if t.job, err = e.Begin(ctx); err != nil {
		return nil, err
	}
	if t.state, err = e.Warehouse.StateAt(ctx, seq); err != nil {
		t.job.End()
		return nil, err
	}
	t.mu.Lock()
	t.idle = time.AfterFunc(api.TxnIdle, t.expire)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.transactions[txn.ID] = t
	return t, nil
}

func (t *transaction) leave() {
	if t.job != nil {
		t.idle.Reset(api.TxnIdle)
	}
	t.mu.Unlock()
}

// expire rolls t back, unless a statement is running.
func (t *transaction) expire() {
	if t.mu.TryLock() {
		defer t.mu.Unlock()
		t.end()
	}
}

func (t *transaction) end() {
	if t.job == nil {
		return
	}
	t.idle.Stop()
	t.job.End()
	t.job = nil
	t.engine.mu.Lock()
	defer t.engine.mu.Unlock()
	delete(t.engine.transactions, t.id)
}

// Transactions returns how many are open.
func (e *Engine) Transactions() int {
	e.mu.Lock()
	defer e.mu.Unlock()
	return len(e.transactions)
}

func (e *Engine) rollBackAll() {
	e.mu.Lock()
	open := slices.Collect(maps.Values(e.transactions))
	e.mu.Unlock()
	for _, t := range open {
		t.expire()
	}
}

// tables returns what a statement reads.
func (t *transaction) tables(ctx context.Context, root plan.Node) (*Tables, error) {
	tables := &Tables{engine: t.engine, state: t.state}
	for _, id := range plan.Tables(root) {
		if w := t.works[id]; w != nil {
			if err := tables.show(ctx, w.Clone()); err != nil {
				return nil, err
			}
		}
	}
	return tables, nil
}

// Read calls read with the tables that a query sees.
func (e *Engine) Read(ctx context.Context, req *api.QueryRequest, read func(*Tables) error) error {
	if req.Txn.ID == 0 {
		defer e.Warehouse.Pin()()
		state, err := e.Warehouse.StateAt(ctx, req.Seq)
		if err != nil {
			return err
		}
		return read(&Tables{engine: e, state: state})
	}
	t, err := e.enter(ctx, req.Txn, req.Seq)
	if err != nil {
		return err
	}
	defer t.leave()
	tables, err := t.tables(ctx, req.Plan)
	if err != nil {
		return err
	}
	return read(tables)
}

// within runs a statement on a copy of its table's draft, which the transaction takes if it succeeds.
func (e *Engine) within(ctx context.Context, s statementIn, result *api.LoadResult, fill func(*transaction, *intake) error) error {
	t, err := e.enter(ctx, s.txn, s.seq)
	if err != nil {
		return err
	}
	defer t.leave()
	stored, err := find(t.state, s.table)
	if err != nil {
		return err
	}
	w := &work{Draft: draft.New(t.job.Output(s.table), stored)}
	if before := t.works[s.table]; before != nil {
		w.Draft, w.numbered = before.Clone(), before.numbered
	}
	in := &intake{engine: e, table: stored, rule: s.rule, open: func(context.Context) (*work, error) { return w, nil }}
	if err := in.run(ctx, result, func(in *intake) error { return fill(t, in) }); err != nil {
		return err
	}
	if err := t.settle(ctx, w); err != nil {
		return err
	}
	if result.TxnID = t.id; result.Affected+result.Unchanged > 0 || s.rule.Kind == plan.Overwrite {
		t.works[s.table], t.user = w, s.user
	}
	return nil
}

// statementIn says where a statement of a transaction writes, and how.
type statementIn struct {
	txn        api.Txn
	seq, table uint64
	user       string
	rule       *merge.Rule
}

// settle bounds the memory of all drafts together, with w in place of its table's.
func (t *transaction) settle(ctx context.Context, w *work) error {
	if err := w.Settle(ctx); err != nil {
		return err
	}
	held, largest := w.Held(), w
	for id, other := range t.works {
		if id != w.Table().ID {
			if held += other.Held(); other.Held() > largest.Held() {
				largest = other
			}
		}
	}
	if held > draft.MaxHeld {
		return largest.Flush(ctx)
	}
	return nil
}

// End does what api.Node does.
func (e *Engine) End(ctx context.Context, req *api.EndRequest) (err error) {
	defer table.Contain(&err)
	if req.Ending == api.KeepAlive {
		return e.keepAlive(req.Txn)
	}
	t, err := e.enter(ctx, api.Txn{ID: req.Txn}, 0)
	if err != nil {
		if req.Ending == api.RollBack {
			return nil
		}
		return err
	}
	defer t.leave()
	defer t.end()
	if req.Ending == api.RollBack || len(t.works) == 0 {
		return nil
	}
	err = t.job.commit(ctx, t.user, nil, slices.Collect(maps.Values(t.works))...)
	if errors.Is(err, draft.ErrConflict) || errors.Is(err, draft.ErrAltered) || errors.Is(Explain(err), errTableDropped) {
		return sqlerr.New(sqlerr.Conflict, "Deadlock found when trying to get lock; try restarting transaction: it was rolled back, because %v", err)
	}
	return Explain(err)
}

func (e *Engine) keepAlive(id int64) error {
	e.mu.Lock()
	t := e.transactions[id]
	e.mu.Unlock()
	if t == nil {
		return errForgotten
	}
	if t.mu.TryLock() { // otherwise a statement keeps it alive
		t.leave()
	}
	return nil
}
