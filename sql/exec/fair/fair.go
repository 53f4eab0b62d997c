// Package fair shares the process's cores between queries.
//
// Go's scheduler alone lets a goroutine keep its core for 10 ms, and while all
// cores are busy it looks at the network no more often. So workers call Pause
// between small steps. There, those of a query that is not first in line sleep
// until it is, and one worker now and then lets everything else run.
//
// Nothing is held, so a worker may block or Pause anywhere, even under a lock:
// cores that a query does not use go to the next in line.
package fair

import (
	"context"
	"math"
	"sync/atomic"
	"time"
)

// Share is one query's claim on the cores.
type Share struct {
	scheduler *scheduler
	done      <-chan struct{}

	awake, granted atomic.Int32 // workers
	paused         atomic.Bool  // since the last review

	// These need the scheduler's lock.
	asleep int32
	wake   chan struct{} // closed when more is granted; nil if nobody waits
	active time.Duration // when it was last known to be working
	used   time.Duration // as if on all cores
	place  time.Duration // in line; the lowest is first
}

type key struct{}

// Begin enters a query that has one worker, the caller. Its work must run under
// the returned context, up to the call of end.
func Begin(ctx context.Context) (_ context.Context, end func()) { return process.begin(ctx) }

func (c *scheduler) begin(ctx context.Context) (_ context.Context, end func()) {
	s := &Share{scheduler: c, done: ctx.Done()}
	s.awake.Store(1)
	s.granted.Store(math.MaxInt32)
	c.enter(s)
	return context.WithValue(ctx, key{}, s), func() { c.leave(s) }
}

// Of returns the Share that ctx runs under, or nil.
func Of(ctx context.Context) *Share {
	s, _ := ctx.Value(key{}).(*Share)
	return s
}

// AddWorkers changes the number of goroutines that work for s, which may be nil.
func (s *Share) AddWorkers(n int) {
	if s != nil {
		s.awake.Add(int32(n))
	}
}

// Wait leaves the calling worker's core to others while it waits, as for the network, up to the call of resume.
func Wait(ctx context.Context) (resume func()) {
	s := Of(ctx)
	s.AddWorkers(-1)
	return func() { s.AddWorkers(1) }
}

// Pause gives way, and returns why ctx has ended if it has. Call it about every 100 µs of work, or more often.
func Pause(ctx context.Context) error {
	if s := Of(ctx); s != nil {
		s.giveWay()
	}
	return context.Cause(ctx)
}

func (s *Share) giveWay() {
	if !s.paused.Load() {
		s.paused.Store(true)
	}
	c := s.scheduler
	if now, due := c.now(), c.due.Load(); int64(now) >= due && c.due.CompareAndSwap(due, c.after(now)) {
		// An idle core polls the network by itself.
		if l := c.review(); l.running >= l.cores && s.awake.Load() <= s.granted.Load() {
			c.yield(l.runnable > 0)
		}
	}
	if s.awake.Load() > s.granted.Load() {
		c.rest(s)
	}
}
