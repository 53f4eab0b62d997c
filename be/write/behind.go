package write

import (
	"context"
	"slices"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/table/draft"
)

// fewCommits is how many a write may have missed and still catch up under an IO limit.
const fewCommits = 8

// farBehind reports whether w is cheaper to make again than to rebase, which reads
// a block of every segment that a keyed table has had since.
func (w *work) farBehind(state *catalog.State) bool {
	base, t := w.Table(), state.TableByID(w.Table().ID)
	if t == nil || !base.Schema.Keyed() || t.Version <= base.Version+fewCommits || w.rule != nil && w.rule.Kind == plan.Overwrite {
		return false
	}
	var bytes int64
	for s := range w.Write().Delta.Segments {
		bytes += s.Size
	}
	return t.Version > base.Version+fewCommits+uint64(bytes/disk.BlockSize)
}

// catchUp keeps a limited group from chasing faster writers, where each rebase would miss more than
// the last. Work that is far behind takes its turn, and is made again on the present segments if it can be.
// It returns the state to commit on.
func (j *Job) catchUp(ctx context.Context, works []*work, state *catalog.State) (*catalog.State, error) {
	if !state.Group(j.engine.Group).Limited() || !slices.ContainsFunc(works, func(w *work) bool { return w.farBehind(state) }) {
		return state, nil
	}
	j.losses = patience
	if err := j.Lose(ctx, tablesOf(works)...); err != nil {
		return nil, err
	}
	state = j.engine.Warehouse.Latest()
	for _, w := range works {
		switch {
		case !w.farBehind(state):
		case w.rule != nil:
			if err := w.redo(ctx, state.TableByID(w.Table().ID)); err != nil {
				return nil, err
			}
			if err := w.Flush(ctx); err != nil {
				return nil, err
			}
		case w.repeatable:
			return nil, draft.ErrConflict
		}
	}
	return state, nil
}
