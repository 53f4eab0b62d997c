package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/servers"
)

// benchCold measures what the store's latency adds to a query on empty caches, on real SeaweedFS.
func benchCold(p *peers) error {
	return p.owning(func(o *owner) error {
		store, keys := servers.S3(o)
		return p.onStore(o, tpch(*scale), store, keys, func(f *fleet) error {
			proxy, err := harness.NewStoreProxy(store)
			if err != nil {
				return err
			}
			o.Cleanup(proxy.Close)
			return (&coldRuns{fleet: f, proxy: proxy}).report()
		})
	})
}

type coldRuns struct {
	*fleet
	proxy *harness.StoreProxy
	count int
}

// coldRun is the first query of a new node in a new group.
type coldRun struct {
	took            time.Duration
	requests, bytes int64
}

func (c *coldRuns) report() error {
	r := newReport(c.suite.name+", empty caches", "no delay", fmt.Sprint(*delay, " a request"), "added", "in round trips", "requests", "read")
	var total time.Duration
	for _, q := range c.queries {
		near, far, err := c.medians(q)
		if err != nil {
			return errors.Join(fmt.Errorf("%s: %w", q.name, err), r.Flush())
		}
		added := far.took - near.took
		r.row(q.name, millis(near.took), millis(far.took), millis(added), roundTrips(added), strconv.FormatInt(far.requests, 10), megabytes(far.bytes))
		total += added
	}
	mean := total / time.Duration(max(len(c.queries), 1))
	r.row(fmt.Sprint("mean of ", len(c.queries)), "", "", millis(mean), roundTrips(mean))
	return r.Flush()
}

func roundTrips(added time.Duration) string {
	return fmt.Sprintf("%.1f", added.Seconds()/delay.Seconds())
}

// medians runs a query in turn without and with the delay.
func (c *coldRuns) medians(q query) (near, far coldRun, err error) {
	theirs, err := fetch(c.peers.duck, q.text)
	runs := map[time.Duration][]coldRun{}
	for i := 0; i < 2*min(*rounds, 3) && err == nil; i++ {
		added := *delay * time.Duration(i%2)
		var run coldRun
		run, err = c.run(q, added, theirs)
		runs[added] = append(runs[added], run)
	}
	if err != nil {
		return near, far, err
	}
	median := func(runs []coldRun) coldRun {
		slices.SortFunc(runs, func(a, b coldRun) int { return int(a.took - b.took) })
		return runs[len(runs)/2]
	}
	return median(runs[0]), median(runs[*delay]), nil
}

func (c *coldRuns) run(q query, added time.Duration, want [][]string) (run coldRun, err error) {
	c.count++
	group, cache := fmt.Sprint("cold", c.count), c.owner.TempDir()
	node := c.AddNode(harness.Node{Group: group, CacheDir: cache, Store: c.proxy.URL})
	if err := node.Start(); err != nil {
		return run, err
	}
	db := c.connect(c.suite.name + "@" + group)
	defer func() { err = errors.Join(err, db.Close(), node.Stop(), os.RemoveAll(cache)) }()
	if err := db.Ping(); err != nil {
		return run, err
	}
	c.proxy.Delay(added)
	defer c.proxy.Delay(0)
	before, start := c.proxy.Traffic(), time.Now()
	answer, err := fetch(db, inOurDialect(q.text))
	if err != nil {
		return run, err
	}
	took, after := time.Since(start), c.proxy.Traffic()
	return coldRun{took, after.Requests - before.Requests, after.Bytes - before.Bytes}, agree(answer, want)
}
