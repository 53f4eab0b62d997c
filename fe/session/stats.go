package session

import (
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/optimize/estimate"
)

// statistics returns the optimiser's view of the tables in a state, for one statement.
func statistics(state *catalog.State) estimate.Tables {
	seen := map[uint64]*estimate.Table{}
	return func(id uint64) *estimate.Table {
		if t := state.TableByID(id); t != nil && seen[id] == nil {
			columns := make(map[int32]estimate.Column, len(t.Stats()))
			for field, c := range t.Stats() {
				columns[field] = estimate.Column{Min: c.Min, Max: c.Max, Nulls: c.Nulls, Distinct: c.Distinct}
			}
			seen[id] = &estimate.Table{Rows: t.Rows, Columns: columns}
		}
		return seen[id]
	}
}
