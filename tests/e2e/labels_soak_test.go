//go:build soak

package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/tests/harness"
)

func TestMillionLabelledLoads(t *testing.T) {
	const writers, each = 64, 1_000_000 / 64
	dir := t.TempDir()
	s := start(t, harness.Up(harness.Config{Dir: dir, Groups: groups[:2]}))
	c := s.front()
	c.create("t (k INT)")
	var all errgroup.Group
	var peak int64
	for w := range writers {
		all.Go(func() error {
			for i := w * each; i < (w+1)*each; i++ {
				if w == 0 {
					peak = max(peak, bytesUnder(filepath.Join(dir, "etcd", "member", "snap")))
				}
				reply, err := c.tryLoad(groups[w%2], "t", "load-"+itoa(i), strings.NewReader(itoa(i)))
				if err != nil {
					return err
				}
				if err := reply.Err(); err != nil {
					return err
				}
			}
			return nil
		})
	}
	check(t, all.Wait())
	if t.Logf("etcd's database had at most %d bytes; its folder has %d", peak, bytesUnder(filepath.Join(dir, "etcd"))); peak == 0 || peak >= 64e6 {
		t.Error("that is not under 64 MB")
	}

	check(t, s.Stop())
	check(t, s.Start())
	c = s.front()
	if reply := must(c.tryLoad(groups[1], "t", "load-0", strings.NewReader("0"))); reply.Status != "Label Already Exists" {
		t.Errorf("the first label again: %+v", reply)
	}
	c.want(groups[0], "SELECT count(*), count(DISTINCT k) FROM t", "1000000 1000000")
}
