package fe_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

// yard is a cluster whose groups g1 and g2 each reach the store through faults of their own.
type yard struct {
	*cluster
	warehouse *meta.Warehouse
	faults    [2]*storetest.Faulty
	dirs      [2]string
	stop      [2]func()
	on        [2]client
}

func newYard(t *testing.T, statements ...string) *yard {
	y := &yard{cluster: start(t)}
	y.warehouse = must(meta.Open(t.Context(), y.etcd, y.bucket))
	t.Cleanup(func() { y.warehouse.Close() })
	for g := range 2 {
		y.faults[g], y.dirs[g] = storetest.NewFaulty(y.bucket), t.TempDir()
		y.open(g)
		y.on[g] = y.session(g)
	}
	y.on[0].run(statements...)
	return y
}

func (y *yard) session(g int) client {
	s := y.connect("d")
	s.run(fmt.Sprintf("USE @g%d", g+1))
	return s
}

func (y *yard) open(g int) {
	node := must(be.Open(y.t.Context(), be.Config{
		Etcd: y.etcd, Bucket: y.faults[g], Group: fmt.Sprint("g", g+1), CacheDir: y.dirs[g], CacheBytes: 64 << 20, MemoryBytes: 256 << 20,
	}))
	y.stop[g] = sync.OnceFunc(node.Close)
	y.t.Cleanup(y.stop[g])
	addr := fmt.Sprint("127.0.0.1:", 9060+g)
	y.mu.Lock()
	y.nodes[addr] = node
	y.mu.Unlock()
	check(y.t, node.Join(y.t.Context(), addr))
}

// duringUpload runs do once, while the first group's next segment is on its way to the store.
func (y *yard) duringUpload(fault storetest.Fault, do func()) {
	var done atomic.Bool
	y.faults[0].SetRule(func(op store.Op, name string) storetest.Fault {
		if op != store.OpPut || !strings.HasSuffix(name, ".parquet") || done.Swap(true) {
			return storetest.Pass
		}
		do()
		return fault
	})
}

// meanwhile has g2 run some statements during g1's next upload.
func (y *yard) meanwhile(statements ...string) {
	y.duringUpload(storetest.Pass, func() {
		for _, s := range statements {
			if _, err := y.on[1].text(s); err != nil {
				y.t.Errorf("%s: %v", s, err)
			}
		}
	})
}

// table returns d.u, and checks its counts against its segments.
func (y *yard) table() (*catalog.Table, catalog.Contents) {
	y.t.Helper()
	t := must(y.warehouse.Snapshot(y.t.Context())).Database("d").Table("u")
	contents := must(y.warehouse.Contents(y.t.Context(), t))
	var rows, size int64
	for _, f := range contents {
		if size += f.Size; !f.Tombstones {
			rows += f.Live()
		}
	}
	if rows != t.Rows || size != t.Bytes {
		y.t.Errorf("version %d counts %d rows and %d bytes, but has %d and %d", t.Version, t.Rows, t.Bytes, rows, size)
	}
	return t, contents
}

func (y *yard) wantRows(want string) {
	y.t.Helper()
	y.table()
	for _, s := range y.on {
		s.want("SELECT * FROM u ORDER BY 1", want)
	}
}

func (y *yard) wantSegments(want int) {
	y.t.Helper()
	if _, contents := y.table(); len(contents) != want {
		y.t.Errorf("the table has %d segments, want %d", len(contents), want)
	}
}

func (y *yard) eventually(what string, holds func() bool) {
	y.t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			y.t.Fatalf("it never came true that %s", what)
		}
	}
}

// wantReplay lays the changes after a version onto that version, which must give the newest.
func (y *yard) wantReplay(since uint64) {
	y.t.Helper()
	t, _ := y.table()
	rows := func(format string, args ...any) []string {
		return strings.FieldsFunc(must(y.on[1].text(fmt.Sprintf(format, args...))), func(r rune) bool { return r == ';' })
	}
	have := rows("SELECT * FROM u FOR VERSION AS OF %d", since)
	for _, change := range rows("SELECT * FROM changes('u', %d, %d) ORDER BY _version, _op", since, t.Version) {
		cells := strings.SplitN(change, "|", 4)
		if at := slices.Index(have, cells[3]); cells[0] == "insert" {
			have = append(have, cells[3])
		} else if at >= 0 {
			have = slices.Delete(have, at, at+1)
		} else {
			y.t.Fatalf("%s deletes no row", change)
		}
	}
	want := rows("SELECT * FROM u FOR VERSION AS OF %d", t.Version)
	if slices.Sort(have); !slices.Equal(have, slices.Sorted(slices.Values(want))) {
		y.t.Errorf("the replay from %d gives %v, want %v", since, have, want)
	}
}

// threeLoads makes versions 1 to 4.
var threeLoads = []string{
	"CREATE TABLE u (k INT, v VARCHAR(40)) UNIQUE KEY(k)",
	"INSERT INTO u VALUES (1, '1'), (2, '2')", "INSERT INTO u VALUES (3, '3')", "INSERT INTO u VALUES (4, '4'), (5, '5')",
}

func TestOvertakenCompaction(t *testing.T) {
	for name, c := range map[string]struct {
		meanwhile []string
		rows      string
		segments  int
	}{
		"deletes":    {[]string{"INSERT INTO u VALUES (2, 'x'), (3, 'y')", "DELETE FROM u WHERE k = 5"}, "1|1;2|x;3|y;4|4", 2},
		"truncation": {[]string{"TRUNCATE TABLE u", "INSERT INTO u VALUES (9, '9')"}, "9|9", 1},
		"new column": {[]string{"ALTER TABLE u ADD COLUMN n INT DEFAULT '7'"}, "1|1|7;2|2|7;3|3|7;4|4|7;5|5|7", 1},
	} {
		t.Run(name, func(t *testing.T) {
			y := newYard(t, threeLoads...)
			y.meanwhile(c.meanwhile...)
			y.on[0].run("ADMIN COMPACT TABLE u")
			y.wantRows(c.rows)
			y.wantSegments(c.segments)
		})
	}
}

func TestCompactionLosesNothingThatAFlashbackRestores(t *testing.T) {
	for _, loss := range []string{"DELETE FROM u WHERE k = 1", "ALTER TABLE u DROP COLUMN v"} {
		t.Run(loss, func(t *testing.T) {
			y := newYard(t, append(slices.Clip(threeLoads), loss)...)
			y.meanwhile("FLASHBACK TABLE u TO VERSION 4")
			y.on[0].run("ADMIN COMPACT TABLE u")
			y.wantRows("1|1;2|2;3|3;4|4;5|5")
			y.wantSegments(1)
		})
	}
}

func TestStalledLoadRacesACompaction(t *testing.T) {
	y := newYard(t, threeLoads...)
	y.meanwhile("ADMIN COMPACT TABLE u")
	y.load("d/u", strings.NewReader("1,A\n4,A\n6,A\n"), "cloud_cluster", "g1", "column_separator", ",").has(t, "Status", "Success")
	y.wantRows("1|A;2|2;3|3;4|A;5|5;6|A")
	y.wantSegments(2)
	y.wantReplay(1)
}

func TestFailedCompactionChangesNothing(t *testing.T) {
	y := newYard(t, threeLoads...)
	y.duringUpload(storetest.FailAfter, func() {})
	y.on[0].fails("ADMIN COMPACT TABLE u", 1105, "injected")
	y.wantSegments(3)
	y.on[0].run("DELETE FROM u WHERE k > 3", "ADMIN COMPACT TABLE u")
	y.wantRows("1|1;2|2;3|3")
	if table, contents := y.table(); len(contents) != 1 || table.Stats()[1].Max.Int.Lo != 3 {
		t.Errorf("%d segments, and the greatest key is %v", len(contents), table.Stats()[1].Max)
	}
}

func TestCompactionCarriesTombstones(t *testing.T) {
	y := newYard(t, `CREATE TABLE u (k INT, s INT, v INT) UNIQUE KEY(k) PROPERTIES ("function_column.sequence_col"="s")`,
		"INSERT INTO u VALUES (1, 5, 0), (2, 5, 0), (3, 5, 0)")
	for _, body := range []string{"1,6,0\n", "2,6,0\n"} {
		y.load("d/u", strings.NewReader(body), "cloud_cluster", "g1", "column_separator", ",", "merge_type", "DELETE").has(t, "Status", "Success")
	}
	y.on[0].run("ADMIN COMPACT TABLE u", "ALTER TABLE u MODIFY COLUMN v VARCHAR(9)")
	y.wantSegments(2)
	y.on[0].run("INSERT INTO u VALUES (1, 4, 'late'), (2, 7, 'new')")
	y.wantRows("2|7|new;3|5|0")
	y.on[0].want("SELECT _op, k FROM changes('u', 2) ORDER BY _version", "delete|1;delete|2;insert|2")
}

func TestCompactionRunsByItself(t *testing.T) {
	y := newYard(t, "CREATE TABLE u (k INT, n BIGINT SUM) AGGREGATE KEY(k)")
	const writers, each = 4, 40
	var wg sync.WaitGroup
	for w := range writers {
		s, r := y.session(w%2), rand.New(rand.NewPCG(1, uint64(w)))
		wg.Go(func() {
			for i := range each {
				if _, err := s.text(fmt.Sprintf("INSERT INTO u VALUES (%d, 1), (%d, 1)", r.IntN(50), 100+w*each+i)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	y.eventually("one clean segment is left", func() bool {
		_, contents := y.table()
		return len(contents) == 1 && contents[0].Deleted == nil || len(contents) < 16 && y.sinceCompaction() < 16
	})
	y.on[0].want("SELECT sum(n), count(*) - count(DISTINCT k) FROM u", fmt.Sprint(2*writers*each, "|0"))
	y.wantReplay(1)
}

func TestCompactionKeepsUpWithWritersThatNeverPause(t *testing.T) {
	y := newYard(t, "CREATE TABLE u (k INT, v INT) UNIQUE KEY(k)")
	const writers, commits, mostSegments = 4, 1500, 400
	var wg sync.WaitGroup
	for w := range writers {
		s, r := y.session(w%2), rand.New(rand.NewPCG(2, uint64(w)))
		wg.Go(func() {
			for i := 0; ; i++ {
				table, contents := y.table()
				if len(contents) > mostSegments {
					t.Errorf("version %d has %d segments", table.Version, len(contents))
				}
				if table.Version > commits || t.Failed() {
					return
				}
				// The new key keeps each segment alive, and the old one makes every compaction miss some deletes.
				if _, err := s.text(fmt.Sprintf("INSERT INTO u VALUES (%d, 0), (%d, 1)", i*writers+w, r.IntN(i*writers+1))); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	y.on[0].want("SELECT count(*) - count(DISTINCT k) FROM u", "0")
}

// sinceCompaction counts the versions after the last compaction.
func (y *yard) sinceCompaction() (n int) {
	t, _ := y.table()
	for e, err := range y.warehouse.Edits(y.t.Context(), t, 0) {
		if n++; must(e, err).Kind == catalog.KindCompaction {
			n = 0
		}
	}
	return n
}

func TestRewriteCatchesUp(t *testing.T) {
	y := newYard(t, threeLoads...)
	y.meanwhile("INSERT INTO u VALUES (2, '020'), (3, '030'), (6, '060')", "DELETE FROM u WHERE k = 5")
	y.on[0].run("ALTER TABLE u MODIFY COLUMN v INT NOT NULL")
	y.wantRows("1|1;2|20;3|30;4|4;6|60")
	y.on[0].want("SELECT count(*) FROM changes('u', 6)", "0")
	y.wantReplay(1)
	y.on[0].run("FLASHBACK TABLE u TO VERSION 5", "ALTER TABLE u ADD COLUMN n INT")
	y.wantRows("1|1|NULL;2|020|NULL;3|030|NULL;4|4|NULL;5|5|NULL;6|060|NULL")
	if table, _ := y.table(); table.Schema.Columns[2].ID != 4 {
		t.Errorf("the new column has id %d", table.Schema.Columns[2].ID)
	}
}

func TestRewriteThatFailsChangesNothing(t *testing.T) {
	y := newYard(t, threeLoads...)
	const alter = "ALTER TABLE u MODIFY COLUMN v TINYINT NOT NULL"
	y.meanwhile("INSERT INTO u VALUES (6, '6'), (7, '300'), (8, '8')")
	y.on[0].fails(alter, 1264, "value '300' of column 'v'")
	y.on[0].run("INSERT INTO u VALUES (7, NULL)")
	y.on[0].fails(alter, 1138, "column 'v'")
	y.on[0].run("DELETE FROM u WHERE k > 5")
	y.duringUpload(storetest.Pass, func() {
		y.load("d/u", strings.NewReader("9\tnine\n"), "cloud_cluster", "g2", "two_phase_commit", "true").has(t, "Status", "Success")
	})
	for range 2 {
		y.on[0].fails(alter, 1105, "prepared load")
	}
	y.on[0].run("INSERT INTO u VALUES (1, 'text')")
	y.wantRows("1|text;2|2;3|3;4|4;5|5")
}

func TestRewriteIsOnTheSessionsClock(t *testing.T) {
	y := newYard(t, "CREATE TABLE u (k INT, a DATETIME, b TIMESTAMP NULL) DUPLICATE KEY(k)", "SET time_zone = '+05:00'",
		"INSERT INTO u VALUES (1, '2024-01-01 12:00:00', '2024-01-01 12:00:00')",
		"ALTER TABLE u MODIFY COLUMN a TIMESTAMP NULL, MODIFY COLUMN b DATETIME", "SET time_zone = '+00:00'")
	for _, from := range []string{"u", "changes('u', 0)"} {
		y.on[0].want("SELECT a, b FROM "+from, "2024-01-01 07:00:00|2024-01-01 12:00:00")
	}
}

func TestFlashbackChangesOnlyWhatDiffers(t *testing.T) {
	y := newYard(t, append(slices.Clip(threeLoads),
		"DELETE FROM u WHERE k = 1", "ADMIN COMPACT TABLE u", "INSERT INTO u VALUES (4, 'x')", "ADMIN COMPACT TABLE u", "FLASHBACK TABLE u TO VERSION 4")...)
	y.wantRows("1|1;2|2;3|3;4|4;5|5")
	y.on[0].want("SELECT _op, k, v FROM changes('u', 8) ORDER BY 1, 2", "delete|4|x;insert|1|1;insert|4|4")
	y.on[0].run("TRUNCATE TABLE u", "FLASHBACK TABLE u TO VERSION 4")
	if table, _ := y.table(); table.Stats()[2].Distinct != 5 {
		t.Errorf("the statistics count %d values", table.Stats()[2].Distinct)
	}
}

func TestRandomHistoryReplays(t *testing.T) {
	for seed, model := range []string{"UNIQUE", "DUPLICATE"} {
		t.Run(model, func(t *testing.T) {
			y := newYard(t, "CREATE TABLE u (k INT NOT NULL, v INT) "+model+" KEY(k) "+
				"PARTITION BY RANGE(k) (PARTITION a VALUES LESS THAN (15), PARTITION b VALUES LESS THAN (30))")
			r := rand.New(rand.NewPCG(uint64(seed), 5))
			const all = "SELECT * FROM u %s ORDER BY k, v"
			for i := range 80 {
				s := y.on[r.IntN(2)]
				switch n := r.IntN(20); {
				case n < 9:
					s.run(fmt.Sprintf("INSERT INTO u VALUES (%d, %d), (%d, %[2]d), (%[4]d, %[2]d)", r.IntN(30), i, r.IntN(30), r.IntN(30)))
				case n < 12:
					s.run(fmt.Sprintf("DELETE FROM u WHERE k %% 7 = %d", r.IntN(7)))
				case n < 15:
					s.run("ADMIN COMPACT TABLE u")
				case n < 16:
					s.run("TRUNCATE TABLE u PARTITION a")
				default:
					table, _ := y.table()
					version := table.Version - r.Uint64N(min(table.Version, 12))
					s.run(fmt.Sprint("FLASHBACK TABLE u TO VERSION ", version))
					s.want(fmt.Sprintf(all, ""), must(s.text(fmt.Sprintf(all, fmt.Sprint("FOR VERSION AS OF ", version)))))
				}
			}
			y.wantReplay(1)
			y.wantReplay(30)
		})
	}
}

func TestChangesSpanRowGroups(t *testing.T) {
	y := newYard(t, "CREATE TABLE u (k INT) DUPLICATE KEY(k)")
	var body bytes.Buffer
	for k := range 300_000 {
		fmt.Fprintln(&body, k)
	}
	y.load("d/u", &body, "cloud_cluster", "g1").has(t, "Status", "Success")
	y.on[0].run("DELETE FROM u WHERE k % 3 = 0", "ADMIN COMPACT TABLE u", "DELETE FROM u WHERE k = 299999", "FLASHBACK TABLE u TO VERSION 2")
	y.on[1].want("SELECT _op, count(*), sum(k) FROM changes('u', 0) GROUP BY _version, _op ORDER BY _version",
		"insert|300000|44999850000;delete|100000|14999850000;delete|1|299999;insert|100001|15000149999")
}

func TestPurgeLeavesNoTrace(t *testing.T) {
	const deleted, dropped = "Zq81-deleted", "Xw72-dropped"
	y := newYard(t, "CREATE TABLE u (k BIGINT, v VARCHAR(40), w VARCHAR(40)) UNIQUE KEY(k)",
		"INSERT INTO u VALUES (1, 'a', NULL), (918273645546, '"+deleted+"', NULL)", "INSERT INTO u VALUES (3, 'c', '"+dropped+"')")
	y.wantRows("1|a|NULL;3|c|" + dropped + ";918273645546|" + deleted + "|NULL")
	secret := func(data []byte) bool {
		return bytes.Contains(data, []byte(deleted)) || bytes.Contains(data, []byte(dropped))
	}
	cached := func(g int) bool {
		return slices.ContainsFunc(must(filepath.Glob(filepath.Join(y.dirs[g], "*"))), func(name string) bool {
			data, _ := os.ReadFile(name) // it may just have been evicted
			return secret(data)
		})
	}
	if !cached(0) || !cached(1) {
		t.Fatal("the values cannot be seen in the caches")
	}
	y.on[0].run("DELETE FROM u WHERE k > 3", "ALTER TABLE u DROP COLUMN w")
	y.stop[1]()
	if y.on[0].run("ADMIN PURGE HISTORY FOR u"); cached(0) {
		t.Error("the node that purged still has the values")
	}
	for o, err := range y.bucket.List(t.Context(), "tables/") {
		if secret(must(y.bucket.Get(t.Context(), must(o, err).Name))) {
			t.Errorf("%s has the values", o.Name)
		}
	}
	y.open(1)
	y.eventually("the node that was down has evicted the values", func() bool { return !cached(1) })
	y.wantRows("1|a;3|c")
	if table, _ := y.table(); len(table.Stats()) != 2 || table.Stats()[1].Max.Int.Lo != 3 {
		t.Errorf("the statistics are %+v", table.Stats())
	}
}

func TestLargeSegmentShedsDeletedRowsByItself(t *testing.T) {
	y := newYard(t, "CREATE TABLE u (k INT, n BIGINT) UNIQUE KEY(k)")
	var body bytes.Buffer
	r := rand.New(rand.NewPCG(1, 2))
	for k := range 150_000 {
		fmt.Fprintf(&body, "%d\t%d\n", k, r.Int64())
	}
	y.load("d/u", &body, "cloud_cluster", "g1").has(t, "Status", "Success")
	y.duringUpload(storetest.FailBefore, func() {}) // it is tried again
	y.on[0].run("DELETE FROM u WHERE k % 2 = 0")
	y.eventually("the deleted rows have gone", func() bool { _, contents := y.table(); return contents[0].Deleted == nil })
	y.on[1].run("INSERT INTO u VALUES (1, 0), (2, 0)")
	y.on[0].want("SELECT count(*), sum(k) FROM u", "75001|5625000002")
}

func TestRewriteKeepsUpWithCompactionsAndNewPartitions(t *testing.T) {
	y := newYard(t, "CREATE TABLE u (k INT NOT NULL, v VARCHAR(9)) DUPLICATE KEY(k) AUTO PARTITION BY LIST (k) ()",
		"INSERT INTO u VALUES (1, '01'), (2, '02')")
	y.duringUpload(storetest.Pass, func() {
		for range 20 {
			y.load("d/u", strings.NewReader("1\t01\n3\t03\n"), "cloud_cluster", "g2").has(t, "Status", "Success")
		}
		y.eventually("a compaction has run", func() bool { return y.sinceCompaction() < 20 })
	})
	y.on[0].run("ALTER TABLE u MODIFY COLUMN v INT")
	y.on[0].want("SELECT k, count(*), max(v) FROM u GROUP BY k ORDER BY k", "1|21|1;2|1|2;3|20|3")
	if table, _ := y.table(); len(table.Schema.Partitioning.Partitions) != 3 {
		t.Errorf("the partitions are %v", table.Schema.Partitioning.Partitions)
	}
}
