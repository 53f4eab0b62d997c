package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"sync/atomic"
	"time"
)

// longQueries keep every core busy in one kind of operator.
var longQueries = []query{
	{"aggregate", "SELECT l_comment, r_regionkey, count(*) n FROM lineitem, region GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 1"},
	{"join", "SELECT count(*) FROM lineitem a JOIN lineitem b ON a.l_partkey = b.l_partkey AND a.l_extendedprice + b.l_tax > b.l_extendedprice"},
	{"sort", "SELECT sum(l_orderkey) FROM (SELECT l_orderkey FROM lineitem ORDER BY l_comment LIMIT 1000000000 OFFSET 1) s"},
	{"window", "SELECT sum(r) FROM (SELECT rank() OVER (PARTITION BY l_suppkey ORDER BY l_comment) r FROM lineitem) s"},
}

var shortQueries = []query{
	{"lookup", "SELECT n_name FROM nation WHERE n_nationkey = 7"},
	{"aggregate", "SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice * (1 - l_discount)) FROM lineitem GROUP BY 1, 2"},
}

// benchFairness times short queries beside a long one, and then kills the long one.
func benchFairness(p *peers) error {
	if err := p.prepare(tpch(*scale)); err != nil {
		return err
	}
	other, err := p.process.Client().DB(p.database)
	if err != nil {
		return err
	}
	defer other.Close()
	other.SetMaxOpenConns(1)
	shared := newReport("long query", "short query", "alone", "beside it", "times as long", "the same, at the 90th percentile")
	killed := newReport("KILL of a long", "until its memory is released", "until the process is idle")
	for _, long := range longQueries {
		times, err := race(2, func() error { return drain(other, long.text) })
		if err != nil {
			return err
		}
		for _, short := range shortQueries {
			alone, err := p.sample(short.text)
			if err != nil {
				return err
			}
			stop := repeat(other, long.text)
			beside, err := p.sample(short.text)
			if err := errors.Join(err, stop()); err != nil {
				return err
			}
			mid, tail := len(alone)/2, len(alone)*9/10
			shared.row(long.name, short.name, millis(alone[mid]), millis(beside[mid]), ratio(beside[mid], alone[mid]), ratio(beside[tail], alone[tail]))
		}
		released, idle, err := p.kill(other, long.text, times[0]/2)
		if err != nil {
			return err
		}
		killed.row(long.name, millis(released), millis(idle))
	}
	return errors.Join(shared.Flush(), killed.Flush())
}

// sample returns a query's times in rising order. It waits before each run, so
// that none finds a core that the one before it has freed.
func (w *warehouse) sample(text string) (times []time.Duration, _ error) {
	for range 12 * *rounds {
		time.Sleep(10*time.Millisecond + rand.N(20*time.Millisecond))
		took, err := race(1, func() error { return drain(w.cistern, text) })
		if err != nil {
			return nil, err
		}
		times = append(times, took...)
	}
	slices.Sort(times)
	return times, nil
}

// repeat runs a query over and over.
func repeat(db *sql.DB, text string) (stop func() error) {
	var stopped atomic.Bool
	outcome := make(chan error)
	go func() {
		var err error
		for err == nil && !stopped.Load() {
			err = drain(db, text)
		}
		outcome <- err
	}()
	return func() error {
		stopped.Store(true)
		return <-outcome
	}
}

// The process is idle from the start of the first idleWindow in which it uses under a quarter of a core.
const idleWindow = 100 * time.Millisecond

// kill stops a query on db after a while, and returns how long the rest took.
func (w *warehouse) kill(db *sql.DB, text string, after time.Duration) (released, idle time.Duration, err error) {
	var id int64
	if err := db.QueryRow("SELECT connection_id()").Scan(&id); err != nil {
		return 0, 0, err
	}
	outcome := make(chan error, 1)
	go func() { outcome <- drain(db, text) }()
	time.Sleep(after)
	start := time.Now()
	if err := execAll(w.cistern, fmt.Sprint("KILL QUERY ", id)); err != nil {
		return 0, 0, err
	}
	if <-outcome == nil {
		return 0, 0, errors.New("a long query ended before KILL: raise -scale")
	}
	for held := 1.0; held > 0 && err == nil; released = time.Since(start) {
		held, err = w.metric("cistern_reserved_bytes")
	}
	for before := -1.0; err == nil; time.Sleep(idleWindow) {
		var used float64
		if used, err = w.metric("process_cpu_seconds_total"); used-before < idleWindow.Seconds()/4 {
			break
		}
		before, idle = used, time.Since(start)
	}
	return released, idle, err
}

// metric returns the first figure of that name.
func (w *warehouse) metric(name string) (float64, error) {
	page, err := w.process.Client().Get(context.Background(), "/metrics")
	if err != nil {
		return 0, err
	}
	match := regexp.MustCompile(`(?m)^` + name + `\S* (.*)$`).FindStringSubmatch(page)
	if match == nil {
		return 0, fmt.Errorf("there is no metric %s", name)
	}
	return strconv.ParseFloat(match[1], 64)
}
