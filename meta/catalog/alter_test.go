package catalog

import (
	"errors"
	"testing"

	"github.com/cistern-db/cistern/sql/types"
)

func TestAlterKeepsPartitionsThatLoadsMade(t *testing.T) {
	listing := func(name string, n int64) []types.Partition {
		return []types.Partition{{Name: name, In: [][]types.Value{{types.IntValue(n)}}}}
	}
	create, name := createTable("d", "t"), Name{"d", "t"}
	create.CreateTable.Schema.Partitioning = &types.Partitioning{List: true, Auto: true, Columns: []int32{1}}
	bound := must(t, new(State), createDB("d"), create)
	table := bound.Table(name)
	adding := func(name string, n int64) Change {
		a := bound.Alter(table, table.Schema)
		a.Schema.Comment, a.Add = "altered", listing(name, n)
		return Change{AlterTable: a}
	}
	loaded := must(t, bound, Change{Writes: &Writes{Tables: []*Write{{Table: table.ID, Partitions: listing("auto", 1)}}}})
	altered := must(t, loaded, adding("named", 2))
	if got := altered.Table(name); len(got.Schema.Partitioning.Partitions) != 2 || got.Schema.Version != 1 || got.Schema.Comment != "altered" || got.Version != 3 {
		t.Errorf("got %+v", got)
	}
	swapped := must(t, loaded, createTable("d", "u"), Change{ReplaceTable: &ReplaceTable{Name: name, With: Name{"d", "u"}, Swap: true}})
	for why, c := range map[string]struct {
		state *State
		value int64
	}{"a load took the value": {loaded, 1}, "it was altered": {altered, 3}, "it was swapped": {swapped, 3}} {
		if _, err := apply(c.state, adding("late", c.value)); !errors.Is(err, ErrStale) {
			t.Errorf("%s: %v", why, err)
		}
	}
	if got := swapped.Table(Name{"d", "u"}); got.ID != table.ID || got.Version != 3 || swapped.TableByID(table.ID) != got || len(swapped.Database("d").Tables()) != 2 {
		t.Errorf("after a swap: %+v", got)
	}
}
