package sorter

import (
	"iter"
	"slices"

	"github.com/cistern-db/cistern/sql/vector"
)

// maxBatchBytes ends a batch of long rows early.
const maxBatchBytes = 16 << 20

// Merge yields the rows of sorted runs in order, and uses the runs up.
// With a Top, only that many leading rows are right.
func Merge(runs []*Run, batchRows int) iter.Seq[*vector.Batch] {
	return func(yield func(*vector.Batch) bool) {
		// The runs are kept in the order of their first rows.
		runs = slices.DeleteFunc(runs, func(r *Run) bool { return len(r.entries) == 0 })
		if len(runs) == 0 {
			return
		}
		order := func(r, s *Run) int { return compare(r, &r.entries[0], s, &s.entries[0]) }
		slices.SortFunc(runs, order)
		first := runs[0]
		columns := first.columns
		builders, b := make([]vector.Builder, len(columns)), &vector.Batch{Columns: make([]*vector.Vector, len(columns))}
		var records [][]byte
		for len(runs) > 0 {
			records = records[:0]
			for size := 0; len(runs) > 0 && len(records) < batchRows && size < maxBatchBytes; {
				r := runs[0]
				records, size = append(records, r.values(&r.entries[0])), size+int(r.entries[0].size)
				if r.entries = r.entries[1:]; len(r.entries) == 0 {
					runs = runs[1:]
					continue
				}
				at, _ := slices.BinarySearchFunc(runs[1:], r, order)
				copy(runs, runs[1:at+1])
				runs[at] = r
			}
			// Loading all records first lets their cache misses overlap.
			for _, record := range records {
				first.sink += record[0]
			}
			for i, c := range columns {
				readColumn(&builders[i], c.Type, records)
				b.Columns[i] = builders[i].Vector()
			}
			if b.Len = len(records); !yield(b) {
				return
			}
		}
	}
}
