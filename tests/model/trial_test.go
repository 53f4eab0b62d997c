package model

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

var groups = []string{"g1", "g2", "g3"}

const clientsPerGroup = 4

func TestEveryVersionMatchesTheModel(t *testing.T) {
	t.Parallel()
	runTrial(t, 1, len(shapes))
}

// tally counts what has happened, to show that the test was not too easy.
type tally struct {
	mu sync.Mutex
	of map[string]int
}

func (n *tally) count(kind string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.of[kind]++
}

// trial is one run of the model test.
type trial struct {
	*site
	tally
	serial   atomic.Int64
	subjects []*subject
	clients  []*client
	reader   map[string]conn // by group

	diceMu sync.Mutex
	dice   *rand.Rand
}

func (r *trial) roll(n int) int {
	r.diceMu.Lock()
	defer r.diceMu.Unlock()
	return r.dice.IntN(n)
}

func runTrial(t *testing.T, seed uint64, rounds int) {
	r := &trial{site: newSite(t, groups...), tally: tally{of: map[string]int{}}, reader: map[string]conn{}, dice: rand.New(rand.NewPCG(seed, 0))}
	for _, g := range groups {
		r.reader[g] = r.connect(r.Client, "d@"+g)
		for range clientsPerGroup {
			n := uint64(len(r.clients) + 1)
			user := r.AddUser(t, fmt.Sprint("c", n))
			r.clients = append(r.clients, &client{trial: r, Rand: rand.New(rand.NewPCG(seed, n)), http: user, sql: r.connect(user, "d@"+g), group: g})
		}
	}
	for _, at := range r.dice.Perm(len(shapes)) {
		check(t, r.reader["g1"].exec(shapes[at].create()))
		r.subjects = append(r.subjects, newSubject(shapes[at]))
	}
	for n := range rounds {
		r.round(n)
	}
	r.finish()

	t.Log(r.of)
	for _, kind := range []string{
		"load", "large load", "deleting load", "fixed update", "flexible update", "two-phase load", "loads that outlived their node",
		"INSERT", "REPLACE", "INSERT IGNORE", "ON DUPLICATE KEY", "UPDATE", "DELETE", "transaction", "TRUNCATE", "OVERWRITE", "FLASHBACK",
		"ADD", "DROP", "RENAME", "MODIFY to BIGINT", "MODIFY to VARCHAR(20)",
		"compactions", "purges", "shared commits", "overtaken writes", "conflicts", "store faults", "clean-ups that deleted",
	} {
		if r.of[kind] == 0 {
			t.Errorf("nothing was counted as %q", kind)
		}
	}
}

// round has all clients write two tables at once, checks those, and replaces a node.
func (r *trial) round(n int) {
	nth := func(i int) *subject { return r.subjects[(n+i)%len(r.subjects)] }
	busy := []*subject{nth(1), nth(2)}
	for _, node := range r.nodes {
		node.uploaded.Store(new(r.stall))
		if n%2 == 1 {
			node.SetRule(r.fault)
		}
	}
	var clients, upkeep sync.WaitGroup
	for _, c := range r.clients {
		clients.Go(func() { c.work(busy) })
	}
	running, stop := context.WithCancel(r.t.Context())
	upkeep.Go(func() { r.keepTidying(running) })
	if n%4 == 2 { // a round with no faults
		upkeep.Go(func() { r.purge(nth(0)) })
	}
	clients.Wait()
	stop()
	upkeep.Wait()
	for _, node := range r.nodes {
		node.uploaded.Store(nil)
		node.SetRule(nil)
		check(r.t, node.Settle(r.t.Context()))
	}
	if r.t.Failed() {
		r.t.FailNow()
	}
	r.verify(busy)
	if n%4 == 3 {
		r.awaitRelease()
	}
	r.replace(groups[n%len(groups)])
}

func (r *trial) verify(tables []*subject) {
	for _, s := range tables {
		last := len(s.versions) - 1
		check(r.t, s.catchUp(r.reader[groups[r.roll(len(groups))]], &r.tally))
		check(r.t, s.replay(r.reader[groups[r.roll(len(groups))]], last))
	}
}

// awaitRelease checks that the writes, however they ended, have given back their pins, turns and memory.
func (r *trial) awaitRelease() {
	ctx, seq := r.t.Context(), r.Meta.Latest().Seq
	eventually(r.t, func() error {
		survey, err := r.Meta.Survey(ctx)
		check(r.t, err)
		turns, err := r.Etcd.Get(ctx, etcd.Prefix+"turns/0", clientv3.WithRange(etcd.Prefix+"turns/:")) // those of tables
		check(r.t, err)
		if survey.Floor() < seq || turns.Count > 0 {
			return fmt.Errorf("record %d of %d is pinned, and %d turns are taken", survey.Floor(), seq, turns.Count)
		}
		for group, node := range r.nodes {
			if status, err := node.Status(ctx); err != nil || status.Loads+status.Queries+status.ReservedBytes != 0 {
				return fmt.Errorf("%s is not idle: %+v", group, status)
			}
		}
		return nil
	})
}

// stall holds up some writers until another has committed to their table.
func (r *trial) stall(table uint64) {
	version := func() uint64 { return r.Meta.Latest().TableByID(table).Version }
	if r.roll(3) > 0 {
		return
	}
	for first, waited := version(), 0; waited < 20; waited++ {
		if time.Sleep(2 * time.Millisecond); version() > first {
			r.count("overtaken writes")
			return
		}
	}
}

func (r *trial) fault(store.Op, string) storetest.Fault {
	if r.roll(30) > 0 {
		return storetest.Pass
	}
	return []storetest.Fault{storetest.FailBefore, storetest.FailAfter, storetest.ActLate}[r.roll(3)]
}

func (r *trial) keepTidying(ctx context.Context) {
	for ctx.Err() == nil {
		if deleted, err := r.tidy(); err != nil {
			r.t.Errorf("checkpoint and clean-up: %v", err)
			return
		} else if deleted > 0 {
			r.count("clean-ups that deleted")
		}
		select {
		case <-ctx.Done():
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// purge ends the history of a table that nobody is writing, though it may have prepared loads.
func (r *trial) purge(s *subject) {
	c := r.reader["g1"]
	err := c.exec("ADMIN PURGE HISTORY FOR " + s.name)
	var rows [][]string
	if err == nil {
		_, rows, err = c.query("SHOW HISTORY FOR %s", s.name)
	}
	if err != nil {
		r.t.Errorf("purging %s: %v", s.name, err)
		return
	}
	// What is left must have the rows of the last version that was written.
	for s.oldest = number(rows[len(rows)-1][0]); len(s.versions) <= s.oldest; {
		s.versions, s.told = append(s.versions, s.versions[len(s.versions)-1]), append(s.told, "compaction")
	}
	r.count("purges")
}

// finish commits the loads that are still prepared, and has a new node read all that is retained.
func (r *trial) finish() {
	for _, c := range r.clients {
		for len(c.prepared) > 0 {
			check(r.t, c.endPrepared(r.subjects))
		}
	}
	r.verify(r.subjects)
	_, err := r.tidy()
	check(r.t, err)
	r.replace("g1")
	for _, s := range r.subjects {
		check(r.t, s.reread(r.reader["g1"]))
		check(r.t, s.replay(r.reader["g1"], 0))
	}
}
