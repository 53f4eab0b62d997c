package catalog

import (
	"maps"
	"slices"

	"github.com/cistern-db/cistern/sql/types"
)

// Segment is an immutable Parquet object of a table.
type Segment struct {
	Name       string
	Size, Rows int64
	FooterSize int64
	// IndexSize is the size of a keyed table's way from key to row, which ends where the footer starts.
	IndexSize int64
	Partition string
	// Loaded is when its newest rows were written, in Unix milliseconds.
	Loaded int64
	// Tombstones says that its rows are deleted keys with their sequence values, which no scan sees.
	Tombstones bool
	Stats      map[int32]types.Stats // by column id; may lack columns
}

func appendSegments(b []byte, segments []Segment) []byte {
	b = appendInts(b, int64(len(segments)))
	for _, s := range segments {
		tombstones := int64(0)
		if s.Tombstones {
			tombstones = 1
		}
		b = appendText(appendInts(appendText(b, s.Name), s.Size, s.Rows, s.FooterSize, s.IndexSize, s.Loaded), s.Partition)
		b = appendInts(b, tombstones, int64(len(s.Stats)))
		for _, id := range slices.Sorted(maps.Keys(s.Stats)) {
			st := s.Stats[id]
			b = appendInts(b, int64(id))
			b = appendValue(appendValue(b, st.Min), st.Max)
			b = appendInts(b, s.Rows-st.Rows, st.Nulls)
		}
	}
	return b
}

func (r *listReader) segments() (segments []Segment) {
	for n := r.count(); n > 0 && !r.bad; n-- {
		s := Segment{Name: r.text(), Size: r.int(), Rows: r.int(), FooterSize: r.int(), IndexSize: r.int(), Loaded: r.int(), Partition: r.text(), Tombstones: r.int() != 0}
		if columns := r.count(); columns > 0 {
			s.Stats = make(map[int32]types.Stats, columns)
			for range columns {
				id := int32(r.int())
				s.Stats[id] = types.Stats{Min: r.value(), Max: r.value(), Rows: s.Rows - r.int(), Nulls: r.int()}
			}
		}
		segments = append(segments, s)
	}
	return segments
}
