package be_test

import (
	"context"
	"database/sql"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/be/metrics"
	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/meta/archive"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/inprocess"
)

// neighbours is a warehouse with one node in each of some groups, and a database d.
type neighbours struct {
	*testing.T
	*inprocess.Cluster
	bucket  store.Bucket
	traffic map[string]*store.Metered
	nodes   map[string]inprocess.Node
	pools   map[string]*sql.DB
}

func newNeighbours(t *testing.T, groups ...string) *neighbours {
	t.Parallel()
	n := &neighbours{T: t, bucket: storetest.NewMemory(), nodes: map[string]inprocess.Node{}, pools: map[string]*sql.DB{}}
	n.Cluster = inprocess.NewCluster(t, n.bucket, session.Variant{})
	n.traffic = map[string]*store.Metered{}
	for _, g := range groups {
		n.traffic[g] = store.NewMetered(n.bucket)
		n.nodes[g] = n.Join(t, be.Config{Bucket: n.traffic[g], Group: g, CacheDir: t.TempDir(), CacheBytes: 64 << 20, MemoryBytes: 256 << 20})
		n.pools[g] = n.open(n.Client, "d@"+g)
	}
	n.pools[""] = n.open(n.Client, "")
	n.run("", "CREATE DATABASE d")
	return n
}

func (n *neighbours) ok(err error) {
	n.Helper()
	if err != nil {
		n.Fatal(err)
	}
}

func (n *neighbours) open(c harness.Client, use string) *sql.DB {
	db, err := c.DB(use)
	n.ok(err)
	n.Cleanup(func() { db.Close() })
	return db
}

func (n *neighbours) try(group, statement string) error {
	ctx, cancel := context.WithTimeout(n.Context(), time.Minute)
	defer cancel()
	_, err := n.pools[group].ExecContext(ctx, statement)
	return err
}

func (n *neighbours) run(group string, statements ...string) {
	n.Helper()
	for _, s := range statements {
		n.ok(n.try(group, s))
	}
}

func (n *neighbours) answer(db *sql.DB, query string) string {
	n.Helper()
	got, err := harness.Answer(n.Context(), db, query)
	n.ok(err)
	return got
}

func (n *neighbours) want(group, query, want string) {
	n.Helper()
	if got := n.answer(n.pools[group], query); got != want {
		n.Errorf("%s: got %q, want %q", query, got, want)
	}
}

func (n *neighbours) within(limit time.Duration, what string, done func() bool) {
	n.Helper()
	for deadline := time.Now().Add(limit); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			n.Fatalf("not within %v: %s", limit, what)
		}
	}
}

func (n *neighbours) queued() int64 {
	status, err := n.nodes["slow"].Status(n.Context())
	n.ok(err)
	return status.Pressure.Bytes.Length + status.Pressure.Requests.Length
}

// choke lets the group slow move a few bytes more, and then none for minutes.
func (n *neighbours) choke() (release func()) {
	n.ok(n.Meta.EditGroups(n.Context(), "admin", func(s *catalog.State) (catalog.EditGroups, error) {
		g := s.Group("slow")
		g.StoreBytesPerSecond = 1 // less than ALTER allows
		return catalog.EditGroups{Put: []catalog.Group{g}}, nil
	}))
	return func() { n.run("", `ALTER COMPUTE GROUP slow SET ("store_bytes_per_second"="0")`) }
}

func TestLimitedNodeStillArchivesTheLog(t *testing.T) {
	n := newNeighbours(t, "slow")
	n.run("slow", "CREATE TABLE t (k INT)")
	release := n.choke()
	n.run("slow", "INSERT INTO t VALUES (1)")
	var waiting errgroup.Group
	waiting.Go(func() error { return n.try("slow", "INSERT INTO t VALUES (2)") })
	n.within(time.Minute, "the insert waits", func() bool { return n.queued() > 0 })

	n.run("", "CREATE DATABASE e")
	seq := n.Meta.Latest().Seq
	n.within(5*time.Second, "the record is in the store", func() bool {
		return archive.Archive{Bucket: n.bucket}.Records(t.Context(), seq-1, seq, func(uint64, []byte) error { return nil }) == nil
	})
	n.want("slow", "SELECT SUM(k) FROM t", "1")
	release()
	n.within(time.Second, "the change reaches the queue", func() bool { return n.queued() == 0 })
	n.ok(waiting.Wait())
	n.want("slow", "SELECT SUM(k) FROM t", "3")
}

func TestLimitedCompactionHoldsUpNoOtherGroup(t *testing.T) {
	n := newNeighbours(t, "slow", "free")
	n.run("free", "CREATE TABLE t (k INT, v INT) UNIQUE KEY(k)", "INSERT INTO t VALUES (1, 1), (2, 2), (4, 4)", "INSERT INTO t VALUES (3, 3), (1, 5)")
	release := n.choke()
	var slow errgroup.Group
	slow.Go(func() error { return n.try("slow", "ADMIN COMPACT TABLE t") })
	n.within(time.Minute, "the compaction waits", func() bool { return n.queued() > 0 })
	n.run("free", "DELETE FROM t WHERE k = 2", "ADMIN COMPACT TABLE t")
	release()
	n.ok(slow.Wait())
	n.want("slow", "SELECT * FROM t ORDER BY k", "1 5; 3 3; 4 4")
}

func TestLimitedHolderOfATurnHoldsUpNoOtherGroup(t *testing.T) {
	n := newNeighbours(t, "slow", "free")
	n.run("free", "CREATE TABLE t (k INT, v INT) UNIQUE KEY(k)", "INSERT INTO t VALUES (0, 0)")
	n.run("slow", "CREATE TABLE u (k INT)", `ALTER COMPUTE GROUP slow SET ("store_requests_per_second"="1")`,
		"INSERT INTO u VALUES (1)") // which uses up what an idle group has to spare
	done := make(chan error, 1)
	go func() { done <- n.try("slow", "UPDATE t SET v = v + 1000000") }()
	var updates int
	var longest time.Duration
	for ; len(done) == 0; updates++ {
		began := time.Now()
		n.run("free", "UPDATE t SET v = v + 1")
		longest = max(longest, time.Since(began))
		time.Sleep(700 * time.Millisecond)
	}
	n.ok(<-done)
	if longest > time.Second { // as long as one request of the other's
		t.Errorf("an update of the unlimited group took %v", longest)
	}
	n.want("free", "SELECT v FROM t", fmt.Sprint(1000000+updates))
}

func TestUsageShowsOnlyUsableGroups(t *testing.T) {
	n := newNeighbours(t, "closed", "open")
	n.run("closed", "CREATE TABLE t (k INT)", "INSERT INTO t VALUES (1)", `ALTER COMPUTE GROUP closed SET ("restricted"="true")`)
	n.run("", "CREATE USER guest IDENTIFIED BY '"+harness.Password+"'")
	guest := n.open(harness.Client{MySQL: n.MySQL, User: "guest"}, "")
	const groups = "SELECT DISTINCT compute_group FROM information_schema.compute_group_usage WHERE node_seconds > 0 ORDER BY 1"
	n.within(10*time.Second, "both have usage", func() bool { return n.answer(n.pools[""], groups) == "closed; open" })
	n.want("", `SELECT SUM(store_bytes_written) > 0, MIN(store_bytes = store_bytes_read + store_bytes_written), MAX(MINUTE(hour)),
		TIMESTAMPDIFF(MINUTE, MAX(hour), NOW()) BETWEEN 0 AND 61 FROM information_schema.compute_group_usage WHERE compute_group = 'closed'`, "1 1 0 1")
	if got := n.answer(guest, groups); got != "open" {
		t.Errorf("without USAGE: %q", got)
	}
	n.run("", "GRANT USAGE_PRIV ON COMPUTE GROUP closed TO guest")
	if got := n.answer(guest, groups); got != "closed; open" {
		t.Errorf("with USAGE: %q", got)
	}
	n.nodes["closed"].Leave()
	n.run("", "DROP COMPUTE GROUP closed")
	if got := n.answer(guest, groups); got != "open" {
		t.Errorf("when the restriction has gone with the group: %q", got)
	}
	n.want("", groups, "closed; open")
}

func TestEveryGroupHasWantedNodes(t *testing.T) {
	n := newNeighbours(t, "awake", "asleep")
	n.run("", "ALTER COMPUTE GROUP asleep SUSPEND", "CREATE COMPUTE GROUP empty")
	dial := func(m member.Node) (api.Node, error) { return n.nodes[m.Group], nil }
	page := httptest.NewRecorder()
	metrics.Handler(func() map[string]api.Node { return nil }, metrics.Groups(n.Meta, dial)).ServeHTTP(page, httptest.NewRequest("GET", "/metrics", nil))
	for group, want := range map[string][2]int{"awake": {1, 1}, "asleep": {0, 1}, "empty": {1, 0}} {
		for i, name := range []string{"wanted", "live"} {
			if line := fmt.Sprintf("cistern_group_%s_nodes{group=%q} %d\n", name, group, want[i]); !strings.Contains(page.Body.String(), line) {
				t.Errorf("no %s", line)
			}
		}
	}
}

// To read all that it has missed, a limited write would take so long that it missed more still.
func TestLimitedWriteDoesNotChaseOtherWriters(t *testing.T) {
	const missed = 40
	for name, c := range map[string]struct{ statement, want string }{
		"update": {"UPDATE t SET v = v + 1 WHERE k = 0", "81 1"},
		"small":  {"INSERT INTO t VALUES (0, 5, ''), (1, 2, '')", "81 7"},
		"large":  {"INSERT INTO t SELECT k + 1, 3, REPEAT(CONCAT(k, 'x'), 500000) FROM u", "82 9"},
	} {
		t.Run(name, func(t *testing.T) {
			n := newNeighbours(t, "slow", "free")
			n.run("free", "CREATE TABLE t (k INT, v INT, s STRING) UNIQUE KEY(k)", "INSERT INTO t VALUES (0, 0, '')")
			n.run("slow", "CREATE TABLE u (k INT)", "INSERT INTO u VALUES (-1), (0), (99)", "SELECT * FROM t")
			n.choke()
			n.run("slow", "CREATE TABLE spare AS SELECT 1 AS k")
			var slow errgroup.Group
			slow.Go(func() error { return n.try("slow", c.statement) })
			n.within(time.Minute, "the write waits", func() bool { return n.queued() > 0 })
			for k := 1; k <= missed; k++ {
				n.run("free", fmt.Sprintf("INSERT INTO t VALUES (%d, 0, ''), (%d, 0, '')", -k, k))
			}
			n.run("free", "ADMIN COMPACT TABLE t")
			reads := func() int64 { return n.traffic["slow"].Stats()[store.OpReadAt].Requests }
			before := reads()
			n.run("", `ALTER COMPUTE GROUP slow SET ("store_bytes_per_second"="20MB")`)
			n.ok(slow.Wait())
			if got := reads() - before; got > missed/4 {
				t.Errorf("it has sent %d reads for a table of one segment", got)
			}
			n.want("free", "SELECT COUNT(*), SUM(v) FROM t", c.want)
		})
	}
}

func TestLimitedNodeStillTendsItsCache(t *testing.T) {
	n := newNeighbours(t, "free")
	for _, name := range []string{"t", "u", "v"} {
		n.run("free", "CREATE TABLE "+name+` (k INT) PROPERTIES ("file_cache_pinned"="true")`, "INSERT INTO "+name+" VALUES (1)")
	}
	n.ok(n.Meta.Checkpoint(t.Context())) // the lists of segments are now in the store
	n.run("", "CREATE COMPUTE GROUP slow")
	n.choke()
	slow := n.Join(t, be.Config{Bucket: n.bucket, Group: "slow", CacheDir: t.TempDir(), CacheBytes: 64 << 20, MemoryBytes: 256 << 20})
	n.run("", `ALTER COMPUTE GROUP slow SET ("cache_size"="32MiB")`)
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Second)
	defer cancel()
	report, err := slow.Cache(ctx, &api.CacheRequest{Seq: n.Meta.Latest().Seq, Spots: true})
	if n.ok(err); report.Disk.CapBytes != 32<<20 {
		t.Errorf("the cache may hold %d bytes", report.Disk.CapBytes)
	}
}
