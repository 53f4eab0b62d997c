package table

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cistern-db/cistern/cache/memory"
	"github.com/cistern-db/cistern/cache/usage"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/store"
)

// noisy loads a table of one column, with so many row groups of 1 MiB, four to a segment.
func (n *node) noisy(groups int) []catalog.Segment {
	return n.load(bigints(1), 9<<19, slices.Repeat([][]*vector.Vector{{noise(GroupRows)}}, groups)...)
}

// readWhole is a query of some tables, one after the other. It returns where its reads came from.
func (n *node) readWhole(log *usage.Log, tables ...[]catalog.Segment) usage.Reads {
	ctx, cancel := context.WithCancel(n.t.Context())
	defer cancel()
	ctx, _ = n.Begin(ctx, log, func() {})
	before := log.Reads()
	for _, segments := range tables {
		req := source.Request{Table: uint64(segments[0].Size) + uint64(len(segments)), Columns: []int32{1}, Whole: true}
		s := must(n.Scan(ctx, &types.Schema{Columns: bigints(1)}, partsOf(segments), req))
		for i := range s.Morsels() {
			must(must(s.Open(ctx, i)).Column(ctx, 0))
		}
	}
	after := log.Reads()
	return usage.Reads{Memory: after.Memory - before.Memory, Disk: after.Disk - before.Disk, Store: after.Store - before.Store}
}

func (n *node) newMemory(capBytes int64) {
	n.Memory.Close()
	n.Memory = must(memory.New(capBytes))
}

func TestReadsAreCountedByTheirSource(t *testing.T) {
	n, log := newNode(t), new(usage.Log)
	segments := n.noisy(8) // two footers and eight chunks
	n.erase()
	first, second := n.readWhole(log, segments), n.readWhole(log, segments)
	n.restart()
	got := []usage.Reads{first, second, n.readWhole(log, segments)}
	if want := []usage.Reads{{Store: 10}, {Memory: 10}, {Disk: 10}}; !slices.Equal(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestOneLargeScanSparesBothTiers(t *testing.T) {
	n, log := newNode(t), new(usage.Log)
	hot, large := n.noisy(12), n.noisy(60)
	n.diskCap = 30 << 20
	n.erase()
	n.newMemory(20 << 20)
	n.readWhole(log, hot)
	n.readWhole(log, hot)
	before := n.bucket.Stats()[store.OpReadAt].Bytes
	n.readWhole(log, large)
	if read := n.bucket.Stats()[store.OpReadAt].Bytes - before; read > 66<<20 {
		t.Errorf("a scan of 60 MiB read %d bytes", read)
	}
	if got := n.readWhole(log, hot); got != (usage.Reads{Memory: 15}) {
		t.Errorf("from memory: %+v", got)
	}
	n.readWhole(log, large) // it can never fit, so a repeat gains it nothing
	n.restart()
	if got := n.readWhole(log, hot); got != (usage.Reads{Disk: 15}) {
		t.Errorf("from disk: %+v", got)
	}
}

func TestALargeScanThatRecursIsCached(t *testing.T) {
	n, log := newNode(t), new(usage.Log)
	old, older, large := n.noisy(10), n.noisy(11), n.noisy(18)
	n.diskCap = 24 << 20
	n.erase()
	n.readWhole(log, older)
	n.readWhole(log, old)
	for i, cached := range []bool{false, false, true} {
		n.newMemory(1 << 30)
		if got := n.readWhole(log, large); (got.Store == 0) != cached {
			t.Errorf("run %d: %+v", i, got)
		}
	}
}

func TestForeseenScansFetchLittleThatMayBeSkipped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n, v := newNode(t), noise(GroupRows)
		var groups [][]*vector.Vector
		for i := range 24 {
			groups = append(groups, []*vector.Vector{counting(i*GroupRows, GroupRows), v})
		}
		segments := n.load(bigints(2), 13<<20, groups...)
		size := n.bucket.Stats()[store.OpPut].Bytes
		for name, c := range map[string]struct {
			req source.Request
			all bool
		}{
			"whole":                        {source.Request{Whole: true}, true},
			"filter on a scattered column": {source.Request{Whole: true, Dynamic: []int{1}}, true},
			"filter on an ordered column":  {source.Request{Whole: true, Dynamic: []int{0}}, false},
			"under a LIMIT":                {source.Request{}, false},
		} {
			n.erase()
			before := n.bucket.Stats()[store.OpReadAt].Bytes
			c.req.Columns, c.req.Foreseen = []int32{1, 2}, 2
			must(n.Scan(t.Context(), &types.Schema{Columns: bigints(2)}, partsOf(segments), c.req))
			time.Sleep(time.Second)
			if read := n.bucket.Stats()[store.OpReadAt].Bytes - before; c.all && read != size || !c.all && read > 3<<20 {
				t.Errorf("%s: %d of %d bytes", name, read, size)
			}
		}
	})
}
