package catalog

import (
	"testing"
	"time"
)

func TestDroppedTableKeepsItsDatabasesLastRetention(t *testing.T) {
	retain := func(database, seconds string) Change {
		return Change{AlterDatabase: &AlterDatabase{Name: database, Properties: map[string]string{RetentionProperty: seconds}}}
	}
	s := must(t, new(State), createDB("d"), createDB("e"), createTable("d", "t"), createTable("e", "t"), retain("d", "1"), retain("e", "2"),
		Change{DropTables: &DropTables{Names: []Name{{"d", "t"}, {"e", "t"}}}},
		Change{DropDatabase: &DropDatabase{Name: "e"}}, retain("d", "3600"), Change{DropDatabase: &DropDatabase{Name: "d"}})
	for i, want := range []time.Duration{time.Hour, 2 * time.Second} {
		if d := s.AllDropped()[i]; s.Retention(d.Table) != want {
			t.Errorf("%s.t is kept for %v, want %v", d.Database, s.Retention(d.Table), want)
		}
	}
}
