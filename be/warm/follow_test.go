package warm_test

import (
	"sync"
	"testing"
	"time"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
)

func TestAStandbyFollowsAndIsFollowedBack(t *testing.T) {
	f := newFixture(t, "old "+wide, "fresh "+wide, "away "+wide, "cold "+wide)
	for _, table := range []string{"old", "away", "cold"} {
		f.load("etl", table, 0, 10)
	}
	main, standby := f.join("main"), f.join("standby")
	f.alter(catalog.Group{Name: "main", Standby: "standby"})
	f.run("main", scan+"old")
	f.load("main", "fresh", 0, 10)
	f.awaitCached(standby, "fresh")
	f.awaitCached(standby, "old")

	f.alter(catalog.Group{Name: "main", Standby: "standby", Detour: catalog.Detour{To: "standby"}})
	f.wantWarm("main", scan+"old", standby)
	f.wantWarm("main", scan+"fresh", standby)
	main.waited.Store(0)
	f.run("main", scan+"away")
	f.run("main", "CREATE TABLE made AS SELECT * FROM old")
	f.awaitCached(main, "made")
	f.awaitCached(main, "away")

	f.alter(catalog.Group{Name: "main"})
	f.wantWarm("main", scan+"away", main)
	f.wantWarm("main", scan+"made", main)
	if f.has(main, "cold") || f.has(standby, "cold") {
		t.Error("a table that neither group uses was fetched")
	}
}

func TestASuspendedStandbyDoesNotFollow(t *testing.T) {
	f := newFixture(t, "t "+wide, "u "+wide)
	asleep, awake := f.join("asleep"), f.join("awake")
	f.alter(catalog.Group{Name: "asleep", Suspended: true})
	f.alter(catalog.Group{Name: "etl", Standby: "asleep"})
	f.alter(catalog.Group{Name: "gone", Standby: "awake", Detour: catalog.Detour{To: "etl"}})
	for _, table := range []string{"t", "u"} {
		f.load("etl", table, 0, 10)
		f.awaitCached(awake, table)
	}
	if got := asleep.bytes.Load(); got > 0 {
		t.Errorf("it has fetched %d bytes", got)
	}
}

func TestNodesFetchWhatTheirPeersWrite(t *testing.T) {
	f := newFixture(t, "t "+wide)
	a, b := f.join("bi"), f.join("bi")
	f.load("bi", "t", 0, 10)
	size := f.table("t").Bytes
	eventually(t, "the other node has the segment", func() bool { return a.bytes.Load()+b.bytes.Load() == size })
	if got := f.etl.bytes.Load(); got > 0 {
		t.Errorf("another group has fetched %d bytes", got)
	}
}

func TestWarmFromAGroup(t *testing.T) {
	f := newFixture(t, "t "+wide)
	f.load("etl", "t", 0, 10)
	f.run("etl", scan+"t")
	bi := f.join("bi")
	check(t, bi.Warm(t.Context(), &api.WarmRequest{From: "none"}))
	check(t, bi.Warm(t.Context(), &api.WarmRequest{From: "etl"}))
	f.wantWarm("bi", scan+"t", bi)
}

func (f *fixture) phases() (phases map[member.Phase]int) {
	must(f.Meta.Snapshot(f.t.Context()))
	phases = map[member.Phase]int{}
	for _, n := range must(f.Meta.Nodes(f.t.Context())) {
		phases[n.Phase]++
	}
	return phases
}

func stalled() *watched {
	b := new(watched)
	b.held.Store(true)
	return b
}

func TestJoiningAndLeavingAreBounded(t *testing.T) {
	f := newFixture(t, "t "+wide)
	f.load("etl", "t", 0, 10)
	want := f.run("etl", scan+"t")
	const bound = time.Second
	config := be.Config{Group: "etl", WarmUpTime: bound, HandOverTime: bound}

	var joining sync.WaitGroup
	var slow node
	joining.Go(func() { slow = f.joinAs(config, stalled()) })
	eventually(t, "a node is warming", func() bool { return f.phases()[member.Warming] == 1 })
	if got := f.run("etl", scan+"t"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	joining.Wait()

	third := f.joinAs(config, new(watched))
	if phases := f.phases(); phases[member.Serving] != 3 || !f.has(third, "t") || f.has(slow, "t") {
		t.Errorf("the phases are %v", phases)
	}
	joining.Go(func() {
		if err := third.Node.Node.Leave(t.Context()); err != nil {
			t.Error(err)
		}
	})
	eventually(t, "a node is leaving", func() bool { return f.phases()[member.Leaving] == 1 })
	joining.Wait()
	if phases := f.phases(); len(phases) != 1 || phases[member.Serving] != 2 {
		t.Errorf("the phases are %v", phases)
	}
}

// Each of these would wait for an hour, on a store that does not answer.
func TestNobodyWaitsForNodesThatHaveGone(t *testing.T) {
	f := newFixture(t, "t "+wide, "u "+wide)
	config := be.Config{Group: "bi", WarmUpTime: time.Hour, HandOverTime: time.Hour}
	nodes := []node{f.joinAs(config, new(watched)), f.joinAs(config, new(watched))}
	for i, table := range []string{"t", "u"} {
		f.load("etl", table, 0, 10)
		file := must(f.Meta.Contents(t.Context(), f.table(table)))[0]
		check(t, nodes[i].Warm(t.Context(), &api.WarmRequest{Extents: []api.Extent{{Table: f.table(table).ID, Segment: file.Name, Size: file.Size}}}))
		nodes[i].held.Store(true)
	}
	var all sync.WaitGroup
	all.Go(func() { f.joinAs(config, stalled()) })
	eventually(t, "a node is warming", func() bool { return f.phases()[member.Warming] == 1 })
	for _, n := range nodes {
		n.Leave()
	}
	all.Wait()

	config.Group = "two"
	nodes = []node{f.joinAs(config, new(watched)), f.joinAs(config, new(watched))}
	f.run("two", scan+"t")
	for _, n := range nodes {
		n.held.Store(true)
	}
	for i, n := range nodes {
		all.Go(func() {
			time.Sleep(time.Duration(i) * 50 * time.Millisecond)
			if err := n.Node.Node.Leave(t.Context()); err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if phases := f.phases(); len(phases) != 1 || phases[member.Serving] != 2 { // etl's and bi's
		t.Errorf("the phases are %v", phases)
	}
}

// A store that does not answer stands for a tight IO limit.
func TestASlowWarmUpHoldsUpNoPurge(t *testing.T) {
	f := newFixture(t, "t "+wide, "u "+wide)
	standby := f.joinAs(be.Config{Group: "standby"}, stalled())
	f.alter(catalog.Group{Name: "etl", Standby: "standby"})
	f.load("etl", "t", 0, 10)
	eventually(t, "the standby is fetching", func() bool { return standby.asked.Load() > 0 })
	purged := must(f.Meta.Contents(t.Context(), f.table("t")))[0].Name
	f.load("etl", "u", 0, 10)
	for _, table := range []string{"u", "t"} {
		f.run("etl", "DELETE FROM "+table+" WHERE k = 3")
		f.run("etl", "ADMIN PURGE HISTORY FOR "+table)
	}
	standby.held.Store(false)
	f.awaitCached(standby, "t")
	f.awaitCached(standby, "u")
	if _, read := standby.names.Load(purged); read {
		t.Error("a purged segment was fetched")
	}
}
