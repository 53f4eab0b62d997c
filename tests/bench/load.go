package main

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
)

const lineitemCSV, lineitemParquet = "lineitem.csv", "lineitem.parquet"

// exportLineitem writes the CSV, and makes an empty database to load it into.
func (p *peers) exportLineitem() error {
	if err := p.prepare(tpch(*scale)); err != nil {
		return err
	}
	if err := execAll(p.duck, "COPY lineitem TO "+quote(p.path(lineitemCSV))+" (HEADER false)"); err != nil {
		return err
	}
	return p.use(scratchDatabase)
}

func benchLoad(p *peers) error {
	if err := p.exportLineitem(); err != nil {
		return err
	}
	// DuckDB is told the format, as Cistern is, so that it spends nothing on detection.
	columns, err := p.columns("lineitem", "'%s': '%s'")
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
		if err := p.createLike(p.warehouse, "lineitem"); err != nil {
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
	if err != nil {
		return err
	}
	if err := p.sameRows("lineitem", slices.Collect(maps.Keys(segments))); err != nil {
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
	if err := p.exportLineitem(); err != nil {
		return err
	}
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
	defer os.RemoveAll(dir)
	defer w.process.Kill()
	if err := p.createLike(w, "lineitem"); err != nil {
		return nil, err
	}
	times, err := race(1, func() error { return w.load("lineitem", body) })
	if err != nil {
		return nil, err
	}
	peak, err := w.peakMemory()
	return []string{millis(times[0]), megabytes(peak)}, errors.Join(err, w.stop())
}
