package write

import (
	"context"
	"sync"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/draft"
	"github.com/cistern-db/cistern/table/merge"
)

// intake takes the rows of one write as an ingest.Writer does, and applies them to a work.
type intake struct {
	engine *Engine
	table  *catalog.Table
	rule   *merge.Rule
	// open returns the work, which nothing needs before the first rows that do not stay in memory.
	open func(context.Context) (*work, error)
	// mayShare lets a write that proves small keep its rows, to share a commit with others.
	mayShare bool
	// inputOnly leaves the rows of a keyed table unmerged.
	inputOnly bool

	numbers numbers
	counts  draft.Counts

	mu    sync.Mutex
	turns map[int]chan struct{} // by seq; closed when those before it are done
	kept  *table.Rows           // the first rows, while they are all
	work  *work
	// direct takes rows that need neither a search nor a partition, on every core.
	direct *table.Writer
}

// turn returns the channel of a seq.
func (in *intake) turn(seq int) chan struct{} {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.turns == nil {
		in.turns = map[int]chan struct{}{}
	}
	if in.turns[seq] == nil {
		in.turns[seq] = make(chan struct{})
	}
	return in.turns[seq]
}

// WriteRows implements ingest.Writer.
func (in *intake) WriteRows(ctx context.Context, seq int, rows *table.Rows) (err error) {
	if seq > 0 {
		select {
		case <-in.turn(seq):
			in.mu.Lock()
			delete(in.turns, seq)
			in.mu.Unlock()
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if rows, err = in.take(ctx, seq, rows); err != nil {
		return err // and no later rows get their turn
	}
	close(in.turn(seq + 1))
	if rows == nil {
		return nil
	}
	return in.direct.WriteGroup(ctx, seq, rows.Columns)
}

// take does the part that goes in order, and returns rows that are left for in.direct.
func (in *intake) take(ctx context.Context, seq int, rows *table.Rows) (_ *table.Rows, err error) {
	if in.rule.Kind != plan.Update { // there a NULL is an error
		if rows, err = in.engine.number(ctx, in.table, rows, &in.numbers); err != nil {
			return nil, err
		}
	}
	if seq == 0 && in.mayShare && rows.Size() <= smallBytes {
		in.kept = rows.Clone()
		return nil, nil
	}
	if in.work == nil {
		if err := in.start(ctx, seq > 0 || rows.Size() > smallBytes); err != nil {
			return nil, err
		}
	}
	if kept := in.kept; kept != nil {
		if in.kept = nil; in.direct == nil {
			err = in.apply(ctx, kept)
		} else {
			in.counts.Affected += int64(kept.Len())
			err = in.direct.WriteGroup(ctx, 0, kept.Columns)
		}
		if err != nil {
			return nil, err
		}
	}
	if in.direct != nil {
		in.counts.Affected += int64(rows.Len())
		return rows, nil
	}
	return nil, in.apply(ctx, rows)
}

func (in *intake) start(ctx context.Context, large bool) (err error) {
	if in.work, err = in.open(ctx); err != nil {
		return err
	}
	schema := &in.table.Schema
	if in.work.rule != nil && (needsInput(in.rule, schema) || in.inputOnly && schema.Keyed()) {
		in.work.input = draft.NewInput(in.work.Output, schema, in.rule, nil)
	}
	if large && !schema.Keyed() && schema.Partitioning == nil {
		in.direct = table.NewWriter(in.engine.Storage, schema.Columns, nil, in.work.NewName)
	}
	if in.rule.Kind == plan.Overwrite {
		return in.work.Clear(ctx, in.rule.Partitions)
	}
	return nil
}

func (in *intake) apply(ctx context.Context, rows *table.Rows) error {
	w := in.work
	if w.input != nil {
		if err := w.input.Add(ctx, rows); err != nil || in.inputOnly {
			return err
		}
	}
	counts, err := w.Apply(ctx, rows, in.rule)
	if err != nil {
		return err
	}
	in.counts.Affected, in.counts.Unchanged = in.counts.Affected+counts.Affected, in.counts.Unchanged+counts.Unchanged
	return w.Relieve(ctx)
}

// finish follows the last rows. Then either in.work or in.kept has them all.
func (in *intake) finish(ctx context.Context) error {
	switch {
	case in.work == nil && in.mayShare:
		if in.kept == nil {
			in.kept = new(table.Rows)
		}
		return nil
	case in.work == nil:
		if err := in.start(ctx, false); err != nil {
			return err
		}
	case in.direct != nil:
		segments, err := in.direct.Finish(ctx)
		if err != nil {
			return err
		}
		in.work.Adopt(segments, in.direct.Stats(), nil)
	}
	in.work.numbered = max(in.work.numbered, in.numbers.brought)
	return nil
}

// abort stops the uploads. It is harmless after finish.
func (in *intake) abort() {
	if in.direct != nil {
		in.direct.Abort()
	}
}
