package exec

import (
	"context"

	"github.com/cistern-db/cistern/sql/exec/rowset"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/vector"
)

// recursive yields each round before it computes the next, and holds only those two.
func (q *query) recursive(ctx context.Context, n *plan.Recursive, c consumer) error {
	var seen *rowset.Seen
	if n.Distinct {
		seen = rowset.NewSeen(typesOf(n.Columns[n.Carried:]), q.Memory)
		defer seen.Close()
	}
	last := q.newRows(n.Columns)
	defer func() { last.Close() }()
	if err := q.round(ctx, n.Anchor, n.Carried, seen, last); err != nil {
		return err
	}
	rounds := sequence{to: c}
	for round := int64(1); last.Morsels() > 0; round++ {
		if err := rounds.run(func(c consumer) error { return q.replay(ctx, last, c) }); err != nil || rounds.enough.Load() {
			return err
		}
		if round > n.MaxRounds {
			return sqlerr.New(sqlerr.RecursionDepth,
				"Recursive query aborted after %d iterations. Try increasing @@cte_max_recursion_depth to a larger value.", round)
		}
		previous := &shared{outer: q.scope, id: n.ID, columns: n.Columns, rows: last}
		last = q.newRows(n.Columns)
		err := q.within(previous).round(ctx, n.Step, n.Carried, seen, last)
		if previous.rows.Close(); err != nil {
			return err
		}
	}
	return nil
}

// round fills rows from b, leaving out those that were seen if seen is not nil.
func (q *query) round(ctx context.Context, b plan.Branch, carried int, seen *rowset.Seen, rows *rowset.Set) error {
	var c consumer
	if seen == nil {
		c = into(rows)
	} else {
		w := rows.Writer()
		c = inOrder(func(b *vector.Batch) error {
			fresh, err := seen.Add(&vector.Batch{Columns: b.Columns[carried:], Len: b.Len})
			if err != nil {
				return err
			}
			fresh.Columns = b.Columns
			return w.Add(0, fresh)
		})
	}
	if err := q.branch(ctx, b, c); err != nil {
		return err
	}
	return rows.Finish()
}
