package draft

import (
	"context"
	"slices"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/merge"
)

// In an Input's segments the table's columns, all nullable, are followed by marks: one
// for a row that deletes, and in a partial update one for each column that it omits.
// A mark is 1 or NULL. Their ids lie above those of any table's columns.
const deletesID int32 = 1 << 30

// Input is the rows of a write to a keyed table as they came, indexed by key, so that
// those of any key can be merged again. It is not for concurrent use.
type Input struct {
	out     Output
	schema  *types.Schema
	rule    *merge.Rule
	columns []types.Column
	parts   []table.Part
	stored  int // how many leading parts are segments
	held    int
}

// NewInput returns an Input that has the rows of some segments, which an earlier one made.
func NewInput(out Output, schema *types.Schema, rule *merge.Rule, segments []catalog.Segment) *Input {
	in := &Input{out: out, schema: schema, rule: rule, columns: Nullable(schema.Columns)}
	mark := func(id int32, name string) {
		in.columns = append(in.columns, types.Column{ID: deletesID + id, Name: name, Type: types.Of(types.Boolean), Nullable: true})
	}
	mark(0, "__deletes__")
	for i := 0; rule.Partial && i < len(schema.Columns); i++ {
		mark(schema.Columns[i].ID, "__omits__"+schema.Columns[i].Name)
	}
	in.store(segments)
	return in
}

func (in *Input) store(segments []catalog.Segment) {
	in.parts = in.parts[:in.stored:in.stored]
	for i := range segments {
		in.parts = append(in.parts, table.Part{File: catalog.File{Segment: &segments[i]}})
	}
	in.stored, in.held = len(in.parts), 0
}

// Add copies some rows.
func (in *Input) Add(ctx context.Context, rows *table.Rows) error {
	if rows.Len() == 0 {
		return nil
	}
	rows = rows.Clone()
	vectors := append(rows.Columns, markColumn(rows.Deletes, rows.Len()))
	for i := 0; len(vectors) < len(in.columns); i++ {
		var omitted vector.Bitmap
		if rows.Omitted != nil {
			omitted = rows.Omitted[i]
		}
		vectors = append(vectors, markColumn(omitted, rows.Len()))
	}
	p := table.Hold(in.columns, vectors, "")
	if in.parts, in.held = append(in.parts, p), in.held+p.Held.Size(); in.held <= MaxHeld {
		return nil
	}
	_, err := in.Flush(ctx)
	return err
}

func markColumn(marks vector.Bitmap, rows int) *vector.Vector {
	t := types.Of(types.Boolean)
	if marks == nil {
		return vector.Constant(t, types.NullValue(), rows)
	}
	return &vector.Vector{Type: t, Layout: vector.Int8, Len: rows, Valid: marks, Data: make([]byte, rows, rows+8), Base: 1, Lo: 1, Hi: 1}
}

func marksOf(v *vector.Vector) vector.Bitmap {
	if v.Const && v.IsNull(0) || !v.Const && v.Valid.Count(v.Len) == 0 {
		return nil
	}
	if v.Const || v.Valid == nil {
		return vector.Bitmap(nil).Assign(nil, v.Len)
	}
	return v.Valid
}

// Flush makes all of the input durable, and returns its segments.
func (in *Input) Flush(ctx context.Context) ([]catalog.Segment, error) {
	segments, _, err := in.out.copy(ctx, in.parts[in.stored:], in.columns, in.schema.Key)
	if err != nil {
		return nil, err
	}
	in.store(segments)
	all := make([]catalog.Segment, len(in.parts))
	for i, p := range in.parts {
		all[i] = *p.Segment
	}
	return all, nil
}

// Replay applies all of an Input to d.
func (d *Draft) Replay(ctx context.Context, in *Input) error { return d.replay(ctx, in, in.parts) }

func (d *Draft) replay(ctx context.Context, in *Input, parts []table.Part) error {
	width := len(in.schema.Columns)
	for _, p := range parts {
		err := d.Read(ctx, p, in.columns, func(g *table.Group) error {
			vectors := g.Dense()
			rows := &table.Rows{Columns: slices.Clip(vectors[:width]), Deletes: marksOf(vectors[width])}
			if p.Tombstones {
				rows.Deletes = rows.Deletes.Assign(nil, rows.Len())
			}
			for _, v := range vectors[width+1:] {
				rows.Omitted = append(rows.Omitted, marksOf(v))
			}
			rows, err := table.Conform(rows, in.schema, d.schema)
			if err == nil {
				_, err = d.Apply(ctx, rows, in.rule)
			}
			if err != nil {
				return err
			}
			return d.Relieve(ctx)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// AsInput returns d's own rows and deleted keys as the input of a write by rule, for
// a draft on another schema. That is all of d only if it read nothing to make them.
func (d *Draft) AsInput(rule *merge.Rule) *Input {
	in := NewInput(d.Output, d.schema, rule, nil)
	in.parts = views(d.parts[d.own:])
	return in
}
