package groups

import (
	"context"
	"encoding/hex"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/tests/harness"
)

// incompressible returns about so many megabytes of rows (k, s), and what sumOfText answers for them.
func incompressible(megabytes int) (csv, answer string) {
	random, raw := rand.NewChaCha8([32]byte{byte(megabytes)}), make([]byte, 500)
	var rows strings.Builder
	sum := 0
	for k := range megabytes * 1000 {
		_, _ = random.Read(raw)
		text := hex.EncodeToString(raw)
		fmt.Fprintf(&rows, "%d,%s\n", k, text)
		if strings.HasSuffix(text, "a") {
			sum += k
		}
	}
	return rows.String(), strconv.Itoa(sum)
}

const sumOfText = "SELECT SUM(k) FROM %s WHERE s LIKE '%%a'"

// storeRate runs work, and returns how fast a group's count grew from its first second to its last change.
func (s *site) storeRate(group string, count func(harness.Traffic) int64, work func() error) (float64, error) {
	done := make(chan error, 1)
	start := count(s.traffic(group))
	go func() { done <- work() }()
	var began, from, to time.Time
	var first, last int64
	for ; len(done) == 0; time.Sleep(5 * time.Millisecond) {
		switch n, now := count(s.traffic(group)), time.Now(); {
		case n == start:
			began = now
		case from.IsZero() && now.Sub(began) >= time.Second:
			from, first = now, n
		case n != last:
			to, last = now, n
		}
	}
	if err := <-done; err != nil {
		return 0, err
	}
	if from.IsZero() || to.Sub(from) < 2*time.Second {
		return 0, fmt.Errorf("%s moved %d in only %v", group, last-start, to.Sub(began))
	}
	return float64(last-first) / to.Sub(from).Seconds(), nil
}

// underLimit has the groups one and three work at once, and then checks their rates.
// Meanwhile the group free must do its own work faster than that.
func (s *site) underLimit(limit float64, count func(harness.Traffic) int64, work func(group string) error, free func() error) {
	var all errgroup.Group
	for _, group := range []string{"one", "three"} {
		all.Go(func() error {
			rate, err := s.storeRate(group, count, func() error { return work(group) })
			if s.t.Logf("%s: %.1f a second, of %.0f", group, rate, limit); err == nil && math.Abs(rate-limit) > limit/10 {
				err = fmt.Errorf("%s ran at %.1f a second, not within 10%% of %.0f", group, rate, limit)
			}
			return err
		})
	}
	all.Go(func() error {
		time.Sleep(time.Second)
		began, before := time.Now(), count(s.traffic("free"))
		err := free()
		rate := float64(count(s.traffic("free"))-before) / time.Since(began).Seconds()
		if s.t.Logf("free: %.1f a second", rate); err == nil && rate < 1.2*limit {
			err = fmt.Errorf("the unlimited group ran at only %.1f a second", rate)
		}
		return err
	})
	check(s.t, all.Wait())
}

// TestLowLimits has rates that a machine reaches while it runs other tests.
func TestLowLimits(t *testing.T) { testLimits(newSite(t, "--divide-all"), 4, 20, 4) }

// testLimits tries a limit on bytes and one on requests, each for at least so many seconds.
func testLimits(s *site, megabytes, requests, seconds int) {
	const smallTables = 24
	t := s.t
	nodes := map[string][]*node{"one": s.addNodes("one", 1), "three": s.addNodes("three", 3), "free": s.addNodes("free", 1)}
	c := s.front()
	set := func(properties string) {
		c.run("", "ALTER COMPUTE GROUP one SET ("+properties+")", "ALTER COMPUTE GROUP three SET ("+properties+")")
	}
	ask := func(group, query, want string) error {
		got, err := harness.Answer(t.Context(), c.pool("d@"+group), query)
		if err == nil && got != want {
			err = fmt.Errorf("%s on %s: got %s, want %s", query, group, got, want)
		}
		return err
	}
	load := func(group, table, csv string) error {
		reply, err := c.tryLoad(group, table, "", csv)
		if err != nil {
			return err
		}
		return reply.Err()
	}

	c.create("big (k INT, s STRING)", "of_one (k INT, s STRING)", "of_three (k INT, s STRING)", "of_free (k INT, s STRING)")
	big, bigSum := incompressible(seconds * megabytes)
	more, moreSum := incompressible(5 * seconds * megabytes / 16)
	c.load("free", "big", big)
	c.load("one", "of_free", more)
	set(fmt.Sprintf(`"store_bytes_per_second"="%dMB"`, megabytes))
	s.underLimit(float64(megabytes)*1e6, func(t harness.Traffic) int64 { return t.Bytes }, func(group string) error {
		var both errgroup.Group
		both.Go(func() error { return ask(group, fmt.Sprintf(sumOfText, "big"), bigSum) })
		both.Go(func() error { return load(group, "of_"+group, more) })
		return both.Wait()
	}, func() error { return ask("free", fmt.Sprintf(sumOfText, "of_free"), moreSum) })
	for group := range nodes {
		c.want("free", fmt.Sprintf(sumOfText, "of_"+group), moreSum)
	}

	for i := range smallTables {
		c.create(fmt.Sprintf("small%d (k INT)", i))
	}
	var inserted [smallTables]atomic.Int64
	insert := func(group string, d time.Duration) error {
		going, cancel := context.WithTimeout(t.Context(), d)
		defer cancel()
		var clients errgroup.Group
		db := c.pool("d@" + group)
		db.SetMaxIdleConns(smallTables)
		for i := range smallTables {
			clients.Go(func() error {
				for ; going.Err() == nil; inserted[i].Add(1) {
					if _, err := db.ExecContext(t.Context(), fmt.Sprintf("INSERT INTO small%d VALUES (1)", i)); err != nil {
						return err
					}
				}
				return nil
			})
		}
		return clients.Wait()
	}
	set(fmt.Sprintf(`"store_bytes_per_second"="0", "store_requests_per_second"="%d"`, requests))
	s.underLimit(float64(requests), func(t harness.Traffic) int64 { return t.Requests },
		func(group string) error { return insert(group, time.Duration(seconds)*time.Second) }, func() error { return insert("free", 500*time.Millisecond) })
	for i := range smallTables {
		c.want("free", fmt.Sprintf("SELECT COUNT(*) FROM small%d", i), fmt.Sprint(inserted[i].Load()))
	}

	for group, members := range nodes {
		waited := 0.0
		for _, n := range members {
			waited += min(n.metric("store_limit_wait_seconds_total", `limit="bytes"`), n.metric("store_limit_wait_seconds_total", `limit="requests"`))
		}
		if (waited == 0) != (group == "free") {
			t.Errorf("%s has waited %v seconds", group, waited)
		}
	}
	s.usageOutlivesNodes(nodes)
}

// usageOutlivesNodes compares the meter with the proxies, which leave out only the copies of the log.
func (s *site) usageOutlivesNodes(nodes map[string][]*node) {
	c := s.front()
	used := func(group string) (bytes, requests, nodeSeconds, cpu float64) {
		row := c.rows("", `SELECT SUM(store_bytes) b, SUM(store_requests) r, SUM(node_seconds) n, SUM(cpu_seconds - estimated_cpu_seconds) c
			FROM information_schema.compute_group_usage WHERE compute_group = '`+group+`'`)[0]
		number := func(name string) float64 { return must(strconv.ParseFloat(row[name], 64)) }
		return number("b"), number("r"), number("n"), number("c")
	}
	before := s.traffic("three")
	eventually(s.t, "the usage is current", func() bool {
		_, requests, _, _ := used("three")
		return requests >= float64(before.Requests-12) // each node's first come before it has a meter
	})
	var ending sync.WaitGroup
	ending.Go(func() { _ = nodes["one"][0].Stop() })
	for _, n := range nodes["three"] {
		n.Kill()
	}
	ending.Wait()
	for _, group := range []string{"one", "three"} {
		bytes, requests, nodeSeconds, cpu := used(group)
		seen := s.traffic(group)
		if math.Abs(bytes/float64(seen.Bytes)-1) > 0.02 || requests > float64(seen.Requests+30) || requests < float64(seen.Requests-170) ||
			nodeSeconds < 6*float64(len(nodes[group])) || cpu <= 0 {
			s.t.Errorf("%s: %.0f bytes, %.0f requests, %.1f node seconds and %.1f of CPU; the store saw %+v", group, bytes, requests, nodeSeconds, cpu, seen)
		}
	}
	page := must(c.Get(s.t.Context(), "/metrics"))
	for _, line := range []string{`wanted_nodes{group="one"} 1`, `live_nodes{group="one"} 0`, `live_nodes{group="free"} 1`} {
		if !strings.Contains(page, "cistern_group_"+line+"\n") {
			s.t.Errorf("no %s in:\n%s", line, page)
		}
	}
}
