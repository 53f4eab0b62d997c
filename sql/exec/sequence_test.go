package exec

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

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

func TestWorkerAheadWaits(t *testing.T) {
	failure := errors.New("the first morsel fails")
	var pushed atomic.Int64
	full := make(chan struct{})
	q := &query{Options: Options{Workers: 2}}
	err := q.drive(t.Context(), 2, func() reader {
		return func(_ context.Context, morsel int, push func(*vector.Batch) error) (err error) {
			if morsel == 0 {
				<-full
				time.Sleep(10 * time.Millisecond)
				return failure
			}
			for err == nil {
				if pushed.Add(1) == maxAhead+1 {
					close(full)
				}
				err = push(&vector.Batch{Len: 1})
			}
			return err
		}
	}, inOrder(func(*vector.Batch) error { return nil }))
	if !errors.Is(err, failure) || pushed.Load() != maxAhead+1 {
		t.Errorf("%d batches: %v", pushed.Load(), err)
	}
}
