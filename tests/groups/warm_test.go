package groups

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cistern-db/cistern/tests/harness"
)

// The partitions of sales do not compress, and the recent one is large enough to be divided among nodes.
const (
	oldSales, recentSales = 100_000, 800_000
	salesTable            = `sales (k INT NOT NULL, a BIGINT, b BIGINT, c BIGINT, d BIGINT) DUPLICATE KEY (k)
		PARTITION BY RANGE (k) (PARTITION old VALUES LESS THAN (100000), PARTITION recent VALUES LESS THAN (MAXVALUE))`
	salesScan = "SELECT count(*), max(k), max(a), max(b), max(c), max(d) FROM sales"
	salesJoin = "SELECT name, count(*), max(a) FROM sales JOIN shops ON k % 3 = id GROUP BY name ORDER BY name"
)

// sales returns the rows from one key up to another, and the answer of salesScan to them and to those before.
func sales(from, to int, most *[4]int64) (csv, answer string) {
	var rows []byte
	random := rand.New(rand.NewPCG(uint64(from), 1))
	for k := from; k < to; k++ {
		rows = fmt.Append(rows, k)
		for i := range most {
			n := random.Int64()
			rows, most[i] = fmt.Append(append(rows, ','), n), max(most[i], n)
		}
		rows = append(rows, '\n')
	}
	return string(rows), fmt.Sprint(to, to-1, most[0], most[1], most[2], most[3])
}

func (c client) warmUp(group, with string) {
	c.t.Helper()
	id := c.rows("d", "WARM UP COMPUTE GROUP "+group+" WITH "+with)[0]["JobId"]
	eventually(c.t, "the warm-up has finished", func() bool {
		return c.rows("", "SHOW WARM UP JOB WHERE ID = "+id)[0]["Status"] == "FINISHED"
	})
}

// segmentsSeen collects the segments that some nodes send requests of one method for.
func segmentsSeen(method string, nodes ...*node) *sync.Map {
	seen := new(sync.Map)
	for _, n := range nodes {
		n.store.Watch(func(r *http.Request) {
			if r.Method == method && strings.HasSuffix(r.URL.Path, ".parquet") {
				seen.Store(path.Base(r.URL.Path), true)
			}
		})
	}
	return seen
}

func TestWarmUpAndResize(t *testing.T) {
	s := newSite(t)
	etl, c := s.addNodes("etl", 1)[0], s.front()
	c.create(salesTable, "shops (id INT, name STRING)")
	c.load("etl", "shops", "0,north\n1,south\n2,west\n")
	var most [4]int64
	old := segmentsSeen(http.MethodPut, etl)
	csv, oldAnswer := sales(0, oldSales, &most)
	c.load("etl", "sales", csv)
	oldBytes := etl.store.Traffic().Bytes
	etl.store.Watch(func(*http.Request) {})
	csv, answer := sales(oldSales, oldSales+recentSales, &most)
	c.load("etl", "sales", csv)
	joined := must(harness.Answer(t.Context(), c.pool("d@etl"), salesJoin))

	wantNoRequest := func(group, query, want string) {
		t.Helper()
		before := s.traffic(group)
		c.want(group, query, want)
		if sent := s.traffic(group).Since(before); sent.Requests != 0 {
			t.Errorf("%s on %s sent the store %+v", query, group, sent)
		}
	}

	// One node: a partition, then all.
	read := segmentsSeen(http.MethodGet, s.addNodes("one", 1)...)
	c.warmUp("one", "TABLE sales PARTITION old")
	for name := range read.Range {
		if _, ok := old.Load(name); !ok {
			t.Errorf("the partition's warm-up fetched %s, which is another's", name)
		}
	}
	if got := s.traffic("one").ReadBytes; got == 0 || got > oldBytes {
		t.Errorf("the partition's warm-up fetched %d bytes, and its load wrote %d", got, oldBytes)
	}
	wantNoRequest("one", salesScan+" WHERE k < 100000", oldAnswer)
	c.warmUp("one", "TABLE sales AND TABLE shops")
	wantNoRequest("one", salesScan, answer)
	wantNoRequest("one", salesJoin, joined)

	// Three nodes, from what is hot on that one.
	three := s.addNodes("three", 3)
	c.warmUp("three", "COMPUTE GROUP one")
	wantNoRequest("three", salesScan, answer)
	wantNoRequest("three", salesJoin, joined)
	if got, all := s.traffic("three").ReadBytes, s.traffic("one").ReadBytes; got > 2*all {
		t.Errorf("three nodes fetched %d bytes, and one %d", got, all)
	}
	check(t, harness.Each([]*harness.Process{three[0].Process, three[1].Process, three[2].Process}, (*harness.Process).Stop))

	// Two nodes, three, and two again. The store is slow, so a node that took work before it was warm would show.
	bi := s.addNodes("bi", 2)
	c.warmUp("bi", "TABLE sales AND TABLE shops")
	wantNoRequest("bi", salesScan, answer)
	bi = append(bi, s.newNode("bi"))
	for _, n := range bi {
		n.store.Delay(100 * time.Millisecond)
	}
	db := c.pool("d@bi")
	underQueries := func(change func() error) {
		t.Helper()
		changed := make(chan error, 1)
		go func() { changed <- change() }()
		for after := 0; after < 3; after += len(changed) {
			for query, want := range map[string]string{salesScan: answer, salesJoin: joined} {
				if got, err := harness.Answer(t.Context(), db, query); err != nil || got != want {
					t.Fatalf("%s: got %q, want %q; %v", query, got, want, err)
				}
			}
		}
		check(t, <-changed)
	}
	// With no miss on any node, the hit rate is above 95% in every span of time.
	wantNoMiss := func(nodes ...*node) {
		t.Helper()
		for _, n := range nodes {
			reads := func(source string) float64 { return n.metric("query_reads_total", `source="`+source+`"`) }
			if hits, misses := reads("memory")+reads("disk"), reads("store"); misses > 0 {
				t.Errorf("the node at %s has had %v hits and %v misses", n.Flight, hits, misses)
			}
		}
	}
	var warmed harness.Traffic
	underQueries(func() error {
		defer func() { warmed = s.traffic("bi") }()
		return bi[2].Start()
	})
	wantNoMiss(bi...)
	if sent := s.traffic("bi").Since(warmed); sent.Reads > 0 {
		t.Errorf("once the third node took work, the group sent the store %+v", sent)
	}
	// The one that has read most leaves, so there is something to hand over.
	leaving := 0
	for i, n := range bi {
		if n.metric("query_reads_total", `source="disk"`) > bi[leaving].metric("query_reads_total", `source="disk"`) {
			leaving = i
		}
	}
	underQueries(func() error {
		defer func() { warmed = s.traffic("bi") }()
		return bi[leaving].Stop()
	})
	wantNoMiss(bi[(leaving+1)%3], bi[(leaving+2)%3])
	if sent := s.traffic("bi").Since(warmed); sent.Reads > 0 {
		t.Errorf("once a node had left, the group sent the store %+v", sent)
	}
}
