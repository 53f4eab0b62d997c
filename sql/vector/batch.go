package vector

// Batch is Len rows of several columns. It may have rows and no columns.
type Batch struct {
	Columns []*Vector
	Len     int
	// Live selects the rows that count. Only operators inside the engine see
	// a Batch where it is not nil.
	Live Bitmap
}

// Compactor removes the rows of a Batch that are not live.
type Compactor struct {
	rows     []int32
	builders []Builder
	out      Batch
}

// Compact returns the live rows of b. The result lasts until the next call.
func (c *Compactor) Compact(b *Batch) *Batch {
	if b.Live == nil {
		return b
	}
	c.rows = b.Live.AppendRows(c.rows[:0])
	return c.Take(b, c.rows)
}

// Take returns a copy of the given rows of b, which lasts until the next call.
func (c *Compactor) Take(b *Batch, rows []int32) *Batch {
	if len(c.builders) < len(b.Columns) {
		c.builders = make([]Builder, len(b.Columns))
	}
	c.out = Batch{Columns: c.out.Columns[:0], Len: len(rows)}
	for i, v := range b.Columns {
		c.out.Columns = append(c.out.Columns, c.builders[i].Take(v, rows))
	}
	return &c.out
}
