package table

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
	"github.com/cistern-db/cistern/table/internal/sample"
	"github.com/cistern-db/cistern/table/segment"
)

func TestSnapshot(t *testing.T) {
	n, ctx := newNode(t), t.Context()
	conn := must(etcd.Embed(t.TempDir()))
	defer conn.Close()
	w := must(meta.Open(ctx, conn, n.bucket))
	defer w.Close()
	check(w.Commit(ctx, catalog.Change{CreateDatabase: &catalog.CreateDatabase{Name: "d"}}))
	check(w.Commit(ctx, catalog.Change{CreateTable: &catalog.CreateTable{Database: "d", Name: "t", Schema: types.Schema{Columns: bigints(2)}}}))
	tab := must(w.Snapshot(ctx)).Database("d").Table("t")
	var states []*catalog.State
	for i := range 3 {
		txn := must(w.Begin(ctx))
		segments := n.load(tab.Schema.Columns, segmentBytes, []*vector.Vector{noise(10), counting(10*i, 10)})
		check(txn.Commit(ctx, catalog.Change{Writes: &catalog.Writes{Tables: []*catalog.Write{{Table: tab.ID, Delta: &catalog.Delta{Add: segments}}}}}))
		txn.Close()
		states = append(states, must(w.Snapshot(ctx)))
	}
	for i, state := range states {
		s := must(n.Scan(ctx, &tab.Schema, must(n.Parts(ctx, state.TableByID(tab.ID))), source.Request{Columns: []int32{2}}))
		checkCounting(t, n.values(s.(*scan), 0), 10*(i+1))
	}
	if _, err := n.Scan(ctx, &tab.Schema, nil, source.Request{Columns: []int32{3}}); err == nil {
		t.Error("an unknown column gave no error")
	}
}

// mayHold is the filter "column <=> v".
func mayHold(v types.Value) func([]types.Stats) bool {
	return func(stats []types.Stats) bool {
		s := stats[0]
		if v.Null {
			return s.Nulls > 0
		}
		return s.Nulls < s.Rows && (s.Min.Null || s.Min.Compare(v) <= 0) && (s.Max.Null || v.Compare(s.Max) <= 0)
	}
}

func TestPruningKeepsEveryMatch(t *testing.T) {
	n, columns, r := newNode(t), sample.Columns(), rand.New(rand.NewPCG(1, 0))
	all, groups := make([][]types.Value, len(columns)), make([][]*vector.Vector, 30)
	for g := range groups {
		rows := 1 + r.IntN(20)
		for i, c := range columns {
			values := sample.Values(r, c, rows)
			all[i], groups[g] = append(all[i], values...), append(groups[g], sample.Vector(r, c.Type, values))
		}
	}
	segments := n.load(columns, 200<<10, groups...)
	scans, morsels := 0, 0
	for i, c := range columns {
		for _, v := range all[i] {
			matches := func(values []types.Value) int {
				return len(slices.DeleteFunc(values, func(w types.Value) bool { return w != v }))
			}
			if r.IntN(8) > 0 {
				continue
			}
			s := must(n.scan(t.Context(), columns[i:i+1], segments, mayHold(v)))
			if got, want := matches(n.values(s, 0)), matches(slices.Clone(all[i])); got != want {
				t.Fatalf("%s: %d rows are %+v, want %d", c.Name, got, v, want)
			}
			scans, morsels = scans+1, morsels+s.Morsels()
		}
	}
	if len(segments) < 5 || morsels > scans*len(groups)*2/3 {
		t.Errorf("%d segments; %d scans read %d morsels", len(segments), scans, morsels)
	}
}

func TestWhatNeedsNoIO(t *testing.T) {
	n, columns := newNode(t), bigints(1)
	segments := n.load(columns, 1, []*vector.Vector{counting(0, GroupRows)}, []*vector.Vector{counting(GroupRows, 7)})
	n.erase()
	before, rows := n.requests(), 0
	s := must(n.scan(t.Context(), nil, segments, nil))
	for i := range s.Morsels() {
		rows += must(s.Open(t.Context(), i)).Rows()
	}
	pruned := must(n.scan(t.Context(), columns, segments, mayHold(types.IntValue(-1))))
	if rows != GroupRows+7 || pruned.Morsels() != 0 || n.requests() != before {
		t.Errorf("%d rows, %d morsels, %d requests", rows, pruned.Morsels(), n.requests()-before)
	}
}

// largeTable has 30 row groups of two columns, whose chunks take 1 MiB each.
func largeTable(n *node) ([]types.Column, []catalog.Segment) {
	v := noise(GroupRows)
	return bigints(2), n.load(bigints(2), 16<<20, slices.Repeat([][]*vector.Vector{{v, v}}, 30)...)
}

// query reads a column of the first morsels, and then ends as a LIMIT would.
func (n *node) query(columns []types.Column, segments []catalog.Segment, morsels, column int) {
	ctx, cancel := context.WithCancel(n.t.Context())
	defer cancel()
	s := must(n.scan(ctx, columns, segments, nil))
	for i := range morsels {
		must(must(s.Open(ctx, i)).Column(ctx, column))
	}
}

// slowStore makes each read take about a second of the test's clock.
func (n *node) slowStore() {
	var calls atomic.Int64
	n.faulty.SetRule(func(store.Op, string) storetest.Fault {
		time.Sleep(time.Second + time.Duration(calls.Add(1)%7)*10*time.Millisecond)
		return storetest.Pass
	})
}

func TestRepeatSendsNoRequest(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	synctest.Test(t, func(t *testing.T) {
		n := newNode(t)
		columns, segments := largeTable(n)
		n.slowStore()
		for _, morsels := range []int{1, 9, 30} {
			n.erase()
			n.query(columns, segments, morsels, 0)
			time.Sleep(time.Minute) // a cancelled request is counted when it returns
			first := n.requests()
			n.query(columns, segments, morsels, 0)
			// This time the workers get further, and need the other column.
			n.query(columns, segments, min(morsels+3, 30), 1)
			n.restart()
			n.query(columns, segments, min(morsels+3, 30), 0)
			time.Sleep(time.Minute)
			if n.requests() != first {
				t.Errorf("LIMIT after %d morsels: %d more requests", morsels, n.requests()-first)
			}
		}
	})
}

func TestColdScanReadsAhead(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	synctest.Test(t, func(t *testing.T) {
		n := newNode(t)
		columns, segments := largeTable(n)
		size := n.bucket.Stats()[store.OpPut].Bytes
		n.slowStore()
		for _, c := range []struct {
			diskCap    int64
			morsels    int
			roundTrips time.Duration
			bytes      int64
		}{
			{1 << 30, 30, 6, size},
			{1 << 30, 1, 3, size * 3 / 4},
			{24 << 20, 30, 20, size + int64(len(segments))<<21}, // all but the footers' blocks are read once
		} {
			n.diskCap = c.diskCap
			n.erase()
			start, before := time.Now(), n.bucket.Stats()[store.OpReadAt].Bytes
			n.query(columns, segments, c.morsels, 0)
			took := time.Since(start)
			time.Sleep(time.Minute)
			if read := n.bucket.Stats()[store.OpReadAt].Bytes - before; took > c.roundTrips*time.Second || read > c.bytes {
				t.Errorf("%+v: %d bytes in %v", c, read, took)
			}
		}
	})
}

func tinySegments(n *node, count int) ([]types.Column, []catalog.Segment) {
	groups := make([][]*vector.Vector, count)
	for i := range groups {
		groups[i] = []*vector.Vector{counting(i, 1), counting(i, 1)}
	}
	return bigints(2), n.load(bigints(2), 1, groups...)
}

func TestWarmScanAllocatesLittle(t *testing.T) {
	// With the clock stopped, saving the LRU order adds nothing to the count.
	synctest.Test(t, func(t *testing.T) {
		n := newNode(t)
		columns, segments := tinySegments(n, 1000)
		n.erase()
		before := n.requests()
		n.query(columns, segments, 1000, 1)
		if got := n.requests() - before; got != 1000 {
			t.Errorf("%d requests for 1000 small segments", got)
		}
		if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
			return // the detector makes ristretto's sync.Pool drop a quarter of its buffers
		}
		if allocs := testing.AllocsPerRun(3, func() { n.query(columns, segments, 1000, 1) }); allocs > 200 {
			t.Errorf("%v allocations", allocs) // most are ristretto's, one for every few dozen hits
		}
	})
}

func TestBadObjectIsNamed(t *testing.T) {
	n, columns, ctx := newNode(t), bigints(1), t.Context()
	for _, c := range []struct {
		spoil func(data []byte) []byte
		want  error
	}{
		{func(data []byte) []byte { data[100] ^= 1; return data }, segment.ErrDamaged},
		{func(data []byte) []byte { data[len(data)-30] ^= 1; return data }, segment.ErrDamaged},
		{func(data []byte) []byte { return data[:100] }, store.ErrRange},
		{func([]byte) []byte { return nil }, store.ErrNotFound},
	} {
		segments := n.load(columns, 1, []*vector.Vector{noise(100)}, []*vector.Vector{noise(100)})
		name := segments[1].Name
		data := c.spoil(must(n.bucket.Get(ctx, name)))
		check(n.bucket.Delete(ctx, name))
		if data != nil {
			check(n.bucket.Put(ctx, name, data))
		}
		n.erase()
		s, err := n.scan(ctx, columns, segments, nil)
		if err == nil {
			must(s.morsels[0].Column(ctx, 0))
			_, err = s.morsels[1].Column(ctx, 0)
		}
		if !errors.Is(err, c.want) || !strings.Contains(err.Error(), name) {
			t.Errorf("%v, want %v", err, c.want)
		}
	}
}

func BenchmarkWarmScan(b *testing.B) {
	n := newNode(b)
	columns, segments := tinySegments(n, 10_000)
	n.query(columns, segments, len(segments), 0)
	b.ReportAllocs()
	for b.Loop() {
		n.query(columns, segments, len(segments), 0)
	}
}
