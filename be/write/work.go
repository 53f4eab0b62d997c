package write

import (
	"context"
	"errors"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/draft"
	"github.com/cistern-db/cistern/table/merge"
)

// work is a draft, with what it takes to put it on a newer version. Unless rule is set,
// it depends on what it read, and the rebase may end in draft.ErrConflict or draft.ErrAltered.
type work struct {
	*draft.Draft
	// rule made all of it, from rows that would be the same at any version.
	rule *merge.Rule
	// input is those rows, if the draft's own do not tell what they were.
	input *draft.Input
	// asked is rows whose keys it depends on, though it may not write them.
	asked []*table.Rows
	// lenient says that, though it has no one rule, each of its rows takes its key whatever was there.
	lenient bool
	// repeatable says that its writer answers draft.ErrConflict by making it again.
	repeatable bool
	numbered   int64 // the largest value that a row brought for AUTO_INCREMENT
}

// isBlind reports whether a rule can be applied again without its writer's knowing.
func isBlind(rule *merge.Rule, schema *types.Schema) bool {
	switch rule.Kind {
	case plan.Insert, plan.Replace, plan.Overwrite:
		return true
	case plan.Update, plan.Delete:
		return false
	default:
		return !schema.Keyed()
	}
}

// needsInput reports whether a blind write has to keep its rows for a rebase.
func needsInput(rule *merge.Rule, schema *types.Schema) bool {
	return schema.Keyed() && rule.Kind != plan.Overwrite && !rule.Overwrites(schema)
}

// rebase puts w on its table's version in state, with all its rows in the store.
func (e *Engine) rebase(ctx context.Context, w *work, state *catalog.State) error {
	t, err := find(state, w.Table().ID)
	if err != nil || t.Version <= w.Table().Version {
		return err
	}
	missed, err := w.Missed(ctx, t, func() ([]*catalog.Edit, error) { return e.Edits(ctx, t, w.Table().Version) })
	switch {
	case errors.Is(err, draft.ErrAltered) && w.rule != nil:
		err = w.redo(ctx, t)
	case err != nil:
	case w.rule == nil && !w.lenient:
		err = w.RebaseUnchanged(ctx, missed, w.asked...)
	case w.input != nil:
		err = w.RebaseMerged(ctx, missed, w.input)
	default:
		err = w.RebaseOver(ctx, missed)
	}
	if err != nil {
		return err
	}
	return w.Flush(ctx)
}

// redo writes w's rows again, for a table that has been altered.
func (w *work) redo(ctx context.Context, t *catalog.Table) error {
	input := w.input
	if input == nil {
		input = w.AsInput(w.rule)
	}
	again := draft.New(w.Output, t)
	again.DropHomeless, w.Draft = w.DropHomeless, again
	if w.rule.Kind == plan.Overwrite {
		if err := w.Clear(ctx, w.rule.Partitions); err != nil {
			return err
		}
	}
	return w.Replay(ctx, input)
}

func (w *work) write() *catalog.Write {
	write := w.Write()
	write.Numbered = w.numbered
	return write
}

// commit makes one commit of some works, of different tables.
func (j *Job) commit(ctx context.Context, user string, loads []catalog.Load, works ...*work) error {
	err := draft.Each(ctx, works, parallelTables, func(ctx context.Context, w *work) error { return w.Flush(ctx) })
	if err != nil {
		return err
	}
	return j.Commit(ctx, tablesOf(works), func(state *catalog.State) (catalog.Change, error) {
		state, err := j.catchUp(ctx, works, state)
		if err != nil {
			return catalog.Change{}, err
		}
		writes := &catalog.Writes{Loads: loads}
		for _, w := range works {
			if err := j.engine.rebase(ctx, w, state); err != nil {
				return catalog.Change{}, err
			}
			writes.Tables = append(writes.Tables, w.write())
		}
		if len(loads) > 1 {
			balance(loads, writes.Tables[0])
		}
		return catalog.Change{Writes: writes, User: user}, nil
	})
}

// balance makes the shares of some loads add up to their write, which a rebase may have given other
// rows to replace. Whose keys those were is not known, so the earlier loads take the difference.
func balance(loads []catalog.Load, w *catalog.Write) {
	missing := w.Deleted - w.Added
	for _, l := range loads {
		missing += l.Added - l.Deleted
	}
	for i := range loads {
		l := &loads[i]
		n := max(missing, -l.Deleted)
		if i < len(loads)-1 {
			n = min(n, max(l.Added-l.Deleted, 0))
		}
		l.Deleted, missing = l.Deleted+n, missing-n
	}
}

// parallelTables is how many tables of a transaction are uploaded at once.
const parallelTables = 16

func tablesOf(works []*work) []uint64 {
	ids := make([]uint64, len(works))
	for i, w := range works {
		ids[i] = w.Table().ID
	}
	return ids
}
