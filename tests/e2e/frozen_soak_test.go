//go:build soak

package e2e

import (
	"io"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/servers"
)

// TestFrozenPeers stops a process without closing its sockets, as a lost host
// or a cut cable does. Only keepalives can tell, which takes 20 seconds.
func TestFrozenPeers(t *testing.T) {
	s := start(t, harness.Separate(harness.Config{Dir: t.TempDir(), Groups: groups, Etcd: servers.Etcd(t), Store: "file://" + t.TempDir()}))
	c := s.front()
	c.create("t (k INT)")
	// freeze stops p in the middle of a load, and returns the load's status.
	freeze := func(p *harness.Process, group string) chan string {
		rest, status := make(pause), make(chan string, 1)
		go func() {
			reply, _ := c.tryLoad(group, "t", "", io.MultiReader(strings.NewReader("1\n"), rest))
			status <- reply.Status
		}()
		eventually(t, "the load runs", func() bool { return s.metric(group, "running_tasks", `kind="load"`) == 1 })
		check(t, syscall.Kill(p.PID(), syscall.SIGSTOP))
		close(rest)
		return status
	}

	select {
	case status := <-freeze(s.Nodes["cluster_1"], "cluster_1"):
		if status != "Fail" {
			t.Errorf("a load on a frozen node: %s", status)
		}
	case <-time.After(time.Minute):
		t.Fatal("the front end still waits for a frozen node")
	}
	check(t, syscall.Kill(s.Nodes["cluster_1"].PID(), syscall.SIGCONT))
	eventually(t, "the node is back", func() bool { return c.pool("d@cluster_1").Ping() == nil })
	c.want("cluster_1", "SELECT COUNT(*) FROM t", "0")

	freeze(s.Fronts[0], "cluster_2")
	eventually(t, "the node gives up on a frozen front end", func() bool { return s.metric("cluster_2", "running_tasks", `kind="load"`) == 0 })
	check(t, syscall.Kill(s.Fronts[0].PID(), syscall.SIGCONT))
	c.want("cluster_2", "SELECT COUNT(*) FROM t", "0")
}
