package main

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"
)

type query struct{ name, text string }

// A suite is tables that DuckDB generates, and queries on them.
type suite struct {
	name     string
	generate []string // fills the current schema
	queries  func(duck *sql.DB) ([]query, error)
	rounds   int
}

func listed(queries []query) func(*sql.DB) ([]query, error) {
	return func(*sql.DB) ([]query, error) { return queries, nil }
}

// builtIn takes a benchmark's queries from one of DuckDB's table functions.
func builtIn(function string) func(*sql.DB) ([]query, error) {
	return func(duck *sql.DB) ([]query, error) {
		rows, err := fetch(duck, "SELECT 'Q' || query_nr, query FROM "+function+"() ORDER BY query_nr")
		var queries []query
		for _, row := range rows {
			queries = append(queries, query{row[0], row[1]})
		}
		return queries, err
	}
}

var quotedName, addedDays = regexp.MustCompile(`"([^"']*)"`), regexp.MustCompile(`(_date \+) (\d+)`)

// inOurDialect respells what MySQL's dialect lacks: names in double quotes, days
// added without INTERVAL, and a table's alias in another letter case.
func inOurDialect(text string) string {
	text = strings.ReplaceAll(quotedName.ReplaceAllString(text, "`$1`"), ") CATALOG", ") catalog")
	return addedDays.ReplaceAllString(text, "$1 INTERVAL $2 DAY")
}

// ready prepares s, and returns the queries that were asked for.
func (s suite) ready(p *peers) ([]query, error) {
	if err := p.prepare(s); err != nil {
		return nil, err
	}
	return s.asked(p)
}

func (s suite) asked(p *peers) ([]query, error) {
	queries, err := s.queries(p.duck)
	return slices.DeleteFunc(slices.Clone(queries), func(q query) bool { return !only.MatchString(q.name) }), err
}

// confirm fails unless DuckDB gives that answer.
func confirm(answer [][]string, duck *sql.DB, text string) error {
	theirs, err := fetch(duck, text)
	if err != nil {
		return err
	}
	return agree(answer, theirs)
}

// run goes on past a query that fails or disagrees, and reports them all.
func (s suite) run(p *peers) error {
	queries, err := s.ready(p)
	if err != nil {
		return err
	}
	r := newReport(s.name, "Cistern", "DuckDB on Parquet", "ratio", "memory tier empty", "ratio", "DuckDB, own format", "ratio")
	var failures []error
	var logs [3]float64
	timed := 0.0
	for _, q := range queries {
		t, err := p.measure(q.text, s.rounds)
		if err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", q.name, err))
			continue
		}
		r.row(q.name, millis(t.warm), millis(t.parquet), ratio(t.parquet, t.warm), millis(t.cold), ratio(t.parquet, t.cold), millis(t.own), ratio(t.own, t.warm))
		for i, pair := range [][2]time.Duration{{t.parquet, t.warm}, {t.parquet, t.cold}, {t.own, t.warm}} {
			logs[i] += math.Log(pair[0].Seconds() / pair[1].Seconds())
		}
		timed++
	}
	mean := func(i int) string { return fmt.Sprintf("%.2fx", math.Exp(logs[i]/timed)) }
	r.row(fmt.Sprint("geometric mean of ", timed), "", "", mean(0), "", mean(1), "", mean(2))
	return errors.Join(append(failures, r.Flush())...)
}

type timings struct{ warm, cold, parquet, own time.Duration }

func (p *peers) measure(text string, rounds int) (t timings, err error) {
	ours := inOurDialect(text)
	// A restart empties the memory tier and keeps the disk cache.
	if err := p.restart(); err != nil {
		return t, err
	}
	times, err := race(1, func() error { return drain(p.cistern, ours) })
	if err != nil {
		return t, err
	}
	t.cold = times[0]
	answer, err := fetch(p.cistern, ours)
	if err != nil {
		return t, err
	}
	for _, duck := range []*sql.DB{p.onParquet, p.duck} {
		if err := confirm(answer, duck, text); err != nil { // also warms its caches
			return t, err
		}
	}
	times, err = race(rounds,
		func() error { return drain(p.cistern, ours) },
		func() error { return drain(p.onParquet, text) },
		func() error { return drain(p.duck, text) })
	if err == nil {
		t.warm, t.parquet, t.own = times[0], times[1], times[2]
	}
	return t, err
}
