package main

import (
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const lineitemCSV, lineitemParquet = "lineitem.csv", "lineitem.parquet"

// generateLineitem fills DuckDB's own tables, and writes lineitem as CSV.
func (p *peers) generateLineitem(scale float64) error {
	return execAll(p.duck, fmt.Sprintf("CALL dbgen(sf = %g)", scale), "CHECKPOINT",
		"COPY lineitem TO "+quote(p.path(lineitemCSV))+" (HEADER false)")
}

// columns spells each of lineitem's columns, in DuckDB's types, by a format of name and type.
func (p *peers) columns(format string) (string, error) {
	rows, err := fetch(p.duck, "SELECT column_name, column_type FROM (DESCRIBE main.lineitem)")
	var columns []string
	for _, row := range rows {
		columns = append(columns, fmt.Sprintf(format, row[0], row[1]))
	}
	return strings.Join(columns, ", "), err
}

func (p *peers) createLineitem(w *warehouse, name string) error {
	columns, err := p.columns("%s %s")
	if err != nil {
		return err
	}
	return execAll(w.cistern, "DROP TABLE IF EXISTS "+name, "CREATE TABLE "+name+" ("+columns+")")
}

func benchLoad(p *peers) error {
	// DuckDB is told the format, as Cistern is, so that it spends nothing on detection.
	columns, err := p.columns("'%s': '%s'")
	if err != nil {
		return err
	}
	convert := fmt.Sprintf("COPY (FROM read_csv(%s, auto_detect = false, header = false, delim = ',', quote = '\"', escape = '\"', columns = {%s})) TO %s",
		quote(p.path(lineitemCSV)), columns, quote(p.path(lineitemParquet)))
	var earlier map[string]int64
	times, err := race(*loads, func() error { return execAll(p.duck, convert) }, func() (err error) {
		if earlier, err = p.segments(); err != nil {
			return err
		}
		if err := p.createLineitem(p.warehouse, "lineitem"); err != nil {
			return err
		}
		return p.loadFile("lineitem", p.path(lineitemCSV))
	})
	if err != nil {
		return err
	}
	segments, err := p.segments()
	if err != nil {
		return err
	}
	maps.DeleteFunc(segments, func(path string, _ int64) bool { return earlier[path] > 0 })
	var size int64
	for _, n := range segments {
		size += n
	}
	theirs, err := os.Stat(p.path(lineitemParquet))
	if err != nil || !wanted("load") {
		return err
	}
	if err := p.sameRows("main.lineitem", slices.Collect(maps.Keys(segments))); err != nil {
		return err
	}
	r := newReport("lineitem from CSV", "Cistern", "DuckDB to Parquet", "ratio")
	r.row("time until committed", millis(times[1]), millis(times[0]), ratio(times[0], times[1]))
	r.row("size of the files", megabytes(size), megabytes(theirs.Size()), ratio(theirs.Size(), size))
	return r.Flush()
}

// benchMemory loads into a fresh process, whose memory tier stays empty, so its
// peak is all that a load needs beyond the cache.
func benchMemory(p *peers) error {
	f, err := os.Open(p.path(lineitemCSV))
	if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	r := newReport("one load of", "time", "peak memory of the process")
	for _, copies := range []int64{1, 10} {
		var body []io.Reader
		for range copies {
			body = append(body, io.NewSectionReader(f, 0, info.Size()))
		}
		cells, err := p.measureLoad(p.path(fmt.Sprint("memory-", copies)), io.MultiReader(body...))
		if err != nil {
			return err
		}
		r.row(append([]string{megabytes(copies * info.Size())}, cells...)...)
	}
	return r.Flush()
}

func (p *peers) measureLoad(dir string, body io.Reader) ([]string, error) {
	w, err := startWarehouse(dir)
	if err != nil {
		return nil, err
	}
	defer w.process.Kill()
	if err := p.createLineitem(w, "lineitem"); err != nil {
		return nil, err
	}
	times, err := race(1, func() error { return w.load("lineitem", body) })
	if err != nil {
		return nil, err
	}
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.process.PID()))
	peak := "known only on Linux"
	if match := regexp.MustCompile(`VmHWM:\s*(\d+) kB`).FindSubmatch(status); match != nil {
		kilobytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
		peak = megabytes(kilobytes << 10)
	}
	return []string{millis(times[0]), peak}, w.stop()
}
