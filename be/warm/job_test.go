package warm_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/tests/harness"
)

func TestEachNodeFetchesItsShareOfATable(t *testing.T) {
	f := newFixture(t, "big "+wide+" UNIQUE KEY (k)", "small "+wide)
	f.load("etl", "big", 0, bigRows)
	f.load("etl", "small", 0, 1000)
	f.run("etl", "DELETE FROM big WHERE k % 17 = 0")
	check(t, f.Meta.Checkpoint(t.Context())) // the lists and the deleted rows are now in the store
	nodes := []node{f.join("bi"), f.join("bi"), f.join("bi")}

	row := f.warm("bi WITH TABLE big AND TABLE d.small")
	if row["Type"] != "TABLE" || row["SyncMode"] != "ONCE" || row["DstComputeGroup"] != "bi" || row["Tables"] != "d.big, d.small" || row["ErrMsg"] != "" ||
		row["AllBatch"] == "0" || row["FinishBatch"] != row["AllBatch"] || row["StartTime"] == "NULL" || row["FinishTime"] < row["StartTime"] {
		t.Errorf("got %v", row)
	}
	var fetched int64
	for _, n := range nodes {
		fetched += n.bytes.Load()
	}
	// The writing node needs the index and the keys as well, and some blocks are on two nodes.
	if size := f.table("big").Bytes; fetched > size*2 {
		t.Errorf("three nodes fetched %d bytes of %d", fetched, size)
	}
	f.wantWarm("bi", scan+"big", nodes...)
	f.wantWarm("bi", "SELECT count(*), max(s.a), max(b.d) FROM big b JOIN small s USING (k)", nodes...)
	f.load("bi", "big", bigRows/2, bigRows/2+10)
	f.run("bi", "INSERT INTO big VALUES (1, 1, 1, 1, 1), (300001, 1, 1, 1, 1), (600001, 1, 1, 1, 1), (899999, 1, 1, 1, 1)")
	for _, n := range nodes {
		if n.waited.Load() > 0 {
			t.Errorf("node %s has waited for the store to find keys", n.Addr)
		}
	}
}

func TestJobsTakeTurnsAndCanBeCancelled(t *testing.T) {
	f := newFixture(t, "t "+wide, "u "+wide)
	f.load("etl", "t", 0, 10)
	f.load("etl", "u", 0, 10)
	bi := f.join("bi")
	bi.held.Store(true)
	first, second := f.run("etl", "WARM UP CLUSTER bi WITH TABLE t"), f.run("etl", "WARM UP CLUSTER bi WITH TABLE u")
	eventually(t, "progress is shown", func() bool { return f.job(first)["AllBatch"] == "1" })
	if a, b := f.job(first), f.job(second); a["Status"] != "RUNNING" || a["FinishBatch"] != "0" || b["Status"] != "PENDING" || b["StartTime"] != "NULL" {
		t.Errorf("got %v and %v", a, b)
	}
	f.run("etl", "CANCEL WARM UP JOB WHERE ID = "+first)
	if row := f.job(first); row["Status"] != "CANCELLED" || row["AllBatch"] != "1" || row["ErrMsg"] != "cancelled by admin" {
		t.Errorf("got %v", row)
	}
	eventually(t, "the next job has begun", func() bool { return f.job(second)["AllBatch"] == "1" })
	third := f.run("etl", "WARM UP CLUSTER bi WITH TABLE t")
	f.run("etl", "DROP TABLE t")
	bi.held.Store(false)
	f.await(second, "FINISHED")
	if row := f.await(third, "CANCELLED"); !strings.Contains(row["ErrMsg"], "dropped") {
		t.Errorf("got %v", row)
	}
	if size := f.table("u").Bytes; bi.bytes.Load() != size {
		t.Errorf("%d bytes were fetched, and the table has %d", bi.bytes.Load(), size)
	}

	for text, why := range map[string]string{
		"CANCEL WARM UP JOB WHERE ID = " + second:                  "has ended already",
		"CANCEL WARM UP JOB WHERE ID = 99":                         "Unknown warm-up job 99",
		"WARM UP CLUSTER nowhere WITH TABLE u":                     "nowhere",
		"WARM UP CLUSTER bi WITH CLUSTER nowhere":                  "nowhere",
		"WARM UP CLUSTER bi WITH CLUSTER bi":                       "with itself",
		"WARM UP CLUSTER bi WITH TABLE t":                          "doesn't exist",
		"WARM UP CLUSTER bi WITH TABLE u PARTITION p":              "non partitioned",
		"WARM UP CLUSTER bi WITH TABLE information_schema.columns": "not BASE TABLE",
	} {
		f.refused(f.Client, text, why)
	}
}

func TestJobsNeedPrivileges(t *testing.T) {
	f := newFixture(t, "t "+wide, "secret "+wide)
	f.join("bi")
	ann := f.Client
	ann.User = "ann"
	f.run("etl", "CREATE USER ann IDENTIFIED BY '"+harness.Password+"'")
	f.run("etl", "GRANT SELECT_PRIV ON d.t TO ann")
	const standing = ` PROPERTIES ("sync_mode"="event_driven")`
	hidden, copying := f.run("etl", "WARM UP CLUSTER bi WITH TABLE secret"+standing), f.run("etl", "WARM UP CLUSTER bi WITH CLUSTER etl"+standing)
	f.refused(f.Client, "WARM UP CLUSTER bi WITH CLUSTER etl"+standing, "job "+copying+" does the same")
	f.refused(ann, "WARM UP CLUSTER bi WITH TABLE secret", "denied")
	f.refused(ann, "WARM UP CLUSTER bi WITH CLUSTER etl", "ADMIN")
	f.refused(ann, "CANCEL WARM UP JOB WHERE ID = "+hidden, "Unknown warm-up job")
	f.refused(ann, "CANCEL WARM UP JOB WHERE ID = "+copying, "Unknown warm-up job")
	own := must(f.try(ann, "d", "WARM UP CLUSTER bi WITH TABLE t"+standing))
	if listed := must(f.try(ann, "", "SHOW WARM UP JOB")); !strings.HasPrefix(listed, own+" ") || strings.Contains(listed, ";") {
		t.Errorf("ann sees %s", listed)
	}
	must(f.try(ann, "", "CANCEL WARM UP JOB WHERE ID = "+own))
	f.run("etl", `ALTER COMPUTE GROUP bi SET ("restricted"="true")`)
	f.refused(ann, "WARM UP CLUSTER bi WITH TABLE t", "USAGE denied")
}

func TestAWarmUpKeepsToTheCache(t *testing.T) {
	f := newFixture(t, "t "+wide)
	f.load("etl", "t", 0, 250_000)
	f.run("etl", scan+"t")
	const capBytes = 5 * disk.BlockSize
	for i, with := range []string{"TABLE t", "CLUSTER etl"} {
		group := "tiny" + strconv.Itoa(i)
		tiny := f.joinAs(be.Config{Group: group, CacheBytes: capBytes}, new(watched))
		f.refused(f.Client, "WARM UP CLUSTER "+group+" WITH "+with, "add FORCE")
		f.warm(group + " WITH " + with + " FORCE")
		if got := tiny.bytes.Load(); got < capBytes/2 || got > capBytes {
			t.Errorf("with %s, %d bytes were fetched into a cache of %d", with, got, capBytes)
		}
	}
}

func TestWarmUpWithAGroupFetchesWhatIsHotThere(t *testing.T) {
	f := newFixture(t, "t "+wide, "later "+wide)
	f.load("etl", "t", 0, 120_000)
	f.load("etl", "later", 0, 10)
	f.run("etl", "CREATE TABLE born AS SELECT * FROM later") // its segment is in no table's folder
	f.join("src")
	dst := f.join("dst")
	const hot = "SELECT max(t.a), max(born.a) FROM t, born WHERE t.k = born.k"
	f.run("src", hot)

	if row := f.warm("dst WITH COMPUTE GROUP src"); row["Type"] != "CLUSTER" || row["SrcComputeGroup"] != "src" {
		t.Errorf("got %v", row)
	}
	if size := f.table("t").Bytes; dst.bytes.Load() >= size || f.has(dst, "later") {
		t.Errorf("columns or tables that no query reads were fetched: %d bytes of %d", dst.bytes.Load(), size)
	}
	f.wantWarm("dst", hot, dst)

	id := f.run("etl", `WARM UP CLUSTER dst WITH CLUSTER src PROPERTIES ("sync_mode"="periodic", "sync_interval_sec"="1")`)
	if row := f.await(id, "WAITING"); row["SyncMode"] != "PERIODIC (1s)" {
		t.Errorf("got %v", row)
	}
	f.run("src", scan+"later")
	f.awaitCached(dst, "later")
	f.wantWarm("dst", scan+"later", dst)
}

func TestWarmUpOnEveryCommit(t *testing.T) {
	f := newFixture(t, "t "+wide, "tmp_t "+wide, "other "+wide)
	bi, named := f.join("bi"), f.join("named")
	f.join("third")
	f.load("etl", "other", 0, 10)
	id := f.run("etl", `WARM UP CLUSTER bi WITH CLUSTER etl ON TABLES (INCLUDE 'd.t*', EXCLUDE '?.tmp_*') PROPERTIES ("sync_mode"="event_driven", "sync_event"="load")`)
	f.run("etl", `WARM UP CLUSTER named WITH TABLE other PROPERTIES ("sync_mode"="event_driven")`)
	f.awaitCached(named, "other")

	f.load("etl", "tmp_t", 0, 10)
	f.load("third", "other", 10, 20)
	f.load("etl", "other", 20, 30)
	for _, change := range []func(){
		func() { f.load("etl", "t", 0, 10) },
		func() { f.load("etl", "t", 10, 20) },
		func() { f.run("etl", "ADMIN COMPACT TABLE t") },
		func() { f.run("etl", "ALTER TABLE t MODIFY COLUMN a VARCHAR(30)") },
	} {
		change()
		f.awaitCached(bi, "t")
		f.wantWarm("bi", scan+"t", bi)
	}
	if f.has(bi, "tmp_t") || f.has(bi, "other") || f.has(named, "t") {
		t.Error("a table was fetched that its job does not name")
	}
	f.awaitCached(named, "other")
	f.wantWarm("named", scan+"other", named)
	if row := f.job(id); row["Status"] != "RUNNING" || row["SyncMode"] != "EVENT_DRIVEN (LOAD)" || row["Tables"] != "INCLUDE d.t*, EXCLUDE ?.tmp_*" {
		t.Errorf("got %v", row)
	}

	// The next owner makes up for the commits that had none, though they have left its memory.
	bi.Leave()
	f.run("etl", "CREATE TABLE t2 "+wide)
	f.load("etl", "t2", 0, 10)
	check(t, f.Meta.Checkpoint(t.Context()))
	f.awaitCached(f.join("bi"), "t2")
}
