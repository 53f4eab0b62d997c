package partition

import (
	"slices"

	"github.com/cistern-db/cistern/sql/types"
)

// Excluded returns the list partitions none of whose values may pass a scan's filters. keep takes
// statistics for each of columns. A segment's own bounds do as much for a range or a single value,
// but those of a list such as ('Austria', 'Sweden') span nearly all others.
func Excluded(schema *types.Schema, columns []int32, keep func([]types.Stats) bool) map[string]bool {
	scheme := schema.Partitioning
	if scheme == nil || !scheme.List || keep == nil || !slices.ContainsFunc(columns, func(id int32) bool { return slices.Contains(scheme.Columns, id) }) {
		return nil
	}
	stats := slices.Repeat([]types.Stats{{Min: types.NullValue(), Max: types.NullValue(), Rows: 2, Nulls: 1}}, len(columns))
	mayPass := func(row []types.Value) bool {
		for i, id := range columns {
			if at := slices.Index(scheme.Columns, id); at >= 0 {
				stats[i] = types.Stats{Min: row[at], Max: row[at], Rows: 1, Nulls: types.BoolValue(row[at].Null).Int.Int64()}
			}
		}
		return keep(stats)
	}
	excluded := map[string]bool{}
	for _, p := range scheme.Partitions {
		if len(p.In) > 1 && !slices.ContainsFunc(p.In, mayPass) {
			excluded[p.Name] = true
		}
	}
	return excluded
}
