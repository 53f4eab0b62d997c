package write

import (
	"context"
	"errors"
	"slices"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/draft"
	"github.com/cistern-db/cistern/table/merge"
)

// Write runs a statement, as api.Node does.
func (e *Engine) Write(ctx context.Context, req *api.WriteRequest) (api.LoadResult, error) {
	var result api.LoadResult
	err := e.write(ctx, req, &result)
	result.Total, result.Loaded = result.Affected, result.Affected
	return conclude(result, err)
}

func (e *Engine) write(ctx context.Context, req *api.WriteRequest, result *api.LoadResult) (err error) {
	defer table.Contain(&err)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	q := &query{engine: e, rule: &merge.Rule{Write: req.Write}, nodes: req.Nodes}
	if req.Txn.ID != 0 {
		return e.within(ctx, statementIn{req.Txn, req.Seq, req.Table, req.User, q.rule}, result, func(t *transaction, in *intake) error {
			tables, err := t.tables(ctx, q.rule.Rows)
			if err != nil {
				return err
			}
			return q.run(ctx, tables, in)
		})
	}
	s := &single{engine: e, load: catalog.Load{ID: req.Attempt.ID, Label: req.Label, User: req.User}, earlier: req.Attempt.Earlier, result: result}
	defer s.end()
	defer e.Warehouse.Pin()()
	planned, err := e.Warehouse.StateAt(ctx, req.Seq)
	if err != nil {
		return err
	}
	if req.Create != nil {
		return s.create(ctx, planned, req.Create, q)
	}
	if _, err := s.begin(ctx, planned, req.Table); err != nil {
		return err
	}
	reads := plan.Tables(req.Write.Rows)
	for state := planned; ; {
		if err = s.attempt(ctx, state, req.Table, slices.Contains(reads, req.Table), q); !errors.Is(err, draft.ErrConflict) {
			return err
		}
		// Whoever conflicts once is likely to again, and to run again costs more than to wait.
		s.job.losses = patience
		if err := s.job.Lose(ctx, req.Table); err != nil {
			return err
		}
		if state, err = s.job.Latest(ctx); err != nil {
			return err
		}
		for _, id := range append(reads, req.Table) {
			if t := state.TableByID(id); t == nil || t.Schema.Version != planned.TableByID(id).Schema.Version {
				return api.ErrReplan
			}
		}
	}
}

// attempt runs the statement on one snapshot, and commits it unless that has been overtaken.
func (s *single) attempt(ctx context.Context, state *catalog.State, id uint64, readsItself bool, q *query) error {
	t := state.TableByID(id)
	readsItself = readsItself && (t.Schema.Keyed() || q.rule.Kind >= plan.Overwrite) // appends conflict with nothing
	in := s.intake(t, q.rule, !readsItself && isBlind(q.rule, &t.Schema))
	in.mayShare = !readsItself && q.rule.Kind < plan.Overwrite
	err := in.run(ctx, s.result, func(in *intake) error { return q.run(ctx, q.tablesAt(state), in) })
	if matched := s.result.Affected + s.result.Unchanged; err != nil || matched == 0 && q.rule.Kind >= plan.Update {
		return err
	}
	if s.result.FirstNumber != 0 { // an earlier attempt gave other numbers, so this one cannot answer for it
		s.earlier = nil
	}
	if in.work != nil {
		in.work.repeatable = true
	}
	return s.commit(ctx, in)
}

// create commits a table and its rows as one.
func (s *single) create(ctx context.Context, state *catalog.State, c *api.NewTable, q *query) error {
	in := s.intake(catalog.Unborn(c.Schema), q.rule, false)
	err := in.run(ctx, s.result, func(in *intake) error { return q.run(ctx, q.tablesAt(state), in) })
	if err == nil {
		err = in.work.Flush(ctx)
	}
	if err != nil {
		return err
	}
	rows := in.work.write()
	rows.Numbered = max(rows.Numbered, in.numbers.last)
	return s.job.Commit(ctx, nil, func(*catalog.State) (catalog.Change, error) {
		create := &catalog.CreateTable{Database: c.Name.Database, Name: c.Name.Name, Schema: c.Schema, Rows: rows}
		return catalog.Change{CreateTable: create, User: s.load.User}, nil
	})
}
