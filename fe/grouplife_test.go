package fe_test

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
	"github.com/cistern-db/cistern/table/compact"
	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/inprocess"
)

// estate is a cluster with a table d.t and a session of admin in it.
type estate struct {
	*inprocess.Cluster
	client
	bucket store.Bucket
}

func newEstate(t *testing.T) *estate {
	t.Parallel()
	e := &estate{bucket: storetest.NewMemory()}
	e.Cluster = inprocess.NewCluster(t, e.bucket, session.Variant{})
	e.t = t
	e.client = e.login(e.Client, "")
	e.run("CREATE DATABASE d", "USE d", "CREATE TABLE t (k INT NOT NULL) DUPLICATE KEY(k)")
	return e
}

func (e *estate) login(as harness.Client, use string) client {
	db := must(as.DB(use))
	e.t.Cleanup(func() { db.Close() })
	conn := must(db.Conn(e.t.Context()))
	e.t.Cleanup(func() { conn.Close() })
	return client{e.t, conn}
}

func (e *estate) node(group string) inprocess.Node {
	return e.Join(e.t, be.Config{Bucket: e.bucket, Group: group, Zone: "a", CacheDir: e.t.TempDir(), CacheBytes: 64 << 20, MemoryBytes: 256 << 20})
}

func (e *estate) status(n inprocess.Node) api.Status { return must(n.Status(e.t.Context())) }
func (e *estate) suspended(group string) bool {
	return must(e.Meta.Snapshot(e.t.Context())).Group(group).Suspended
}

func (e *estate) until(what string, holds func() bool) {
	e.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			e.t.Fatal("gave up waiting until ", what)
		}
	}
}

func (e *estate) send(group string, body io.Reader) error {
	reply, err := e.Load(e.t.Context(), "d", "t", map[string]string{"compute_group": group}, body)
	if err != nil {
		return err
	}
	return reply.Err()
}

func TestGroupProperties(t *testing.T) {
	e := newEstate(t)
	e.node("h")
	e.run(`CREATE COMPUTE GROUP g PROPERTIES ("store_bytes_per_second"="50MB", "store_requests_per_second"="200",
		"Cache_Size"=" 1.5 GiB", "restricted"="TRUE", "standby"="h", "auto_suspend_seconds"="600", "wake_timeout_seconds"="900")`)
	if g := e.Meta.Latest().Group("g"); g.StoreBytesPerSecond != 50_000_000 || g.StoreRequestsPerSecond != 200 || g.CacheBytes != 3<<29 ||
		!g.Restricted || g.Standby != "h" || g.AutoSuspend != 10*time.Minute {
		t.Errorf("%+v", g)
	}
	const shown = `g|FALSE||0|g, h|{"activeComputeGroup":"g","policyType":"ActiveStandby","standbyComputeGroup":"h"}|` +
		`{"auto_suspend_seconds":"600","cache_size":"1536MiB","restricted":"true","standby":"h","state":"STARTING",` +
		`"store_bytes_per_second":"50MB","store_requests_per_second":"200","wake_timeout_seconds":"900"};h|TRUE||1|||`
	e.want("SHOW COMPUTE GROUPS", shown)

	for property, words := range map[string]string{
		`"size"="1GB"`:                             "Unknown property 'size'",
		`"cache_size"="20"`:                        "at least 1.0 MB",
		`"cache_size"="80%"`:                       "a size such as",
		`"cache_size"="1,5GB"`:                     "a size such as",
		`"cache_size"="9999EB"`:                    "a size such as",
		`"cache_size"="1GB", "CACHE_SIZE"="2GB"`:   "given twice",
		`"store_bytes_per_second"="-5MB"`:          "a size such as",
		`"store_requests_per_second"="1.5"`:        "a whole number",
		`"auto_suspend_seconds"="10m"`:             "a whole number",
		`"auto_suspend_seconds"="99999999999"`:     "a whole number",
		`"cache_size"="0", "restricted"="perhaps"`: "true or false",
		`"standby"="g"`:                            "its own standby",
		`"standby"="nope"`:                         "'nope' is unknown",
	} {
		e.fails("ALTER COMPUTE GROUP g SET ("+property+")", 1210, words)
	}
	e.fails(`CREATE COMPUTE GROUP x PROPERTIES ("standby"="x")`, 1210, "its own standby")
	e.fails("CREATE COMPUTE GROUP '../x'", 1210, "bad compute group name")
	e.fails("CREATE COMPUTE GROUP h", 1105, "'h' already exists")
	e.fails("CREATE COMPUTE GROUP G", 1105, "differs only in case")
	for _, rest := range []string{"SUSPEND", "RESUME", `SET ("restricted"="true")`} {
		e.fails("ALTER COMPUTE GROUP nope "+rest, 1105, "'nope' is unknown")
	}
	e.run(`CREATE CLUSTER IF NOT EXISTS g PROPERTIES ("cache_size"="1GB")`)
	e.want("SHOW CLUSTERS", shown)

	e.run(`ALTER CLUSTER g SET ("store_bytes_per_second"="0", "store_requests_per_second"="-1", "cache_size"="", "restricted"="false",
		"standby"="", "auto_suspend_seconds"="0", "wake_timeout_seconds"="0")`, "ALTER CLUSTER g SUSPEND")
	e.want("SHOW COMPUTE GROUPS LIKE 'g'", `g|FALSE||0|||{"state":"SUSPENDED"}`)
}

func TestListingsHideGroupsAndAccounts(t *testing.T) {
	e := newEstate(t)
	e.node("open")
	e.node("closed")
	e.run("CREATE USER ann IDENTIFIED BY '"+harness.Password+"'", "CREATE USER bob IDENTIFIED BY 'another password'")
	ann := e.login(harness.Client{MySQL: e.MySQL, User: "ann"}, "")
	e.run(`ALTER COMPUTE GROUP closed SET ("restricted"="true")`, `ALTER COMPUTE GROUP open SET ("standby"="closed")`,
		"GRANT USAGE_PRIV ON COMPUTE GROUP closed TO bob", "GRANT USAGE_PRIV ON COMPUTE GROUP open TO bob",
		"SET PROPERTY FOR 'ann' 'default_compute_group'='open'")
	ann.want("SHOW COMPUTE GROUPS",
		`open|TRUE|ann|1|open, *|{"activeComputeGroup":"open","policyType":"ActiveStandby","standbyComputeGroup":"*"}|{"standby":"*"}`)
	if got := must(e.text("SHOW COMPUTE GROUPS")); !strings.HasPrefix(got, "closed|FALSE|bob|1|") || !strings.Contains(got, ";open|TRUE|ann, bob|1|open, closed|") {
		t.Error(got)
	}
	front := strings.Split(must(e.text("SHOW FRONTENDS")), "|")
	if front[1]+":"+front[3] != e.MySQL || front[1]+":"+front[2] != e.HTTP || front[7] != "Yes" || front[11] != "1" {
		t.Errorf("front ends: %q", front)
	}
}

func TestDropGroup(t *testing.T) {
	e := newEstate(t)
	g, h := e.node("g"), e.node("h")
	e.fails("DROP COMPUTE GROUP nope", 1105, "'nope' is unknown")
	e.run("DROP COMPUTE GROUP IF EXISTS nope", `ALTER COMPUTE GROUP g SET ("standby"="h")`)
	e.fails("DROP COMPUTE GROUP h", 1105, "the standby of 'g'")
	e.run(`ALTER COMPUTE GROUP g SET ("standby"="")`, "ALTER COMPUTE GROUP g SWITCH TO h")
	e.want("SHOW COMPUTE GROUPS LIKE 'g'",
		`g|TRUE||1|h, g|{"activeComputeGroup":"h","detour":"switch","policyType":"ActiveStandby","standbyComputeGroup":"g"}|{"state":"SWITCHED"}`)
	e.fails("DROP COMPUTE GROUP h", 1105, "does the work of 'g'")
	e.run("ALTER COMPUTE GROUP g SWITCH BACK")
	job := must(e.text(`WARM UP COMPUTE GROUP h WITH COMPUTE GROUP g PROPERTIES ("sync_mode"="periodic", "sync_interval_sec"="600")`))
	e.fails("DROP COMPUTE GROUP h", 1105, "has a running job")
	e.fails("ALTER COMPUTE GROUP h SUSPEND", 1105, "has a running job")
	e.run("CANCEL WARM UP JOB WHERE ID = " + job)
	e.fails("DROP COMPUTE GROUP h", 1105, "live nodes in other processes")

	e.run("SET PROPERTY 'default_compute_group'='h'")
	user := e.login(e.Client, "d@h")
	h.Leave()
	e.run("DROP COMPUTE GROUP h")
	user.fails("SELECT * FROM t", 1105, "'h' is unknown")
	e.login(e.Client, "d").want("SELECT count(*), current_compute_group() FROM t", "0|g")
	g.Leave()
	e.run("DROP COMPUTE GROUP g")
	e.want("SHOW COMPUTE GROUPS", "")
}

func TestSuspendFreesMemoryAndKeepsTheDisk(t *testing.T) {
	e := newEstate(t)
	n := e.node("g")
	check(t, e.send("g", strings.NewReader("1\n2\n")))
	e.want("SELECT sum(k) FROM t", "3")
	before := e.status(n)
	if before.Memory.UsedBytes == 0 || before.Disk.UsedBytes == 0 {
		t.Fatalf("nothing is cached: %+v", before)
	}

	body, feed := io.Pipe()
	loaded := make(chan error, 1)
	go func() { loaded <- e.send("g", body) }()
	must(io.WriteString(feed, "3\n"))
	e.until("the load runs", func() bool { return e.status(n).Loads == 1 })
	e.run("ALTER COMPUTE GROUP g SUSPEND")
	time.Sleep(500 * time.Millisecond)
	if got := must(e.text("SHOW BACKENDS")); !strings.Contains(got, `"location":"a","phase":"suspending"`) {
		t.Errorf("under a running load: %s", got)
	}
	check(t, feed.Close())
	check(t, <-loaded)

	e.until("the node rests", func() bool { return e.status(n).Resting })
	if s := e.status(n); s.Memory.UsedBytes != 0 || s.Disk.UsedBytes < before.Disk.UsedBytes || !strings.Contains(must(e.text("SHOW BACKENDS")), `"phase":"suspended"`) {
		t.Errorf("at rest: %+v", s)
	}
	must(e.Get(t.Context(), "/api/health"))
	if e.run("USE d@g", "SHOW TABLES", "SELECT 1"); !e.suspended("g") {
		t.Error("statements that need no node have woken the group")
	}
	if e.want("SELECT sum(k) FROM t", "6"); e.suspended("g") || e.status(n).Disk.Misses != before.Disk.Misses {
		t.Errorf("after a query: suspended %v, %+v", e.suspended("g"), e.status(n))
	}
}

func TestWakeUnderConcurrentUse(t *testing.T) {
	e := newEstate(t)
	e.node("g")
	const users, rounds = 6, 15
	var sessions []client
	for range users {
		sessions = append(sessions, e.login(e.Client, "d@g"))
	}
	for round := range rounds {
		e.run("ALTER COMPUTE GROUP g SUSPEND")
		var all sync.WaitGroup
		for i, s := range sessions {
			all.Go(func() {
				var err error
				switch i % 3 {
				case 0:
					err = e.send("g", strings.NewReader("1\n"))
				case 1:
					_, err = s.text("INSERT INTO t VALUES (1)")
				default:
					_, err = s.text("SELECT sum(k) FROM t")
				}
				if err != nil {
					t.Error(err)
				}
			})
		}
		if round%2 == 1 { // it races with them
			e.run("ALTER COMPUTE GROUP g SUSPEND")
		}
		if all.Wait(); round%2 == 0 && e.suspended("g") {
			t.Error("the group has not woken")
		}
	}
	e.want("SELECT sum(k) FROM t", fmt.Sprint(rounds*users/3*2))
}

func TestWakeWaitsForANode(t *testing.T) {
	e := newEstate(t)
	e.run(`CREATE COMPUTE GROUP g PROPERTIES ("wake_timeout_seconds"="1")`, "USE @g")
	began := time.Now()
	if e.fails("SELECT * FROM t", 1105, "none came within 1s"); time.Since(began) < time.Second {
		t.Error("the statement did not wait")
	}

	e.run(`ALTER COMPUTE GROUP g SET ("wake_timeout_seconds"="0")`, "ALTER COMPUTE GROUP g SUSPEND")
	must(e.Get(t.Context(), "/api/health"))
	var all sync.WaitGroup
	s := e.login(e.Client, "d@g")
	all.Go(func() { s.want("SELECT count(*) < 2 FROM t", "1") })
	all.Go(func() {
		if err := e.send("g", strings.NewReader("7\n")); err != nil {
			t.Error(err)
		}
	})
	e.until("the group is awake", func() bool { return !e.suspended("g") })
	e.node("g")
	all.Wait()
	e.want("SELECT k FROM t", "7")
}

func TestOnlyIdleGroupsAreSuspended(t *testing.T) {
	e := newEstate(t)
	busy := []string{"loading", "writing", "warming", "serving", "spare"}
	for _, group := range append(busy, "idle", "away") {
		e.node(group)
	}
	body, feed := io.Pipe()
	loaded := make(chan error, 1)
	go func() { loaded <- e.send("loading", body) }()
	must(io.WriteString(feed, "1\n"))
	writer := e.login(e.Client, "d@writing")
	writer.run("BEGIN", "INSERT INTO t VALUES (2)")
	job := must(e.text(`WARM UP COMPUTE GROUP warming WITH COMPUTE GROUP idle PROPERTIES ("sync_mode"="periodic", "sync_interval_sec"="1")`))
	e.run("ALTER COMPUTE GROUP away SWITCH TO serving", `ALTER COMPUTE GROUP away SET ("standby"="spare")`)
	for _, group := range busy {
		e.run("ALTER COMPUTE GROUP " + group + ` SET ("auto_suspend_seconds"="1")`)
	}
	e.run(`ALTER COMPUTE GROUP idle SET ("auto_suspend_seconds"="2")`)

	for range 2 { // the clock starts again at each waking
		woken := time.Now()
		e.login(e.Client, "d@idle").want("SELECT count(*) FROM t", "0")
		if e.until("the idle group is suspended", func() bool { return e.suspended("idle") }); time.Since(woken) < 2*time.Second {
			t.Errorf("it was suspended after %v", time.Since(woken))
		}
	}
	for _, group := range busy {
		if g := e.Meta.Latest().Group(group); g.Suspended || !g.Woken.IsZero() {
			t.Errorf("%s was suspended", group)
		}
	}

	check(t, feed.Close())
	check(t, <-loaded)
	writer.run("COMMIT")
	e.run("CANCEL WARM UP JOB WHERE ID = "+job, "ALTER COMPUTE GROUP away SWITCH BACK", `ALTER COMPUTE GROUP away SET ("standby"="")`)
	for _, group := range busy {
		e.until(group+" is suspended", func() bool { return e.suspended(group) })
	}
}

func TestAStandbyIsAwakeWithItsGroup(t *testing.T) {
	e := newEstate(t)
	e.node("g")
	e.node("h")
	e.run(`ALTER COMPUTE GROUP g SET ("standby"="h")`, "USE @g")
	for _, waking := range []string{"SELECT * FROM t", "ALTER COMPUTE GROUP g RESUME"} {
		if e.run("ALTER COMPUTE GROUP g SUSPEND", "ALTER COMPUTE GROUP h SUSPEND", waking); e.suspended("h") {
			t.Errorf("%s has left the standby suspended", waking)
		}
	}

	writer := e.login(e.Client, "d@g")
	writer.run("BEGIN", "INSERT INTO t VALUES (1)")
	e.run(`ALTER COMPUTE GROUP g SET ("auto_suspend_seconds"="2")`, `ALTER COMPUTE GROUP h SET ("standby"="g", "auto_suspend_seconds"="1")`)
	if time.Sleep(3 * time.Second); e.suspended("h") {
		t.Error("of two that are each other's standby, one was suspended while the other had work")
	}
	writer.run("COMMIT")
	if e.until("the standby is suspended", func() bool { return e.suspended("h") }); !e.suspended("g") {
		t.Error("it was suspended before its group")
	}
}

func TestSwitchBackWaitsForAWokenGroup(t *testing.T) {
	e := newEstate(t)
	g := e.node("g")
	e.node("h")
	e.run("ALTER COMPUTE GROUP g SWITCH TO h", "ALTER COMPUTE GROUP g SUSPEND")
	g.Leave()
	var back sync.WaitGroup
	back.Go(func() {
		if _, err := e.text("ALTER COMPUTE GROUP g SWITCH BACK"); err != nil {
			t.Error(err)
		}
	})
	time.Sleep(4 * time.Second) // an autoscaler is slower than a node that only registers again
	e.node("g")
	back.Wait()
}

func TestSuspendedWarehouseKeepsUpButDoesNotCompact(t *testing.T) {
	e := newEstate(t)
	e.node("g")
	e.run(`CREATE TABLE days (day DATE NOT NULL) DUPLICATE KEY(day) PARTITION BY RANGE(day) () PROPERTIES ("dynamic_partition.enable"="true",
		"dynamic_partition.time_unit"="YEAR", "dynamic_partition.end"="1", "dynamic_partition.prefix"="p")`)
	table := func(name string) *catalog.Table {
		return must(e.Meta.Snapshot(t.Context())).Table(catalog.Name{Database: "d", Name: name})
	}
	// Transactions that are open can commit without waking the group.
	var writers []client
	for range compact.Handful + 1 {
		writers = append(writers, e.login(e.Client, "d"))
		writers[len(writers)-1].run("BEGIN", "INSERT INTO t VALUES (1)")
	}
	e.run("ALTER COMPUTE GROUP g SUSPEND")
	for _, w := range writers {
		w.run("COMMIT")
	}
	written := table("t").Version

	days := table("days")
	further := days.Schema
	further.Properties = map[string]string{"dynamic_partition.enable": "true", "dynamic_partition.time_unit": "YEAR", "dynamic_partition.end": "3", "dynamic_partition.prefix": "p"}
	check(t, e.Meta.Commit(t.Context(), catalog.Change{AlterTable: e.Meta.Latest().Alter(days, further)}))
	e.until("the partitions are added", func() bool { return len(table("days").Schema.Partitioning.Partitions) == 4 })
	e.run(`ALTER DATABASE d SET PROPERTIES ("history_retention_seconds"="4")`)
	seq := e.Meta.Latest().Seq
	e.until("there is a checkpoint", func() bool { return must(e.Meta.Checkpointed(t.Context())) >= seq })

	if !e.suspended("g") || table("t").Version != written {
		t.Fatalf("suspended: %v; the table went from version %d to %d", e.suspended("g"), written, table("t").Version)
	}
	e.run("ALTER COMPUTE GROUP g RESUME")
	e.until("the table is compacted", func() bool { return table("t").Version > written })
}
