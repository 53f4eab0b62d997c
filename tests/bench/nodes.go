package main

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path/filepath"
	"strconv"
	"time"

	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/servers"
)

// benchNodes compares groups of one-core nodes, in separate processes on real etcd and a directory store.
func benchNodes(p *peers) error {
	// The warehouse of the other parts gives its memory back.
	if err := p.restart(); err != nil {
		return err
	}
	return errors.Join(p.onFleet(tpch(*large), (*fleet).twoAgainstOne), p.onFleet(tpch(*scale), (*fleet).withAKill))
}

// fleet is a warehouse that has a suite's tables, and no node.
type fleet struct {
	*harness.Warehouse
	peers   *peers
	owner   *owner
	suite   suite
	queries []query
}

func (p *peers) onFleet(s suite, measure func(*fleet) error) error {
	return p.owning(func(o *owner) error {
		store := url.URL{Scheme: "file", Path: filepath.Join(o.TempDir(), "store")}
		return p.onStore(o, s, store.String(), nil, measure)
	})
}

func (p *peers) onStore(o *owner, s suite, store string, keys []string, measure func(*fleet) error) (err error) {
	config := harness.Config{Dir: o.TempDir(), Etcd: servers.Etcd(o), Store: store, Env: keys}
	f := &fleet{Warehouse: harness.Empty(config), peers: p, owner: o, suite: s}
	o.Cleanup(f.Kill)
	if err := errors.Join(p.generated(s), f.AddFront().Start()); err != nil {
		return err
	}
	if f.queries, err = s.asked(p); err != nil {
		return err
	}
	if err := f.load(); err != nil {
		return err
	}
	return measure(f)
}

// load uses a node of its own, with all cores, so that the groups that are measured start alike.
func (f *fleet) load() error {
	loader := f.AddNode(harness.Node{Group: "loader", CacheDir: f.owner.TempDir(), Flags: []string{"--cache-size=100MB"}})
	if err := loader.Start(); err != nil {
		return err
	}
	into := *f.peers
	into.warehouse = &warehouse{process: f.Fronts[0], cistern: f.connect("")}
	if err := errors.Join(execAll(into.cistern, "CREATE DATABASE "+f.suite.name), into.use(f.suite.name)); err != nil {
		return err
	}
	return errors.Join(into.eachTable(into.copyToCistern), loader.Stop())
}

func (f *fleet) connect(use string) *sql.DB {
	db, err := f.Fronts[0].Client().DB(use)
	if err != nil {
		f.owner.Fatal(err)
	}
	db.SetMaxOpenConns(1)
	f.owner.Cleanup(func() { _ = db.Close() })
	return db
}

// group starts some nodes of one core and a quarter of the memory each, and connects to them.
func (f *fleet) group(name string, size int) (nodes []*harness.Process, _ *sql.DB) {
	for range size {
		node := f.AddNode(harness.Node{Group: name, CacheDir: f.owner.TempDir(), Port: servers.FreePort(f.owner), Flags: []string{"--memory-limit=25%"}})
		node.Env = []string{"GOMAXPROCS=1"}
		nodes = append(nodes, node)
	}
	if err := harness.Each(nodes, (*harness.Process).Start); err != nil {
		f.owner.Fatal(err)
	}
	return nodes, f.connect(f.suite.name + "@" + name)
}

// check fails unless each group gives DuckDB's answer.
func (f *fleet) check(q query, groups ...*sql.DB) error {
	theirs, err := fetch(f.peers.duck, q.text)
	for i := 0; i < len(groups) && err == nil; i++ {
		var ours [][]string
		if ours, err = fetch(groups[i], inOurDialect(q.text)); err == nil {
			err = agree(ours, theirs)
		}
	}
	return err
}

func (f *fleet) twoAgainstOne() (failures error) {
	_, one := f.group("one", 1)
	_, two := f.group("two", 2)
	r := newReport(f.suite.name+", one core a node", "one node", "two nodes", "ratio")
	var logs, timed float64
	var totals [2]time.Duration
	for _, q := range f.queries {
		text := inOurDialect(q.text)
		var times []time.Duration
		err := f.check(q, one, two) // which also warms them
		if err == nil {
			times, err = race(min(f.suite.rounds, 3), func() error { return drain(one, text) }, func() error { return drain(two, text) })
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", q.name, err))
			continue
		}
		r.row(q.name, millis(times[0]), millis(times[1]), ratio(times[0], times[1]))
		totals[0], totals[1] = totals[0]+times[0], totals[1]+times[1]
		logs, timed = logs+math.Log(times[0].Seconds()/times[1].Seconds()), timed+1
	}
	r.row("total", millis(totals[0]), millis(totals[1]), ratio(totals[0], totals[1]))
	r.row(fmt.Sprint("geometric mean of ", timed), "", "", fmt.Sprintf("%.2fx", math.Exp(logs/timed)))
	return errors.Join(failures, r.Flush())
}

// withAKill runs each query on three nodes, and again with the next of them killed a third of the way through.
func (f *fleet) withAKill() (failures error) {
	nodes, three := f.group("three", 3)
	r := newReport(f.suite.name+", answers as DuckDB's", "three nodes", "with one killed", "killed while it ran")
	const lookup = "SELECT l_linenumber, l_comment FROM lineitem WHERE l_orderkey = 7"
	times, err := race(101, func() error { return drain(three, lookup) })
	if err != nil {
		return err
	}
	r.row("one key", millis(times[0]), "", "")
	for i, q := range f.queries {
		text, victim := inOurDialect(q.text), nodes[i%len(nodes)]
		var whole []time.Duration
		err := f.check(q, three)
		if err == nil {
			whole, err = race(3, func() error { return drain(three, text) })
		}
		if err == nil {
			start, killer := time.Now(), time.AfterFunc(whole[0]/3, victim.Kill)
			answer, lost := fetch(three, text)
			took, struck := time.Since(start), !killer.Stop()
			victim.Kill()
			r.row(q.name, millis(whole[0]), millis(took), strconv.FormatBool(struck))
			if err = errors.Join(lost, victim.Start()); err == nil {
				err = confirm(answer, f.peers.duck, q.text)
			}
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", q.name, err))
		}
	}
	return errors.Join(failures, r.Flush())
}
