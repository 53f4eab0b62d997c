package e2e

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/tests/harness"
)

// bytesUnder passes over the files that go while it looks.
func bytesUnder(dir string) (size int64) {
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if info, err := entry.Info(); err == nil {
				size += info.Size()
			}
		}
		return nil
	})
	return size
}

func TestStoreShrinksOnceHistoryHasExpired(t *testing.T) {
	t.Parallel()
	const keys = 100_000
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	c := start(t, harness.Up(harness.Config{Dir: dir, Groups: groups})).front()
	c.create("t (k INT, v BIGINT) UNIQUE KEY (k)")
	upsert := func(group string, rows int, key func(row int) int) {
		var csv strings.Builder
		for row := range rows {
			fmt.Fprintf(&csv, "%d,%d\n", key(row), random.Int64())
		}
		c.load(group, "t", csv.String())
	}
	upsert(groups[0], keys, func(row int) int { return row })
	store := filepath.Join(dir, "store")
	needed := bytesUnder(store)

	for i := range 100 {
		upsert(groups[i%len(groups)], keys/20, func(int) int { return random.IntN(keys) })
	}
	if held := bytesUnder(store); held < 4*needed {
		t.Fatalf("with its history the store holds only %d bytes, for rows of %d", held, needed)
	}
	_, err := c.pool("").Exec(`ALTER DATABASE d SET PROPERTIES ("history_retention_seconds"="1")`)
	check(t, err)
	eventually(t, "the store holds at most twice the live rows", func() bool { return bytesUnder(store) <= 2*needed })
	c.want(groups[0], "SELECT count(*), count(DISTINCT k) FROM t", "100000 100000")
}
