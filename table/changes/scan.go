package changes

import (
	"context"
	"fmt"
	"slices"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table"
)

// Scan opens changes() over r, in the columns of its last version.
func (r Range) Scan(ctx context.Context, st table.Storage, ids []int32) (source.Scan, error) {
	last, err := r.History.TableAt(ctx, r.Table, r.Last)
	if err != nil {
		return nil, err
	}
	s := &scan{st: st}
	known := types.Schema{Columns: slices.Concat(types.ChangeColumns, last.Schema.Columns)}
	for _, id := range ids {
		if known.Position(id) < 0 {
			return nil, fmt.Errorf("the table has no column with id %d", id)
		}
		s.columns = append(s.columns, *known.Column(id))
	}
	var pieces []*piece
	var segments []*catalog.Segment
	place := map[string]int{}
	add := func(c Change, op string, schema *types.Schema, all []Rows) {
		for _, rows := range all {
			if rows.Tombstones {
				continue
			}
			if _, seen := place[rows.Name]; !seen {
				place[rows.Name], segments = len(segments), append(segments, rows.Segment)
			}
			pieces = append(pieces, &piece{rows, op, &c.Edit, schema})
		}
	}
	err = r.Read(ctx, st.Fetch, func(c Change) error {
		add(c, "delete", c.Before, c.Deleted)
		add(c, "insert", c.Schema, c.Added)
		return nil
	})
	if err != nil {
		return nil, err
	}
	ends, err := st.GroupEnds(ctx, segments)
	if err != nil {
		return nil, err
	}
	for _, p := range pieces {
		var first uint32
		for _, end := range ends[place[p.Name]] {
			if n := p.Set.CardinalityInRange(uint64(first), uint64(end)); n > 0 {
				s.morsels = append(s.morsels, morsel{scan: s, piece: p, first: first, rows: int(n)})
			}
			first = end
		}
	}
	return s, nil
}

type scan struct {
	st      table.Storage
	columns []types.Column
	morsels []morsel
}

// piece is what one version did to one segment.
type piece struct {
	Rows
	op     string
	edit   *catalog.Edit
	schema *types.Schema // the one that its rows had then
}

// morsel is the rows that a piece has in one row group, which starts at first.
type morsel struct {
	scan  *scan
	piece *piece
	first uint32
	rows  int
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) Open(ctx context.Context, i int) (source.Morsel, error) {
	return &s.morsels[i], ctx.Err()
}

func (m *morsel) Rows() int { return m.rows }

func (m *morsel) Live() vector.Bitmap { return nil }

func (m *morsel) Column(ctx context.Context, at int) (*vector.Vector, error) {
	p, c := m.piece, &m.scan.columns[at]
	switch c.ID {
	case types.OpField:
		return vector.Constant(c.Type, types.Value{Text: p.op}, m.rows), nil
	case types.VersionField:
		return vector.Constant(c.Type, types.IntValue(int64(p.edit.Version)), m.rows), nil
	case types.TimeField:
		return vector.Constant(c.Type, types.IntValue(p.edit.Time.UnixMicro()), m.rows), nil
	}
	stored := []types.Column{*c}
	if was := table.Origin(c, p.schema); was >= 0 {
		stored[0] = p.schema.Columns[was]
	}
	rows, set := make([]uint32, m.rows), p.Set.Iterator()
	set.AdvanceIfNeeded(m.first)
	for i := range rows {
		rows[i] = set.Next()
	}
	into := table.Builders(stored)
	if err := m.scan.st.Gather(ctx, table.Part{File: catalog.File{Segment: p.Segment}}, stored, rows, into); err != nil {
		return nil, err
	}
	v, err := table.Converted(into[0].Vector(), stored[0].Type, c)
	if err != nil {
		return nil, fmt.Errorf("version %d has a row that the column's later type cannot show: %w", p.edit.Version, err)
	}
	return v, nil
}
