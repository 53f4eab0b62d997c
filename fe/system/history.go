package system

import (
	"slices"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/types"
)

// History is SHOW HISTORY: a row for each load of each edit, the later first.
func History(edits []*catalog.Edit, zone *time.Location) *bind.Table {
	columns := slices.Concat(integers("Version"), []types.Column{column("Time", types.DateTimeOf(types.MaxTimeScale))},
		texts("User", "Group", "Label"), integers("RowsAdded", "RowsDeleted"), texts("Kind"))
	var rows []row
	for _, e := range edits {
		at := types.IntValue(moment(e.Time, zone).Int.Int64() + int64(e.Time.Nanosecond()/1000))
		loads := e.Loads
		if len(loads) <= 1 {
			loads = []catalog.Load{{Added: e.Added, Deleted: e.Deleted}}
			for _, only := range e.Loads {
				loads[0].Label, loads[0].User = only.Label, only.User
			}
		}
		for _, l := range slices.Backward(loads) {
			if l.User == "" {
				l.User = e.User
			}
			rows = append(rows, row{
				number(int64(e.Version)), at, text(l.User), text(e.Group), text(l.Label), number(l.Added), number(l.Deleted), text(string(e.Kind)),
			})
		}
	}
	return listing(columns, rows)
}
