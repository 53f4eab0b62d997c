package main

import (
	"database/sql"
	"fmt"
	"strings"
)

type query struct{ name, text string }

// shapes are queries on lineitem of other kinds than TPC-H's two.
var shapes = []query{
	{"count, filtered", "SELECT count(*) FROM lineitem WHERE l_commitdate < l_receiptdate AND l_shipmode IN ('MAIL', 'SHIP')"},
	{"one key", "SELECT l_linenumber, l_comment FROM lineitem WHERE l_orderkey = 200007 ORDER BY 1"},
	{"LIKE", "SELECT count(*) FROM lineitem WHERE l_comment LIKE '%special%requests%'"},
	{"CASE", "SELECT l_shipmode, sum(CASE WHEN l_discount > 0.05 THEN l_extendedprice ELSE 0 END) FROM lineitem GROUP BY 1 ORDER BY 1"},
	{"by month", "SELECT year(l_shipdate), month(l_shipdate), count(*), max(l_extendedprice) FROM lineitem GROUP BY 1, 2 ORDER BY 1, 2"},
	{"200k groups", "SELECT l_partkey, sum(l_quantity) q FROM lineitem GROUP BY 1 ORDER BY q DESC, 1 LIMIT 10"},
	{"1.5M groups", "SELECT l_orderkey, sum(l_quantity) FROM lineitem GROUP BY 1 HAVING sum(l_quantity) > 300 ORDER BY 1"},
	{"two keys", "SELECT l_partkey, l_suppkey, count(*) n FROM lineitem GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 10"},
	{"text groups", "SELECT l_comment, count(*) n FROM lineitem GROUP BY 1 ORDER BY n DESC, 1 LIMIT 10"},
	{"distinct", "SELECT l_returnflag, count(DISTINCT l_suppkey) FROM lineitem GROUP BY 1 ORDER BY 1"},
	{"top 10", "SELECT * FROM lineitem ORDER BY l_extendedprice DESC, l_orderkey, l_linenumber LIMIT 10"},
	{"deep page", "SELECT l_orderkey, l_linenumber FROM lineitem ORDER BY l_partkey, l_orderkey, l_linenumber LIMIT 10 OFFSET 3000000"},
	{"doubles", "SELECT sum(sqrt(l_extendedprice) * l_tax), avg(l_linenumber) FROM lineitem"},
	{"100k rows out", "SELECT l_orderkey, l_linenumber, l_shipdate, l_comment FROM lineitem WHERE l_orderkey <= 100000 ORDER BY 1, 2"},
}

func benchQueries(p *peers) error {
	rows, err := fetch(p.duck, "SELECT 'TPC-H Q' || query_nr, query FROM tpch_queries() WHERE query_nr IN (1, 6) ORDER BY 1")
	if err != nil {
		return err
	}
	var queries []query
	for _, row := range rows {
		queries = append(queries, query{row[0], row[1]})
	}
	return p.compare("warm query on lineitem", "lineitem", p.path(lineitemParquet), append(queries, shapes...), *rounds)
}

// benchSmall shows the fixed cost of a statement and of a load.
func benchSmall(p *peers) error {
	csv, parquet := p.path("small.csv"), p.path("small.parquet")
	err := execAll(p.duck, "CREATE TABLE small AS FROM main.lineitem LIMIT 1000",
		"COPY small TO "+quote(csv)+" (HEADER false)", "COPY small TO "+quote(parquet))
	if err != nil {
		return err
	}
	if err := p.createLineitem(p.warehouse, "small"); err != nil {
		return err
	}
	if err := p.loadFile("small", csv); err != nil {
		return err
	}
	var queries []query
	for _, q := range shapes[:5] {
		queries = append(queries, query{q.name, strings.ReplaceAll(q.text, "lineitem", "small")})
	}
	if err := p.compare("warm query on 1,000 rows", "small", parquet, queries, 10**rounds); err != nil {
		return err
	}
	const insert = "INSERT INTO small (l_orderkey, l_comment) VALUES (1, 'one')"
	times, err := race(10**rounds,
		func() error { return p.loadFile("small", csv) },
		func() error {
			return execAll(p.duck, "COPY small FROM "+quote(csv)+" (AUTO_DETECT false, HEADER false)")
		},
		func() error { return execAll(p.cistern, insert) },
		func() error { return execAll(p.duck, insert) })
	if err != nil {
		return err
	}
	r := newReport("durable write", "Cistern", "DuckDB, own format", "ratio")
	r.row("CSV of 1,000 rows", millis(times[0]), millis(times[1]), ratio(times[1], times[0]))
	r.row("INSERT of one row", millis(times[2]), millis(times[3]), ratio(times[3], times[2]))
	return r.Flush()
}

// compare times queries on a table that is in Cistern, in DuckDB and in a Parquet file.
func (p *peers) compare(title, table, parquet string, queries []query, rounds int) error {
	view := "parquet_" + table
	if err := execAll(p.duck, "SET parquet_metadata_cache = true", "CREATE VIEW "+view+" AS FROM read_parquet("+quote(parquet)+")"); err != nil {
		return err
	}
	r := newReport(title, "Cistern", "DuckDB on Parquet", "ratio", "DuckDB, own format", "ratio")
	for _, q := range queries {
		runs := []struct {
			db   *sql.DB
			text string
		}{{p.cistern, q.text}, {p.duck, strings.ReplaceAll(q.text, table, view)}, {p.duck, q.text}}
		var answers [][][]string
		var contestants []func() error
		for _, run := range runs {
			answer, err := fetch(run.db, run.text) // also warms the caches
			if err != nil {
				return err
			}
			answers = append(answers, answer)
			contestants = append(contestants, func() error { return drain(run.db, run.text) })
		}
		for _, theirs := range answers[1:] {
			if err := agree(answers[0], theirs); err != nil {
				return fmt.Errorf("%s: %w", q.name, err)
			}
		}
		times, err := race(rounds, contestants...)
		if err != nil {
			return err
		}
		r.row(q.name, millis(times[0]), millis(times[1]), ratio(times[1], times[0]), millis(times[2]), ratio(times[2], times[0]))
	}
	return r.Flush()
}
