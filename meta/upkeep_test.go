package meta

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/lease"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/types/sketch"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

func (c *cluster) objects(prefix string) (names []string) {
	for o, err := range c.bucket.List(c.t.Context(), prefix) {
		ok(c.t, err)
		names = append(names, o.Name)
	}
	return names
}

func (c *cluster) has(name string) bool { return slices.Contains(c.objects(name), name) }

func (c *cluster) upload(txn load, table uint64) string {
	name := txn.ObjectName(table)
	ok(c.t, c.bucket.Put(c.t.Context(), name, []byte(name)))
	return name
}

// replace commits a version with one new segment in place of some.
func (c *cluster) replace(w *Warehouse, table *catalog.Table, old ...string) string {
	c.t.Helper()
	txn := begin(c.t, w, "")
	name := c.upload(txn, table.ID)
	change := oneSegment(table, name)
	change.Writes.Tables[0].Delta.Drop = old
	ok(c.t, txn.Commit(c.t.Context(), change))
	return name
}

func retain(t testing.TB, w *Warehouse, seconds string) {
	ok(t, w.Commit(t.Context(), catalog.Change{AlterDatabase: &catalog.AlterDatabase{Name: "d", Properties: map[string]string{catalog.RetentionProperty: seconds}}}))
}

// tidy has the first node make a checkpoint and clean up, with all the nodes up to date.
func tidy(t *testing.T, nodes ...*Warehouse) {
	t.Helper()
	publish := func() {
		for _, w := range nodes {
			snapshot(t, w)
			ok(t, w.Publish(t.Context()))
		}
	}
	publish()
	ok(t, nodes[0].Checkpoint(t.Context()))
	publish()
	_, err := nodes[0].Clean(t.Context())
	ok(t, err)
}

func TestNodesGoOnFromTheCheckpoint(t *testing.T) {
	onBoth(t, func(t *testing.T, c *cluster) {
		metered := store.NewMetered(c.bucket)
		c.bucket = metered
		w := c.open()
		table := c.table(w)
		frozen, _ := c.openFaulty(time.Minute)
		slow := begin(t, frozen, "0")
		var want []string
		for i := range 200 {
			want = append(want, fmt.Sprint(i))
			ok(t, begin(t, w, want[i]).Commit(t.Context(), oneSegment(table, want[i])))
			if i%70 == 69 {
				ok(t, w.Checkpoint(t.Context()))
			}
		}
		resp, err := c.conn.Get(t.Context(), etcd.Prefix+"log/", clientv3.WithPrefix())
		if err != nil || resp.Count != 60 || len(w.Latest().TableByID(table.ID).RecentEdits(0)) != 60 || w.Latest().Database("d").RecentLabel("0").State != LoadUnknown {
			t.Errorf("etcd or memory holds more than the tail: %d records, %v", resp.Count, err)
		}
		// It found the label free, in a state from before the label left memory.
		wantText(t, slow.Commit(t.Context(), oneSegment(table, "again")), "already been used")
		wantSegments(t, frozen, table, want...)

		before := metered.Stats().Total().Requests
		started := c.open()
		if n := metered.Stats().Total().Requests - before; n != 2 {
			t.Errorf("a start sent the store %d requests", n)
		}
		wantSegments(t, started, table, want...)
		for _, seq := range []uint64{2, 50, 100, 160} {
			was, err := w.StateAt(t.Context(), seq)
			ok(t, err)
			s, err := started.StateAt(t.Context(), seq)
			ok(t, err)
			got, err := namesOf(t.Context(), started, s.TableByID(table.ID))
			if err != nil || s.Seq != seq || !slices.Equal(got, want[:was.TableByID(table.ID).Rows]) {
				t.Errorf("record %d has %d segments, %v", seq, len(got), err)
			}
		}
		tidy(t, w, frozen, started)
		if _, err := started.StateAt(t.Context(), 51); !errors.Is(err, ErrExpired) {
			t.Errorf("a state that nobody pinned: %v", err)
		}
	})
}

func TestTrimmedRecordIsNotTakenForALostOne(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		fault        fault
		lost, unsure bool
	}{{failAfter, false, false}, {failBefore, false, false}, {failAfter, true, true}} {
		cl := embedded(t)
		other := cl.open()
		table := cl.table(other)
		w, kv := cl.openFaulty(time.Minute)
		txn := begin(t, w, "")
		kv.setRule(func(call call) fault {
			if call == commitCall {
				return c.fault
			}
			kv.setRule(nil)
			err := errors.Join(other.Commit(t.Context(), createDB("e")), other.Checkpoint(t.Context()))
			if c.lost {
				err = errors.Join(err, cl.bucket.Delete(t.Context(), cl.objects("log/")[0]))
			}
			if err != nil {
				t.Error(err)
			}
			return pass
		})
		if err := txn.Commit(t.Context(), oneSegment(table, "a")); (err != nil) != c.unsure || errors.Is(err, ErrRejected) || errors.Is(err, ErrExpired) {
			t.Errorf("%+v: got %v", c, err)
		}
		wantSegments(t, other, table, "a")
	}
}

func TestEveryVersionCanBeRead(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	w := c.open()
	w.chapterBytes = 2000
	table := c.table(w)
	segments := []string{"", ""} // by version
	for i := range 60 {
		segments = append(segments, c.replace(w, table, segments[len(segments)-1]))
		if i%7 == 0 {
			tidy(t, w)
		}
	}
	schema := table.Schema
	schema.Comment = "new"
	ok(t, w.Commit(t.Context(), catalog.Change{AlterTable: w.Latest().Alter(table, schema)}))
	segments = append(segments, segments[len(segments)-1])

	reader := c.open()
	s := snapshot(t, reader)
	table = s.TableByID(table.ID)
	if n := len(table.Chapters()); n < 3 || n > 8 {
		t.Errorf("%d chapters", n)
	}
	next := uint64(1)
	for e, err := range reader.Edits(t.Context(), table, 0) {
		ok(t, err)
		past, err := reader.TableAt(t.Context(), table, e.Version)
		ok(t, err)
		got, err := namesOf(t.Context(), reader, past)
		ok(t, err)
		if e.Version != next || strings.Join(got, " ") != segments[next] || next > 1 && !c.has(got[0]) || (past.Schema.Comment == "new") != (next == table.Version) {
			t.Fatalf("edit %d is version %d, with %q", next, e.Version, got)
		}
		for at, want := range map[time.Time]uint64{e.Time: next, e.Time.Add(-1): next - 1} {
			if got, err := reader.VersionAt(t.Context(), table, at); got != want || err != nil {
				t.Fatalf("got version %d, want %d: %v", got, want, err)
			}
		}
		next++
	}
	if next != table.Version+1 {
		t.Errorf("the edits end before %d", next)
	}
}

func TestExpiryWaitsForPins(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	w, reader := c.open(), c.open()
	table := c.table(w)
	first := c.replace(w, table)
	second := c.replace(w, table, first)
	tidy(t, w, reader)
	release := reader.Pin()
	pinned := snapshot(t, reader)
	third := c.replace(w, table, second)
	retain(t, w, "0")
	for range 2 {
		tidy(t, w, reader)
	}
	now := snapshot(t, reader).TableByID(table.ID)
	if _, err := reader.TableAt(t.Context(), now, 2); !errors.Is(err, ErrExpired) || now.OldestVersion() != 3 {
		t.Errorf("the oldest version is %d: %v", now.OldestVersion(), err)
	}
	// A node that has none of it in memory reads all that the pinned state could.
	fresh := c.open()
	s, err := fresh.StateAt(t.Context(), pinned.Seq)
	ok(t, err)
	past, err := fresh.TableAt(t.Context(), s.TableByID(table.ID), 2)
	ok(t, err)
	if got, err := namesOf(t.Context(), fresh, past); err != nil || got[0] != first || len(c.objects("tables/")) != 3 {
		t.Errorf("got %q, %v, of %q", got, err, c.objects("tables/"))
	}
	release()
	tidy(t, w, reader, fresh)
	if got := c.objects(""); len(got) != 5 || !slices.Contains(got, third) { // and the marker, a checkpoint, a chapter and the contents
		t.Errorf("the store holds %q", got)
	}
	now = w.Latest().TableByID(table.ID)
	if _, err := w.VersionAt(t.Context(), now, now.Created); !errors.Is(err, ErrExpired) {
		t.Errorf("got %v", err)
	}
}

func TestOrphansGoOnceTheirWriterCannotCommit(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	w, dying := c.open(), c.open()
	table := c.table(w)
	doubter, kv := c.openFaulty(300 * time.Millisecond)
	slow, failed, dead, twoPhase := begin(t, w, ""), begin(t, w, ""), begin(t, dying, ""), begin(t, dying, "")
	slowName, failedName, deadName, preparedName := c.upload(slow, 0), c.upload(failed, table.ID), c.upload(dead, table.ID), c.upload(twoPhase, table.ID)
	ok(t, twoPhase.Txn.Commit(t.Context(), catalog.Change{Prepare: &catalog.Prepared{ID: 1, Table: table.ID, Rows: appending(table, catalog.Segment{Name: preparedName})}}))
	oldLog, newLog := fmt.Sprint("errors/", time.Now().Add(-73*time.Hour).Unix(), "-a"), fmt.Sprint("errors/", time.Now().Add(-71*time.Hour).Unix(), "-a")
	for _, name := range []string{oldLog, newLog, "tables/1/notes.txt"} {
		ok(t, c.bucket.Put(t.Context(), name, nil))
	}
	tidy(t, w, dying, doubter)
	want := func(kept bool, names ...string) {
		t.Helper()
		for _, name := range names {
			if c.has(name) != kept {
				t.Errorf("%s is kept: %v", name, !kept)
			}
		}
	}
	want(true, slowName, failedName, deadName, preparedName, newLog, "tables/1/notes.txt")
	want(false, oldLog)

	failed.Close()
	c.revoke(dying)
	wantRejected(t, dead.Commit(t.Context(), oneSegment(table, deadName)), lease.ErrLapsed)
	tidy(t, w, dying, doubter)
	want(false, failedName, deadName)
	want(true, slowName, preparedName)

	snapshot(t, doubter)
	unsure := begin(t, doubter, "")
	unsureName := c.upload(unsure, table.ID)
	kv.setRule(func(call) fault { return actLate })
	if err := unsure.Commit(t.Context(), oneSegment(table, unsureName)); !errors.Is(err, ErrUnknown) {
		t.Fatal(err)
	}
	kv.setRule(nil)
	unsure.Close()
	tidy(t, w, dying, doubter) // which commits nothing
	ok(t, kv.flush())
	wantSegments(t, w, table, unsureName)

	ok(t, slow.Txn.Commit(t.Context(), catalog.Change{CreateTable: &catalog.CreateTable{Database: "d", Name: "u", Rows: appending(table, catalog.Segment{Name: slowName})}}))
	ok(t, w.Commit(t.Context(), catalog.Change{AbortPrepared: &catalog.AbortPrepared{ID: 1, Reason: "no"}}))
	tidy(t, w, dying, doubter)
	want(true, slowName, unsureName)
	want(false, preparedName)
	if got, err := w.LoadByID(t.Context(), w.Latest(), table.DatabaseID, 1); err != nil || got != (LoadStatus{State: LoadAborted, ID: 1, Reason: "no"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestCleanUpDeletesNothingWhenInDoubt(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	memory, faulty := c.bucket, storetest.NewFaulty(c.bucket)
	c.bucket = faulty
	w := c.open()
	table := c.table(w)
	c.replace(w, table)
	ok(t, w.Checkpoint(t.Context()))
	txn := begin(t, w, "")
	orphan := c.upload(txn, table.ID)
	txn.Close()
	all := c.objects("")
	refused := func(text string) {
		t.Helper()
		_, err := w.Clean(t.Context())
		wantText(t, err, text)
		if faulty.SetRule(nil); !c.has(orphan) {
			t.Fatalf("it deleted in spite of %v", err)
		}
	}
	for _, prefix := range []string{"", "history/", "checkpoints/", markerName} {
		faulty.SetRule(func(op store.Op, name string) storetest.Fault {
			if strings.HasPrefix(name, prefix) && (op == store.OpList) == (prefix == "") {
				return storetest.FailAfter
			}
			return storetest.Pass
		})
		refused("injected")
	}
	with := func(name string, data []byte, text string) {
		t.Helper()
		old, absent := memory.Get(t.Context(), name)
		set := func(data []byte, remove bool) {
			if ok(t, memory.Put(t.Context(), name, data)); remove {
				ok(t, memory.Delete(t.Context(), name))
			}
		}
		set(data, data == nil)
		refused(text)
		set(old, absent != nil)
	}
	with(markerName, []byte(`{"format":1,"id":"other"}`), "belongs to another warehouse")
	with(markerName, nil, "has lost its")
	with("checkpoints/00000000000000ff", []byte{1}, "was restored")
	chapter := w.Latest().TableByID(table.ID).Chapters()[0].Name
	with(chapter, nil, "no such object")
	for _, name := range []string{chapter, c.objects("checkpoints/")[0]} {
		data, err := memory.Get(t.Context(), name)
		ok(t, err)
		data[len(data)/2] ^= 1
		with(name, data, "damaged")
		with(name, append([]byte{9}, data[1:]...), "format 9")
	}
	if tidy(t, w); c.has(orphan) || len(c.objects("")) != len(all)-2 { // and the records
		t.Errorf("the store holds %q", c.objects(""))
	}
}

func TestUndropAndForget(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	w := c.open()
	table, name := c.table(w), catalog.Name{Database: "d", Name: "t"}
	old := c.replace(w, table)
	last := c.replace(w, table, old)
	dropDB := catalog.Change{DropDatabase: &catalog.DropDatabase{Name: "d"}}
	ok(t, w.Commit(t.Context(), dropDB))
	tidy(t, w)
	wantRejected(t, w.Undrop(t.Context(), name, "", "u"), catalog.ErrNoDatabase)
	c.table(w)
	wantRejected(t, w.Undrop(t.Context(), name, "", "u"), catalog.ErrTableExists)
	ok(t, w.Undrop(t.Context(), name, "back", "u"))
	wantSegments(t, w, table, last)
	wantRejected(t, w.Undrop(t.Context(), name, "twice", "u"), ErrExpired)

	release := w.Pin()
	done := make(chan error)
	go func() { done <- w.Forget(t.Context(), table.ID, "u") }()
	eventually(t, "the versions are out of reach", func() bool { return w.Latest().TableByID(table.ID).OldestVersion() == 4 })
	if tidy(t, w); !c.has(old) {
		t.Error("a pinned segment is gone")
	}
	release()
	ok(t, <-done)
	if c.has(old) || !c.has(last) || len(c.objects("log/")) > 0 || len(c.objects("checkpoints/")) > 1 || len(c.objects(fmt.Sprint("history/", table.ID))) > 2 {
		t.Errorf("the store holds %q", c.objects(""))
	}

	retain(t, w, "0")
	ok(t, begin(t, w, "l").Commit(t.Context(), oneSegment(table, "a")))
	tidy(t, w)
	ok(t, w.Commit(t.Context(), dropDB))
	tidy(t, w)
	if got := c.objects(""); len(got) != 2 {
		t.Errorf("the store holds %q", got)
	}
}

func TestCommitOf500Tables(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	metered := store.NewMetered(c.bucket)
	c.bucket = metered
	w := c.open()
	c.table(w)
	var wg sync.WaitGroup
	for i := range 499 {
		wg.Go(func() {
			if err := w.Commit(t.Context(), catalog.Change{CreateTable: &catalog.CreateTable{Database: "d", Name: fmt.Sprint(i)}}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	stats, bounds := catalog.Stats{}, map[int32]types.Stats{}
	for id := range int32(16) {
		stats[id] = catalog.ColumnStats{Nulls: 3, Sketch: slices.Repeat(sketch.Sketch{1}, 256)}
		bounds[id] = types.Stats{Min: types.Value{Text: strings.Repeat("a", 100)}, Max: types.Value{Text: strings.Repeat("z", 100)}}
	}
	var all []*catalog.Write
	for _, table := range w.Latest().Database("d").Tables() {
		all = append(all, appending(table, catalog.Segment{Name: table.Name, Rows: 9, Stats: bounds}))
		all[len(all)-1].Stats = stats
	}
	before := metered.Stats()[store.OpPut].Requests
	ok(t, begin(t, w, "").Commit(t.Context(), writes(all...)))
	if n := metered.Stats()[store.OpPut].Requests - before; n != 2 || all[0].Delta == nil || all[0].Stats == nil {
		t.Errorf("%d PUTs, and the caller's write is %+v", n, all[0])
	}
	for range 2 {
		reader := c.open()
		for _, table := range snapshot(t, reader).Database("d").Tables() {
			got, err := namesOf(t.Context(), reader, table)
			if err != nil || !slices.Equal(got, []string{table.Name}) || len(table.Stats()) != 16 || table.Stats()[15].Nulls != 3 || table.Version != 2 {
				t.Fatalf("%+v has %q, %v", table, got, err)
			}
		}
		ok(t, reader.Close())
		tidy(t, w)
	}
	if got := c.objects("tables/"); got != nil {
		t.Errorf("the spilled deltas stay: %q", got)
	}
}

func TestDamagedHistoryHoldsBackOnlyItsTable(t *testing.T) {
	t.Parallel()
	c := embedded(t)
	w := c.open()
	damaged := c.table(w)
	ok(t, w.Commit(t.Context(), catalog.Change{CreateTable: &catalog.CreateTable{Database: "d", Name: "u"}}))
	sound := w.Latest().Database("d").Table("u")
	ok(t, w.Checkpoint(t.Context()))
	ok(t, c.bucket.Put(t.Context(), w.Latest().TableByID(damaged.ID).Chapters()[0].Name, nil))
	ok(t, begin(t, w, "").Commit(t.Context(), oneSegment(damaged, "a")))
	ok(t, begin(t, w, "l").Commit(t.Context(), oneSegment(sound, "b")))

	wantText(t, w.Checkpoint(t.Context()), "damaged")
	reader := c.open()
	s := snapshot(t, reader)
	if steps, runs := s.TableByID(sound.ID).RecentSteps(0), s.Labels().Runs; len(steps) > 0 || len(runs) != 1 {
		t.Errorf("%d steps are still in memory, and the labels are in %d runs", len(steps), len(runs))
	}
	wantSegments(t, reader, damaged, "a")
	wantSegments(t, reader, sound, "b")
}
