package table

import (
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/types/sketch"
	"github.com/cistern-db/cistern/table/segment"
)

// Stats describes the rows that were written. Call it after Finish.
func (w *Writer) Stats() catalog.Stats { return w.stats }

// count adds a row group to w's statistics. The queue calls it for one group at a time.
func (w *Writer) count(g *segment.Group) {
	for i, column := range w.columns {
		chunk, distinct := g.Column(i)
		c, ok := w.stats[column.ID]
		if !ok {
			c = catalog.ColumnStats{Min: types.NullValue(), Max: types.NullValue(), Sketch: make(sketch.Sketch, len(distinct))}
		}
		if column.Type.Class() != types.Text {
			c.Widen(chunk.Min, chunk.Max)
		}
		c.Nulls += chunk.Nulls
		c.Sketch.Merge(distinct)
		w.stats[column.ID] = c
	}
}
