package main

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"os"
	"regexp"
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

// prepare gives the suite's tables to all three: a database in Cistern, a schema
// of DuckDB's own tables, and one of views on Parquet files that DuckDB writes.
func (p *peers) prepare(s suite) error {
	done := p.path(s.name + ".done")
	_, err := os.Stat(done)
	fresh := err != nil
	if fresh {
		err = errors.Join(execAll(p.cistern, "DROP DATABASE IF EXISTS "+s.name, "CREATE DATABASE "+s.name),
			execAll(p.duck, "CREATE OR REPLACE SCHEMA "+s.name, "CREATE OR REPLACE SCHEMA parquet_"+s.name))
	}
	if err = errors.Join(err, p.use(s.name), execAll(p.duck, "USE "+s.name), execAll(p.onParquet, "USE parquet_"+s.name)); err != nil || !fresh {
		return err
	}
	if err := execAll(p.duck, append(s.generate, "CHECKPOINT")...); err != nil {
		return err
	}
	tables, err := fetch(p.duck, "SHOW TABLES")
	for i := 0; i < len(tables) && err == nil; i++ {
		err = p.share(s.name, tables[i][0])
	}
	if err != nil {
		return err
	}
	return os.WriteFile(done, nil, 0o644)
}

func (p *peers) share(suite, table string) error {
	csv, parquet := p.path("table.csv"), quote(p.path(suite+"."+table+".parquet"))
	defer os.Remove(csv)
	err := execAll(p.duck, "COPY "+table+" TO "+quote(csv)+` (HEADER false, NULLSTR '\N')`, "COPY "+table+" TO "+parquet,
		"CREATE VIEW parquet_"+suite+"."+table+" AS FROM read_parquet("+parquet+")")
	if err != nil {
		return err
	}
	if err := p.createLike(p.warehouse, table); err != nil {
		return err
	}
	return p.loadFile(table, csv)
}

// columns spells each column of one of DuckDB's tables by a format of name and type.
func (p *peers) columns(table, format string) (string, error) {
	rows, err := fetch(p.duck, "SELECT column_name, column_type FROM (DESCRIBE "+table+")")
	var columns []string
	for _, row := range rows {
		columns = append(columns, fmt.Sprintf(format, row[0], row[1]))
	}
	return strings.Join(columns, ", "), err
}

// createLike makes an empty copy of one of DuckDB's tables.
func (p *peers) createLike(w *warehouse, table string) error {
	columns, err := p.columns(table, "%s %s")
	if err != nil {
		return err
	}
	return execAll(w.cistern, "DROP TABLE IF EXISTS "+table, "CREATE TABLE "+table+" ("+strings.ReplaceAll(columns, "TIMESTAMP", "DATETIME")+")")
}

// run goes on past a query that fails or disagrees, and reports them all.
func (s suite) run(p *peers) error {
	if err := p.prepare(s); err != nil {
		return err
	}
	queries, err := s.queries(p.duck)
	if err != nil {
		return err
	}
	r := newReport(s.name, "Cistern", "DuckDB on Parquet", "ratio", "memory tier empty", "ratio", "DuckDB, own format", "ratio")
	var failures []error
	var logs [3]float64
	timed := 0.0
	for _, q := range queries {
		if !only.MatchString(q.name) {
			continue
		}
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
		theirs, err := fetch(duck, text) // also warms its caches
		if err == nil {
			err = agree(answer, theirs)
		}
		if err != nil {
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
