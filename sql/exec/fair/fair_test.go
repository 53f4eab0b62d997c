package fair

import (
	"context"
	"errors"
	"math"
	"syscall"
	"testing"
	"time"
)

// A machine has four cores and a clock of its own. Its workers are only counts.
type machine struct {
	scheduler
	time    time.Duration
	blocked int32
}

const cores = 4

func newMachine() *machine {
	m := &machine{}
	m.now = func() time.Duration { return m.time }
	m.load = func() load {
		wanting := -m.blocked
		for _, s := range m.line {
			wanting += s.awake.Load()
		}
		return load{cores, min(wanting, cores), max(wanting-cores, 0)}
	}
	m.watchdog = time.AfterFunc(time.Hour, func() {})
	return m
}

func (m *machine) start(workers int) (s *Share, end func()) {
	ctx, end := m.begin(context.Background())
	Of(ctx).AddWorkers(workers - 1)
	return Of(ctx), end
}

// run lets the given queries work for a while.
func (m *machine) run(d time.Duration, working ...*Share) {
	for end := m.time + d; m.time < end; {
		m.time += tick
		for _, s := range working {
			s.paused.Store(true)
		}
		m.review()
		for _, s := range working {
			all := s.awake.Load() + s.asleep
			s.awake.Store(min(all, s.granted.Load()))
			s.asleep = all - s.awake.Load()
		}
	}
}

func TestANewQueryTakesTheCoresThatItNeeds(t *testing.T) {
	for workers := 1; workers <= cores; workers++ {
		m := newMachine()
		long, _ := m.start(cores)
		if m.run(time.Second, long); long.used != time.Second {
			t.Fatalf("alone, it ran for %v of a second", long.used)
		}
		short, end := m.start(workers)
		if m.run(2*turn, long, short); short.asleep != 0 || int(long.asleep) != workers {
			t.Errorf("%d of %d new workers sleep, and %d old ones", short.asleep, workers, long.asleep)
		}
		end()
		if m.run(tick, long); long.asleep != 0 {
			t.Errorf("%d workers sleep on", long.asleep)
		}
	}
}

func TestLongQueriesShareEvenly(t *testing.T) {
	m := newMachine()
	a, _ := m.start(cores)
	m.run(time.Minute/10, a)
	before := a.used
	b, _ := m.start(cores)
	c, _ := m.start(cores)
	m.run(3*time.Second, a, b, c)
	for _, used := range []time.Duration{a.used - before, b.used, c.used} {
		if (used - time.Second).Abs() > 2*patience {
			t.Errorf("one of three ran for %v of three seconds", used)
		}
	}
}

func TestShortQueriesStarveNobody(t *testing.T) {
	m := newMachine()
	long, _ := m.start(cores)
	m.run(time.Second, long)
	for range 200 {
		short, end := m.start(cores)
		m.run(5*time.Millisecond, long, short)
		end()
	}
	if used := long.used - time.Second; used < time.Second/10 {
		t.Errorf("it ran for %v of a second", used)
	}
}

func TestCoresThatAreNotUsedAreGrantedAgain(t *testing.T) {
	m := newMachine()
	long, _ := m.start(cores)
	m.run(time.Second, long)
	reading, _ := m.start(cores)
	m.blocked = cores - 1
	if m.run(2*tick, long, reading); long.awake.Load() != cores-1 {
		t.Errorf("beside one running worker, %d are awake", long.awake.Load())
	}
	m.blocked = cores
	if m.run(2*absence, long); long.asleep != 0 {
		t.Errorf("beside a query that waits, %d workers sleep", long.asleep)
	}
}

func TestASleeperWakes(t *testing.T) {
	for _, cancelled := range []bool{false, true} {
		// The first query never pauses, so it loses the core, unless the clock stands still.
		c := &scheduler{now: clock, load: func() load { return load{cores: 1, running: 1} }}
		if cancelled {
			c.now = func() time.Duration { return 0 }
		}
		ctx, cancel := context.WithCancel(t.Context())
		_, endFirst := c.begin(ctx)
		ctx, end := c.begin(ctx)
		Of(ctx).used, Of(ctx).place = time.Second, time.Hour
		Of(ctx).granted.Store(0)
		if cancelled {
			c.load = func() load { return load{cores: 1, running: 1, runnable: 1} }
			time.AfterFunc(5*time.Millisecond, cancel)
		}
		if err := Pause(ctx); errors.Is(err, context.Canceled) != cancelled {
			t.Errorf("cancelled %v: %v", cancelled, err)
		}
		cancel()
		endFirst()
		end()
	}
}

// Each wait must leave the pipe empty, or a full one would block a worker for ever.
func TestPollingLeavesNothingInThePipe(t *testing.T) {
	var y yielder
	for range 100 {
		y.awaitPoll()
	}
	var token [1]byte
	_ = y.poll.Control(func(fd uintptr) {
		if n, _ := syscall.Read(int(fd), token[:]); n > 0 {
			t.Error("a byte is left")
		}
	})
}

// A query has more workers than there are cores once GOMAXPROCS has fallen. One may wait for another.
func TestAQueryNeverWaitsForItself(t *testing.T) {
	l := load{cores: 1, running: 1, runnable: 1}
	c := &scheduler{now: clock, load: func() load { return l }}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Second)
	defer cancel()
	ctx, end := c.begin(ctx)
	defer end()
	Of(ctx).used = time.Second
	Of(ctx).AddWorkers(1)
	Of(ctx).paused.Store(true)
	c.review()
	c.due.Store(math.MaxInt64) // only the watchdog reviews from here on, and it is what runs
	l.runnable = 0             // the other worker blocks
	if err := Pause(ctx); err != nil {
		t.Error(err)
	}
}
