package table

import (
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// groupBytes bounds a row group as plain vectors. Only a single row may exceed it.
const groupBytes = 32 << 20

// fit returns where the longest run of rows in [from, to) that starts at from
// and takes at most room bytes ends, and its size.
func fit(columns []*vector.Vector, from, to, room int) (end, size int) {
	end = from
	for step := to - from; step > 0 && end < to; {
		next, more := min(end+step, to), 0
		for _, v := range columns {
			more += v.PlainSize(end, next)
		}
		if size+more <= room {
			end, size = next, size+more
		} else {
			step /= 2
		}
	}
	return end, size
}

// gatherer copies batches into a row group.
type gatherer struct {
	builders   []vector.Builder
	window     vector.Window
	rows, size int
}

// add takes as many rows of b as the group has room for, starting at from, and
// returns where it stopped. An empty group takes at least one.
func (g *gatherer) add(columns []types.Column, b *vector.Batch, from int) int {
	end, size := fit(b.Columns, from, min(b.Len, from+GroupRows-g.rows), groupBytes-g.size)
	if g.rows == 0 {
		if g.builders == nil {
			g.builders = make([]vector.Builder, len(columns))
		}
		for i, c := range columns {
			g.builders[i].Reset(c.Type)
		}
		if end == from {
			end, size = from+1, groupBytes
		}
	}
	for i, v := range b.Columns {
		g.builders[i].AppendAll(g.window.Of(v, from, end))
	}
	g.rows, g.size = g.rows+end-from, g.size+size
	return end
}

// take empties g and returns its rows, which last until the next add.
func (g *gatherer) take() []*vector.Vector {
	vectors := make([]*vector.Vector, len(g.builders))
	for i := range vectors {
		vectors[i] = g.builders[i].Vector()
	}
	g.rows, g.size = 0, 0
	return vectors
}
