package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/cistern-db/cistern/tests/harness"
)

const scratchDatabase = "scratch"

// peers are a `cistern up` with default settings, and DuckDB in this process.
type peers struct {
	dir string
	// Each is one connection, which has a current schema.
	duck, onParquet *sql.DB
	*warehouse
}

func startPeers(dir string) (*peers, error) {
	connector, err := duckdb.NewConnector(filepath.Join(dir, "own.duckdb"), nil)
	if err != nil {
		return nil, err
	}
	p := &peers{dir: dir, duck: sql.OpenDB(connector), onParquet: sql.OpenDB(connector)}
	p.duck.SetMaxOpenConns(1)
	p.onParquet.SetMaxOpenConns(1)
	err = execAll(p.duck, fmt.Sprint("SET GLOBAL threads = ", runtime.NumCPU()), "SET GLOBAL parquet_metadata_cache = true",
		"SET GLOBAL default_null_order = 'nulls_first_on_asc_last_on_desc'") // as in MySQL
	if err == nil {
		p.warehouse, err = startWarehouse(filepath.Join(dir, "cistern"))
	}
	if err != nil {
		return nil, errors.Join(err, p.duck.Close())
	}
	return p, nil
}

func (p *peers) close() error { return errors.Join(p.onParquet.Close(), p.duck.Close(), p.stop()) }

func (p *peers) path(name string) string { return filepath.Join(p.dir, name) }

type warehouse struct {
	data, database string
	process        *harness.Process
	cistern        *sql.DB
}

func startWarehouse(dir string) (*warehouse, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	w := &warehouse{data: dir, process: harness.Up(harness.Config{Dir: dir, NodeFlags: strings.Fields(*nodeFlags)}).Fronts[0]}
	err := w.start()
	if err == nil {
		err = errors.Join(execAll(w.cistern, "CREATE DATABASE IF NOT EXISTS "+scratchDatabase), w.use(scratchDatabase))
	}
	if err != nil {
		w.process.Kill()
		return nil, err
	}
	return w, nil
}

func (w *warehouse) start() (err error) {
	if err := w.process.Start(); err != nil {
		return err
	}
	if w.cistern, err = w.process.Client().DB(w.database); err != nil {
		return err
	}
	w.cistern.SetMaxOpenConns(1)
	return w.cistern.Ping()
}

func (w *warehouse) stop() error { return errors.Join(w.cistern.Close(), w.process.Stop()) }

// restart also follows a crash, so that the other queries are still tried.
func (w *warehouse) restart() error { return errors.Join(w.stop(), w.start()) }

func (w *warehouse) use(database string) error {
	w.database = database
	return execAll(w.cistern, "USE "+database)
}

// peakMemory returns the most that the process has had resident. It needs Linux.
func (w *warehouse) peakMemory() (int64, error) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", w.process.PID()))
	if err != nil {
		return 0, err
	}
	var kilobytes int64
	_, rest, _ := strings.Cut(string(status), "VmHWM:")
	_, err = fmt.Sscan(rest, &kilobytes)
	return kilobytes << 10, err
}

// load returns once the CSV is committed.
func (w *warehouse) load(table string, body io.Reader) error {
	return send(w.process.Client(), w.database, table, map[string]string{"column_separator": ","}, body)
}

func send(to harness.Client, database, table string, headers map[string]string, body io.Reader) error {
	reply, err := to.Load(context.Background(), database, table, headers, body)
	if err != nil {
		return err
	}
	return reply.Err()
}

func (w *warehouse) loadFile(table, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return w.load(table, f)
}

// segments returns the size of each Parquet file in the store.
func (w *warehouse) segments() (map[string]int64, error) {
	sizes := map[string]int64{}
	return sizes, filepath.WalkDir(filepath.Join(w.data, "store"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".parquet" {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			sizes[path] = info.Size()
		}
		return err
	})
}

func execAll(db *sql.DB, statements ...string) error {
	for _, s := range statements {
		if _, err := db.Exec(s); err != nil {
			return fmt.Errorf("%.200s: %w", s, err)
		}
	}
	return nil
}

// quote returns a DuckDB string literal.
func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// sameRows fails unless DuckDB finds exactly the rows of a table of its own in the given files.
func (p *peers) sameRows(table string, files []string) error {
	for i := range files {
		files[i] = quote(files[i])
	}
	ours := "FROM read_parquet([" + strings.Join(files, ",") + "])"
	var missing, extra int
	err := p.duck.QueryRow(fmt.Sprintf("SELECT (SELECT count(*) FROM (FROM %[1]s EXCEPT ALL %[2]s)), (SELECT count(*) FROM (%[2]s EXCEPT ALL FROM %[1]s))", table, ours)).Scan(&missing, &extra)
	if err == nil && missing+extra > 0 {
		err = fmt.Errorf("read by DuckDB, the segments of %s lack %d rows and have %d others", table, missing, extra)
	}
	return err
}
