package explain

import (
	"fmt"
	"strings"

	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

var writeTitles = [...]string{
	plan.Insert: "Insert into %s", plan.InsertNew: "Insert into %s, failing on a duplicate key",
	plan.InsertIgnore: "Insert into %s, ignoring duplicate keys", plan.Replace: "Replace into %s",
	plan.InsertOrUpdate: "Insert into %s, or update", plan.Overwrite: "Overwrite %s",
	plan.Update: "Update %s", plan.Delete: "Delete from %s",
}

// Write draws a write to the named table above the plan of its rows.
func Write(table string, w plan.Write, stats estimate.Tables) []string {
	lines := []string{fmt.Sprintf(writeTitles[w.Kind], shorten(table, maxText)) + partitions(w.Partitions)}
	var set []string
	for i, e := range w.Set {
		if !e.Equal(w.Old[i].Ref()) {
			set = append(set, w.Old[i].Name)
		}
	}
	if set != nil {
		lines = append(lines, "|    sets: "+shorten(strings.Join(set, ", "), maxText))
	}
	return append(lines, Lines(w.Rows, stats, nil)...)
}

func slice(s types.Slice) (text string) {
	if s.Changes {
		text = fmt.Sprintf(" changes after version %d up to %d", s.Since, s.Version)
	} else if s.Version != 0 {
		text = fmt.Sprintf(" at version %d", s.Version)
	}
	return text + partitions(s.Partitions)
}

func partitions(names []string) string {
	if names == nil {
		return ""
	}
	return " in partitions " + shorten(strings.Join(names, ", "), maxText)
}
