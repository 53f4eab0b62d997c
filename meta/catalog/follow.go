package catalog

import (
	"cmp"

	"github.com/RoaringBitmap/roaring/v2"
)

// Follow replaces those of rows that m moves by where they are afterwards. Rows that
// it skips go. It changes the map, but none of its bitmaps.
func (m *Move) Follow(rows Rows) {
	to, start, before := 0, int64(0), int64(0) // To[to] starts at start; before is where a source starts
	for _, from := range m.From {
		skipped := from.Skipped
		if skipped == nil {
			skipped = roaring.New()
		}
		if moved := rows[from.Name]; moved != nil {
			delete(rows, from.Name)
			gaps, passed := skipped.Iterator(), int64(0)
			for row := range roaring.Values(roaring.AndNot(moved, skipped)) {
				for ; gaps.HasNext() && gaps.PeekNext() < row; passed++ {
					gaps.Next()
				}
				at := before + int64(row) - passed
				for ; at >= start+m.To[to].Rows; to++ {
					start += m.To[to].Rows
				}
				name := m.To[to].Name
				if rows[name] == nil {
					rows[name] = roaring.New()
				}
				rows[name].Add(uint32(at - start))
			}
		}
		before += from.Rows - int64(skipped.GetCardinality())
	}
}

// Retrace is the inverse of Follow. The bitmaps of rows must be the caller's own.
func (m *Move) Retrace(rows Rows) {
	next, start, end := 0, int64(0), int64(0) // among the moved rows, those from start to end are From[next-1]'s
	var gaps roaring.IntPeekable
	var before, passed int64 // the rows of earlier targets, and the gaps so far in this source
	for _, to := range m.To {
		moved := rows[to.Name]
		if delete(rows, to.Name); moved == nil {
			moved = roaring.New()
		}
		for row := range roaring.Values(moved) {
			at := before + int64(row)
			for ; at >= end; next++ {
				skipped := cmp.Or(m.From[next].Skipped, roaring.New())
				gaps, passed = skipped.Iterator(), 0
				start, end = end, end+m.From[next].Rows-int64(skipped.GetCardinality())
			}
			for ; gaps.HasNext() && int64(gaps.PeekNext()) <= at-start+passed; passed++ {
				gaps.Next()
			}
			name := m.From[next-1].Name
			if rows[name] == nil {
				rows[name] = roaring.New()
			}
			rows[name].Add(uint32(at - start + passed))
		}
		before += to.Rows
	}
}
