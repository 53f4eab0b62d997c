package segment

import (
	"math/bits"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/types/sketch"
	"github.com/cistern-db/cistern/sql/vector"
)

// A load's sketches go into its commit record and stay in every node's memory,
// so the columns of a wide table share a budget and are counted less exactly.
const (
	tableRegisters = 128 << 10
	mostRegisters  = 2 << 10 // a standard error of 2.3%
	leastRegisters = 16
)

// sketchSize returns the length of each sketch of a table with so many columns.
func sketchSize(columns int) int {
	share := min(max(tableRegisters/max(columns, 1), leastRegisters), mostRegisters)
	return 1 << (bits.Len(uint(share)) - 1)
}

// Column returns the statistics and the distinct values of g's i-th column. The sketch is g's.
func (g *Group) Column(i int) (types.Stats, sketch.Sketch) { return g.chunks[i].stats, g.sketch(i) }

func (g *Group) sketch(i int) sketch.Sketch { return g.sketches[i*g.sketchSize:][:g.sketchSize] }

func (g *Group) resetSketches(columns int) {
	g.sketchSize = sketchSize(columns)
	g.sketches = resize(g.sketches, columns*g.sketchSize)
	clear(g.sketches)
}

// countTexts takes a flat vector without NULLs.
func (e *Encoder) countTexts(v *vector.Vector) {
	offsets := v.Offsets[:v.Len+1]
	for i, end := range offsets[1:] {
		e.distinct.AddText(v.Data[offsets[i]:end])
	}
}

// countWides counts a value that fits 64 bits as it is counted in a chunk where all do.
func (e *Encoder) countWides(values []types.Int128) {
	e.words = resize(e.words, len(values))
	for i, n := range values {
		e.words[i] = n.Int64() ^ (n.Hi^n.Int64()>>63)*0x2545F4914F6CDD1D
	}
	e.distinct.AddWords(e.words)
}
