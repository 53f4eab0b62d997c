package history

import (
	"fmt"
	"testing"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
)

func TestEachListOfPartitionsWeighs(t *testing.T) {
	s := new(catalog.State)
	heavyAfter := func(c catalog.Change) bool {
		var err error
		if s, err = s.Apply(&catalog.Commit{Change: c}); err != nil {
			t.Fatal(err)
		}
		tables := s.AllTables()
		return len(tables) > 0 && Heavy(tables[0])
	}
	listing := func(from, to int64) (all []types.Partition) {
		for n := from; n < to; n++ {
			all = append(all, types.Partition{Name: fmt.Sprint(n), In: [][]types.Value{{types.IntValue(n)}}})
		}
		return all
	}
	write := func(partitions []types.Partition) catalog.Change {
		return catalog.Change{Writes: &catalog.Writes{Tables: []*catalog.Write{{Table: 2, Partitions: partitions}}}}
	}
	heavyAfter(catalog.Change{CreateDatabase: &catalog.CreateDatabase{Name: "d"}})
	heavyAfter(catalog.Change{CreateTable: &catalog.CreateTable{Database: "d", Name: "t", Schema: types.Schema{Partitioning: &types.Partitioning{List: true, Auto: true}}}})
	if heavyAfter(write(listing(0, 100))) || heavyAfter(write(nil)) || heavyAfter(write(listing(5, 6))) {
		t.Error("a list that the steps share counts more than once")
	}
	if !heavyAfter(write(listing(100, 1000))) {
		t.Error("every checkpoint would repeat a long list")
	}
}
