// Command bench runs Cistern and DuckDB in turn on the same cores, checks that
// their answers agree, and prints how many times faster Cistern is.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

var (
	scale     = flag.Float64("scale", 1, "TPC scale factor; the web log has 10 million rows at 1")
	large     = flag.Float64("large", 10, "TPC-H scale factor of the parts large, limited and nodes")
	limit     = flag.Float64("limit", 2, "gigabytes of --memory-limit in the part limited")
	delay     = flag.Duration("delay", 30*time.Millisecond, "what the part cold adds to every request to the store")
	rounds    = flag.Int("rounds", 5, "timed runs of each query; the median counts")
	loads     = flag.Int("loads", 3, "timed runs of the load; the median counts")
	parts     = flag.String("parts", "load,tpch,shapes,small,weblog,tpcds,fairness,memory,commits,upserts,json,fed,large,limited,nodes,cold", "what to measure")
	keep      = flag.String("keep", "", "a folder that keeps the data for later runs (default: a temporary one)")
	nodeFlags = flag.String("flags", "", "flags for cistern up")
	only      = regexp.MustCompile("")
)

func main() {
	flag.TextVar(only, "only", only, "a regular expression for the names of the queries to run")
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func scaleName(scale float64) string { return strings.ReplaceAll(fmt.Sprint(scale), ".", "_") }

func run() (err error) {
	dir := *keep
	if dir == "" {
		if dir, err = os.MkdirTemp("", "cistern-bench-"); err != nil {
			return err
		}
		defer os.RemoveAll(dir)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	p, err := startPeers(dir)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.close()) }()

	var version string
	if err := p.duck.QueryRow("SELECT version()").Scan(&version); err != nil {
		return err
	}
	fmt.Printf("Cistern and DuckDB %s on %d cores, at scale %g. A ratio above 1 means that Cistern is faster.\n", version, runtime.NumCPU(), *scale)
	known := map[string]func(*peers) error{
		"load": benchLoad, "tpch": tpch(*scale).run, "shapes": benchShapes, "small": benchSmall,
		"weblog": webLog().run, "tpcds": tpcds().run, "fairness": benchFairness, "memory": benchMemory,
		"commits": benchCommits, "upserts": benchUpserts, "json": benchJSON, "fed": benchFed,
		"large": benchLarge, "limited": benchLimited, "nodes": benchNodes, "cold": benchCold,
	}
	for name := range strings.SplitSeq(*parts, ",") {
		if part, ok := known[name]; !ok {
			return errors.Join(err, fmt.Errorf("there is no part %q", name))
		} else if failure := part(p); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", name, failure))
		}
	}
	return err
}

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
	r := report{tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)}
	r.row(header...)
	return r
}

func (r report) Flush() error {
	fmt.Println()
	return r.Writer.Flush()
}

func (r report) row(cells ...string) { fmt.Fprintln(r, strings.Join(cells, "\t")) }

func millis(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
func megabytes(n int64) string      { return fmt.Sprintf("%.0f MB", float64(n)/1e6) }

func ratio[T ~int64](theirs, ours T) string {
	return fmt.Sprintf("%.2fx", float64(theirs)/float64(ours))
}
