package groups

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/servers"
)

// balancer runs the compose file's HAProxy before the front ends of two zones.
func (s *site) balancer(a, b *harness.Process) client {
	c := client{t: s.t}
	c.MySQL, c.HTTP = fmt.Sprint("127.0.0.1:", servers.FreePort(s.t)), fmt.Sprint("127.0.0.1:", servers.FreePort(s.t))
	cmd := exec.Command(servers.Program(s.t, "haproxy"), "-db", "-f", "../../docker/haproxy.cfg")
	cmd.Env = append(os.Environ(), "MYSQL_BIND="+c.MySQL, "HTTP_BIND="+c.HTTP)
	for zone, p := range map[string]*harness.Process{"FE_A": a, "FE_B": b} {
		port := func(addr string) string { return strings.TrimPrefix(addr, "127.0.0.1:") }
		cmd.Env = append(cmd.Env, zone+"_HOST=127.0.0.1", zone+"_MYSQL_PORT="+port(p.MySQL), zone+"_HTTP_PORT="+port(p.HTTP))
	}
	servers.Start(s.t, cmd).Await(s.t, func() error {
		_, err := c.Get(s.t.Context(), "/api/health")
		return err
	})
	return c
}

// crowd is clients of the group bi that never pause for long, and have no timeouts.
type crowd struct {
	client
	stopped atomic.Bool
	running sync.WaitGroup

	mu      sync.Mutex
	workers []*crowdWorker
}

type crowdWorker struct {
	name     string
	rounds   int       // that have succeeded
	began    time.Time // the last of those
	failures []error
}

const (
	zoneFacts    = 40_000
	rowsOfALoad  = 5
	crowdLoaders = 2
)

func newCrowd(c client) *crowd {
	c.create("facts (k INT, v INT)", "events (loader INT, round INT, n INT)", "totals (k INT NOT NULL, round INT) UNIQUE KEY(k)")
	var csv strings.Builder
	for i := range zoneFacts {
		fmt.Fprintf(&csv, "%d,%d\n", i, i%10)
	}
	c.load("bi", "facts", csv.String())
	w := &crowd{client: c}
	c.t.Cleanup(w.stop)
	for loader := range crowdLoaders {
		w.start("loader", func(round int) error {
			reply, err := c.tryLoad("bi", "events", fmt.Sprintf("load-%d-%d", loader, round), strings.Repeat(fmt.Sprintf("%d,%d,1\n", loader, round), rowsOfALoad))
			if err != nil || reply.Status == "Label Already Exists" {
				return err
			}
			return reply.Err()
		})
	}
	inserts := c.pool("d@bi")
	w.start("inserter", func(round int) error {
		_, err := inserts.ExecContext(c.t.Context(), fmt.Sprintf("INSERT INTO totals WITH LABEL insert_%d VALUES (0, %[1]d)", round))
		if err != nil && strings.Contains(err.Error(), "has already been used") {
			return nil
		}
		return err
	})
	for range 2 {
		w.ask("SELECT count(*), sum(k), sum(v) FROM facts", fmt.Sprint(zoneFacts, zoneFacts*(zoneFacts-1)/2, zoneFacts/10*45))
	}
	w.ask(fmt.Sprintf("SELECT count(*) FROM (SELECT 1 FROM events GROUP BY loader, round HAVING sum(n) <> %d) partial", rowsOfALoad), "0")
	w.resumed(time.Now())
	return w
}

// start repeats a round until it succeeds, and then goes on to the next.
func (w *crowd) start(name string, do func(round int) error) {
	worker := &crowdWorker{name: name}
	w.workers = append(w.workers, worker)
	w.running.Go(func() {
		for round, pending := 0, false; (pending || !w.stopped.Load()) && w.t.Context().Err() == nil; time.Sleep(25 * time.Millisecond) {
			began := time.Now()
			err := do(round)
			w.mu.Lock()
			if pending = err != nil; pending {
				worker.failures = append(worker.failures, err)
			} else {
				round++
				worker.rounds, worker.began = round, began
			}
			w.mu.Unlock()
		}
	})
}

func (w *crowd) ask(query, want string) {
	db := w.pool("d@bi")
	w.start("reader", func(int) error {
		got, err := harness.Answer(w.t.Context(), db, query)
		if err == nil && got != want {
			w.t.Errorf("%s: got %s, want %s", query, got, want)
		}
		return err
	})
}

// resumed waits until every client has succeeded in something that it began after a moment, and returns how long that took.
func (w *crowd) resumed(after time.Time) time.Duration {
	w.t.Helper()
	eventually(w.t, "all clients are served", func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		for _, worker := range w.workers {
			if !worker.began.After(after) {
				return false
			}
		}
		return true
	})
	return time.Since(after)
}

func (w *crowd) goOn(rounds int) {
	for range rounds {
		w.resumed(time.Now())
	}
}

func (w *crowd) stop() {
	w.stopped.Store(true)
	w.running.Wait()
}

// audit stops the clients, and finds every acknowledged write exactly once.
func (w *crowd) audit() {
	w.t.Helper()
	w.stop()
	for loader, worker := range w.workers[:crowdLoaders] {
		w.want("bi", fmt.Sprint("SELECT count(*), count(DISTINCT round), max(round) FROM events WHERE loader = ", loader),
			fmt.Sprint(worker.rounds*rowsOfALoad, worker.rounds, worker.rounds-1))
	}
	w.want("bi", "SELECT round FROM totals WHERE k = 0", fmt.Sprint(w.workers[crowdLoaders].rounds-1))
}

func (w *crowd) noneFailed() {
	w.t.Helper()
	for _, worker := range w.workers {
		if len(worker.failures) > 0 {
			w.t.Errorf("a %s failed %d times, first with: %v", worker.name, len(worker.failures), worker.failures[0])
		}
	}
}

func (n *node) queryReads() (all, fromStore float64) {
	read := func(source string) float64 { return n.metric("query_reads_total", `source="`+source+`"`) }
	fromStore = read("store")
	return read("memory") + read("disk") + fromStore, fromStore
}

func TestLosingAZone(t *testing.T) {
	for _, c := range []struct {
		name            string
		frozen, command bool
		limit           time.Duration
	}{
		{"frozen", true, false, 10 * time.Second},
		{"killed", false, false, 10 * time.Second},
		{"frozen and failed over", true, true, 2 * time.Second},
		{"killed and failed over", false, true, 2 * time.Second},
	} {
		t.Run(c.name, func(t *testing.T) {
			if !c.command { // these mostly wait for a lease
				t.Parallel()
			}
			s := newSite(t, "--zone=b")
			nodes, standby := s.addNodes("bi", 2, "--zone=a"), s.addNodes("bi_b", 1, "--zone=b")[0]
			zone := []*harness.Process{s.addFront("--zone=a"), nodes[0].Process, nodes[1].Process}
			operator := s.front()
			operator.run("", `ALTER COMPUTE GROUP bi SET ("standby"="bi_b")`)
			w := newCrowd(s.balancer(zone[0], s.Fronts[0]))
			eventually(t, "the standby follows", func() bool { return standby.store.Traffic().Reads > 10 })

			for _, p := range zone {
				if c.frozen {
					check(t, p.Freeze())
				} else {
					p.Kill()
				}
			}
			lost := time.Now()
			if c.command {
				operator.run("", "ALTER SYSTEM FAILOVER ZONE 'a'")
			}
			if took := w.resumed(lost); took > c.limit {
				t.Errorf("service resumed after %v", took)
			} else {
				t.Logf("service resumed after %v", took)
			}
			w.want("bi", "SELECT current_compute_group() FROM facts LIMIT 1", "bi_b")
			w.goOn(10)
			if all, missed := standby.queryReads(); all == 0 || missed >= 0.05*all {
				t.Errorf("the standby's queries missed its cache in %v of %v reads", missed, all)
			}

			if !c.frozen {
				zone = zone[1:] // a front end would come back on other ports
				check(t, harness.Each(zone, (*harness.Process).Start))
			}
			for _, p := range zone {
				check(t, p.Thaw())
			}
			w.goOn(3)
			w.want("bi", "SELECT current_compute_group()", "bi_b")
			operator.run("", "ALTER SYSTEM RECOVER ZONE 'a'")
			w.want("bi", "SELECT current_compute_group() FROM facts LIMIT 1", "bi")
			w.goOn(3)
			w.audit()
		})
	}
}

func TestSwitchingOverFailsNoStatement(t *testing.T) {
	s := newSite(t)
	old, next := s.addNodes("bi", 1)[0], s.addNodes("bi_new", 2)
	c := s.front()
	w := newCrowd(c)
	c.create("ledger (round INT, amount INT)")
	db := c.pool("d@bi")
	entry := func(tx *sql.Tx, round, amount int) error {
		_, err := tx.Exec(fmt.Sprintf("INSERT INTO ledger VALUES (%d, %d)", round, amount))
		return err
	}
	w.start("bookkeeper", func(round int) error {
		tx, err := db.Begin()
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // it has mostly been committed
		for _, amount := range []int{1, 2, -3} {
			if err := entry(tx, round, amount); err != nil {
				return err
			}
			time.Sleep(10 * time.Millisecond)
		}
		return tx.Commit()
	})
	open := must(db.Begin())
	check(t, entry(open, -1, 7))

	if row := c.rows("", "ALTER COMPUTE GROUP bi SWITCH TO bi_new")[0]; row["ServedBy"] != "bi_new" || row["CanStop"] != "FALSE" {
		t.Errorf("with a transaction open: %v", row)
	}
	w.goOn(5)
	c.want("bi", "SELECT current_compute_group()", "bi_new")
	if group := must(harness.Answer(t.Context(), open, "SELECT current_compute_group()")); group != "bi" {
		t.Errorf("the open transaction is on %s", group)
	}
	check(t, entry(open, -1, -7))
	check(t, open.Commit())
	eventually(t, "the old node can be stopped", func() bool { return c.rows("", "SHOW ZONES LIKE 'bi'")[0]["CanStop"] == "TRUE" })
	check(t, old.Stop())
	w.goOn(2)
	check(t, old.Start())
	c.run("", "ALTER COMPUTE GROUP bi SWITCH BACK")
	c.want("bi", "SELECT current_compute_group()", "bi")
	w.goOn(5)

	w.audit()
	w.noneFailed()
	c.want("bi", "SELECT count(*), sum(amount) FROM ledger", fmt.Sprint(3*w.workers[len(w.workers)-1].rounds+2, 0))
	for _, n := range append(next, old) {
		if all, missed := n.queryReads(); missed > 0.05*all {
			t.Errorf("a node of %s missed its cache in %v of %v reads", n.group, missed, all)
		}
	}
}

func TestReplacingAFrontEnd(t *testing.T) {
	s := newSite(t)
	s.addNodes("bi", 1)
	leaving := s.addFront("--drain-notice=1s")
	c := s.balancer(leaving, s.Fronts[0])
	c.create("t (k INT)")

	// Each kind of work begins on both front ends, since the balancer takes the one with fewer connections.
	var transactions []*sql.Tx
	var bodies []*io.PipeWriter
	var loads sync.WaitGroup
	for range 2 {
		tx := must(c.pool("d").Begin())
		must(tx.Exec("INSERT INTO t VALUES (1)"))
		body, more := io.Pipe()
		loads.Go(func() {
			if reply, err := c.Load(t.Context(), "d", "t", nil, body); err != nil || reply.Err() != nil {
				t.Error(err, reply.Err())
			}
		})
		must(io.WriteString(more, "10\n"))
		transactions, bodies = append(transactions, tx), append(bodies, more)
	}
	direct := s.through(leaving)
	idle := must(direct.pool("").Conn(t.Context()))
	defer idle.Close()

	stopped := make(chan error, 1)
	go func() { stopped <- leaving.StopWith(syscall.SIGTERM) }()
	eventually(t, "its health fails", func() bool {
		_, err := direct.Get(t.Context(), "/api/health")
		return err != nil && strings.Contains(err.Error(), http.StatusText(http.StatusServiceUnavailable))
	})
	eventually(t, "its idle connection closes", func() bool {
		c.load("bi", "t", "0\n")
		c.want("bi", "SELECT 1", "1")
		return idle.PingContext(context.Background()) != nil
	})
	if reply := must(direct.tryLoad("bi", "t", "", "1000\n")); reply.Status != "Fail" || !strings.Contains(reply.Message, "shutting down") {
		t.Errorf("a late load: %+v", reply)
	}
	select {
	case err := <-stopped:
		t.Fatal("the front end did not wait for its work; its end: ", err)
	default:
	}
	for i, tx := range transactions {
		must(tx.Exec("INSERT INTO t VALUES (1)"))
		check(t, tx.Commit())
		must(io.WriteString(bodies[i], "10\n"))
		check(t, bodies[i].Close())
	}
	loads.Wait()
	select {
	case err := <-stopped:
		check(t, err)
	case <-time.After(20 * time.Second):
		t.Fatal("the front end has no work, and still runs")
	}
	c.want("bi", "SELECT sum(k) FROM t", "44")
}
