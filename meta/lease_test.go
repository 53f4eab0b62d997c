package meta

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/lease"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/tests/servers"
)

// groups returns the groups of the nodes that w sees after a snapshot.
func groups(t *testing.T, w *Warehouse) string {
	t.Helper()
	snapshot(t, w)
	nodes, err := w.Nodes(t.Context())
	ok(t, err)
	var names []string
	for _, n := range nodes {
		names = append(names, n.Group)
	}
	return strings.Join(names, " ")
}

func (c *cluster) writerKey(w *Warehouse) string {
	r, err := w.keeper.Current(c.t.Context())
	ok(c.t, err)
	return lease.WritersPrefix + r.Name
}

func (c *cluster) revoke(w *Warehouse) {
	resp, err := c.conn.Get(c.t.Context(), c.writerKey(w))
	ok(c.t, err)
	ok(c.t, c.conn.EndLease(c.t.Context(), clientv3.LeaseID(resp.Kvs[0].Lease)))
}

func TestMembership(t *testing.T) {
	onBoth(t, func(t *testing.T, c *cluster) {
		front, _ := c.openFaulty(time.Minute)
		want := func(names string) {
			t.Helper()
			if got := groups(t, front); got != names {
				t.Errorf("groups are %q, want %q", got, names)
			}
		}
		join := func(group, addr string) *Warehouse {
			w := c.open()
			ok(t, w.Join(t.Context(), member.Node{Group: group, Addr: addr}))
			return w
		}
		want("")
		a, b := join("a", "127.0.0.1:1"), join("b", "")
		join("c", "")
		want("a b c")
		restarted := join("d", "127.0.0.1:1")
		want("b c d")
		ok(t, a.Close()) // the stale lease ends, and takes nothing along
		want("b c d")
		ok(t, b.Close())
		want("c d")
		ok(t, restarted.Close())
		eventually(t, "Nodes alone sees the change", func() bool {
			nodes, err := front.Nodes(t.Context())
			return err == nil && len(nodes) == 1
		})
	})
}

func TestLapsedLease(t *testing.T) {
	onBoth(t, func(t *testing.T, c *cluster) {
		w, other := c.open(), c.open()
		table := c.table(w)
		ok(t, w.Join(t.Context(), member.Node{Group: "g"}))
		deleteKey := func(w *Warehouse) {
			_, err := c.conn.Delete(t.Context(), c.writerKey(w))
			ok(t, err)
		}
		for _, lapse := range []func(*Warehouse){c.revoke, deleteKey} {
			first, second := begin(t, w, ""), begin(t, w, "")
			lapse(w)
			wantRejected(t, first.Commit(t.Context(), oneSegment(table, "first")), lease.ErrLapsed)
			ok(t, begin(t, w, "").Commit(t.Context(), oneSegment(table, "new")))
			wantRejected(t, second.Commit(t.Context(), oneSegment(table, "second")), lease.ErrLapsed)
			eventually(t, "the node is listed again", func() bool { return groups(t, other) == "g" })
		}
		wantSegments(t, other, table, "new", "new")

		c.revoke(w) // and only the renewal can notice
		eventually(t, "the idle node is listed again", func() bool { return groups(t, other) == "g" })
		c.revoke(w)
		ok(t, w.Commit(t.Context(), createDB("e")))
	})
}

// muteLease loses every renewal.
type muteLease struct{ clientv3.Lease }

func (muteLease) KeepAliveOnce(context.Context, clientv3.LeaseID) (*clientv3.LeaseKeepAliveResponse, error) {
	return nil, errInjected
}

func TestOnlyASilentNodeLapses(t *testing.T) {
	t.Parallel()
	c := dialed(t, servers.Etcd(t))
	live := c.open()
	table := c.table(live)
	ok(t, live.Join(t.Context(), member.Node{Group: "live"}))
	txn := begin(t, live, "")

	client := clientv3.NewCtxClient(t.Context())
	client.KV, client.Lease, client.Watcher = c.conn.KV, muteLease{c.conn.Lease}, c.conn.Watcher
	silent := c.openOn(&etcd.Conn{Client: client, Timeout: c.conn.Timeout, LeaseTTL: c.conn.LeaseTTL})
	ok(t, silent.Join(t.Context(), member.Node{Group: "silent"}))
	stalled := begin(t, silent, "")

	eventually(t, "the silent node is gone", func() bool { return groups(t, live) == "live" })
	wantRejected(t, stalled.Commit(t.Context(), oneSegment(table, "stalled")), lease.ErrLapsed)
	ok(t, txn.Commit(t.Context(), oneSegment(table, "live")))
}

func TestEtcdIsKilledAndComesBack(t *testing.T) {
	t.Parallel()
	program, dir := servers.Program(t, "etcd"), t.TempDir()
	url := func() string { return fmt.Sprint("http://127.0.0.1:", servers.FreePort(t)) }
	endpoint, peer := url(), url()
	start := func() *servers.Process {
		cmd := exec.Command(program, "--name=test", "--data-dir="+dir, "--listen-client-urls="+endpoint,
			"--advertise-client-urls="+endpoint, "--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer,
			"--initial-cluster=test="+peer, "--heartbeat-interval=10", "--election-timeout=100")
		cmd.Env = []string{"ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH}
		p := servers.Start(t, cmd)
		p.Await(t, func() error {
			conn, err := etcd.Dial(t.Context(), []string{endpoint})
			if err != nil {
				return err
			}
			return conn.Close()
		})
		return p
	}
	process := start()
	c := dialed(t, endpoint)
	c.conn.Timeout = time.Second
	w := c.open()
	table := c.table(w)
	ok(t, w.Join(t.Context(), member.Node{Group: "g"}))
	ok(t, begin(t, w, "").Commit(t.Context(), oneSegment(table, "before")))
	during, after := begin(t, w, ""), begin(t, w, "")

	process.Kill()
	var wg sync.WaitGroup
	wg.Go(func() {
		if err := during.Commit(t.Context(), oneSegment(table, "during")); !errors.Is(err, ErrUnknown) || !errors.Is(err, etcd.ErrUnavailable) {
			t.Errorf("Commit: %v", err)
		}
	})
	if _, err := w.Snapshot(t.Context()); !errors.Is(err, etcd.ErrUnavailable) {
		t.Errorf("Snapshot: %v", err)
	}
	if _, err := w.Nodes(t.Context()); !errors.Is(err, etcd.ErrUnavailable) {
		t.Errorf("Nodes: %v", err)
	}
	wg.Wait()

	start()
	eventually(t, "etcd answers", func() bool { _, err := w.Snapshot(t.Context()); return err == nil })
	ok(t, after.Commit(t.Context(), oneSegment(table, "after"))) // an outage costs no lease
	wantSegments(t, w, table, "before", "after")
	if got := groups(t, w); got != "g" {
		t.Errorf("groups are %q", got)
	}
}
