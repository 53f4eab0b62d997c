package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/cistern-db/cistern/ingest/mapping"
	"github.com/cistern-db/cistern/table"
)

const (
	// loadBytes is what the lanes of one load may hold together.
	loadBytes = 240 << 20
	// laneBytes holds the text and columns of about 110,000 lines of 130 bytes.
	laneBytes = 40 << 20
	// maxCores is more than one connection can feed.
	maxCores = 16
)

// budget bounds the memory of a load.
type budget struct {
	lanes     int
	laneBytes int
}

// budgetFor gives each core a lane, and one more to the reader.
func budgetFor(cores int) budget {
	lanes := min(cores, maxCores) + 1
	return budget{lanes: lanes, laneBytes: min(laneBytes, loadBytes/lanes)}
}

// A lane holds one chunk of a body at a time, and reuses its memory.
type lane interface {
	// read takes the next chunk, or returns io.EOF. Lanes read one at a time.
	// A chunk is oversized if one long row has taken it past the lane's budget.
	read() (oversized bool, err error)
	// drained reports whether the chunk that was just read is known to be the last.
	drained() bool
	// decode returns the chunk's good rows, which last until the next read.
	// Lanes decode at the same time.
	decode() (*table.Rows, mapping.Tally, error)
}

type pipeline struct {
	writer       Writer
	lanes        int
	newLane      func() lane
	stopAtBadRow bool
	admitter     Admitter // may be nil
	// described counts the bad rows that tallies hold, and lastDescribed is the last chunk with some.
	described, lastDescribed atomic.Int64
}

// errBadRow stops a load that allows no bad row. The counts tell its caller.
var errBadRow = errors.New("bad row")

// run loads every chunk. Each one that was read is decoded, even after a later
// one has stopped the load, so the first bad row is always the one reported.
func (p *pipeline) run(ctx context.Context) (Counts, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var (
		running sync.WaitGroup
		tallies []*mapping.Tally
		readErr error
	)
	// Lanes are made only when none is idle, so that a small load has one.
	idle, made := make(chan lane, p.lanes), 0
	for seq := 0; ; seq++ {
		if seq == 1 && p.admitter != nil {
			if readErr = p.admitter.Admit(); readErr != nil {
				break
			}
		}
		if len(idle) == 0 && made < p.lanes {
			idle <- p.newLane()
			made++
		}
		l := <-idle
		if ctx.Err() != nil {
			break
		}
		oversized, err := l.read()
		if err != nil {
			readErr = err
			break
		}
		t := new(mapping.Tally)
		tallies = append(tallies, t)
		if l.drained() { // so a small load starts no goroutine
			stopOn(stop, p.write(ctx, seq, l, t))
			break
		}
		if oversized {
			// Only one is held at a time, and its memory is not kept.
			stopOn(stop, p.write(ctx, seq, l, t))
			made--
			continue
		}
		running.Go(func() {
			stopOn(stop, p.write(ctx, seq, l, t))
			idle <- l
		})
	}
	if readErr == io.EOF { //nolint:errorlint // a failure that wraps io.EOF is not the end
		readErr = nil
	}
	running.Wait()

	var counts Counts
	var bad []mapping.BadRow
	err := cmp.Or(readErr, context.Cause(ctx))
	for _, t := range tallies {
		counts.Total, counts.Filtered, counts.Unselected = counts.Total+t.Total, counts.Filtered+t.Filtered, counts.Unselected+t.Unselected
		bad = append(bad, t.Bad[:min(len(t.Bad), mapping.MaxBadRows-len(bad))]...)
		if p.stopAtBadRow && t.Filtered > 0 {
			err = nil
			break
		}
	}
	counts.describe(bad)
	return counts, err
}

func stopOn(stop context.CancelCauseFunc, err error) {
	if err != nil {
		stop(err)
	}
}

func (p *pipeline) write(ctx context.Context, seq int, l lane, t *mapping.Tally) (err error) {
	// On a goroutine of its own, a bug would end the node and not just the load.
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("load panicked", "panic", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	// Once the log is full, later chunks need not keep their part of it.
	late := p.described.Load() >= mapping.MaxBadRows && int64(seq) > p.lastDescribed.Load()
	var rows *table.Rows
	if rows, *t, err = l.decode(); err != nil {
		return err
	}
	if late {
		t.Bad = nil
	} else if len(t.Bad) > 0 {
		for last := p.lastDescribed.Load(); last < int64(seq) && !p.lastDescribed.CompareAndSwap(last, int64(seq)); {
			last = p.lastDescribed.Load()
		}
		p.described.Add(int64(len(t.Bad)))
	}
	if p.stopAtBadRow && t.Filtered > 0 {
		return errBadRow
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return p.writer.WriteRows(ctx, seq, rows)
}
