package fe_test

import (
	"strings"
	"testing"

	"github.com/cistern-db/cistern/tests/harness"
)

// columnsOf runs a query, and returns some of its columns, as text does.
func (c client) columnsOf(query string, wanted ...int) string {
	var rows []string
	for row := range strings.SplitSeq(must(c.text(query)), ";") {
		cells, kept := strings.Split(row, "|"), []string{}
		for _, at := range wanted {
			if at < len(cells) {
				kept = append(kept, cells[at])
			}
		}
		rows = append(rows, strings.Join(kept, ","))
	}
	return strings.Join(rows, ";")
}

func (c client) wantColumns(query, want string, columns ...int) {
	c.t.Helper()
	if got := c.columnsOf(query, columns...); got != want {
		c.t.Errorf("%s: got %q, want %q", query, got, want)
	}
}

func TestCachePropertiesAreChecked(t *testing.T) {
	s := start(t, "a").connect("d")
	s.run(`CREATE TABLE p (k INT) PROPERTIES ("file_cache_pinned"="TRUE", "file_cache_ttl_seconds"="60")`,
		`ALTER TABLE p SET ("file_cache_pinned"="false", "file_cache_ttl_seconds"="0")`)
	if shown := must(s.text("SHOW CREATE TABLE p")); !strings.Contains(shown, `"file_cache_pinned" = "false"`) {
		t.Error(shown)
	}
	for property, words := range map[string]string{
		`"file_cache_pinned"="yes"`: "true or false", `"file_cache_ttl_seconds"="-1"`: "whole number", `"file_cache_ttl_seconds"="1h"`: "whole number",
		`"file_cache_ttl_seconds"="99999999999999"`: "whole number", `"file_cache_size"="1"`: "Unknown property",
	} {
		s.fails("CREATE TABLE bad (k INT) PROPERTIES ("+property+")", 1210, words)
		s.fails("ALTER TABLE p SET ("+property+")", 1210, words)
	}
}

func TestShowCache(t *testing.T) {
	c := start(t, "a", "b")
	a, b := c.connect("d@a"), c.connect("d@b")
	a.run("INSERT INTO t VALUES (1, 'x')")
	for range 4 {
		b.want("SELECT k FROM t", "1")
	}
	const tier, hits, misses, rate = 3, 10, 11, 12
	b.wantColumns("SHOW CACHE FOR b", "memory,6,2,0.75;disk,0,2,0;both,6,2,0.75", tier, hits, misses, rate)
	b.wantColumns("SHOW CACHE WHERE Tier = 'both'", "a,NULL;b,0.75", 0, rate)
	b.wantColumns("SHOW CACHE FOR COMPUTE GROUP a LIMIT 1", "a,memory", 0, tier)
	b.fails("SHOW CACHE FOR c", 1105, "'c' is unknown")

	a.run("CREATE TABLE made AS SELECT * FROM t", `ALTER TABLE made SET ("file_cache_pinned"="true")`)
	b.wantColumns("SHOW CACHE WHERE PinnedBytes > 0 AND NormalBytes > 0 AND TtlBytes = 0", "a", 0)
	a.run(`ALTER TABLE t SET ("file_cache_ttl_seconds"="3600")`, "INSERT INTO t VALUES (2, 'y')", "ADMIN COMPACT TABLE t")
	b.wantColumns("SHOW CACHE WHERE TtlBytes > 0 AND ComputeGroup = 'a'", "a", 0)
	a.run(`ALTER TABLE t SET ("file_cache_ttl_seconds"="0")`, "DROP TABLE made")
	b.want("SHOW CACHE WHERE PinnedBytes + TtlBytes > 0", "")
}

func TestShowCacheHotspot(t *testing.T) {
	c := start(t, "a", "b")
	a, b := c.connect("d@a"), c.connect("d@b")
	a.run("CREATE TABLE p (k INT NOT NULL) PARTITION BY RANGE (k) (PARTITION low VALUES LESS THAN (10), PARTITION high VALUES LESS THAN (20))",
		"INSERT INTO p VALUES (1), (11)", "INSERT INTO t VALUES (1, 'x')")
	b.want("SELECT x.k FROM p x JOIN p y ON x.k = y.k WHERE x.k > 10 AND y.k > 10", "11")
	b.want("SELECT sum(k) FROM p", "12")
	b.want("SELECT count(*) FROM t", "1")
	const group, table, partition, hour, day = 0, 1, 2, 4, 5
	const all = "d.p,NULL,2,2;d.p,high,2,2;d.p,low,1,1;d.t,NULL,1,1"
	for _, rest := range []string{"'/b'", "'/b/'", "FOR b", "'/' WHERE QueriesLastDay > 0"} {
		b.wantColumns("SHOW CACHE HOTSPOT "+rest, all, table, partition, hour, day)
	}
	b.wantColumns("SHOW CACHE HOTSPOT '/a/d.p' WHERE CachedBytes > 0 AND LastQueryTime IS NULL", "a,NULL;a,high;a,low", group, partition)
	b.wantColumns("SHOW CACHE HOTSPOT WHERE CachedBytes = 0", "b,d.t", group, table)
	b.fails("SHOW CACHE HOTSPOT '/a/d.none'", 1146, "none")
	b.fails("SHOW CACHE HOTSPOT '/c'", 1105, "unknown")
	for _, path := range []string{"a", "/a/p", "//d.p", ""} {
		b.fails("SHOW CACHE HOTSPOT '"+path+"'", 1210, "'/group/database.table'")
	}
	a.run("DROP TABLE p")
	b.wantColumns("SHOW CACHE HOTSPOT", "a,d.t;b,d.t", group, table)

	a.run("CREATE USER u IDENTIFIED BY '"+password+"'", `ALTER COMPUTE GROUP a SET ("restricted"="true")`)
	u := c.open("u:"+password, "")
	for query, want := range map[string]int{"SHOW CACHE": 3, "SHOW CACHE HOTSPOT": 0, "SHOW CACHE FOR a": -1, "SHOW CACHE HOTSPOT '/b/d.t'": -1} {
		got := -1
		if _, rows, err := harness.Ask(t.Context(), u, query); err == nil {
			got = len(rows)
		}
		if got != want {
			t.Errorf("%s without privileges: %d rows, want %d", query, got, want)
		}
	}
}
