package maintain

import (
	"context"
	"runtime"
	"slices"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/compact"
)

// catchUps is how often a rewrite converts what has come meanwhile before it makes writers wait.
const catchUps = 8

// rewrite leaves tombstones as they are: keys and sequence columns are never converted.
func (k *task) rewrite(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	to := *k.Schema
	to.Version, to.Columns = k.planned.Schema.Version+1, slices.Clone(to.Columns)
	for i, c := range to.Columns {
		if len(c.Former) > 0 && k.planned.Schema.Position(c.ID) < 0 {
			to.Columns[i].Zone = k.Zone
		}
	}
	release, err := k.awaitClaim(ctx, k.Table, compact.Large)
	if err != nil {
		return err
	}
	defer release()
	if k.planned.Bytes > compact.LightBytes {
		if err := k.Admit(ctx); err != nil {
			return err
		}
	}
	m := &mover{out: k.job.Output(k.Table), from: &k.planned.Schema, to: &to, encoders: runtime.GOMAXPROCS(0)}
	for round, bytes := 0, k.planned.Bytes; round < catchUps && bytes > compact.LightBytes; round++ {
		if _, bytes, err = k.catchUp(ctx, m, k.Warehouse.Latest()); err != nil {
			return err
		}
	}
	reshape := k.planned.Reshape(to)
	return k.commit(ctx, func(state *catalog.State, t *catalog.Table) (*catalog.Write, error) {
		files, _, err := k.catchUp(ctx, m, state)
		if err != nil {
			return nil, err
		}
		w := m.write(files)
		m.refresh(w)
		if w.Alter, w.Converts = reshape, true; len(reshape.Add) > 0 {
			if _, err := t.Schema.Partitioning.With(reshape.Add); err != nil {
				return nil, api.ErrReplan // binding again gives the user's error
			}
		}
		return w, nil
	})
}

// catchUp converts what is left of the table in a state, and says how much that was. What a compaction
// has moved meanwhile is converted again, and its first copy deleted, since its source is gone.
func (k *task) catchUp(ctx context.Context, m *mover, state *catalog.State) (files map[string]catalog.File, bytes int64, err error) {
	t, err := k.current(state)
	if err != nil {
		return nil, 0, err
	}
	if err := refusePrepared(state, t); err != nil {
		return nil, 0, err
	}
	contents, err := t.Contents(ctx, k.Storage.Fetch)
	if err != nil {
		return nil, 0, err
	}
	files = byName(contents)
	m.giveUp(files, nil)
	merges := compact.Group(m.rest(contents), compact.HeavyBytes)
	return files, compact.Bytes(merges...), m.copy(ctx, merges)
}

// converting returns add for the row groups of an earlier schema.
func converting(from, to *types.Schema, add func(*table.Group) error) func(*table.Group) error {
	return func(g *table.Group) error {
		rows, err := table.Conform(&table.Rows{Columns: g.Dense()}, from, to)
		if err != nil {
			return err
		}
		for i, c := range to.Columns {
			if c.Nullable || from.Position(c.ID) >= 0 {
				continue
			}
			for row := range rows.Len() {
				if rows.Columns[i].IsNull(row) {
					return sqlerr.New(sqlerr.InvalidUseOfNull, "Invalid use of NULL value: column '%s' holds NULL, so it cannot become NOT NULL", c.Name)
				}
			}
		}
		return add(&table.Group{Columns: rows.Columns})
	}
}
