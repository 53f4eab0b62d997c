package e2e

import (
	"database/sql"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cistern-db/cistern/tests/harness"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func itoa[T int | int64](n T) string { return strconv.FormatInt(int64(n), 10) }

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until ", what)
		}
	}
}

// site is a running warehouse.
type site struct {
	*harness.Warehouse
	t     *testing.T
	store *harness.StoreProxy
}

func start(t *testing.T, w *harness.Warehouse) *site {
	check(t, w.Start())
	t.Cleanup(func() {
		if !t.Failed() {
			check(t, w.Stop())
			return
		}
		w.Kill()
		for _, p := range w.Processes() {
			t.Logf("cistern %s:\n%s", p.Args[0], p.Output())
		}
	})
	return &site{Warehouse: w, t: t}
}

// front returns a client of the first front end, and other one of the last.
func (s *site) front() client { return client{s.Fronts[0].Client(), s.t} }
func (s *site) other() client { return client{s.Fronts[len(s.Fronts)-1].Client(), s.t} }

// metric returns a figure of a group's node, such as ("cache_hits_total", `tier="disk"`).
func (s *site) metric(group, name, label string) float64 {
	s.t.Helper()
	page, err := s.Nodes[group].Client().Get(s.t.Context(), "/metrics")
	check(s.t, err)
	match := regexp.MustCompile(fmt.Sprintf(`(?m)^cistern_%s\{group=%q,%s\} (.*)$`, name, group, label)).FindStringSubmatch(page)
	if match == nil {
		s.t.Fatalf("no %s of %s in:\n%s", name, group, page)
	}
	return must(strconv.ParseFloat(match[1], 64))
}

// client works in the database d.
type client struct {
	harness.Client
	t *testing.T
}

func (c client) pool(use string) *sql.DB {
	db := must(c.DB(use))
	c.t.Cleanup(func() { db.Close() })
	return db
}

// create makes tables from definitions such as "t (k INT)".
func (c client) create(tables ...string) {
	c.t.Helper()
	db := c.pool("")
	_, err := db.Exec("CREATE DATABASE IF NOT EXISTS d")
	check(c.t, err)
	for _, table := range tables {
		_, err := db.Exec("CREATE TABLE d." + table)
		check(c.t, err)
	}
}

func (c client) tryLoad(group, table, label string, body io.Reader) (harness.Reply, error) {
	headers := map[string]string{"compute_group": group, "label": label, "column_separator": ","}
	return c.Load(c.t.Context(), "d", table, headers, body)
}

func (c client) load(group, table, csv string) {
	c.t.Helper()
	reply, err := c.tryLoad(group, table, "", strings.NewReader(csv))
	check(c.t, err)
	check(c.t, reply.Err())
}

// want checks the one row of a query, whose values are joined by spaces.
func (c client) want(group, query, want string) {
	c.t.Helper()
	db := must(c.DB("d@" + group))
	defer db.Close()
	values := make([]string, len(strings.Fields(want)))
	targets := make([]any, len(values))
	for i := range values {
		targets[i] = &values[i]
	}
	if err := db.QueryRow(query).Scan(targets...); err != nil || strings.Join(values, " ") != want {
		c.t.Fatalf("%s on %s: got %v, want %s; %v", query, group, values, want, err)
	}
}

// command runs a real client, apart from the user's settings and proxies.
func command(t *testing.T, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir = t.TempDir()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + cmd.Dir}
	return cmd
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return string(out)
}
