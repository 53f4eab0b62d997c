package exec

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
)

func TestBranchesShareSinks(t *testing.T) {
	const branches = 1000
	n := &plan.Union{}
	for range branches {
		n.Branches = append(n.Branches, plan.Branch{Input: &plan.Values{Rows: [][]*plan.Expr{{}}}})
	}
	var opened, next atomic.Int64
	q := &query{Options: Options{Workers: 4, BatchRows: 8}}
	err := q.produce(context.Background(), n, consumer{open: func() sink {
		opened.Add(1)
		return collector(func(morsel int, _ *vector.Batch) error {
			if want := next.Add(1) - 1; int64(morsel) != want {
				t.Errorf("morsel %d, want %d", morsel, want)
			}
			return nil
		})
	}})
	if err != nil || opened.Load() != 1 || next.Load() != branches {
		t.Errorf("%d sinks, %d morsels: %v", opened.Load(), next.Load(), err)
	}
}
