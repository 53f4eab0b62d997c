package warm_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/fe/session"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/inprocess"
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

// watched is one node's way to the store. It counts the reads of tables, and can hold them up.
type watched struct {
	store.Bucket
	bytes, waited atomic.Int64 // waited counts the reads of segments that were not in the background
	asked         atomic.Int64 // reads of segments that have begun
	held          atomic.Bool  // reads wait as they would under a limit that never ends
	names         sync.Map
}

func (b *watched) ReadAt(ctx context.Context, name string, p []byte, off int64) error {
	if !strings.HasPrefix(name, "tables/") && !strings.HasPrefix(name, "history/") {
		return b.Bucket.ReadAt(ctx, name, p, off)
	}
	if strings.HasSuffix(name, ".parquet") {
		b.asked.Add(1)
	}
	if strings.HasSuffix(name, ".parquet") && !store.IsBackground(ctx) {
		b.waited.Add(1)
	}
	for ; b.held.Load() && !store.IsUrgent(ctx); time.Sleep(5 * time.Millisecond) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	b.bytes.Add(int64(len(p)))
	b.names.Store(name, true)
	return b.Bucket.ReadAt(ctx, name, p, off)
}

type node struct {
	inprocess.Node
	*watched
}

// fixture has the database d, and one node in the group etl.
type fixture struct {
	*inprocess.Cluster
	t      *testing.T
	bucket store.Bucket
	etl    node
}

func newFixture(t *testing.T, tables ...string) *fixture {
	t.Parallel()
	f := &fixture{t: t, bucket: storetest.NewMemory()}
	f.Cluster = inprocess.NewCluster(t, f.bucket, session.Variant{})
	f.etl = f.join("etl")
	_, err := f.try(f.Client, "", "CREATE DATABASE d")
	check(t, err)
	for _, table := range tables {
		f.run("etl", "CREATE TABLE "+table)
	}
	return f
}

func (f *fixture) join(group string) node { return f.joinAs(be.Config{Group: group}, new(watched)) }

func (f *fixture) joinAs(config be.Config, b *watched) node {
	b.Bucket = f.bucket
	config.Bucket, config.CacheDir, config.MemoryBytes = b, f.t.TempDir(), 512<<20
	if config.CacheBytes == 0 {
		config.CacheBytes = 256 * disk.BlockSize
	}
	return node{f.Join(f.t, config), b}
}

func (f *fixture) try(c harness.Client, use, text string) (string, error) {
	db := must(c.DB(use))
	defer db.Close()
	return harness.Answer(f.t.Context(), db, text)
}

func (f *fixture) run(group, text string) string {
	f.t.Helper()
	answer, err := f.try(f.Client, "d@"+group, text)
	if err != nil {
		f.t.Fatalf("%.200s: %v", text, err)
	}
	return answer
}

func (f *fixture) refused(c harness.Client, text, why string) {
	f.t.Helper()
	if _, err := f.try(c, "d", text); err == nil || !strings.Contains(err.Error(), why) {
		f.t.Errorf("%s: got %v, want %q", text, err, why)
	}
}

// wide has 32 bytes a row that do not compress, so bigRows of it are divided among nodes.
const (
	wide    = "(k INT NOT NULL, a BIGINT, b BIGINT, c BIGINT, d BIGINT)"
	bigRows = 900_000
	scan    = "SELECT max(k), max(a), max(b), max(c), max(d) FROM "
)

func (f *fixture) load(group, table string, from, to int) {
	f.t.Helper()
	var csv []byte
	random := rand.New(rand.NewPCG(uint64(from), 1))
	for k := from; k < to; k++ {
		csv = fmt.Appendf(csv, "%d\t%d\t%d\t%d\t%d\n", k, random.Int64(), random.Int64(), random.Int64(), random.Int64())
	}
	reply, err := f.Load(f.t.Context(), "d", table, map[string]string{"compute_group": group}, strings.NewReader(string(csv)))
	check(f.t, err)
	check(f.t, reply.Err())
}

func (f *fixture) table(name string) *catalog.Table {
	return must(f.Meta.Snapshot(f.t.Context())).Table(catalog.Name{Database: "d", Name: name})
}

// has reports whether n has read from every segment of a table.
func (f *fixture) has(n node, table string) bool {
	defer f.Meta.Pin()()
	for _, file := range must(f.Meta.Contents(f.t.Context(), f.table(table))) {
		if _, read := n.names.Load(file.Name); !read {
			return false
		}
	}
	return true
}

// awaitCached waits until n has read all of a table, and its disk has stopped filling.
func (f *fixture) awaitCached(n node, table string) {
	f.t.Helper()
	eventually(f.t, table+" has been fetched", func() bool {
		return f.has(n, table) && must(n.Status(f.t.Context())).Disk.UsedBytes >= n.bytes.Load()
	})
}

// job returns the row of a job in SHOW WARM UP JOB.
func (f *fixture) job(id string) map[string]string {
	f.t.Helper()
	db := must(f.DB(""))
	defer db.Close()
	names, rows, err := harness.Ask(f.t.Context(), db, "SHOW WARM UP JOB WHERE ID = "+id)
	if err != nil || len(rows) != 1 {
		f.t.Fatalf("job %s: %v; %v", id, rows, err)
	}
	row := map[string]string{}
	for i, name := range names {
		row[name] = rows[0][i]
	}
	return row
}

func (f *fixture) await(id, status string) (row map[string]string) {
	f.t.Helper()
	eventually(f.t, "job "+id+" is "+status, func() bool { row = f.job(id); return row["Status"] == status })
	return row
}

func (f *fixture) warm(text string) map[string]string {
	f.t.Helper()
	return f.await(f.run("etl", "WARM UP COMPUTE GROUP "+text), "FINISHED")
}

// wantWarm checks that a group answers as etl does, with no request, and that its nodes have never waited for a segment.
func (f *fixture) wantWarm(group, query string, nodes ...node) {
	f.t.Helper()
	before := make([]int64, len(nodes))
	for i, n := range nodes {
		before[i] = n.bytes.Load()
	}
	if got, want := f.run(group, query), f.run("etl", query); got != want {
		f.t.Errorf("%s on %s: got %s, want %s", query, group, got, want)
	}
	for i, n := range nodes {
		if read, waited := n.bytes.Load()-before[i], n.waited.Load(); read+waited > 0 {
			f.t.Errorf("%s on %s: node %s read %d bytes, and has waited for %d requests", query, group, n.Addr, read, waited)
		}
	}
}

func (f *fixture) alter(g catalog.Group) {
	check(f.t, f.Meta.EditGroups(f.t.Context(), "admin", func(s *catalog.State) (catalog.EditGroups, error) {
		g.Revision = s.Group(g.Name).Revision
		return catalog.EditGroups{Put: []catalog.Group{g}}, nil
	}))
}
