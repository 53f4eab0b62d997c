// Package inprocess runs the whole product inside a test, in a mode that the test chooses.
package inprocess

import (
	"database/sql"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/sql/kernel"
	"github.com/cistern-db/cistern/store"
)

// Warehouse is a front end and a group, on embedded etcd and a directory store.
type Warehouse struct {
	*Cluster
	DB    *sql.DB  // connections to the MySQL port
	Node  *be.Node // the first of Nodes
	Nodes []Node

	mode   Mode
	caches []string // by node
}

// Start returns an empty warehouse of one node that lasts as long as the test.
func Start(t testing.TB) *Warehouse { return start(t, 1, 0) }

// StartThree is Start with three nodes. Every table is divided among them, in small row groups.
func StartThree(t testing.TB) *Warehouse { return start(t, 3, 6) }

func start(t testing.TB, nodes, splinters int) *Warehouse {
	t.Helper()
	dir, w := t.TempDir(), &Warehouse{}
	bucket, err := store.Open(t.Context(), "file://"+filepath.Join(dir, "store"))
	check(t, err)
	w.Cluster = NewCluster(t, bucket, session.Variant{Optimize: w.mode.Optimize, Tune: w.mode.Tune, DivideAll: true})
	for i := range nodes {
		w.caches = append(w.caches, filepath.Join(dir, "cache"+strconv.Itoa(i)))
		w.Nodes = append(w.Nodes, w.Join(t, be.Config{
			Bucket: bucket, Group: "main", CacheDir: w.caches[i], CacheBytes: 256 << 20, MemoryBytes: 1 << 30, Splinters: splinters, Tune: w.mode.Tune,
		}))
	}
	w.Node = w.Nodes[0].Node
	w.DB, err = w.Client.DB("")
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
	for i := 0; m.Cold && i < len(w.Nodes); i++ {
		old := w.caches[i]
		var err error
		w.caches[i], err = os.MkdirTemp(filepath.Dir(old), "cache")
		check(t, err)
		check(t, w.Nodes[i].OpenCache(w.caches[i]))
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
