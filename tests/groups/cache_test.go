package groups

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// noisyTable loads about so many megabytes of text that does not compress, with keys that repeat.
func (c client) noisyTable(group, name string, megabytes int, properties string) {
	c.t.Helper()
	c.create(name + " (k INT, s STRING) " + properties)
	random := rand.New(rand.NewPCG(uint64(megabytes), 0))
	var csv []byte
	for row := range megabytes * 1000 {
		csv = append(strconv.AppendInt(csv, int64(row%1000), 10), ',')
		for range 1000 {
			csv = append(csv, 'a'+byte(random.Uint32()%26))
		}
		csv = append(csv, '\n')
	}
	c.load(group, name, string(csv))
}

// scanCost reads all of a noisy table, and returns the group's requests for segments meanwhile.
func (s *site) scanCost(group, table string) int64 {
	s.t.Helper()
	before := s.traffic(group).Reads
	s.front().want(group, "SELECT max(k), min(length(s)) FROM "+table, "999 1000")
	return s.traffic(group).Reads - before
}

func (n *node) bytesOnDisk() (total int64) {
	_ = filepath.WalkDir(n.cacheDir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				total += info.Size()
			}
		}
		return nil
	})
	return total
}

func TestCacheKeepsWhatMatters(t *testing.T) {
	s := newSite(t)
	c, bi := s.front(), s.addNodes("bi", 1, "--cache-size=16MB")[0]
	s.addNodes("etl", 1)
	c.noisyTable("etl", "pinned", 2, "")
	c.noisyTable("etl", "timed", 2, `PROPERTIES ("file_cache_ttl_seconds"="3600")`)
	c.noisyTable("etl", "hot", 3, "")
	c.noisyTable("etl", "large", 24, "")
	others := []string{"o1", "o2", "o3", "o4"}
	for _, name := range others {
		c.noisyTable("etl", name, 4, "")
	}
	// A restart empties the memory tier, so that the disk must answer.
	wantCached := func(when string, want map[string]bool) {
		t.Helper()
		bi.Kill()
		check(t, bi.Start())
		for _, table := range []string{"pinned", "timed", "hot"} {
			if cached, asked := want[table]; asked && (s.scanCost("bi", table) == 0) != cached {
				t.Errorf("%s: is %s cached? Want %v", when, table, cached)
			}
		}
	}
	wantCached("at first", map[string]bool{"pinned": false, "timed": false, "hot": false})
	s.scanCost("bi", "large")
	c.noisyTable("bi", "loaded", 24, "")
	wantCached("after a large scan and a large load", map[string]bool{"pinned": true, "timed": true, "hot": true})

	c.run("d", `ALTER TABLE pinned SET ("file_cache_pinned"="true")`)
	for _, name := range others {
		s.scanCost("bi", name)
	}
	wantCached("after many other queries", map[string]bool{"pinned": true, "timed": true, "hot": false})

	c.run("", `ALTER COMPUTE GROUP bi SET ("cache_size"="4MB")`)
	eventually(t, "the cache has shrunk", func() bool { return bi.bytesOnDisk() <= 4_000_000 })
	wantCached("after a shrink", map[string]bool{"pinned": true, "timed": false})
	if used := bi.bytesOnDisk(); used > 4_000_000 {
		t.Errorf("%d bytes after a restart", used)
	}

	s.addNodes("bi", 1, "--cache-size=50MB")
	for size, want := range map[string]string{"20MB": "10000000 10000000", "60MB": "16000000 30000000", "0": "16000000 50000000"} {
		c.run("", `ALTER COMPUTE GROUP bi SET ("cache_size"="`+size+`")`)
		eventually(t, size+" is divided as "+want, func() bool {
			rows := c.rows("", "SHOW CACHE FOR bi WHERE Tier = 'disk'")
			if len(rows) == 2 && rows[0]["Address"] != bi.Flight {
				rows[0], rows[1] = rows[1], rows[0]
			}
			return len(rows) == 2 && rows[0]["CapacityBytes"]+" "+rows[1]["CapacityBytes"] == want
		})
	}
}

// A cold join waits for the store twice, however many tables it has: for footers, then for chunks.
func TestColdScansFetchTogether(t *testing.T) {
	s := newSite(t)
	c, bi := s.front(), s.addNodes("bi", 1)[0]
	s.addNodes("etl", 1)
	const tables = 4
	var lengths, joins []string
	for i := range tables {
		c.noisyTable("etl", fmt.Sprint("t", i), 2, "")
		lengths, joins = append(lengths, fmt.Sprintf("max(length(t%d.s))", i)), append(joins, fmt.Sprintf("JOIN t%d USING (k)", i))
	}
	// The store answers a table's nth request only when every table has sent its nth.
	var (
		mu      sync.Mutex
		sent    = map[string]int{}
		arrived [2]int
		gates   = [2]chan struct{}{make(chan struct{}), make(chan struct{})}
	)
	bi.store.Watch(func(r *http.Request) {
		if path.Ext(r.URL.Path) != ".parquet" {
			return
		}
		mu.Lock()
		round := sent[path.Dir(r.URL.Path)]
		if sent[path.Dir(r.URL.Path)]++; round >= len(gates) {
			t.Errorf("a third request for %s", r.URL.Path)
			mu.Unlock()
			return
		}
		if arrived[round]++; arrived[round] == tables {
			close(gates[round])
		}
		mu.Unlock()
		select {
		case <-gates[round]:
		case <-time.After(10 * time.Second):
			t.Errorf("request %d for %s waited in vain for those of the other tables", round+1, r.URL.Path)
		}
	})
	query := "SELECT count(*), " + strings.Join(lengths, "+") + " FROM t0 " + strings.Join(joins[1:], " ")
	for _, rate := range []string{"0", "0.5"} {
		c.want("bi", query, "16000 4000")
		if got := c.rows("", "SHOW CACHE FOR bi WHERE Tier = 'both'")[0]["HitRate"]; got != rate || s.traffic("bi").Reads != 2*tables {
			t.Errorf("a hit rate of %s, want %s, with %d requests", got, rate, s.traffic("bi").Reads)
		}
	}
	if fetched := bi.metric("query_reads_total", `source="store"`); fetched < 3*tables {
		t.Errorf("%v reads came from the store", fetched)
	}
}
