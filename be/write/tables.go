package write

import (
	"context"
	"fmt"

	"github.com/cistern-db/cistern/cache/place"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/changes"
	"github.com/cistern-db/cistern/table/draft"
)

// Tables is what one statement reads: a snapshot, with its transaction's writes laid over it.
type Tables struct {
	engine *Engine
	state  *catalog.State
	views  map[uint64][]table.Part
	// Share is what this node yields of a divided scan.
	Share place.Share
}

// Seq returns the snapshot.
func (t *Tables) Seq() uint64 { return t.state.Seq }

// show makes the statement read a table as a draft has it now.
func (t *Tables) show(ctx context.Context, d *draft.Draft) error {
	parts, err := d.View(ctx)
	if t.views == nil {
		t.views = map[uint64][]table.Part{}
	}
	t.views[d.Table().ID] = parts
	return err
}

// Scan implements source.Tables.
func (t *Tables) Scan(ctx context.Context, req source.Request) (_ source.Scan, err error) {
	st, stored := t.engine.Storage, t.state.TableByID(req.Table)
	parts, drafted := t.views[req.Table]
	switch {
	case stored == nil:
		return nil, fmt.Errorf("%w: the table has been dropped", catalog.ErrNoTable)
	case req.Slice.Changes:
		versions := changes.Range{History: t.engine.Warehouse, Table: stored, Since: req.Slice.Since, Last: req.Slice.Version}
		return versions.Scan(ctx, st, req.Columns)
	case req.Slice.Version != 0:
		if stored, err = t.engine.Warehouse.TableAt(ctx, stored, req.Slice.Version); err != nil {
			return nil, err
		}
		fallthrough
	case !drafted:
		if parts, err = st.Parts(ctx, stored); err != nil {
			return nil, err
		}
	}
	if req.Divided {
		st.Share = t.Share
	}
	return st.Scan(ctx, &stored.Schema, parts, req)
}
