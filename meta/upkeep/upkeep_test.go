package upkeep

import (
	"crypto/rand"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func within(t *testing.T, limit time.Duration, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(limit); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// site is two nodes that run upkeep, and a table.
type site struct {
	*testing.T
	conn   *etcd.Conn
	bucket *store.Metered
	nodes  [2]*meta.Warehouse
	stops  [2]func()
	table  uint64
}

func newSite(t *testing.T, b store.Bucket, retention string) *site {
	conn, err := etcd.Embed(t.TempDir())
	ok(t, err)
	t.Cleanup(func() { conn.Close() })
	s := &site{T: t, conn: conn, bucket: store.NewMetered(b)}
	for i := range s.nodes {
		s.nodes[i] = s.open()
		s.stops[i] = Start(s.nodes[i])
		t.Cleanup(s.stops[i])
	}
	s.commit(catalog.Change{CreateDatabase: &catalog.CreateDatabase{Name: "d", Properties: map[string]string{catalog.RetentionProperty: retention}}})
	s.commit(catalog.Change{CreateTable: &catalog.CreateTable{Database: "d", Name: "t"}})
	s.table = s.nodes[0].Latest().Database("d").Table("t").ID
	return s
}

func (s *site) open() *meta.Warehouse {
	w, err := meta.Open(s.Context(), s.conn, s.bucket)
	ok(s.T, err)
	s.Cleanup(func() { w.Close() })
	return w
}

func (s *site) commit(c catalog.Change) { ok(s.T, s.nodes[0].Commit(s.Context(), c)) }

func (s *site) size(prefix string) (size int64) {
	for o, err := range s.bucket.List(s.Context(), prefix) {
		ok(s.T, err)
		size += o.Size
	}
	return size
}

// load commits a segment of some size in place of another.
func (s *site) load(w *meta.Warehouse, size int, old string, loads ...catalog.Load) (string, error) {
	txn, err := w.Begin(s.Context())
	if err != nil {
		return "", err
	}
	defer txn.Close()
	name := txn.ObjectName(s.table)
	if size > 0 {
		if err := s.bucket.Put(s.Context(), name, make([]byte, size)); err != nil {
			return "", err
		}
	}
	write := &catalog.Write{Table: s.table, Delta: &catalog.Delta{Drop: []string{old}, Add: []catalog.Segment{{Name: name}}}}
	return name, txn.Commit(s.Context(), catalog.Change{Writes: &catalog.Writes{Tables: []*catalog.Write{write}, Loads: loads}})
}

func (s *site) wantIdle() {
	s.Helper()
	within(s.T, 20*time.Second, "the store is left alone", func() bool {
		before, seq := s.bucket.Stats().Total().Requests, s.nodes[0].Latest().Seq
		time.Sleep(archiveEvery + 3*tick)
		return s.bucket.Stats().Total().Requests == before && s.nodes[0].Latest().Seq == seq
	})
}

func TestStoreShrinksByItself(t *testing.T) {
	t.Parallel()
	const size = 10_000
	s := newSite(t, storetest.NewMemory(), "1")
	var name string
	for i := range 50 {
		var err error
		name, err = s.load(s.nodes[i%2], size, name)
		ok(t, err)
	}
	within(t, 15*time.Second, "the history has gone", func() bool { return s.size("") < 2*size })
	s.wantIdle()
	if s.size(name) != size {
		t.Error("the live segment has gone too")
	}
}

func TestDroppedDatabaseGoesByItself(t *testing.T) {
	t.Parallel()
	s := newSite(t, storetest.NewMemory(), "1")
	_, err := s.load(s.nodes[0], 100, "")
	ok(t, err)
	s.commit(catalog.Change{DropDatabase: &catalog.DropDatabase{Name: "d"}})
	within(t, 15*time.Second, "the segment has gone", func() bool { return s.size("tables/") == 0 })
}

func TestEitherNodeArchivesAndAborts(t *testing.T) {
	t.Parallel()
	for i := range 2 {
		t.Run("", func(t *testing.T) {
			s := newSite(t, storetest.NewMemory(), "")
			s.stops[i]()
			for id, lasts := range []time.Duration{time.Hour, 0} {
				s.commit(catalog.Change{Prepare: &catalog.Prepared{ID: int64(id + 1), Table: s.table, Deadline: time.Now().Add(lasts)}})
			}
			within(t, 5*time.Second, "the records are in the store", func() bool { return s.size("log/") > 0 })
			within(t, 5*time.Second, "the overdue load is aborted", func() bool { return s.nodes[0].Latest().Prepared(2) == nil })
			if s.nodes[0].Latest().Prepared(1) == nil {
				t.Error("a load was aborted before its time")
			}
		})
	}
}

// Each version keeps a whole list of partitions, though its record names only one.
func TestListsOfPartitionsDoNotPileUp(t *testing.T) {
	t.Parallel()
	s := newSite(t, storetest.NewMemory(), "")
	list := &types.Partitioning{Auto: true}
	partition := func(n int64) types.Partition {
		return types.Partition{Name: fmt.Sprint(n), From: []types.Value{types.IntValue(n)}, To: []types.Value{types.IntValue(n + 1)}}
	}
	for n := range int64(3000) {
		list.Partitions = append(list.Partitions, partition(n))
	}
	s.commit(catalog.Change{CreateTable: &catalog.CreateTable{Database: "d", Name: "u", Schema: types.Schema{Partitioning: list}}})
	table := func() *catalog.Table { return s.nodes[0].Latest().Database("d").Table("u") }
	for n := range int64(50) {
		s.commit(catalog.Change{Writes: &catalog.Writes{Tables: []*catalog.Write{{Table: table().ID, Partitions: []types.Partition{partition(3000 + n)}}}}})
	}
	within(t, time.Minute, "the lists have left memory", func() bool { return len(table().Chapters()) > 0 })
}

func TestManyLabels(t *testing.T) { manyLabels(t, 100_000, 64) }

// manyLabels has 64 writers commit labelled loads, each in place of its last, as compaction would have it.
func manyLabels(t *testing.T, loads, perCommit int64) {
	bucket, err := store.Open(t.Context(), "file://"+t.TempDir())
	ok(t, err)
	s := newSite(t, bucket, "")
	first := catalog.Load{ID: 1, Label: "first"}
	_, err = s.load(s.nodes[0], 0, "", first)
	ok(t, err)
	var done atomic.Int64
	var wg sync.WaitGroup
	began := time.Now()
	for i := range 64 {
		wg.Go(func() {
			var name string
			for id := done.Add(perCommit); id <= loads; id = done.Add(perCommit) {
				batch := make([]catalog.Load, perCommit)
				for j := range batch {
					batch[j] = catalog.Load{ID: id + int64(j), Label: rand.Text(), User: "admin"}
				}
				var err error
				if name, err = s.load(s.nodes[i%2], 0, name, batch...); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	wg.Wait()
	took := time.Since(began)
	within(t, time.Minute, "the first label has left memory", func() bool {
		return s.nodes[1].Latest().Database("d").RecentLabel(first.Label).State == catalog.LoadUnknown
	})
	for _, w := range []*meta.Warehouse{s.nodes[1], s.open()} {
		_, err := s.load(w, 0, "", catalog.Load{ID: 2, Label: first.Label})
		if used, is := errors.AsType[*catalog.LabelUsedError](err); !is || used.TxnID != first.ID {
			t.Errorf("the first label got %v", err)
		}
	}
	status, err := s.conn.Status(t.Context(), "")
	ok(t, err)
	if status.DbSize >= 64<<20 {
		t.Errorf("etcd's file has %d bytes", status.DbSize)
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	if memory.HeapAlloc >= 400<<20 { // for three nodes and etcd
		t.Errorf("the heap has %d bytes", memory.HeapAlloc)
	}
	t.Logf("%v; etcd's file has %d MB, the heap %d MB, %d runs", took, status.DbSize>>20, memory.HeapAlloc>>20, len(s.nodes[0].Latest().Labels().Runs))
}
