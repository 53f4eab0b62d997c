// Package usage remembers what a node's queries have read, and from where.
package usage

import (
	"iter"
	"maps"
	"sync"
	"sync/atomic"
	"time"
)

// Source is where the bytes of a read came from.
type Source uint8

// The sources.
const (
	Memory Source = iota
	Disk
	Store
)

// Reads counts the footers and column chunks that queries have read. One that was
// fetched ahead for a query came from the store, even if the query did not have to wait.
type Reads struct{ Memory, Disk, Store int64 }

// Spot is a partition of a table or, without a name for that, the whole table.
type Spot struct {
	Table     uint64
	Partition string
}

// Heat is how many queries have read a spot lately.
type Heat struct {
	Hour, Day int64
	Last      time.Time
}

const (
	// A day is counted in steps, so a query leaves the counts up to a step early.
	step = 10 * time.Minute
	day  = 24 * time.Hour
	// repeatWithin is how soon a large scan must come again to show that it is part of the work.
	repeatWithin = time.Hour
	maxScans     = 4096
)

// Log is safe for concurrent use. The zero value is empty.
type Log struct {
	reads [Store + 1]atomic.Int64

	mu    sync.Mutex
	spots map[Spot]*history
	swept time.Time
	scans map[uint64]sighting
}

// history has only the steps with queries, oldest first.
type history struct {
	steps []count
	last  time.Time
}

type count struct{ step, queries int64 }

func stepOf(t time.Time) int64 { return t.UnixNano() / int64(step) }

// sighting is the last query to make a scan, and whether one had before.
type sighting struct {
	query    int64
	at       time.Time
	repeated bool
}

// Read counts one read.
func (l *Log) Read(from Source) { l.reads[from].Add(1) }

// Reads returns the counts so far.
func (l *Log) Reads() Reads {
	return Reads{l.reads[Memory].Load(), l.reads[Disk].Load(), l.reads[Store].Load()}
}

// Query counts one query of some spots.
func (l *Log) Query(spots iter.Seq[Spot]) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	if now.Sub(l.swept) > step {
		l.sweep(now)
	}
	for spot := range spots {
		h := l.spots[spot]
		if h == nil {
			h = new(history)
			l.spots[spot] = h
		}
		if len(h.steps) == 0 || h.steps[len(h.steps)-1].step != stepOf(now) {
			h.steps = append(h.steps, count{step: stepOf(now)})
		}
		h.steps[len(h.steps)-1].queries++
		h.last = now
	}
}

// sweep forgets what is older than a day.
func (l *Log) sweep(now time.Time) {
	if l.swept = now; l.spots == nil {
		l.spots = map[Spot]*history{}
	}
	for spot, h := range l.spots {
		for len(h.steps) > 0 && h.steps[0].step <= stepOf(now.Add(-day)) {
			h.steps = h.steps[1:]
		}
		if len(h.steps) == 0 {
			delete(l.spots, spot)
		}
	}
}

// Spots returns those that were read in the last day.
func (l *Log) Spots() map[Spot]Heat {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	l.sweep(now)
	all := make(map[Spot]Heat, len(l.spots))
	for spot, h := range l.spots {
		heat := Heat{Last: h.last}
		for _, c := range h.steps {
			if heat.Day += c.queries; c.step > stepOf(now.Add(-time.Hour)) {
				heat.Hour += c.queries
			}
		}
		all[spot] = heat
	}
	return all
}

// Repeats notes that a query makes a large scan, and reports whether another has lately made the same.
func (l *Log) Repeats(scan uint64, query int64) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.scans) >= maxScans {
		maps.DeleteFunc(l.scans, func(_ uint64, s sighting) bool { return time.Since(s.at) > repeatWithin })
	}
	if l.scans == nil || len(l.scans) >= maxScans {
		l.scans = map[uint64]sighting{}
	}
	s := l.scans[scan]
	if s.query != query || s.at.IsZero() {
		s = sighting{query, time.Now(), time.Since(s.at) <= repeatWithin}
		l.scans[scan] = s
	}
	return s.repeated
}
