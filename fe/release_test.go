package fe_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cistern-db/cistern/be"
)

// spillFiles counts the open ones under dir, which have no names.
func spillFiles(dir string) (open int) {
	for _, fd := range must(filepath.Glob("/proc/self/fd/*")) {
		if target, _ := os.Readlink(fd); strings.HasPrefix(target, filepath.Join(dir, "spill-")) {
			open++
		}
	}
	return open
}

func TestKillReleasesMemoryAndSpillFiles(t *testing.T) {
	if _, err := os.Stat("/proc/self/fd"); err != nil {
		t.Skip("open files cannot be listed")
	}
	c, dir := start(t), t.TempDir()
	node := must(be.Open(t.Context(), be.Config{
		Etcd: c.etcd, Bucket: c.bucket, Group: "main", Version: "1.2", CacheDir: dir, CacheBytes: 64 << 20, MemoryBytes: 128 << 20,
	}))
	t.Cleanup(node.Close)
	c.mu.Lock()
	c.nodes["127.0.0.1:9060"] = node
	c.mu.Unlock()
	check(t, node.Join(t.Context(), "127.0.0.1:9060"))
	killer, victim := c.numbers(), c.connect("d")
	id := must(victim.text("SELECT connection_id()"))

	const many = "(SELECT a.i * 1000000 + b.i * 1000 + c.i k, concat(repeat('x', 100), a.i, ' ', b.i, ' ', c.i) s FROM n a, n b, n c)"
	for name, query := range map[string]string{
		"join":      "SELECT max(l.s), min(r.s) FROM " + many + " l FULL JOIN " + many + " r ON l.k = r.k",
		"aggregate": "SELECT s, sum(k) FROM " + many + " m GROUP BY s",
		"sort":      "SELECT k FROM " + many + " m ORDER BY s",
		"window":    "SELECT rank() OVER (PARTITION BY k % 1000 ORDER BY s) FROM " + many + " m",
	} {
		outcome := make(chan error, 1)
		go func() { _, err := victim.text(query); outcome <- err }()
		for spillFiles(dir) == 0 || must(node.Status(t.Context())).ReservedBytes == 0 {
			select {
			case err := <-outcome:
				t.Fatalf("the %s ended without spilling: %v", name, err)
			case <-time.After(time.Millisecond):
			}
		}
		killer.run("KILL QUERY " + id)
		wantError(t, <-outcome, 1317, "interrupted")
		if status := must(node.Status(t.Context())); status.Queries != 0 || status.ReservedBytes != 0 || spillFiles(dir) != 0 {
			t.Errorf("the %s left %d queries, %d bytes and %d files", name, status.Queries, status.ReservedBytes, spillFiles(dir))
		}
	}
}
