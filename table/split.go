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

// Gatherer copies batches into row groups, which it numbers from 0.
type Gatherer struct {
	columns []types.Column
	pass    func(seq int, group []*vector.Vector) error

	builders        []vector.Builder
	window          vector.Window
	seq, rows, size int
}

// NewGatherer returns a Gatherer that hands each group to pass, which must not keep it.
func NewGatherer(columns []types.Column, pass func(seq int, group []*vector.Vector) error) *Gatherer {
	return &Gatherer{columns: columns, pass: pass}
}

// Add copies the rows of b, whose Live is nil.
func (g *Gatherer) Add(b *vector.Batch) error {
	for at := 0; at < b.Len; {
		if at = g.add(b, at); at < b.Len {
			if err := g.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// add takes as many rows of b as the group has room for, starting at from, and
// returns where it stopped. An empty group takes at least one.
func (g *Gatherer) add(b *vector.Batch, from int) int {
	end, size := fit(b.Columns, from, min(b.Len, from+GroupRows-g.rows), groupBytes-g.size)
	if g.rows == 0 {
		if g.builders == nil {
			g.builders = make([]vector.Builder, len(g.columns))
		}
		for i, c := range g.columns {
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

// Flush passes on the rows that wait, if there are any.
func (g *Gatherer) Flush() error {
	if g.rows == 0 {
		return nil
	}
	g.seq, g.rows, g.size = g.seq+1, 0, 0
	return g.pass(g.seq-1, Vectors(g.builders))
}
