package table

import (
	"slices"
	"testing"

	"github.com/cistern-db/cistern/cache/place"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

func TestOwnersAndPlacesDoNotDependOnPruning(t *testing.T) {
	n := newNode(t)
	n.Share = place.Share{Nodes: []string{"a:1", "b:1"}}
	group := func(i int) []*vector.Vector { return []*vector.Vector{counting(i*GroupRows, GroupRows)} }
	segments := slices.Concat(n.load(bigints(1), 1<<30, group(0), group(1)), n.load(bigints(1), 1<<30, group(2), group(3), group(4)))
	all := must(n.scan(t.Context(), bigints(1), segments, nil))
	some := must(n.scan(t.Context(), bigints(1), segments, func(stats []types.Stats) bool { return stats[0].Max.Int.Int64() >= 3*GroupRows }))
	if all.Morsels() != 5 || some.Morsels() != 2 {
		t.Fatalf("the scans have %d and %d morsels", all.Morsels(), some.Morsels())
	}
	for i := 1; i < all.Morsels(); i++ {
		if all.Place(i) <= all.Place(i-1) {
			t.Errorf("row group %d is at %d, and the one before it at %d", i, all.Place(i), all.Place(i-1))
		}
	}
	for i := range some.Morsels() {
		if some.Place(i) != all.Place(3+i) || some.Mine(i) != all.Mine(3+i) {
			t.Errorf("row group %d: %d, %t after pruning; %d, %t without", 3+i, some.Place(i), some.Mine(i), all.Place(3+i), all.Mine(3+i))
		}
	}
}
