// Package ingest turns the body of a load into the row groups of a table.
//
// One goroutine reads the body and cuts it into chunks. Each chunk is then
// decoded and written on a goroutine of its own, and becomes one row group.
// A format supplies the cutting and decoding as a lane, and package mapping makes
// rows of its fields. Order, memory and the verdict on the load belong to the pipeline.
package ingest

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"strings"
	"time"

	"github.com/cistern-db/cistern/ingest/columnar"
	"github.com/cistern-db/cistern/ingest/compress"
	"github.com/cistern-db/cistern/ingest/mapping"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table"
)

// Writer takes the rows of a load.
type Writer interface {
	// WriteRows is for concurrent use. Rows count in the order of seq, which takes each of
	// 0, 1, 2... once, also for no rows. A call may wait for those with a lower seq.
	WriteRows(ctx context.Context, seq int, rows *table.Rows) error
}

// Admitter is a body that limits how many big loads run at once. A compressed
// or columnar one may be big with few bytes, which only its reader can tell.
type Admitter interface {
	// Admit is called before a second chunk is read.
	Admit() error
}

// Counts describe a load. Total, Loaded, Filtered and Unselected count rows.
// A load that failed has loaded none, and counts only what it had reached.
type Counts struct {
	Total, Loaded, Filtered, Unselected, Bytes int64
	// FirstError describes the first row that was filtered.
	FirstError string
	// ErrorLog has a line for each of the first rows that were filtered.
	ErrorLog string
}

// Run writes the rows of body to w, and does not finish w. It no longer uses
// either once it returns. The counts are valid on error too.
func Run(ctx context.Context, body io.Reader, opts Options, schema *types.Schema, w Writer) (Counts, error) {
	return run(ctx, body, opts, schema, w, budgetFor(runtime.GOMAXPROCS(0)))
}

func run(ctx context.Context, body io.Reader, opts Options, schema *types.Schema, w Writer, b budget) (Counts, error) {
	zone, err := opts.zone()
	if err != nil {
		return Counts{}, err
	}
	var counts Counts
	var newLane func() lane
	j := &job{opts: opts, schema: schema, budget: b, now: time.Now().In(zone), received: counter{Reader: body}}
	switch content := compress.NewReader(opts.Compression, &j.received); opts.Format {
	case Parquet, Arrow:
		var reader columnar.Reader
		defer reader.Close()
		newLane, err = j.openColumnar(ctx, &reader, content)
	case JSON:
		newLane, err = j.openJSON(&textBody{Reader: content})
	default:
		newLane, err = j.openCSV(ctx, &textBody{Reader: content})
	}
	if err == nil {
		p := pipeline{writer: w, lanes: b.lanes, newLane: newLane, stopAtBadRow: opts.MaxFilterRatio == 0}
		p.admitter, _ = body.(Admitter)
		counts, err = p.run(ctx)
	}
	counts.Bytes = j.received.bytes
	if err == nil && counts.Filtered > 0 {
		err = counts.checkRatio(opts.MaxFilterRatio)
	}
	if err == nil {
		counts.Loaded = counts.Total - counts.Filtered - counts.Unselected
	}
	return counts, err
}

func (c *Counts) checkRatio(limit float64) error {
	switch selected := c.Total - c.Unselected; {
	case limit == 0:
		return sqlerr.New(sqlerr.BadValue, "too many filtered rows: %s", c.FirstError)
	case float64(c.Filtered)/float64(selected) > limit:
		return sqlerr.New(sqlerr.BadValue, "too many filtered rows (%d of %d, and max_filter_ratio is %g): %s",
			c.Filtered, selected, limit, c.FirstError)
	}
	return nil
}

// job is what the formats need to know of a load.
type job struct {
	opts     Options
	schema   *types.Schema
	budget   budget
	now      time.Time
	received counter
}

func (j *job) bind(fields []string) (*mapping.Mapping, error) {
	return mapping.New(j.schema, &j.opts.Spec, fields, j.now)
}

var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`)

// describe writes the log in Doris's form.
func (c *Counts) describe(bad []mapping.BadRow) {
	if len(bad) == 0 {
		return
	}
	var log strings.Builder
	for _, row := range bad {
		fmt.Fprintf(&log, "Reason: %s. src line [%s];\n", oneLine.Replace(row.Reason), oneLine.Replace(strings.ToValidUTF8(row.Source, "\ufffd")))
	}
	c.FirstError, c.ErrorLog = bad[0].Reason, log.String()
}
