// Command bench runs Cistern and DuckDB in turn on the same cores, checks that
// their answers agree, and prints how many times faster Cistern is.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

var (
	scale   = flag.Float64("scale", 1, "TPC-H scale factor")
	rounds  = flag.Int("rounds", 15, "timed runs of each query; the median counts")
	loads   = flag.Int("loads", 3, "timed runs of the load; the median counts")
	parts   = flag.String("parts", "load,queries,small,memory", "what to measure")
	workDir = flag.String("dir", "", "parent of the scratch folder (default: the system's)")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	dir, err := os.MkdirTemp(*workDir, "cistern-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	p, err := startPeers(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.close()) }()

	var version string
	if err := p.duck.QueryRow("SELECT version()").Scan(&version); err != nil {
		return err
	}
	fmt.Printf("Cistern and DuckDB %s on %d cores, TPC-H scale %g. A ratio above 1 means that Cistern is faster.\n", version, runtime.NumCPU(), *scale)
	if err := p.generateLineitem(*scale); err != nil {
		return err
	}
	// The queries read what the load wrote.
	if !wanted("load") {
		*loads = 1
	}
	if err := benchLoad(p); err != nil {
		return err
	}
	for _, part := range []struct {
		name string
		run  func(*peers) error
	}{{"queries", benchQueries}, {"small", benchSmall}, {"memory", benchMemory}} {
		if wanted(part.name) {
			if err := part.run(p); err != nil {
				return fmt.Errorf("%s: %w", part.name, err)
			}
		}
	}
	return nil
}

func wanted(part string) bool { return slices.Contains(strings.Split(*parts, ","), part) }

// race runs the contestants in turn, n times over, and returns the median time of each.
func race(n int, contestants ...func() error) ([]time.Duration, error) {
	times := make([][]time.Duration, len(contestants))
	for range n {
		for i, run := range contestants {
			start := time.Now()
			if err := run(); err != nil {
				return nil, err
			}
			times[i] = append(times[i], time.Since(start))
		}
	}
	medians := make([]time.Duration, len(times))
	for i, t := range times {
		slices.Sort(t)
		medians[i] = t[n/2]
	}
	return medians, nil
}

// A report is a table that is printed when it is flushed.
type report struct{ *tabwriter.Writer }

func newReport(header ...string) report {
	fmt.Println()
	r := report{tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
	r.row(header...)
	return r
}

func (r report) row(cells ...string) { fmt.Fprintln(r, strings.Join(cells, "\t")) }

func millis(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
func megabytes(n int64) string      { return fmt.Sprintf("%.0f MB", float64(n)/1e6) }

func ratio[T ~int64](theirs, ours T) string {
	return fmt.Sprintf("%.2fx", float64(theirs)/float64(ours))
}
