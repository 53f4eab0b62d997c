package meta

import (
	"fmt"
	"reflect"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

func TestReadIsSharedOnlyIfItBeganLater(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		reads, release := 0, make(chan struct{})
		s := sharedRead{read: func() error {
			reads++
			<-release
			return fmt.Errorf("read %d", reads)
		}}
		var wg sync.WaitGroup
		wg.Go(func() { wantText(t, s.wait(t.Context()), "read 1") })
		synctest.Wait()
		for range 10 {
			wg.Go(func() { wantText(t, s.wait(t.Context()), "read 2") })
		}
		synctest.Wait()
		close(release)
		wg.Wait()
	})
}

func TestWatchBringsCommits(t *testing.T) {
	onBoth(t, func(t *testing.T, c *cluster) {
		w, other := c.open(), c.open()
		n := 0
		eventually(t, "a commit arrives unasked", func() bool {
			seq := snapshot(t, w).Seq
			n++
			ok(t, other.Commit(t.Context(), createDB(fmt.Sprint(n))))
			time.Sleep(20 * time.Millisecond)
			return w.log.State().Seq > seq
		})
	})
}

func TestRestartReplaysALongLog(t *testing.T) {
	t.Parallel()
	dir, bucket := t.TempDir(), store.NewMetered(storetest.NewMemory())
	start := func() (*cluster, *Warehouse) {
		conn, err := etcd.Embed(dir)
		ok(t, err)
		t.Cleanup(func() { conn.Close() })
		c := &cluster{t, conn, bucket}
		return c, c.open()
	}
	c, w := start()
	table := c.table(w)
	ok(t, w.Commit(t.Context(), catalog.Change{CreateAccount: &catalog.CreateAccount{Account: catalog.NewAccount("u", "pw")}}))
	stale, _ := c.openFaulty(time.Minute)
	var want []string
	for i := range 300 {
		want = append(want, fmt.Sprint(i))
		ok(t, begin(t, w, want[i]).Commit(t.Context(), oneSegment(table, want[i])))
	}
	// It loses to more records than one page holds.
	want = append(want, "stale")
	ok(t, begin(t, stale, "").Commit(t.Context(), oneSegment(table, "stale")))
	before := snapshot(t, w)
	ok(t, stale.Close())
	ok(t, w.Close())
	ok(t, c.conn.Close())

	requests := bucket.Stats().Total().Requests
	_, again := start()
	after := snapshot(t, again)
	wantSegments(t, again, table, want...)
	if n := bucket.Stats().Total().Requests - requests; n != 1 {
		t.Errorf("the restart sent the store %d requests", n)
	}
	a, b := before.TableByID(table.ID), after.TableByID(table.ID)
	if after.Seq != 304 || b.Version != 302 || b.Rows != 301 || b.Bytes != 3010 || a.Created != b.Created || a.Updated != b.Updated ||
		!reflect.DeepEqual(*b.Schema.Columns[0].Default, columnDefault) || again.ID() != w.ID() || !after.Account("u").Check("pw") {
		t.Errorf("record %d has %+v, and had %+v", after.Seq, b, a)
	}
	wantText(t, begin(t, again, "0").Commit(t.Context(), oneSegment(table, "again")), "already been used")
	_, err := again.SnapshotAt(t.Context(), 305)
	wantText(t, err, "ends at 304")
}

func TestLongSegmentListGoesToTheStore(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	memory := c.bucket
	faulty := storetest.NewFaulty(memory)
	metered := store.NewMetered(faulty)
	c.bucket = metered
	w := c.open()
	table := c.table(w)
	txn := begin(t, w, "")
	want := make([]catalog.Segment, 30_000) // more than etcd would take
	for i := range want {
		stats := types.Stats{Min: types.IntValue(int64(-i)), Max: types.IntValue(int64(i)), Rows: 2}
		want[i] = catalog.Segment{Name: txn.ObjectName(table.ID), Size: 5, Rows: 2, Stats: map[int32]types.Stats{1: stats}}
	}
	change := writes(appending(table, want...))
	ok(t, txn.Commit(t.Context(), change))

	reader := c.open()
	s := snapshot(t, reader)
	if got := s.TableByID(table.ID); got.Rows != 60_000 || got.Bytes != 150_000 || metered.Stats()[store.OpReadAt].Requests != 0 {
		t.Errorf("the table is %+v after %+v", got, metered.Stats())
	}
	for range 2 {
		if got, err := s.TableByID(table.ID).Contents(t.Context(), reader.fetch); err != nil || !reflect.DeepEqual(got.Delta().Add, want) {
			t.Fatalf("got %d segments, %v", len(got), err)
		}
	}
	ok(t, begin(t, w, "").Commit(t.Context(), oneSegment(table, "a")))
	names, err := segmentNames(t.Context(), reader, table)
	if reads := metered.Stats()[store.OpReadAt].Requests; err != nil || len(names) != len(want)+1 || reads != 1 {
		t.Errorf("%d segments after %d reads, %v", len(names), reads, err)
	}

	for o, err := range memory.List(t.Context(), "tables/") {
		ok(t, err)
		data, err := memory.Get(t.Context(), o.Name)
		ok(t, err)
		data[10] ^= 1
		ok(t, memory.Put(t.Context(), o.Name, data))
	}
	_, err = segmentNames(t.Context(), c.open(), table)
	wantText(t, err, "wrong checksum")

	faulty.SetRule(func(store.Op, string) storetest.Fault { return storetest.FailAfter })
	wantRejected(t, begin(t, w, "").Commit(t.Context(), change), storetest.ErrInjected)
}

func TestUnreadableLogIsAnError(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	w := c.open()
	ok(t, w.Commit(t.Context(), createDB("d")))
	const record = etcd.Prefix + "log/0000000000000002"
	for _, test := range []struct{ head, record, want string }{
		{w.ID() + "/2", "", "record 2 is missing"},
		{w.ID() + "/2", `{"format":2,"commits":"new"}`, "record 2 has format 2"},
		{w.ID() + "/2", `{"format":1,"commits":[null]}`, "record 2 is damaged"},
		{w.ID() + "/2", `{"format":1,"commits":[{"id":1,"merge":{}}]}`, "record 2 is damaged"},
		{w.ID() + "/2", `{"form`, "record 2 is damaged"},
		{w.ID() + "/0", "x", "went back"},
		{"other/1", "x", "no longer holds warehouse"},
	} {
		_, err := c.conn.Put(t.Context(), etcd.Prefix+"head", test.head)
		ok(t, err)
		if test.record != "" {
			_, err = c.conn.Put(t.Context(), record, test.record)
			ok(t, err)
		}
		_, err = w.Snapshot(t.Context())
		wantText(t, err, test.want)
		err = w.Commit(t.Context(), createDB("e"))
		wantText(t, err, test.want)
		wantRejected(t, err, ErrRejected)
	}
}
