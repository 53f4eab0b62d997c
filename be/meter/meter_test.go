package meter

import (
	"context"
	"errors"
	"maps"
	"math"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cistern-db/cistern/meta/usage"
	"github.com/cistern-db/cistern/store"
)

// node is what a Meter looks at, and its ledger. The clock of a test starts at midnight.
type node struct {
	*Meter
	suspended, queued, down atomic.Bool
	puts                    atomic.Int64
	blockedSince            atomic.Pointer[time.Time]

	mu               sync.Mutex
	hours            map[int]usage.Amounts
	reports, expires int
}

// machine is a process that keeps some cores busy.
func machine(cores float64) *cpu {
	began := time.Now()
	return &cpu{used: func() time.Duration { return time.Duration(cores * float64(time.Since(began))) }, shares: map[*share]bool{}}
}

func startNode(c *cpu) *node {
	n := &node{hours: map[int]usage.Amounts{}}
	n.Meter = start(Config{
		Group: "g", Ledger: n, Queued: n.queued.Load, Awake: func() bool { return !n.suspended.Load() },
		Traffic: func() store.Stats {
			puts := n.puts.Load()
			return store.Stats{store.OpPut: {Requests: puts, Bytes: 100 * puts}, store.OpReadAt: {Requests: 2 * puts, Bytes: 7 * puts}}
		},
		Blocked: func() time.Duration {
			if since := n.blockedSince.Load(); since != nil {
				return time.Since(*since)
			}
			return 0
		},
	}, c)
	return n
}

func (n *node) Report(_ context.Context, _ string, row usage.Row) error {
	if n.down.Load() {
		return errors.New("no etcd")
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	n.hours[row.Hour.Hour()] = row.Amounts
	n.reports++
	return nil
}

func (n *node) Expire(context.Context, time.Time) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.expires++
	return nil
}

func (n *node) recorded() (first usage.Amounts, reports int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.hours[0], n.reports
}

func TestHoursAreWholeThoughEtcdWasAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(59*time.Minute + 500*time.Millisecond)
		n := startNode(machine(2))
		n.puts.Add(1)
		time.Sleep(10 * time.Second)
		if got, _ := n.recorded(); got.Node < 7*time.Second || got.Requests != 3 {
			t.Errorf("after 10 seconds: %+v", got)
		}
		n.down.Store(true)
		time.Sleep(30 * time.Minute)
		n.puts.Add(2)
		time.Sleep(31 * time.Minute)
		n.down.Store(false)
		time.Sleep(4 * time.Second)
		n.Stop()
		want := map[int]usage.Amounts{
			0: {Node: 59500 * time.Millisecond, CPU: 119 * time.Second, BytesRead: 7, BytesWritten: 100, Requests: 3},
			1: {Node: time.Hour, CPU: 2 * time.Hour, BytesRead: 14, BytesWritten: 200, Requests: 6},
			2: {Node: 14500 * time.Millisecond, CPU: 29 * time.Second},
		}
		if !maps.Equal(n.hours, want) || n.expires != 1 {
			t.Errorf("got %+v, want %+v; %d expiries", n.hours, want, n.expires)
		}
	})
}

func TestSuspendedNodeCostsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := startNode(machine(0.01))
		time.Sleep(10500 * time.Millisecond)
		n.suspended.Store(true)
		time.Sleep(5 * time.Second)
		_, before := n.recorded()
		time.Sleep(10 * time.Minute)
		if got, reports := n.recorded(); got.Node != 10*time.Second || reports != before {
			t.Errorf("got %+v, and %d more reports", got, reports-before)
		}
		n.suspended.Store(false)
		time.Sleep(4500 * time.Millisecond)
		if n.Stop(); n.hours[0].Node != 15*time.Second {
			t.Errorf("after 5 more seconds awake: %+v", n.hours[0])
		}
	})
}

func TestCPUOfASharedProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := machine(1)
		busy, waiting, idle := startNode(c), startNode(c), startNode(c)
		time.Sleep(30 * time.Second) // a third each
		waiting.blockedSince.Store(new(time.Now()))
		defer busy.Begin()()
		defer waiting.Begin()()
		time.Sleep(210 * time.Second) // 20 parts to 1
		for n, want := range map[*node]float64{busy: 210, waiting: 20, idle: 10} {
			n.Stop()
			if got := n.hours[0]; math.Abs(got.CPU.Seconds()-want) > 0.01 || got.SharedCPU != got.CPU {
				t.Errorf("got %+v, want %v seconds, all estimated", got, want)
			}
		}
	})
}

func TestLoadIsThatOfAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := startNode(machine(2))
		defer n.Stop()
		want := func(cores, queued float64) {
			t.Helper()
			if c, q := n.Load(); c != cores || q != queued {
				t.Errorf("got %v cores and %v queued, want %v and %v", c, q, cores, queued)
			}
		}
		time.Sleep(15500 * time.Millisecond)
		want(0.5, 0)
		n.queued.Store(true)
		time.Sleep(45 * time.Second)
		want(2, 0.75)
		n.queued.Store(false)
		time.Sleep(time.Minute)
		want(2, 0)
	})
}

func TestProcessTimeIsCPUAndNotWallTime(t *testing.T) {
	before := processTime()
	time.Sleep(200 * time.Millisecond)
	if used := processTime() - before; used > 100*time.Millisecond {
		t.Errorf("sleep used %v", used)
	}
	for deadline := time.Now().Add(10 * time.Second); processTime()-before < 50*time.Millisecond; {
		if time.Now().After(deadline) {
			t.Fatal("a loop uses no time")
		}
	}
}
