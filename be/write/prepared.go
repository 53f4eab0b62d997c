package write

import (
	"context"
	"slices"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/draft"
	"github.com/cistern-db/cistern/table/merge"
)

// prepare stores the rows unmerged, in the draft's segments or, for a keyed table, in the input's.
func (s *single) prepare(ctx context.Context, w *work, lasts time.Duration) error {
	if err := w.Flush(ctx); err != nil {
		return err
	}
	return s.job.Commit(ctx, nil, func(state *catalog.State) (change catalog.Change, err error) {
		t, err := find(state, w.Table().ID)
		if err != nil {
			return change, err
		}
		p := &catalog.Prepared{
			ID: s.load.ID, Table: t.ID, Label: s.load.Label, User: s.load.User, Deadline: time.Now().Add(lasts).UTC(),
			Schema: w.Table().Schema, Partial: w.rule.Partial, MustExist: w.rule.MustExist,
		}
		if w.input == nil {
			if err := s.engine.rebase(ctx, w, state); err != nil {
				return change, err
			}
			p.Schema, p.Rows = t.Schema, w.write()
		} else {
			p.Rows, err = w.stage(ctx, t)
		}
		p.Schema.Partitioning = nil // no more than the columns are needed, and it may be long
		return catalog.Change{Prepare: p, User: s.load.User}, err
	})
}

// stage makes w's input durable. So that the second phase does not fail where the
// first could have, rows that might not fit t are merged once on trial.
func (w *work) stage(ctx context.Context, t *catalog.Table) (*catalog.Write, error) {
	if w.rule.Partial || t.Schema.Model == types.Aggregate || t.Schema.Version != w.Table().Schema.Version {
		if err := draft.New(w.Output, t).Replay(ctx, w.input); err != nil {
			return nil, err
		}
	}
	segments, err := w.input.Flush(ctx)
	return &catalog.Write{Table: t.ID, Schema: t.Schema.Version, Delta: &catalog.Delta{Add: segments}, Numbered: w.numbered}, err
}

// CommitPrepared merges and commits a load that any node has prepared.
func (e *Engine) CommitPrepared(ctx context.Context, req *api.PreparedRequest) (err error) {
	defer func() { err = Explain(err) }()
	defer table.Contain(&err)
	j, err := e.Begin(ctx)
	if err != nil {
		return err
	}
	defer j.End()
	state, err := e.Warehouse.SnapshotAt(ctx, req.Seq)
	if err != nil {
		return err
	}
	p := state.Prepared(req.ID)
	if p == nil {
		return api.ErrNotPrepared
	}
	t, err := find(state, p.Table)
	if err != nil {
		return err
	}
	w, err := j.resume(ctx, p, t)
	if err != nil {
		return err
	}
	return j.commit(ctx, p.User, []catalog.Load{{ID: p.ID, Label: p.Label, User: p.User, Prepared: true}}, w)
}

// resume applies a prepared load to t. Rows whose partition has been dropped since go the way of that partition.
func (j *Job) resume(ctx context.Context, p *catalog.Prepared, t *catalog.Table) (*work, error) {
	out := j.Output(t.ID)
	delta, err := (&catalog.Edit{Delta: p.Rows.Delta, Stored: p.Rows.Stored}).Load(ctx, out.Fetch)
	if err != nil {
		return nil, err
	}
	w := &work{Draft: draft.New(out, t), rule: &merge.Rule{Partial: p.Partial, MustExist: p.MustExist, Promised: true}, numbered: p.Rows.Numbered}
	w.DropHomeless = true
	_, changed := t.Schema.Partitioning.Holding(p.Rows.Partitions)
	if !t.Schema.Keyed() && changed == nil && table.Serves(&p.Schema, &t.Schema) {
		w.Adopt(slices.Clone(delta.Add), p.Rows.Stats, p.Rows.Partitions)
		return w, nil
	}
	input := draft.NewInput(out, &p.Schema, w.rule, delta.Add)
	if needsInput(w.rule, &t.Schema) {
		w.input = input
	}
	return w, w.Replay(ctx, input)
}
