package main

import (
	"errors"
	"fmt"
	"os"
)

// benchJSON loads a third of lineitem as JSON lines.
func benchJSON(p *peers) error {
	if err := p.prepare(tpch(*scale)); err != nil {
		return err
	}
	const third, totals = "(FROM lineitem WHERE l_orderkey % 3 = 0)",
		"SELECT l_shipmode, count(*), sum(l_extendedprice), max(l_comment), min(l_shipdate) FROM %s GROUP BY 1"
	path := p.path("lineitem.json")
	defer os.Remove(path)
	columns, err := p.columns("lineitem", "'%s': '%s'")
	if err = errors.Join(err, p.use(scratchDatabase), execAll(p.duck, "COPY "+third+" TO "+quote(path)+" (FORMAT json)")); err != nil {
		return err
	}
	convert := fmt.Sprintf("COPY (FROM read_json(%s, format = 'newline_delimited', columns = {%s})) TO %s", quote(path), columns, quote(p.path(lineitemParquet)))
	var size int64
	times, err := race(*loads, func() error { return execAll(p.duck, convert) }, func() error {
		f, err := os.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		info, err := f.Stat()
		if err = errors.Join(err, p.createLike(p.warehouse, "lineitem")); err != nil {
			return err
		}
		size = info.Size()
		return send(p.process.Client(), p.database, "lineitem", map[string]string{"format": "json", "read_json_by_line": "true"}, f)
	})
	if err != nil {
		return err
	}
	r := newReport("JSON lines", "Cistern", "DuckDB to Parquet", "ratio")
	r.row(megabytes(size)+", until committed", millis(times[1]), millis(times[0]), ratio(times[0], times[1]))
	answer, err := fetch(p.cistern, fmt.Sprintf(totals, "lineitem"))
	return errors.Join(err, confirm(answer, p.duck, fmt.Sprintf(totals, third)), r.Flush())
}
