package be

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/ingest"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table"
)

const discardTimeout = 10 * time.Second

// Write implements api.Node.
func (n *Node) Write(ctx context.Context, req *api.WriteRequest) (api.LoadResult, error) {
	return n.write(ctx, target{req.Seq, req.Table, req.Label, req.User, req.Create},
		func(ctx context.Context, state *catalog.State, w *table.Writer) (counts ingest.Counts, err error) {
			if len(plan.Tables(req.Write.Rows)) > 0 {
				if err := n.bigLoads.take(ctx); err != nil {
					return counts, err
				}
			}
			err = n.run(ctx, exec.Options{}, req.Write.Rows, state, func(b *vector.Batch) error {
				counts.Total += int64(b.Len)
				return w.Write(ctx, b)
			})
			counts.Loaded = counts.Total
			return counts, err
		})
}

// Load implements api.Node.
func (n *Node) Load(ctx context.Context, req *api.LoadRequest, source io.Reader) (api.LoadResult, error) {
	return n.write(ctx, target{req.Seq, req.Table, req.Label, req.User, nil},
		func(ctx context.Context, state *catalog.State, w *table.Writer) (ingest.Counts, error) {
			body := &loadBody{ctx: ctx, source: source, places: n.bigLoads}
			counts, err := ingest.Run(ctx, body, req.Options, &state.TableByID(req.Table).Schema, rowWriter{w})
			if err != nil {
				return counts, err
			}
			return counts, body.finish()
		})
}

// target says where a write goes and whose it is.
type target struct {
	seq, table  uint64
	label, user string
	create      *api.NewTable // if set, in place of table
}

// find returns the table to write to. One that is yet to be created has no id.
func (to target) find(state *catalog.State) (*catalog.Table, error) {
	if to.create == nil {
		if t := state.TableByID(to.table); t != nil {
			return t, nil
		}
	} else if db := state.Database(to.create.Name.Database); db != nil {
		return &catalog.Table{DatabaseID: db.ID, Schema: to.create.Schema}, nil
	}
	return nil, catalog.ErrNoTable
}

func (to target) change(id int64, rows *catalog.Write, group string) catalog.Change {
	c := catalog.Change{User: to.user, Group: group}
	if t := to.create; t != nil {
		c.CreateTable = &catalog.CreateTable{Database: t.Name.Database, Name: t.Name.Name, Schema: t.Schema, Rows: rows}
	} else {
		c.Writes = &catalog.Writes{Tables: []*catalog.Write{rows}, Loads: []catalog.Load{{ID: id, Label: to.label}}}
	}
	return c
}

// filler writes the rows. Its context ends when the write does.
type filler func(context.Context, *catalog.State, *table.Writer) (ingest.Counts, error)

var errTableDropped = sqlerr.New(sqlerr.UnknownTable, "The table was dropped before the write could commit")

func (n *Node) write(ctx context.Context, to target, fill filler) (api.LoadResult, error) {
	n.loads.Add(1)
	defer n.loads.Add(-1)
	var result api.LoadResult
	err := n.transact(ctx, to, fill, &result)
	if err != nil {
		result.Loaded = 0
	}
	if used, ok := errors.AsType[*catalog.LabelUsedError](err); ok {
		result.TxnID, result.Duplicate = used.TxnID, true
		return result, nil
	}
	if errors.Is(err, catalog.ErrNoTable) || errors.Is(err, catalog.ErrNoDatabase) {
		return result, errTableDropped
	}
	if errors.Is(err, catalog.ErrTableExists) {
		return result, sqlerr.New(sqlerr.TableExists, "%v", err)
	}
	return result, err
}

func (n *Node) transact(ctx context.Context, to target, fill filler, result *api.LoadResult) (err error) {
	defer contain(&err)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	state, err := n.warehouse.SnapshotAt(ctx, to.seq)
	if err != nil {
		return err
	}
	t, err := to.find(state)
	if err != nil {
		return err
	}
	txn, err := n.warehouse.Begin(ctx)
	if err != nil {
		return err
	}
	defer txn.Close()
	result.TxnID = txn.ID()

	var named []string // what w may have uploaded; ours again once it is aborted
	mayBeCommitted := false
	defer func() {
		if !mayBeCommitted {
			n.discard(ctx, named)
		}
	}()
	w := table.NewWriter(n.storage, t.Schema.Columns, func() string {
		name := txn.ObjectName(t.ID)
		named = append(named, name)
		return name
	})
	defer w.Abort()

	began := time.Now()
	var segments []catalog.Segment
	if result.Counts, err = fill(ctx, state, w); err == nil {
		segments, err = w.Finish(ctx)
	}
	result.WriteTime = time.Since(began)
	if err != nil {
		return err
	}

	// A write with no rows commits too: it takes its label.
	began, mayBeCommitted = time.Now(), true
	var rows, size int64
	for _, s := range segments {
		rows, size = rows+s.Rows, size+s.Size
	}
	err = commit(ctx, txn, to.change(txn.ID(), &catalog.Write{Table: t.ID, Schema: t.Schema.Version, Added: rows, Bytes: size, Delta: &catalog.Delta{Add: segments}, Stats: w.Stats().Beyond(t.Stats())}, n.config.Group))
	result.CommitTime = time.Since(began)
	if errors.Is(err, meta.ErrRejected) {
		mayBeCommitted = false
	} else if err != nil {
		err = fmt.Errorf("%w: %w", api.ErrOutcomeUnknown, err)
	}
	return err
}

// commit turns a panic into an error that is no rejection.
func commit(ctx context.Context, txn *meta.Txn, change catalog.Change) (err error) {
	defer contain(&err)
	return txn.Commit(ctx, change)
}

// discard deletes objects that no commit names or ever will.
func (n *Node) discard(ctx context.Context, names []string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), discardTimeout)
	defer cancel()
	for i, name := range names {
		if err := n.bucket.Delete(ctx, name); err != nil {
			slog.Warn("a failed write left unused objects in the store", "objects", len(names)-i, "error", err)
			return
		}
	}
}

type rowWriter struct{ *table.Writer }

func (w rowWriter) WriteRows(ctx context.Context, seq int, rows *table.Rows) error {
	return w.WriteGroup(ctx, seq, rows.Columns)
}

func (n *Node) End(context.Context, *api.EndRequest) error {
	return sqlerr.Unsupported("A transaction")
}
func (n *Node) CommitPrepared(context.Context, *api.PreparedRequest) error { return api.ErrNotPrepared }
func (n *Node) Maintain(context.Context, *api.MaintainRequest) error {
	return sqlerr.Unsupported("Maintenance")
}
