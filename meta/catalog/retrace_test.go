package catalog

import (
	"maps"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"
)

func TestRetraceUndoesFollow(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		var m Move
		var left int64
		chosen := Rows{}
		for i := range 1 + r.IntN(5) {
			from, rows := Source{Name: "from" + strconv.Itoa(i), Rows: 1 + r.Int64N(8)}, roaring.New()
			for row := range uint32(from.Rows) {
				switch left++; r.IntN(3) {
				case 0:
					if left--; from.Skipped == nil {
						from.Skipped = roaring.New()
					}
					from.Skipped.Add(row)
				case 1:
					rows.Add(row)
					chosen[from.Name] = rows
				}
			}
			m.From = append(m.From, from)
		}
		for ; left > 0; left -= m.To[len(m.To)-1].Rows {
			m.To = append(m.To, Segment{Name: "to" + strconv.Itoa(len(m.To)), Rows: 1 + r.Int64N(left)})
		}
		rows := maps.Clone(chosen)
		m.Follow(rows)
		if m.Retrace(rows); !maps.EqualFunc(rows, chosen, func(a, b *roaring.Bitmap) bool { return a.Equals(b) }) {
			t.Fatalf("%+v: %v came back as %v", m, chosen, rows)
		}
	}
}
