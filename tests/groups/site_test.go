// Package groups tests compute groups as separate processes, on real etcd and SeaweedFS.
package groups

import (
	"context"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/servers"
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

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until ", what)
		}
	}
}

// seaweed is the package's one SeaweedFS, which takes 15 seconds to start.
var seaweed struct {
	sync.Mutex
	url      string
	keys     []string
	stores   int
	cleanups []func()
}

func TestMain(m *testing.M) {
	m.Run()
	for _, cleanup := range slices.Backward(seaweed.cleanups) {
		cleanup()
	}
}

// lasting is a test whose servers outlive it.
type lasting struct{ *testing.T }

func (lasting) Context() context.Context { return context.Background() }
func (lasting) Cleanup(f func())         { seaweed.cleanups = append(seaweed.cleanups, f) }

func (l lasting) TempDir() string {
	dir := must(os.MkdirTemp("", "cistern-groups-"))
	l.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func emptyStore(t *testing.T) (storeURL string, keys []string) {
	seaweed.Lock()
	defer seaweed.Unlock()
	if seaweed.url == "" {
		seaweed.url, seaweed.keys = servers.S3(lasting{t})
	}
	seaweed.stores++
	location := must(url.Parse(seaweed.url))
	location.Path = path.Join(location.Path, strconv.Itoa(seaweed.stores))
	return location.String(), seaweed.keys
}

// site is a warehouse with an etcd of its own. Its processes are killed when the test ends.
type site struct {
	*harness.Warehouse
	t           *testing.T
	etcd, store string
	nodes       []*node
}

// newSite returns a site with one front end, which has the flags, and no node.
func newSite(t *testing.T, frontFlags ...string) *site {
	store, keys := emptyStore(t)
	s := &site{t: t, etcd: servers.Etcd(t), store: store}
	s.Warehouse = harness.Empty(harness.Config{Dir: t.TempDir(), Etcd: s.etcd, Store: store, Env: keys})
	t.Cleanup(func() {
		s.Kill()
		for _, p := range s.Processes() {
			if t.Failed() {
				t.Logf("cistern %s:\n%s", strings.Join(p.Args, " "), p.Output())
			}
		}
	})
	s.addFront(frontFlags...)
	return s
}

// addFront starts one more front end, with flags such as --zone=a.
func (s *site) addFront(flags ...string) *harness.Process {
	s.t.Helper()
	p := s.AddFront(flags...)
	check(s.t, p.Start())
	return p
}

// node is a `cistern be` behind a proxy of its own. Its address and cache outlast a restart.
type node struct {
	*harness.Process
	t               *testing.T
	group, cacheDir string
	store           *harness.StoreProxy
}

// newNode returns a node that has not started.
func (s *site) newNode(group string, flags ...string) *node {
	n := &node{t: s.t, group: group, cacheDir: s.t.TempDir(), store: must(harness.NewStoreProxy(s.store))}
	n.Process = s.AddNode(harness.Node{Group: group, CacheDir: n.cacheDir, Port: servers.FreePort(s.t), Store: n.store.URL, Flags: flags})
	s.t.Cleanup(func() {
		n.Kill()
		n.store.Close()
	})
	s.nodes = append(s.nodes, n)
	return n
}

// addNodes starts some nodes of a group at once, with flags such as --zone=a, and returns when all are ready.
func (s *site) addNodes(group string, count int, flags ...string) (nodes []*node) {
	s.t.Helper()
	var processes []*harness.Process
	for range count {
		n := s.newNode(group, flags...)
		nodes, processes = append(nodes, n), append(processes, n.Process)
	}
	check(s.t, harness.Each(processes, (*harness.Process).Start))
	return nodes
}

// traffic returns what the store has seen of all the nodes that a group has had.
func (s *site) traffic(group string) (sum harness.Traffic) {
	for _, n := range s.nodes {
		if n.group == group {
			sum = sum.Plus(n.store.Traffic())
		}
	}
	return sum
}

// metric returns a figure of the node, such as ("cache_hits_total", `tier="disk"`). label may be empty.
func (n *node) metric(name, label string) float64 {
	n.t.Helper()
	page, err := n.Client().Get(n.t.Context(), "/metrics")
	check(n.t, err)
	match := regexp.MustCompile(fmt.Sprintf(`(?m)^cistern_%s\{.*%s.*\} (.*)$`, name, label)).FindStringSubmatch(page)
	if match == nil {
		n.t.Fatalf("no %s in:\n%s", name, page)
	}
	return must(strconv.ParseFloat(match[1], 64))
}

// client is a user of one front end. Its tables are in the database d.
type client struct {
	harness.Client
	t *testing.T
}

// front returns a client of the first front end, and through one of any.
func (s *site) front() client                     { return s.through(s.Fronts[0]) }
func (s *site) through(p *harness.Process) client { return client{p.Client(), s.t} }

// pool returns connections that start in "", "d", "@group" or "d@group", until the test ends.
func (c client) pool(use string) *sql.DB {
	db := must(c.DB(use))
	c.t.Cleanup(func() { db.Close() })
	return db
}

// create makes tables from definitions such as "t (k INT)".
func (c client) create(tables ...string) {
	c.t.Helper()
	c.run("", "CREATE DATABASE IF NOT EXISTS d")
	for _, table := range tables {
		c.run("", "CREATE TABLE d."+table)
	}
}

// run runs statements in one session, which starts in use, as a pool's do.
func (c client) run(use string, statements ...string) {
	c.t.Helper()
	db := must(c.DB(use))
	defer db.Close()
	for _, text := range statements {
		if _, err := db.ExecContext(c.t.Context(), text); err != nil {
			c.t.Fatalf("%.300s: %v", text, err)
		}
	}
}

// tryLoad sends comma-separated rows to a table. label may be empty.
func (c client) tryLoad(group, table, label, csv string) (harness.Reply, error) {
	headers := map[string]string{"compute_group": group, "label": label, "column_separator": ","}
	return c.Load(c.t.Context(), "d", table, headers, strings.NewReader(csv))
}

func (c client) load(group, table, csv string) {
	c.t.Helper()
	reply, err := c.tryLoad(group, table, "", csv)
	check(c.t, err)
	check(c.t, reply.Err())
}

// rows returns the answer to a query in a new session, which starts in use.
func (c client) rows(use, query string) []map[string]string {
	c.t.Helper()
	db := must(c.DB(use))
	defer db.Close()
	names, rows, err := harness.Ask(c.t.Context(), db, query)
	if err != nil {
		c.t.Fatalf("%.300s: %v", query, err)
	}
	named := make([]map[string]string, len(rows))
	for i, row := range rows {
		named[i] = map[string]string{}
		for at, name := range names {
			named[i][name] = row[at]
		}
	}
	return named
}

// want checks the answer of a group, with values joined by spaces and rows by "; ".
func (c client) want(group, query, want string) {
	c.t.Helper()
	db := must(c.DB("d@" + group))
	defer db.Close()
	if got, err := harness.Answer(c.t.Context(), db, query); err != nil || got != want {
		c.t.Fatalf("%s on %s: got %.300q, want %.300q; %v", query, group, got, want, err)
	}
}
