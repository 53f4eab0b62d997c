// Package inprocess runs the whole product inside a test, in a mode that the test chooses.
package inprocess

import (
	"database/sql"
	"os"
	"path/filepath"
	"testing"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/fe/session"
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
	dir := t.TempDir()
	w := &Warehouse{cache: filepath.Join(dir, "cache")}
	bucket, err := store.Open(t.Context(), "file://"+filepath.Join(dir, "store"))
	check(t, err)
	c := NewCluster(t, bucket, session.Variant{Optimize: w.mode.Optimize, Tune: w.mode.Tune})
	w.Node = c.Join(t, be.Config{Bucket: bucket, Group: "main", CacheDir: w.cache, CacheBytes: 256 << 20, MemoryBytes: 1 << 30, Tune: w.mode.Tune}).Node
	w.DB, err = c.DB("")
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

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
