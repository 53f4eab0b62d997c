package maintain

import (
	"testing"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
)

func TestOnlyGroupsThatWriteATableTakeUpItsCompaction(t *testing.T) {
	const table = 2
	write := func(group string, compaction bool) catalog.Change {
		return catalog.Change{Group: group, Writes: &catalog.Writes{Tables: []*catalog.Write{{Table: table}}, Compaction: compaction}}
	}
	apply := func(s *catalog.State, changes ...catalog.Change) *catalog.State {
		for _, change := range changes {
			c, err := catalog.NewCommit(1, change)
			if err == nil {
				s, err = s.Next(time.Now()).Apply(c)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		return s
	}
	created := apply(new(catalog.State),
		catalog.Change{CreateDatabase: &catalog.CreateDatabase{Name: "d"}}, catalog.Change{CreateTable: &catalog.CreateTable{Database: "d", Name: "t"}})
	for name, changes := range map[string][]catalog.Change{
		"seen":              {write("etl", false)},
		"folded unseen":     {write("etl", false), {Fold: &catalog.Fold{Tables: []catalog.Folded{{Table: table, Oldest: 1, Version: 2}}}}},
		"compacted by hand": {write("etl", false), write("bi", true)},
	} {
		for group, want := range map[string]bool{"etl": true, "bi": false} {
			var w watch
			w.see(created.TableByID(table), group, time.Now())
			w.see(apply(created, changes...).TableByID(table), group, time.Now())
			if _, due := w.goal(paces[0], time.Now()); due != want {
				t.Errorf("%s: %s has work to do: %v", name, group, due)
			}
		}
	}
}
