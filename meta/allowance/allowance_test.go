package allowance

import (
	"context"
	"math"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/lease"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) *etcd.Conn {
	conn, err := etcd.Embed(t.TempDir())
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	return conn
}

func join(t *testing.T, conn *etcd.Conn) (*Allowance, *lease.Keeper) {
	keeper, err := lease.Start(t.Context(), conn)
	check(t, err)
	t.Cleanup(func() { keeper.Close() })
	return New(t.Context(), conn, keeper, "g/bytes"), keeper
}

// share has nodes take all the time that they can get, and returns what each got.
func share(d time.Duration, nodes ...*Allowance) []float64 {
	got, end := make([]float64, len(nodes)), time.Now().Add(d)
	var all sync.WaitGroup
	for i, a := range nodes {
		all.Go(func() {
			for {
				slice, wait := a.Reserve(false)
				if time.Now().Add(wait).After(end) {
					return
				}
				time.Sleep(wait)
				got[i] += slice.Seconds()
			}
		})
	}
	all.Wait()
	return got
}

func TestNodesShareTimeWhateverTheirClocks(t *testing.T) {
	conn := start(t)
	var nodes []*Allowance
	var keepers []*lease.Keeper
	for _, skew := range []time.Duration{-time.Hour, 0, time.Hour} {
		a, keeper := join(t, conn)
		a.base = a.base.Add(skew)
		nodes, keepers = append(nodes, a), append(keepers, keeper)
	}
	share(500*time.Millisecond, nodes...) // in which they come to one clock
	got := share(2*time.Second, nodes...)
	if sum := got[0] + got[1] + got[2]; math.Abs(sum-2) > 0.45 || min(got[0], got[1], got[2]) < 0.3 {
		t.Errorf("in 2 seconds they got %.2f", got)
	}

	check(t, keepers[1].Close())
	check(t, keepers[2].Close())
	if got := share(1500*time.Millisecond, nodes[0])[0]; got < 1.05 || got > 1.85 {
		t.Errorf("in 1.5 seconds the last node got %.2f", got)
	}

	check(t, keepers[0].Close())
	left, err := conn.Get(t.Context(), prefix, clientv3.WithPrefix())
	if check(t, err); left.Count > 0 {
		t.Errorf("the nodes have left %v", left.Kvs)
	}
}

func TestNoSliceWithoutAReadableSchedule(t *testing.T) {
	conn := start(t)
	a, _ := join(t, conn)
	var cancel func()
	a.ctx, cancel = context.WithCancel(a.ctx)
	_, err := conn.Put(t.Context(), a.key, `{"format":2}`)
	check(t, err)
	if slice, wait := a.Reserve(false); slice != 0 || wait <= 0 {
		t.Errorf("got %v after %v", slice, wait)
	}
	cancel()
	if slice, _ := a.Reserve(false); slice == 0 {
		t.Error("the waiters of a closed node stay")
	}
}
