package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"time"
)

const (
	eventColumns = "id BIGINT, account INT, amount DECIMAL(12,2), day DATE, note VARCHAR(40)"
	eventTotals  = "SELECT day, count(*), sum(account), sum(amount), max(note) FROM %s GROUP BY day"
)

// appendEvent appends the values of a row, which follow from salt, with text between quotes.
func appendEvent(b []byte, id, salt int64, quote string) []byte {
	n := scramble(salt) >> 8
	b = strconv.AppendInt(append(strconv.AppendInt(b, id, 10), ','), n%100_000, 10)
	b = append(strconv.AppendInt(append(b, ','), n%9973, 10), '.', '0'+byte(n%7), '5', ',')
	b = append(append(append(b, quote...), "2026-03-"...), '0'+byte(n%3), '1'+byte(n%8))
	b = append(append(append(b, quote...), ','), quote...)
	return append(strconv.AppendInt(append(b, "order "...), n%1_000_003, 10), quote...)
}

// scramble spreads keys over their whole range, so that no minimum or maximum helps to find one.
func scramble(n int64) int64 { return int64(uint64(n) * 0x9E3779B97F4A7C15 << 1 >> 1) }

// writeEvents writes so many rows as CSV. key gives the number of each one's key.
func writeEvents(to io.Writer, rows int64, salt int64, key func(row int64) int64) error {
	w := bufio.NewWriterSize(to, 1<<20)
	for row := range rows {
		_, _ = w.Write(append(appendEvent(w.AvailableBuffer(), scramble(key(row)), salt+row, ""), '\n')) // Flush reports it
	}
	return w.Flush()
}

func (p *peers) eventFile(name string, rows, salt int64, key func(int64) int64) (string, error) {
	f, err := os.Create(p.path(name))
	if err != nil {
		return "", err
	}
	return f.Name(), errors.Join(writeEvents(f, rows, salt, key), f.Close())
}

func (p *peers) createEvents(table string) error {
	return execAll(p.cistern, "DROP TABLE IF EXISTS "+table, "CREATE TABLE "+table+" ("+eventColumns+") UNIQUE KEY (id)")
}

func (p *peers) fillEvents(table string, rows int64) error {
	if err := p.createEvents(table); err != nil {
		return err
	}
	body, pipe := io.Pipe()
	defer body.Close()
	go func() { pipe.CloseWithError(writeEvents(pipe, rows, 0, func(row int64) int64 { return row })) }()
	return p.load(table, body)
}

func benchUpserts(p *peers) error {
	rows := int64(6e6 * *scale)
	err := errors.Join(p.use(scratchDatabase), p.fillEvents("events", rows))
	base, failure := p.eventFile("events.csv", rows, 0, func(row int64) int64 { return row })
	if err = errors.Join(err, failure); err != nil {
		return err
	}
	read := "FROM read_csv(%s, auto_detect = false, header = false, columns = {id: 'BIGINT', account: 'INT', amount: 'DECIMAL(12,2)', day: 'DATE', note: 'VARCHAR'})"
	err = execAll(p.duck, "CREATE OR REPLACE TABLE main.events ("+eventColumns+", PRIMARY KEY (id))",
		"INSERT INTO main.events "+fmt.Sprintf(read, quote(base)), "CHECKPOINT")
	// Each round has other keys, of which about one in eleven is new. None comes twice, since DuckDB would keep the first.
	var files []string
	for round := 0; round < *loads && err == nil; round++ {
		keys := rand.New(rand.NewPCG(1, uint64(round))).Perm(int(rows + rows/10))
		var file string
		file, err = p.eventFile(fmt.Sprint("upserts", round, ".csv"), rows/6, int64(round+1)*rows, func(row int64) int64 { return int64(keys[row]) })
		files = append(files, file)
	}
	if err != nil {
		return err
	}
	round := -1
	times, err := race(*loads, func() error {
		round++
		return execAll(p.duck, "INSERT OR REPLACE INTO main.events "+fmt.Sprintf(read, quote(files[round])))
	}, func() error { return p.loadFile("events", files[round]) })
	if err != nil {
		return err
	}
	answer, err := fetch(p.cistern, fmt.Sprintf(eventTotals, "events"))
	if err = errors.Join(err, confirm(answer, p.duck, fmt.Sprintf(eventTotals, "main.events"))); err != nil {
		return err
	}
	r := newReport("upserts from CSV, durable", "Cistern", "DuckDB, INSERT OR REPLACE", "ratio")
	r.row(fmt.Sprint(rows/6, " into ", rows), millis(times[1]), millis(times[0]), ratio(times[0], times[1]))
	return errors.Join(r.Flush(), execAll(p.duck, "DROP TABLE main.events"), p.benchSmallUpserts(rows))
}

func (p *peers) upsertRandom(table string, rows, keys int64, random *rand.Rand) error {
	var body bytes.Buffer
	if err := writeEvents(&body, rows, random.Int64N(1<<40), func(int64) int64 { return random.Int64N(keys) }); err != nil {
		return err
	}
	return p.load(table, &body)
}

func (p *peers) benchSmallUpserts(rows int64) error {
	if err := errors.Join(p.fillEvents("events", rows), p.fillEvents("many_events", 10*rows)); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(2, 0))
	var times []time.Duration
	for range 2 { // the first time warms the caches
		var err error
		times, err = race(51, func() error { return p.upsertRandom("events", 1000, rows, random) },
			func() error { return p.upsertRandom("many_events", 1000, 10*rows, random) })
		if err != nil {
			return err
		}
	}
	r := newReport("1,000 random upserts, warm", fmt.Sprint("into ", rows), fmt.Sprint("into ", 10*rows), "times as long")
	r.row("Cistern", millis(times[0]), millis(times[1]), ratio(times[1], times[0]))
	return errors.Join(r.Flush(), execAll(p.cistern, "DROP TABLE events, many_events"))
}

// benchFed compares scans of the same rows, written in many commits and in one.
func benchFed(p *peers) error {
	const rows, settle = 100, 5 * time.Second
	commits := int64(10_000 * *scale)
	if err := errors.Join(p.use(scratchDatabase), p.createEvents("fed"), p.createEvents("at_once")); err != nil {
		return err
	}
	var all bytes.Buffer
	random := rand.New(rand.NewPCG(3, 0))
	for i := range commits {
		from := all.Len()
		err := writeEvents(&all, rows, i*rows, func(int64) int64 { return random.Int64N(commits * rows) })
		if err = errors.Join(err, p.load("fed", bytes.NewReader(all.Bytes()[from:]))); err != nil {
			return err
		}
	}
	ended := time.Now()
	if err := p.load("at_once", &all); err != nil {
		return err
	}
	r := newReport(fmt.Sprintf("a scan after %d upserts of %d rows", commits, rows), "fed", "loaded at once", "times as long")
	fed, atOnce := fmt.Sprintf(eventTotals, "fed"), fmt.Sprintf(eventTotals, "at_once")
	for _, wait := range []time.Duration{0, settle} {
		time.Sleep(time.Until(ended.Add(wait)))
		since := time.Since(ended).Round(100 * time.Millisecond)
		times, err := race(21, func() error { return drain(p.cistern, fed) }, func() error { return drain(p.cistern, atOnce) })
		if err != nil {
			return err
		}
		r.row(fmt.Sprint(since, " after the last"), millis(times[0]), millis(times[1]), ratio(times[0], times[1]))
	}
	answer, err := fetch(p.cistern, fed)
	return errors.Join(err, confirm(answer, p.cistern, atOnce), r.Flush(), execAll(p.cistern, "DROP TABLE fed, at_once"))
}
