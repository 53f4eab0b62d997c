package groups

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cistern-db/cistern/tests/harness"
)

func startUp(t *testing.T, flags ...string) (*harness.Warehouse, client) {
	w := harness.Up(harness.Config{Dir: t.TempDir(), NodeFlags: flags})
	t.Cleanup(w.Kill)
	check(t, w.Start())
	c := client{w.Fronts[0].Client(), t}
	c.create("t (k BIGINT, v STRING) DUPLICATE KEY(k)")
	return w, c
}

// refuses checks that a statement fails, and why.
func (c client) refuses(statement, words string) {
	c.t.Helper()
	if _, err := c.pool("").ExecContext(c.t.Context(), statement); err == nil || !strings.Contains(err.Error(), words) {
		c.t.Errorf("%s: got %v, want an error with %q", statement, err, words)
	}
}

func TestUpRunsANodeForEachGroup(t *testing.T) {
	w, c := startUp(t, "--memory-limit=120MiB")
	shares := func(want string) {
		t.Helper()
		var got []string
		for _, node := range c.rows("", "SHOW BACKENDS") {
			got = append(got, node["Memory"])
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("the nodes have %q, want %s", got, want)
		}
	}
	c.run("", "CREATE COMPUTE GROUP a", `CREATE COMPUTE GROUP b PROPERTIES ("cache_size"="50MB")`)
	shares("40 MiB, 40 MiB, 40 MiB")
	c.refuses("CREATE COMPUTE GROUP c", "raise --memory-limit")
	c.refuses("USE @c", "unknown")
	c.load("a", "t", "1,x\n")
	c.run("", "ALTER COMPUTE GROUP b SUSPEND")

	check(t, w.Stop())
	check(t, w.Start())
	c = client{w.Fronts[0].Client(), t}
	shares("40 MiB, 40 MiB, 40 MiB")
	c.want("b", "SELECT k, current_compute_group() FROM t", "1 b")

	open := must(c.pool("d@a").BeginTx(t.Context(), nil))
	must(open.ExecContext(t.Context(), "INSERT INTO t VALUES (2, 'y')"))
	c.run("", "DROP COMPUTE GROUP a", "DROP COMPUTE GROUP main")
	if err := open.Commit(); err == nil || !strings.Contains(err.Error(), "rolled back") {
		t.Errorf("a transaction on the dropped group: %v", err)
	}
	shares("120 MiB")
	if _, err := os.Stat(w.CacheDir("a")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the cache of the dropped group: %v", err)
	}
	c.run("", "CREATE COMPUTE GROUP a")
	c.want("a", "SELECT k FROM t", "1")
	if page := must(c.Get(t.Context(), "/metrics")); !strings.Contains(page, `cistern_running_tasks{group="a"`) || strings.Contains(page, `group="main"`) {
		t.Errorf("metrics:\n%s", page)
	}
	check(t, w.Stop())
}

func TestDropEndsALoadThatHasStalled(t *testing.T) {
	t.Parallel()
	_, c := startUp(t)
	c.run("", "CREATE COMPUTE GROUP a")
	body, feed, err := os.Pipe()
	check(t, err)
	defer feed.Close()
	must(feed.WriteString("1\tx\n"))
	go func() { _, _ = c.Load(t.Context(), "d", "t", map[string]string{"compute_group": "a"}, body) }()
	eventually(t, "the load runs", func() bool { return c.rows("", "SHOW BACKENDS")[0]["RunningTasks"] == "1" })
	began := time.Now()
	if c.run("", "DROP COMPUTE GROUP a"); time.Since(began) < 5*time.Second || time.Since(began) > 25*time.Second {
		t.Errorf("DROP took %v", time.Since(began))
	}
	c.want("main", "SELECT count(*) FROM t", "0")
}

func TestSuspendedProcessGivesMemoryBack(t *testing.T) {
	w, c := startUp(t, "--memory-limit=2GB")
	resident := func() int {
		status, err := os.ReadFile(filepath.Join("/proc", strconv.Itoa(w.Fronts[0].PID()), "status"))
		if err != nil {
			t.Skip("no /proc")
		}
		return must(strconv.Atoi(string(regexp.MustCompile(`RssAnon:\s*(\d+)`).FindSubmatch(status)[1]))) >> 10
	}
	fresh := resident()
	var rows strings.Builder
	for i := range 600_000 {
		fmt.Fprintf(&rows, "%d,%0200d\n", i, i)
	}
	c.load("main", "t", rows.String())
	c.want("main", "SELECT count(*) FROM t WHERE v LIKE '%99999%'", "6")
	if busy := resident(); busy < fresh+120 {
		t.Fatalf("the process went only from %d to %d MiB", fresh, busy)
	}
	c.run("", "ALTER COMPUTE GROUP main SUSPEND")
	eventually(t, "the node rests", func() bool { return strings.Contains(c.rows("", "SHOW BACKENDS")[0]["Tag"], `"suspended"`) })
	if rested := resident(); rested > fresh+30 {
		t.Errorf("the process has %d MiB, and had %d at its start", rested, fresh)
	}
	c.want("main", "SELECT count(*) FROM t WHERE v LIKE '%99999%'", "6")
}

func TestGroupScaledToNothing(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	c := s.front()
	c.create("t (k INT)")
	c.run("", "CREATE COMPUTE GROUP g", "ALTER COMPUTE GROUP g SUSPEND")
	must(c.Get(t.Context(), "/api/health"))

	loaded := make(chan error, 1)
	go func() {
		reply, err := c.tryLoad("g", "t", "", "5\n")
		loaded <- errors.Join(err, reply.Err())
	}()
	eventually(t, "the group is wanted", func() bool { return strings.Contains(c.rows("", "SHOW CLUSTERS")[0]["properties"], "STARTING") })
	n := s.addNodes("g", 1)[0]
	check(t, <-loaded)

	c.run("", `ALTER COMPUTE GROUP g SET ("auto_suspend_seconds"="1")`)
	eventually(t, "the node rests", func() bool { return strings.Contains(c.rows("", "SHOW BACKENDS")[0]["Tag"], `"suspended"`) })
	c.want("g", "SELECT k FROM t", "5")
	c.refuses("DROP COMPUTE GROUP g", "live nodes")
	check(t, n.Stop())
	c.run("", "DROP COMPUTE GROUP g")
}
