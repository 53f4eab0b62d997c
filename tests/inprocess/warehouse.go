// Package inprocess runs the whole product inside a test, in a mode that the test chooses.
package inprocess

import (
	"database/sql"
	"net"
	"os"
	"path/filepath"
	"testing"

	_ "github.com/go-sql-driver/mysql" // registers the driver

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe"
	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/sql/kernel"
	"github.com/cistern-db/cistern/store"
)

// Warehouse is a front end and a node, on embedded etcd and a directory store.
type Warehouse struct {
	DB   *sql.DB // connections to the MySQL port
	Node *be.Node

	mode  Mode
	cache string
}

// Start returns an empty warehouse that lasts as long as the test.
func Start(t testing.TB) *Warehouse {
	t.Helper()
	ctx, dir := t.Context(), t.TempDir()
	w := &Warehouse{cache: filepath.Join(dir, "cache")}
	conn, err := etcd.Embed(filepath.Join(dir, "etcd"))
	check(t, err)
	t.Cleanup(func() { conn.Close() })
	bucket, err := store.Open(ctx, "file://"+filepath.Join(dir, "store"))
	check(t, err)
	warehouse, err := meta.Open(ctx, conn, bucket)
	check(t, err)
	t.Cleanup(func() { warehouse.Close() })
	check(t, warehouse.Commit(ctx, catalog.Change{CreateAccount: &catalog.CreateAccount{Account: catalog.NewAccount("admin", "test")}}))

	w.Node, err = be.Open(ctx, be.Config{
		Etcd: conn, Bucket: bucket, Group: "main", CacheDir: w.cache, CacheBytes: 256 << 20, MemoryBytes: 1 << 30, Tune: w.mode.Tune,
	})
	check(t, err)
	t.Cleanup(w.Node.Close)
	check(t, w.Node.Join(ctx, ""))

	port := listen(t)
	server, err := fe.Start(ctx, fe.Config{
		Warehouse: warehouse, MySQL: port, HTTP: listen(t),
		Dial:    func(member.Node) (api.Node, error) { return w.Node, nil },
		Variant: session.Variant{Optimize: w.mode.Optimize, Tune: w.mode.Tune},
	})
	check(t, err)
	t.Cleanup(func() { check(t, server.Close()) })
	w.DB, err = sql.Open("mysql", "admin:test@tcp("+port.Addr().String()+")/")
	check(t, err)
	t.Cleanup(func() { w.DB.Close() })
	return w
}

// In calls statement, which runs one, with the warehouse in a mode. The choice
// of kernels is the process's, so nothing else may use the engine meanwhile.
func (w *Warehouse) In(t testing.TB, m Mode, statement func()) {
	t.Helper()
	w.mode = m
	defer func() { w.mode = Mode{} }()
	if m.PlainGo {
		defer kernel.Use(kernel.Generic)()
	}
	if m.Cold {
		old := w.cache
		var err error
		w.cache, err = os.MkdirTemp(filepath.Dir(old), "cache")
		check(t, err)
		check(t, w.Node.OpenCache(w.cache))
		check(t, os.RemoveAll(old))
	}
	statement()
}

func listen(t testing.TB) net.Listener {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	return l
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
