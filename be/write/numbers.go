package write

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table"
)

// A node reserves AUTO_INCREMENT values in blocks, which double from the least to the
// most. They start small because the rest of a block is lost when its node stops.
const (
	leastBlock = 16
	mostBlock  = 1 << 20
)

// counter is the values of one table that this node may give: those after last, up to end.
type counter struct {
	turn             chan struct{} // a lock that can be waited for with a context
	last, end, block int64
}

// numbers is what one write has done with an AUTO_INCREMENT column.
type numbers struct {
	first, last int64 // that it was given
	brought     int64 // the largest that its rows had already
}

// number returns rows with a value for each NULL in the AUTO_INCREMENT column. As in
// MySQL, a value that a row brings puts the later ones above it.
func (e *Engine) number(ctx context.Context, t *catalog.Table, rows *table.Rows, n *numbers) (*table.Rows, error) {
	at := slices.IndexFunc(t.Schema.Columns, func(c types.Column) bool { return c.AutoIncrement > 0 })
	if at < 0 || rows.Len() == 0 {
		return rows, nil
	}
	column, given := &t.Schema.Columns[at], rows.Columns[at]
	c := e.counterOf(t.ID)
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if newest := e.Warehouse.Latest().TableByID(t.ID); newest != nil {
		c.last = max(c.last, newest.Numbered)
	}
	c.last = max(c.last, column.AutoIncrement-1, n.last, n.brought)
	most := int64(math.MaxInt64)
	if _, hi := column.Type.Range(); hi.IsInt64() {
		most = hi.Int64()
	}
	b, brought := vector.NewBuilder(column.Type), valuesAbove(given, c.last)
	for row := range given.Len {
		switch deletes := rows.Deletes != nil && rows.Deletes.Has(row); {
		case !given.IsNull(row):
			value := given.Wide(row)
			if b.AppendWide(value); value.IsInt64() && !deletes {
				n.brought, c.last = max(n.brought, value.Int64()), max(c.last, value.Int64())
			}
			continue
		case deletes:
			b.AppendNull()
			continue
		}
		for again := true; again; again = brought[c.last] {
			if c.last >= c.end {
				if err := e.reserve(ctx, t.ID, c, int64(given.Len-row), most); err != nil {
					return nil, err
				}
			}
			if c.last >= c.end {
				return nil, sqlerr.New(sqlerr.ColumnOutOfRange, "Out of range value for column '%s': AUTO_INCREMENT has used up %s", column.Name, column.Type)
			}
			c.last++
		}
		if b.AppendWide(types.Wide(c.last)); n.first == 0 {
			n.first = c.last
		}
		n.last = c.last
	}
	numbered := *rows
	numbered.Columns = slices.Clone(rows.Columns)
	numbered.Columns[at] = b.Vector()
	return &numbered, nil
}

// valuesAbove returns the values over a bound of a column that also has NULLs. None of
// them is given to an earlier row, which the row that brings it would replace.
func valuesAbove(v *vector.Vector, bound int64) map[int64]bool {
	values := map[int64]bool{}
	for row := 0; row < v.Len && v.Valid != nil; row++ {
		if n := v.Wide(row); !v.IsNull(row) && n.IsInt64() && n.Int64() > bound {
			values[n.Int64()] = true
		}
	}
	return values
}

func (e *Engine) counterOf(table uint64) *counter {
	fresh := &counter{turn: make(chan struct{}, 1), block: leastBlock}
	if table == 0 { // it is being created, so nobody else has values of it
		fresh.end = math.MaxInt64
		return fresh
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.counters[table] == nil {
		e.counters[table] = fresh
	}
	return e.counters[table]
}

// reserve gives c a new block, of at least need values unless those up to most run out.
func (e *Engine) reserve(ctx context.Context, id uint64, c *counter, need, most int64) error {
	for {
		t, err := find(e.Warehouse.Latest(), id)
		if err != nil {
			return err
		}
		from := max(t.Reserved, t.Numbered, c.last)
		if from >= most {
			return nil
		}
		to := from + min(max(need, min(c.block, (most-from)/leastBlock)), most-from)
		err = e.Warehouse.Commit(ctx, catalog.Change{ReserveNumbers: &catalog.ReserveNumbers{Table: id, From: from, To: to}})
		if err == nil {
			c.last, c.end, c.block = from, to, min(2*c.block, mostBlock)
		}
		if !errors.Is(err, catalog.ErrStale) {
			return err
		}
	}
}
