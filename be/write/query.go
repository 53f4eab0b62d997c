package write

import (
	"context"
	"slices"

	"github.com/cistern-db/cistern/cache/place"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/merge"
)

// query is the part of a statement that yields its rows.
type query struct {
	engine   *Engine
	rule     *merge.Rule
	nodes    []string // that run it together
	admitted bool
}

func (q *query) tablesAt(state *catalog.State) *Tables {
	return &Tables{engine: q.engine, state: state, Share: place.Share{Nodes: q.nodes}}
}

// run feeds the rows to an intake.
func (q *query) run(ctx context.Context, tables *Tables, in *intake) error {
	if q.rule.Kind < plan.Update {
		return q.gather(ctx, tables, func(seq int, group []*vector.Vector) error {
			return in.WriteRows(ctx, seq, &table.Rows{Columns: group})
		})
	}
	if err := in.start(ctx, false); err != nil {
		return err
	}
	if err := tables.show(ctx, in.work.Draft); err != nil {
		return err
	}
	if q.rule.Kind == plan.Update {
		return q.update(ctx, tables, in)
	}
	return q.gather(ctx, tables, func(_ int, group []*vector.Vector) error {
		first, err := in.work.Delete(ctx, group[0], true)
		if in.counts.Affected += int64(len(first)); err != nil {
			return err
		}
		return in.work.Relieve(ctx)
	})
}

// gather passes on the rows in groups. A statement that proves large waits for its memory.
func (q *query) gather(ctx context.Context, tables *Tables, pass func(seq int, group []*vector.Vector) error) error {
	var columns []types.Column
	for _, c := range q.rule.Rows.Output() {
		columns = append(columns, types.Column{Type: c.Type})
	}
	groups, size := table.NewGatherer(columns, pass), 0
	err := q.engine.Run(ctx, q.rule.Rows, tables, func(b *vector.Batch) error {
		if !q.admitted {
			if size += (&table.Rows{Columns: b.Columns}).Size(); size > batchBytes {
				if err := q.engine.Admit(ctx); err != nil {
					return err
				}
				q.admitted = true
			}
		}
		return groups.Add(b)
	})
	if err != nil {
		return err
	}
	return groups.Flush()
}

// update deletes the old rows and adds the new ones. If keys move, all old rows go
// first, so that a row may take the key that another is leaving.
func (q *query) update(ctx context.Context, tables *Tables, in *intake) error {
	schema := &in.table.Schema
	width, seq := len(schema.Columns), 0
	add := func(group []*vector.Vector) error {
		seq++
		return in.WriteRows(ctx, seq-1, &table.Rows{Columns: group})
	}
	var later *spill.Writer
	if q.rule.MovesKeys && schema.Keyed() {
		columns := make([]types.Type, width)
		for i, c := range schema.Columns {
			columns[i] = c.Type
		}
		later = spill.NewWriter(q.engine.Spill, columns)
		defer later.Close()
	}
	var changed, matched int64
	err := q.gather(ctx, tables, func(_ int, group []*vector.Vector) error {
		first, err := in.work.Delete(ctx, group[width], later != nil)
		if err != nil || len(first) == 0 {
			return err
		}
		for _, row := range first {
			changed += group[width+1].Int(int(row))
		}
		matched += int64(len(first))
		rows := slices.Clip(group[:width])
		if len(first) < rows[0].Len {
			rows = table.Take(rows, first)
		}
		if later != nil {
			return later.Write(&vector.Batch{Columns: rows, Len: len(first)})
		}
		return add(rows)
	})
	if err == nil && later != nil {
		err = replay(later, add)
	}
	in.counts.Affected, in.counts.Unchanged = changed, matched-changed
	return err
}

func replay(w *spill.Writer, add func([]*vector.Vector) error) error {
	run, err := w.Finish()
	if err != nil {
		return err
	}
	defer run.Close()
	for b, err := range run.Batches() {
		if err == nil {
			err = add(b.Columns)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
