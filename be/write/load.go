package write

import (
	"context"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/ingest"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/merge"
)

// Parse writes the rows of a body.
type Parse func(context.Context, *types.Schema, ingest.Writer) (ingest.Counts, error)

// Load commits or prepares the rows that parse writes.
func (e *Engine) Load(ctx context.Context, req *api.LoadRequest, parse Parse) (api.LoadResult, error) {
	var result api.LoadResult
	err := e.load(ctx, req, parse, &result)
	return conclude(result, err)
}

func (e *Engine) load(ctx context.Context, req *api.LoadRequest, parse Parse, result *api.LoadResult) (err error) {
	defer table.Contain(&err)
	rule := &merge.Rule{Partial: req.Options.Partial(), MustExist: req.Options.KeysMustExist()}
	fill := func(in *intake) (err error) {
		result.Counts, err = parse(ctx, &in.table.Schema, in)
		return err
	}
	if req.Txn.ID != 0 {
		return e.within(ctx, statementIn{req.Txn, req.Seq, req.Table, req.User, rule}, result, func(_ *transaction, in *intake) error { return fill(in) })
	}
	s := &single{engine: e, load: catalog.Load{ID: req.Attempt.ID, Label: req.Label, User: req.User}, earlier: req.Attempt.Earlier, result: result}
	defer s.end()
	defer e.Warehouse.Pin()()
	state, err := e.Warehouse.SnapshotAt(ctx, req.Seq)
	if err != nil {
		return err
	}
	t, err := s.begin(ctx, state, req.Table)
	if err != nil {
		return err
	}
	in := s.intake(t, rule, true)
	in.mayShare, in.inputOnly = req.Prepare <= 0, req.Prepare > 0
	if err := in.run(ctx, result, fill); err != nil {
		return err
	}
	if req.Prepare > 0 {
		return s.timed(func() error { return s.forgive(s.prepare(ctx, in.work, req.Prepare)) })
	}
	return s.commit(ctx, in)
}
