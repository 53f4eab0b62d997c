package write

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/table/draft"
	"github.com/cistern-db/cistern/table/merge"
)

// single is a write that commits by itself.
type single struct {
	engine  *Engine
	load    catalog.Load
	earlier []int64 // the ids of its earlier attempts
	result  *api.LoadResult
	job     *Job // nil until needed
}

// begin gives the write its id, and returns its table.
func (s *single) begin(ctx context.Context, state *catalog.State, id uint64) (t *catalog.Table, err error) {
	if t, err = find(state, id); err != nil {
		return nil, err
	}
	// A write that holds its label already goes on, to count its rows.
	if err := s.forgive(s.engine.checkLabel(ctx, state, t, s.load.Label)); err != nil {
		return nil, err
	}
	if s.load.ID == 0 {
		s.load.ID, err = s.engine.Warehouse.NewID(ctx)
	}
	s.result.TxnID = s.load.ID
	return t, err
}

// forgive takes the use of the label by an earlier attempt for success.
func (s *single) forgive(err error) error {
	if used, ok := errors.AsType[*catalog.LabelUsedError](err); ok && slices.Contains(s.earlier, used.TxnID) {
		s.result.TxnID = used.TxnID
		return nil
	}
	return err
}

func (s *single) end() {
	if s.job != nil {
		s.job.End()
	}
}

func (s *single) intake(t *catalog.Table, rule *merge.Rule, blind bool) *intake {
	return &intake{engine: s.engine, table: t, rule: rule, open: func(ctx context.Context) (_ *work, err error) {
		if s.job == nil {
			if s.job, err = s.engine.Begin(ctx); err != nil {
				return nil, err
			}
		}
		w := &work{Draft: draft.New(s.job.Output(t.ID), t)}
		if blind {
			w.rule = rule
		}
		return w, nil
	}}
}

// run has fill write all rows, and notes in result what they did.
func (in *intake) run(ctx context.Context, result *api.LoadResult, fill func(*intake) error) error {
	defer in.abort()
	began := time.Now()
	err := fill(in)
	if err == nil {
		err = in.finish(ctx)
	}
	result.WriteTime += time.Since(began)
	result.Affected, result.Unchanged, result.FirstNumber = in.counts.Affected, in.counts.Unchanged, in.numbers.first
	return err
}

func (s *single) timed(commit func() error) error {
	began := time.Now()
	err := commit()
	s.result.CommitTime += time.Since(began)
	return err
}

// commit follows fill. A write with no rows commits too: it takes its label.
func (s *single) commit(ctx context.Context, in *intake) error {
	return s.timed(func() error {
		if in.kept == nil {
			return s.forgive(s.job.commit(ctx, s.load.User, []catalog.Load{s.load}, in.work))
		}
		shared := &small{load: s.load, schema: &in.table.Schema, rows: in.kept, rule: in.rule, numbered: in.numbers.brought}
		err := s.forgive(s.engine.share(ctx, in.table.ID, shared))
		if err == nil {
			s.result.Affected, s.result.Unchanged = shared.counts.Affected, shared.counts.Unchanged
		}
		return err
	})
}
