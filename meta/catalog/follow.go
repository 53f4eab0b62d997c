package catalog

import "github.com/RoaringBitmap/roaring/v2"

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
