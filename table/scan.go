package table

import (
	"context"

	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table/segment"
)

// scan is the row groups that a query reads. While they are all in the memory
// tier, reading them costs a lookup in each tier for each chunk and nothing else.
type scan struct {
	st      Storage
	ctx     context.Context // ends the read-ahead
	columns []*types.Column
	files   []file
	morsels []morsel
	ahead   readAhead
	large   weight
	req     source.Request
	query   *Query
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) Open(ctx context.Context, i int) (source.Morsel, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return &s.morsels[i], nil
}

// morsel is a row group. In a scan of no columns it has only rows.
type morsel struct {
	scan         *scan
	file         *file
	index, group int32
	foreign      bool // it is another node's
	span
}

func (m *morsel) Rows() int { return int(m.rows) }

func (m *morsel) Live() vector.Bitmap {
	if m.file == nil {
		return nil
	}
	return liveRows(m.file.Deleted, m.first, int(m.rows))
}

// chunks yields those of the scan's columns that the row group stores, unless it is another node's.
func (m *morsel) chunks(yield func(*segment.Chunk) bool) {
	if m.foreign {
		return
	}
	for _, column := range m.scan.columns {
		if c := m.file.chunk(int(m.group), column); c != nil && !yield(c) {
			return
		}
	}
}

func (m *morsel) stats(stats []types.Stats) []types.Stats {
	for i, column := range m.scan.columns {
		switch c := m.file.chunk(int(m.group), column); {
		case c != nil:
			stats[i] = m.file.footer.Stats(c, column.Type)
		case m.file.Held != nil || column.ID == types.AddressField:
			stats[i] = unknownStats(int64(m.rows))
		case initialValue(column).Null:
			stats[i] = types.Stats{Min: types.NullValue(), Max: types.NullValue(), Rows: int64(m.rows), Nulls: int64(m.rows)}
		default:
			stats[i] = types.Stats{Min: *column.Initial, Max: *column.Initial, Rows: int64(m.rows)}
		}
	}
	return stats
}

func (m *morsel) Column(ctx context.Context, at int) (*vector.Vector, error) {
	s, column, hit := m.scan, m.scan.columns[at], true
	if column.ID == types.AddressField {
		return m.addresses(), nil
	}
	c := m.file.chunk(int(m.group), column)
	v, err := m.file.column(s.forMemory(ctx), s.st, int(m.group), column, func(ctx context.Context) context.Context {
		hit = false
		return s.beforeRead(ctx, m, c)
	})
	if err == nil && c != nil {
		s.req.Cache.Add(hit)
		if s.used(m.file.part(c.Offset, c.Size), hit); !hit {
			s.decoded(v.Size())
		}
	}
	return v, err
}

// Address is a value of types.AddressField: the place of a part among those that were scanned, and a row of it.
type Address int64

// AddressOf returns the address of a row.
func AddressOf(part int, row uint32) Address { return Address(part)<<32 | Address(row) }

// Part returns the part's place.
func (a Address) Part() int { return int(a >> 32) }

// Row returns the row.
func (a Address) Row() uint32 { return uint32(a) }

var addressColumn = types.Column{ID: types.AddressField, Type: types.Of(types.BigInt)}

func (m *morsel) addresses() *vector.Vector {
	var b vector.Builder
	slots, first := b.Ints(addressColumn.Type, int(m.rows)), int64(AddressOf(m.file.place, m.first))
	for i := range slots {
		slots[i] = first + int64(i)
	}
	b.SetBounds(first, first+int64(m.rows)-1)
	return b.Vector()
}
