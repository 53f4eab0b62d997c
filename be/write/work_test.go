package write

import (
	"slices"
	"testing"

	"github.com/cistern-db/cistern/meta/catalog"
)

func TestSharesAddUpAfterARebase(t *testing.T) {
	for deleted, want := range map[int64][]int64{0: {0, 0}, 1: {0, 1}, 2: {1, 1}, 4: {2, 2}, 6: {2, 4}} {
		loads := []catalog.Load{{Added: 2, Deleted: 1}, {Added: 3, Deleted: 1}}
		balance(loads, &catalog.Write{Added: 5, Deleted: deleted})
		if got := []int64{loads[0].Deleted, loads[1].Deleted}; !slices.Equal(got, want) {
			t.Errorf("%d deleted rows are shared as %v, want %v", deleted, got, want)
		}
	}
}
