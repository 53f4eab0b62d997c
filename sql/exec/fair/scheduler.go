package fair

import (
	"cmp"
	"math"
	"runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// tick is the time between reviews, and so about what a new query waits for a core.
	tick = 200 * time.Microsecond
	// Reviews at every tick would cost a lone query about 3%. So they are further
	// apart once no queries have overlapped for a while.
	loneTick = 4 * tick
	solitude = 10 * time.Second
	// After each turn, a query lets those go first that arrive within as long as it
	// has run, up to patience. So long queries alternate, and none starves.
	turn     = 10 * time.Millisecond
	patience = 60 * time.Millisecond
	// A query that has not paused for this long is taken to wait for a client or the store.
	absence = 3 * time.Millisecond
)

var started = time.Now()

func clock() time.Duration { return time.Since(started) }

var process = &scheduler{now: clock, load: readLoad}

type scheduler struct {
	now     func() time.Duration
	load    func() load  // needs the lock
	due     atomic.Int64 // the next review
	crowded atomic.Int64 // until when queries are expected to overlap
	yielder

	mu       sync.Mutex
	line     []*Share
	reviewed time.Duration
	watchdog *time.Timer // reviews while workers sleep, as the others may all block
}

// A load counts the process's cores, and its goroutines that have one or want one.
type load struct{ cores, running, runnable int32 }

var samples = []metrics.Sample{
	{Name: "/sched/gomaxprocs:threads"}, {Name: "/sched/goroutines/running:goroutines"}, {Name: "/sched/goroutines/runnable:goroutines"},
}

func readLoad() load {
	metrics.Read(samples)
	return load{int32(samples[0].Value.Uint64()), int32(samples[1].Value.Uint64()), int32(samples[2].Value.Uint64())}
}

func (c *scheduler) enter(s *Share) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s.active = c.now()
	if s.place = s.active; len(c.line) == 0 {
		c.reviewed = s.active
		c.due.Store(c.after(s.active))
	} else {
		c.crowded.Store(int64(s.active + solitude))
		c.due.Store(min(c.due.Load(), c.after(s.active)))
	}
	c.line = append(c.line, s)
}

// after returns when the review that follows one at now is due.
func (c *scheduler) after(now time.Duration) int64 {
	if int64(now) < c.crowded.Load() {
		return int64(now + tick)
	}
	return int64(now + loneTick)
}

func (c *scheduler) leave(s *Share) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := slices.Index(c.line, s)
	c.line = slices.Delete(c.line, at, at+1)
}

// review grants the cores in the order of the line, and returns the load that it saw.
func (c *scheduler) review() load {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, l := c.now(), c.load()
	elapsed, awake := min(now-c.reviewed, absence), int32(0)
	c.reviewed = now
	for _, s := range c.line {
		if s.paused.Swap(false) || s.asleep > 0 {
			s.active = now
		}
		if now-s.active < absence {
			workers := s.awake.Load()
			awake += workers
			s.charge(now, elapsed*time.Duration(min(workers, l.cores))/time.Duration(l.cores))
		}
	}
	slices.SortStableFunc(c.line, func(a, b *Share) int { return cmp.Compare(a.place, b.place) })
	// Workers that neither run nor wait for a core are blocked, and their cores are granted again.
	free, sleepers := l.cores+max(awake-l.running-l.runnable, 0), false
	for _, s := range c.line {
		if now-s.active < absence {
			free -= s.grant(free, l.cores)
		}
		sleepers = sleepers || s.asleep > 0
	}
	if sleepers {
		c.watch()
	}
	return l
}

func (s *Share) charge(now, spent time.Duration) {
	if s.used += spent; s.used%turn < spent {
		s.place = now + min(s.used, patience)
	}
}

// grant returns how many of the free cores s takes.
func (s *Share) grant(free, cores int32) int32 {
	awake := s.awake.Load()
	wanted, granted := awake+s.asleep, free
	// A query is never held back in its first turn, which is all that most need.
	// Nor is one that has every core: its awake workers might all wait for a sleeper.
	if min(wanted, cores) <= free || s.used < turn {
		granted = math.MaxInt32
	}
	if s.granted.Store(granted); granted > awake && s.wake != nil {
		close(s.wake)
		s.wake = nil
	}
	return min(max(wanted, 0), free)
}

// rest returns when the calling worker is within what s is granted, or s is cancelled.
func (c *scheduler) rest(s *Share) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for cancelled := false; !cancelled && s.awake.Load() > s.granted.Load(); {
		if s.wake == nil {
			s.wake = make(chan struct{})
		}
		wake := s.wake
		s.asleep++
		s.awake.Add(-1)
		c.watch()
		c.mu.Unlock()
		select {
		case <-wake:
		case <-s.done:
			cancelled = true
		}
		c.mu.Lock()
		s.asleep--
		s.awake.Add(1)
	}
}

func (c *scheduler) watch() {
	if c.watchdog == nil {
		c.watchdog = time.AfterFunc(2*tick, func() { c.review() })
	} else {
		c.watchdog.Reset(2 * tick)
	}
}
