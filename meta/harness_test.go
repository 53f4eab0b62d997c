package meta

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
	"github.com/cistern-db/cistern/tests/servers"
)

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantRejected(t *testing.T, err, cause error) {
	t.Helper()
	if !errors.Is(err, ErrRejected) || errors.Is(err, ErrUnknown) || !errors.Is(err, cause) {
		t.Errorf("got %v, want a rejection for %v", err, cause)
	}
}

func wantText(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error with %q", err, text)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}

// cluster is an etcd and a bucket.
type cluster struct {
	t      testing.TB
	conn   *etcd.Conn
	bucket store.Bucket
}

func embedded(t testing.TB) *cluster {
	conn, err := etcd.Embed(t.TempDir())
	ok(t, err)
	t.Cleanup(func() { ok(t, conn.Close()) })
	return &cluster{t, conn, storetest.NewMemory()}
}

func dialed(t *testing.T, endpoint string) *cluster {
	conn, err := etcd.Dial(t.Context(), []string{endpoint})
	ok(t, err)
	t.Cleanup(func() { ok(t, conn.Close()) })
	return &cluster{t, conn, storetest.NewMemory()}
}

// onBoth runs a test on an embedded etcd and on a real process.
func onBoth(t *testing.T, test func(*testing.T, *cluster)) {
	t.Parallel()
	t.Run("embedded", func(t *testing.T) { test(t, embedded(t)) })
	t.Run("process", func(t *testing.T) { test(t, dialed(t, servers.Etcd(t))) })
}

func (c *cluster) openOn(conn *etcd.Conn) *Warehouse {
	c.t.Helper()
	w, err := Open(c.t.Context(), conn, c.bucket)
	ok(c.t, err)
	c.t.Cleanup(func() { w.Close() })
	return w
}

func (c *cluster) open() *Warehouse { return c.openOn(c.conn) }

// openFaulty opens a node whose transactions can be disturbed. It has no watch,
// so its state is stale until it asks.
func (c *cluster) openFaulty(timeout time.Duration) (*Warehouse, *faultyKV) {
	kv := &faultyKV{KV: c.conn.KV}
	client := clientv3.NewCtxClient(context.Background())
	client.KV, client.Lease, client.Watcher = kv, c.conn.Lease, deafWatcher{}
	return c.openOn(&etcd.Conn{Client: client, Timeout: timeout, LeaseTTL: time.Minute}), kv
}

// table creates d.t.
func (c *cluster) table(w *Warehouse) *catalog.Table {
	schema := types.Schema{Columns: []types.Column{{ID: 1, Name: "k", Type: types.DecimalOf(10, 2), Default: &columnDefault}}}
	ok(c.t, w.Commit(c.t.Context(), createDB("d")))
	ok(c.t, w.Commit(c.t.Context(), catalog.Change{CreateTable: &catalog.CreateTable{Database: "d", Name: "t", Schema: schema}}))
	return snapshot(c.t, w).Database("d").Table("t")
}

var columnDefault = types.Default{Value: types.IntValue(-1005)}

func createDB(name string) catalog.Change {
	return catalog.Change{CreateDatabase: &catalog.CreateDatabase{Name: name}}
}

func snapshot(t testing.TB, w *Warehouse) *catalog.State {
	t.Helper()
	s, err := w.Snapshot(t.Context())
	ok(t, err)
	return s
}

// load is a transaction whose commits carry its label.
type load struct {
	*Txn
	label string
}

func (l load) Commit(ctx context.Context, c catalog.Change) error {
	return l.Txn.Commit(ctx, labelled(c, l.ID(), l.label))
}

func labelled(c catalog.Change, id int64, label string) catalog.Change {
	c.Writes = &catalog.Writes{Tables: c.Writes.Tables, Loads: []catalog.Load{{ID: id, Label: label}}}
	return c
}

func begin(t testing.TB, w *Warehouse, label string) load {
	t.Helper()
	txn, err := w.Begin(t.Context())
	ok(t, err)
	return load{txn, label}
}

func appending(table *catalog.Table, segments ...catalog.Segment) *catalog.Write {
	w := &catalog.Write{Table: table.ID, Delta: &catalog.Delta{Add: segments}}
	for _, s := range segments {
		w.Added, w.Bytes = w.Added+s.Rows, w.Bytes+s.Size
	}
	return w
}

func writes(all ...*catalog.Write) catalog.Change {
	return catalog.Change{Writes: &catalog.Writes{Tables: all}}
}

// oneSegment appends a segment of one row.
func oneSegment(table *catalog.Table, name string) catalog.Change {
	return writes(appending(table, catalog.Segment{Name: name, Rows: 1, Size: 10}))
}

func namesOf(ctx context.Context, w *Warehouse, table *catalog.Table) (names []string, _ error) {
	contents, err := table.Contents(ctx, w.fetch)
	for _, f := range contents {
		names = append(names, f.Name)
	}
	return names, err
}

func segmentNames(ctx context.Context, w *Warehouse, table *catalog.Table) ([]string, error) {
	defer w.Pin()()
	s, err := w.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	return namesOf(ctx, w, s.TableByID(table.ID))
}

func wantSegments(t *testing.T, w *Warehouse, table *catalog.Table, want ...string) {
	t.Helper()
	got, err := segmentNames(t.Context(), w, table)
	ok(t, err)
	if !slices.Equal(got, want) {
		t.Errorf("segments are %q, want %q", got, want)
	}
}

type deafWatcher struct{ clientv3.Watcher }

func (deafWatcher) Watch(ctx context.Context, _ string, _ ...clientv3.OpOption) clientv3.WatchChan {
	events := make(chan clientv3.WatchResponse)
	context.AfterFunc(ctx, func() { close(events) })
	return events
}

type fault int

const (
	pass fault = iota
	failBefore
	failAfter
	actLate // fails now, and is sent by flush
)

// call classifies a transaction by its first operation.
type call int

const (
	readCall call = iota
	commitCall
	fenceCall
	otherCall
)

// errInjected is what etcd says of a request whose fate it does not know.
var errInjected = rpctypes.ErrTimeoutDueToLeaderFail

type faultyKV struct {
	clientv3.KV

	mu   sync.Mutex
	rule func(call) fault // may block
	late []faultyTxn
}

func (f *faultyKV) setRule(rule func(call) fault) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rule = rule
}

// flush sends the transactions that were held back.
func (f *faultyKV) flush() (err error) {
	f.mu.Lock()
	late := f.late
	f.late = nil
	f.mu.Unlock()
	for _, txn := range late {
		_, failure := txn.send(context.Background())
		err = errors.Join(err, failure)
	}
	return err
}

func (f *faultyKV) Txn(ctx context.Context) clientv3.Txn { return faultyTxn{kv: f, ctx: ctx} }

type faultyTxn struct {
	kv  *faultyKV
	ctx context.Context
	txn etcd.Txn
}

func (t faultyTxn) If(cs ...clientv3.Cmp) clientv3.Txn   { t.txn.If = cs; return t }
func (t faultyTxn) Then(ops ...clientv3.Op) clientv3.Txn { t.txn.Then = ops; return t }
func (t faultyTxn) Else(ops ...clientv3.Op) clientv3.Txn { t.txn.Else = ops; return t }

func (t faultyTxn) send(ctx context.Context) (*clientv3.TxnResponse, error) {
	return t.kv.KV.Txn(ctx).If(t.txn.If...).Then(t.txn.Then...).Else(t.txn.Else...).Commit()
}

func (t faultyTxn) call() call {
	switch first := t.txn.Then[0]; {
	case first.IsGet():
		return readCall
	case strings.Contains(string(first.KeyBytes()), "/log/"):
		return commitCall
	case len(t.txn.If) > 0 && strings.Contains(string(first.KeyBytes()), "/writers/"):
		return fenceCall
	default:
		return otherCall
	}
}

func (t faultyTxn) Commit() (*clientv3.TxnResponse, error) {
	t.kv.mu.Lock()
	rule := t.kv.rule
	t.kv.mu.Unlock()
	if rule == nil {
		return t.send(t.ctx)
	}
	switch rule(t.call()) {
	case pass:
		return t.send(t.ctx)
	case failAfter:
		_, err := t.send(t.ctx)
		return nil, errors.Join(errInjected, err)
	case actLate:
		t.kv.mu.Lock()
		defer t.kv.mu.Unlock()
		t.kv.late = append(t.kv.late, t)
	}
	return nil, errInjected
}
