package e2e

import (
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe"
	"github.com/cistern-db/cistern/fe/admin"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
	"github.com/cistern-db/cistern/tests/harness"
)

// ledger records what the writers were told.
type ledger struct {
	mu           sync.Mutex
	acknowledged []bool // by load
	successes    int
}

func (l *ledger) begin() (id int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.acknowledged = append(l.acknowledged, false)
	return len(l.acknowledged) - 1
}

func (l *ledger) acknowledge(id int) (successes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.acknowledged[id] = true
	l.successes++
	return l.successes
}

// loadUntil keeps writers busy, and one more load half sent, through a crash.
func (l *ledger) loadUntil(c client, crash func()) {
	var all sync.WaitGroup
	half, rest := l.begin(), make(pause)
	all.Go(func() {
		csv := events(half)
		body := io.MultiReader(strings.NewReader(csv[:len(csv)/2]), rest, strings.NewReader(csv[len(csv)/2:]))
		if reply, err := c.tryLoad("cluster_1", "events", "load"+itoa(half), body); err == nil && reply.Err() == nil {
			c.t.Error("a load succeeded after the crash")
		}
	})
	goal, due := l.successes+3*writers, make(chan struct{})
	arrive := sync.OnceFunc(func() { close(due) })
	for writer := range writers {
		all.Go(func() {
			defer arrive()
			for {
				id := l.begin()
				if reply, err := c.tryLoad(groups[writer%2], "events", "load"+itoa(id), strings.NewReader(events(id))); err != nil || reply.Err() != nil {
					select {
					case <-due:
					default:
						c.t.Errorf("load %d failed before the crash: %+v, %v", id, reply, err)
					}
					return
				}
				if l.acknowledge(id) == goal {
					arrive()
				}
			}
		})
	}
	<-due
	crash()
	close(rest)
	all.Wait()
}

// audit checks what survived. It then sends every other load again, as a client
// would, after which each must be there exactly once.
func (l *ledger) audit(c client) {
	present := c.loadsPresent()
	for id, acknowledged := range l.acknowledged {
		if acknowledged && !present[id] {
			c.t.Errorf("load %d was acknowledged and is lost", id)
		}
		if !acknowledged {
			reply := must(c.tryLoad("cluster_2", "events", "load"+itoa(id), strings.NewReader(events(id))))
			if reply.Status != "Label Already Exists" && (present[id] || reply.Status != "Success") {
				c.t.Errorf("load %d, present %t, was sent again: %+v", id, present[id], reply)
			}
			l.acknowledge(id)
		}
	}
	if n := len(c.loadsPresent()); n != len(l.acknowledged) {
		c.t.Errorf("%d of %d loads are there", n, len(l.acknowledged))
	}
}

func killDuringLoads(t *testing.T, deploy deployment) {
	s := deploy(t)
	s.front().create(eventsTable)
	var l ledger
	for range 3 {
		l.loadUntil(s.front(), s.Kill)
		for _, group := range groups {
			check(t, os.RemoveAll(s.CacheDir(group)))
		}
		check(t, s.Start())
		l.audit(s.other())
	}
}

// TestPowerCut drops the store's writes that were not synced: all of them, or a
// random share. etcd cannot run on a file system in memory, so here it keeps all
// that it was given, which is the harder case for the store, and
// TestReplyFollowsSync shows that it has synced whatever was acknowledged.
func TestPowerCut(t *testing.T) {
	t.Parallel()
	etcdDir, disk := t.TempDir(), storetest.NewCrashFS()
	var l ledger
	for round, keep := range []float64{0, 0, 0.5, 0.9, 0} {
		t.Run("boot "+itoa(round), func(t *testing.T) {
			c := inProcess(t, etcdDir, must(disk.Bucket()))
			if round == 0 {
				c.create(eventsTable)
			}
			l.audit(c)
			l.loadUntil(c, func() { disk = disk.Crash(uint64(round), keep) })
		})
	}
	l.audit(inProcess(t, etcdDir, must(disk.Bucket())))
}

// inProcess runs a warehouse with empty caches on a bucket that no URL can name.
func inProcess(t *testing.T, etcdDir string, bucket store.Bucket) client {
	ctx, conn := t.Context(), must(etcd.Embed(etcdDir))
	t.Cleanup(func() { conn.Close() })
	nodes := map[string]api.Node{}
	for _, group := range groups {
		node, err := be.Open(ctx, be.Config{Etcd: conn, Bucket: bucket, Group: group, CacheDir: t.TempDir(), CacheBytes: 1 << 30, MemoryBytes: 1 << 30})
		check(t, err)
		t.Cleanup(node.Close)
		check(t, node.Join(ctx, ""))
		nodes[group] = node
	}
	warehouse := must(meta.Open(ctx, conn, bucket))
	t.Cleanup(func() { warehouse.Close() })
	must(admin.Ensure(ctx, warehouse, harness.Password, ""))
	mysql, http := must(net.Listen("tcp", "127.0.0.1:0")), must(net.Listen("tcp", "127.0.0.1:0"))
	server := must(fe.Start(ctx, fe.Config{
		Warehouse: warehouse, MySQL: mysql, HTTP: http,
		Dial: func(m member.Node) (api.Node, error) { return nodes[m.Group], nil },
	}))
	t.Cleanup(func() { server.Close() })
	return client{harness.Client{MySQL: mysql.Addr().String(), HTTP: http.Addr().String()}, t}
}
