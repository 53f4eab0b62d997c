package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// prepare gives the suite's tables to all three: a database in Cistern, a schema
// of DuckDB's own tables, and one of views on Parquet files that DuckDB writes.
func (p *peers) prepare(s suite) error {
	if err := p.generated(s); err != nil {
		return err
	}
	// This mark lies with Cistern's data, so removing those loads again without generating again.
	err := once(filepath.Join(p.data, s.name+".done"), func() error {
		err := errors.Join(execAll(p.cistern, "DROP DATABASE IF EXISTS "+s.name, "CREATE DATABASE "+s.name), p.use(s.name))
		return errors.Join(err, p.eachTable(p.copyToCistern))
	})
	return errors.Join(err, p.use(s.name))
}

// generated is prepare for DuckDB alone.
func (p *peers) generated(s suite) error {
	if err := once(p.path(s.name+".done"), func() error { return p.generate(s) }); err != nil {
		return err
	}
	return errors.Join(execAll(p.duck, "USE "+s.name), execAll(p.onParquet, "USE parquet_"+s.name))
}

// once does work unless an earlier run has left the mark.
func once(mark string, work func() error) error {
	if _, err := os.Stat(mark); err == nil {
		return nil
	}
	if err := work(); err != nil {
		return err
	}
	return os.WriteFile(mark, nil, 0o644)
}

func (p *peers) generate(s suite) error {
	err := execAll(p.duck, "DROP SCHEMA IF EXISTS parquet_"+s.name+" CASCADE", "DROP SCHEMA IF EXISTS "+s.name+" CASCADE",
		"CREATE SCHEMA "+s.name, "CREATE SCHEMA parquet_"+s.name, "USE "+s.name)
	if err != nil {
		return err
	}
	if err := execAll(p.duck, append(s.generate, "CHECKPOINT")...); err != nil {
		return err
	}
	return p.eachTable(func(table string) error {
		parquet := quote(p.path(s.name + "." + table + ".parquet"))
		return execAll(p.duck, "COPY "+table+" TO "+parquet, "CREATE VIEW parquet_"+s.name+"."+table+" AS FROM read_parquet("+parquet+")")
	})
}

func (p *peers) eachTable(visit func(table string) error) error {
	tables, err := fetch(p.duck, "SHOW TABLES")
	for i := 0; i < len(tables) && err == nil; i++ {
		err = visit(tables[i][0])
	}
	return err
}

// copyToCistern sends CSV through a pipe, as a file of it would be the largest on the disk.
func (p *peers) copyToCistern(table string) error {
	if err := p.createLike(p.warehouse, table); err != nil {
		return err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	written := make(chan error)
	go func() {
		err := execAll(p.duck, fmt.Sprintf(`COPY %s TO '/dev/fd/%d' (FORMAT csv, HEADER false, NULLSTR '\N', USE_TMP_FILE false)`, table, w.Fd()))
		written <- errors.Join(err, w.Close())
	}()
	err = p.load(table, r)
	r.Close() // which ends the writer if the load has failed
	return errors.Join(err, <-written)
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
