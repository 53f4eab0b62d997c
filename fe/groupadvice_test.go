package fe_test

import (
	"strings"
	"testing"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/tests/harness"
)

// warns checks the warnings of a statement. With "" there must be none.
func (c client) warns(statement, words string) {
	c.t.Helper()
	c.run(statement)
	if got := must(c.text("SHOW WARNINGS")); !strings.Contains(got, words) || words == "" && got != "" {
		c.t.Errorf("%s: got warnings %q, want %q", statement, got, words)
	}
}

func TestWarmUpGoesByTheNewestCacheSize(t *testing.T) {
	e := newEstate(t)
	e.node("g")
	n := e.node("h")
	e.run("CREATE TABLE big (v STRING)", `INSERT INTO big WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 250)
		SELECT sha2(concat(a.i, ' ', b.i), 256) FROM r a, r b`)
	const warmUp = "WARM UP COMPUTE GROUP h WITH TABLE big"
	e.run(`ALTER COMPUTE GROUP h SET ("cache_size"="1MB")`)
	e.fails(warmUp, 1105, "is too small")
	e.until("the cache shrinks", func() bool { return e.status(n).Disk.CapBytes == 1_000_000 })
	e.run(`ALTER COMPUTE GROUP h SET ("cache_size"="0")`, warmUp)
	e.until("the job ends", func() bool { return strings.Contains(must(e.text("SHOW WARM UP JOB")), "FINISHED") })
	if used := e.status(n).Disk.UsedBytes; used < 2_000_000 { // 62,500 hashes of 32 bytes
		t.Errorf("%d bytes are cached", used)
	}
}

func TestDroppingOnesOwnGroupMovesNoSession(t *testing.T) {
	e := newEstate(t)
	e.node("g")
	e.run("CREATE COMPUTE GROUP lim", "USE @lim", "DROP COMPUTE GROUP lim")
	e.fails("SELECT * FROM t", 1105, "'lim' is unknown")
	e.run("USE @g")
	e.want("SELECT count(*), current_compute_group() FROM t", "0|g")
}

func TestNodeMakesNoGroupThatDiffersInCase(t *testing.T) {
	e := newEstate(t)
	e.node("bi")
	e.run("CREATE COMPUTE GROUP etl")
	for _, group := range []string{"BI", "ETL"} {
		n, err := be.Open(t.Context(), be.Config{Etcd: e.Etcd, Bucket: e.bucket, Group: group, CacheDir: t.TempDir(), CacheBytes: 64 << 20, MemoryBytes: 256 << 20})
		if err == nil {
			n.Close()
		}
		if err == nil || !strings.Contains(err.Error(), "differs only in case") {
			t.Errorf("%s: %v", group, err)
		}
	}
}

func TestFailoverToABorrowedStandbyEndsWithTheSwitch(t *testing.T) {
	c, operator, _ := twoZones(t)
	c.joinIn("next", "c")
	operator.run("ALTER COMPUTE GROUP g SWITCH TO next", "ALTER SYSTEM FAILOVER ZONE 'c'")
	c.connect("d@g").want("SELECT current_compute_group()", "h")
	operator.fails("ALTER COMPUTE GROUP h SWITCH TO next", 1105, "first ALTER COMPUTE GROUP next SWITCH BACK")
	operator.run("ALTER COMPUTE GROUP g SWITCH BACK")
	operator.fails("ALTER COMPUTE GROUP next SWITCH BACK", 1105, "does its own work")
}

func TestJobOfPatterns(t *testing.T) {
	e := newEstate(t)
	e.node("g")
	e.node("h")
	e.run("CREATE USER op IDENTIFIED BY '"+harness.Password+"'", "GRANT NODE_PRIV ON *.*.* TO op")
	e.warns(`WARM UP CLUSTER h WITH CLUSTER g ON TABLES (INCLUDE 'payroll.%') PROPERTIES ("sync_mode"="event_driven")`, "* matches any text")
	all := must(e.text("SHOW WARM UP JOB"))
	op := e.login(harness.Client{MySQL: e.MySQL, User: "op"}, "")
	if got := must(op.text("SHOW WARM UP JOB")); !strings.HasSuffix(got, "|*") || !strings.HasSuffix(all, "|INCLUDE payroll.%") {
		t.Errorf("NODE sees %q, and ADMIN %q", got, all)
	}
	id, _, _ := strings.Cut(all, "|")
	op.fails("ALTER COMPUTE GROUP h SUSPEND", 1105, "WHERE ID = "+id)
	op.fails("DROP COMPUTE GROUP h", 1105, "WHERE ID = "+id)
}

func TestAdviceOnGrantsAndWarmUps(t *testing.T) {
	e := newEstate(t)
	e.node("g")
	e.run("CREATE USER v IDENTIFIED BY 'pw'", "CREATE ROLE analyst", "CREATE ROLE role")
	e.warns("GRANT USAGE ON *.* TO v", "is no privilege")
	e.warns("GRANT USAGE ON COMPUTE GROUP nope TO v", "no compute group 'nope'")
	for _, quiet := range []string{
		"REVOKE USAGE ON COMPUTE GROUP nope FROM v", "GRANT USAGE, GRANT ON COMPUTE GROUP g TO v", "GRANT USAGE ON COMPUTE GROUP '%' TO v", "GRANT role TO v",
	} {
		e.warns(quiet, "")
	}
	e.fails("GRANT ROLE analyst TO v", 1064, "without the word ROLE")
	e.fails("GRANT SELECT ON d.* TO analyst", 1396, "TO ROLE 'analyst'")
	e.fails("REVOKE SELECT ON d.* FROM analyst", 1396, "FROM ROLE 'analyst'")
	e.fails("CREATE USER w PASSWORD 'x'", 1064, "IDENTIFIED BY")
	e.fails("ALTER USER v WITH PASSWORD 'x'", 1064, "IDENTIFIED BY")
	e.fails("ALTER USER v PASSWORD EXPIRE", 1235, "password policy")
	e.fails("WARM UP COMPUTE GROUP g WITH TABLE t, u", 1064, "AND TABLE")
	for _, misspelt := range []string{
		"SET PASWORD FOR v = hunter2", "SET PSASWORD FOR v hunter2", "SET PASWORD = hunter2", "SET PASWORD = my hunter2",
		"SETT PSASWORD FOR v = hunter2", "CREATE USR w IDENTIFED BY hunter2",
	} {
		if _, err := e.text(misspelt); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", misspelt, err)
		}
	}
}
