package fe_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-sql-driver/mysql"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

const password = "s3cret pass"

// cluster is a front end with real nodes on embedded etcd, and a table d.t.
type cluster struct {
	t           *testing.T
	etcd        *etcd.Conn
	stopEtcd    func()
	hung        atomic.Bool // etcd does not answer
	bucket      store.Bucket
	server      *fe.Server
	mysql, http string

	mu    sync.Mutex
	nodes map[string]api.Node // by address
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, groups ...string) *cluster {
	t.Helper()
	t.Parallel()
	c := &cluster{t: t, etcd: must(etcd.Embed(t.TempDir())), bucket: storetest.NewMemory(), nodes: map[string]api.Node{}}
	c.etcd.KV = hangingKV{c.etcd.KV, &c.hung}
	c.stopEtcd = sync.OnceFunc(func() { c.etcd.Close() })
	t.Cleanup(c.stopEtcd)
	warehouse := must(meta.Open(t.Context(), c.etcd, c.bucket))
	t.Cleanup(func() { warehouse.Close() })
	check(t, warehouse.Commit(t.Context(), catalog.Change{CreateAccount: &catalog.CreateAccount{Account: catalog.NewAccount("admin", password)}}))
	for _, g := range groups {
		c.join(g)
	}
	sqlPort, httpPort := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	c.mysql, c.http = sqlPort.Addr().String(), httpPort.Addr().String()
	c.server = must(fe.Start(t.Context(), fe.Config{
		Warehouse: warehouse, MySQL: sqlPort, HTTP: httpPort, Version: "1.2",
		Metrics: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "up 1\n") }),
		Dial: func(n member.Node) (api.Node, error) {
			c.mu.Lock()
			defer c.mu.Unlock()
			return c.nodes[n.Addr], nil
		},
	}))
	t.Cleanup(func() { check(t, c.server.Close()) })
	c.connect("").run("CREATE DATABASE d", "CREATE TABLE d.t (k INT NOT NULL, v VARCHAR(20)) DUPLICATE KEY(k)")
	return c
}

type hangingKV struct {
	clientv3.KV
	hung *atomic.Bool
}

func (h hangingKV) Txn(ctx context.Context) clientv3.Txn {
	if h.hung.Load() {
		<-ctx.Done()
	}
	return h.KV.Txn(ctx)
}

// join starts a node. Its address is only a name: the dialer calls it in process.
func (c *cluster) join(group string) (leave func()) { return c.joinIn(group, "") }

func (c *cluster) joinIn(group, zone string) (leave func()) {
	node := must(be.Open(c.t.Context(), be.Config{
		Etcd: c.etcd, Bucket: c.bucket, Group: group, Zone: zone, Version: "1.2", CacheDir: c.t.TempDir(), CacheBytes: 64 << 20, MemoryBytes: 256 << 20,
	}))
	leave = sync.OnceFunc(func() { node.Close() })
	c.t.Cleanup(leave)
	c.mu.Lock()
	addr := fmt.Sprintf("127.0.0.1:%d", 9060+len(c.nodes))
	c.nodes[addr] = node
	c.mu.Unlock()
	check(c.t, node.Join(c.t.Context(), addr))
	return leave
}

// wrap puts hooks before every node.
func (c *cluster) wrap(hooks func(addr string) hooked) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for addr, node := range c.nodes {
		if old, ok := node.(hooked); ok {
			node = old.Node
		}
		h := hooks(addr)
		h.Node = node
		c.nodes[addr] = h
	}
}

// hooked calls before and after around a node's work. An error from either is the outcome.
type hooked struct {
	api.Node
	before, after func(context.Context) error
}

func (h hooked) around(ctx context.Context, work func() error) error {
	if h.before != nil {
		if err := h.before(ctx); err != nil {
			return err
		}
	}
	if err := work(); err != nil || h.after == nil {
		return err
	}
	return h.after(ctx)
}

func (h hooked) Query(ctx context.Context, req *api.QueryRequest, emit func(*vector.Batch) error) error {
	return h.around(ctx, func() error { return h.Node.Query(ctx, req, emit) })
}

func (h hooked) Write(ctx context.Context, req *api.WriteRequest) (result api.LoadResult, err error) {
	err = h.around(ctx, func() (err error) { result, err = h.Node.Write(ctx, req); return err })
	return result, err
}

func (h hooked) Load(ctx context.Context, req *api.LoadRequest, body io.Reader) (result api.LoadResult, err error) {
	err = h.around(ctx, func() (err error) { result, err = h.Node.Load(ctx, req, body); return err })
	return result, err
}

func (h hooked) CommitPrepared(ctx context.Context, req *api.PreparedRequest) error {
	return h.around(ctx, func() error { return h.Node.CommitPrepared(ctx, req) })
}

func failWith(err error) func(context.Context) error {
	return func(context.Context) error { return err }
}

// client is one go-sql-driver connection.
type client struct {
	t *testing.T
	*sql.Conn
}

func (c *cluster) open(login, path string) *sql.DB {
	db := must(sql.Open("mysql", fmt.Sprintf("%s@tcp(%s)/%s", login, c.mysql, path)))
	c.t.Cleanup(func() { db.Close() })
	return db
}

func (c *cluster) connect(path string) client {
	c.t.Helper()
	conn, err := c.open("admin:"+password, path).Conn(c.t.Context())
	check(c.t, err)
	c.t.Cleanup(func() { conn.Close() })
	return client{c.t, conn}
}

// text spells a result with | between cells and ; between rows.
func (c client) text(query string, parameters ...any) (string, error) {
	rows, err := c.QueryContext(c.t.Context(), query, parameters...)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	var lines []string
	for rows.Next() {
		cells := make([]sql.RawBytes, len(must(rows.Columns())))
		into, texts := make([]any, len(cells)), make([]string, len(cells))
		for i := range cells {
			into[i] = &cells[i]
		}
		check(c.t, rows.Scan(into...))
		for i, cell := range cells {
			if texts[i] = string(cell); cell == nil {
				texts[i] = "NULL"
			}
		}
		lines = append(lines, strings.Join(texts, "|"))
	}
	return strings.Join(lines, ";"), rows.Err()
}

func (c client) run(statements ...string) {
	c.t.Helper()
	for _, s := range statements {
		if _, err := c.text(s); err != nil {
			c.t.Fatalf("%.200s: %v", s, err)
		}
	}
}

func (c client) want(query, want string) {
	c.t.Helper()
	if got, err := c.text(query); err != nil || got != want {
		c.t.Errorf("%.200s\n got %.600q, %v\nwant %.600q", query, got, err, want)
	}
}

func (c client) fails(query string, code uint16, words string) {
	c.t.Helper()
	_, err := c.text(query)
	wantError(c.t, err, code, words)
}

func wantError(t *testing.T, err error, code uint16, words string) {
	t.Helper()
	if e, ok := errors.AsType[*mysql.MySQLError](err); !ok || e.Number != code || !strings.Contains(e.Message, words) {
		t.Errorf("got %v, want error %d with %q", err, code, words)
	}
}
