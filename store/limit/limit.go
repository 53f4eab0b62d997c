// Package limit queues a node's use of something, such as bytes or requests, so that all
// nodes of a group together keep to a rate.
//
// The nodes share the rate by taking slices of its time from one Source, and only when they
// have used the last. So an idle node takes nothing, and one that dies loses one slice.
package limit

import (
	"context"
	"slices"
	"sync"
	"time"
)

const (
	// step is how soon a change of the rate or of an urgency reaches those who wait.
	step = 50 * time.Millisecond
	// keep is how long the unused rest of a slice stays good.
	keep = time.Second
	// While both wait, background work gets one part for so many of the foreground's.
	foregroundParts = 9
	// Duties are free once so many seconds of the rate are owed, or a heavy one would starve the group's own work.
	dutySeconds = 1
)

// Source hands out the time of a rate.
type Source interface {
	// Reserve returns a slice of time that is the caller's after wait. An empty one means
	// to ask again then. Calls do not overlap.
	Reserve(background bool) (slice, wait time.Duration)
}

// Limiter is safe for concurrent use. It has a goroutine only while it needs a slice.
type Limiter struct {
	rate   func() int64
	source Source

	mu    sync.Mutex
	known float64 // the rate that the amounts below go by
	// balance is what is left of the slices. The first in line goes while it is positive,
	// however much it takes, so that no amount is too large for a slice.
	balance float64
	filled  time.Time
	owed    float64 // for what went without waiting
	due     float64 // to the background, for what the foreground took while it waited
	queue   []*Ticket
	drawing bool
	waited  time.Duration // by all tickets together, up to counted
	blocked time.Duration // while there was any
	counted time.Time
}

// New returns a Limiter that asks rate, which must be cheap, for the amount a second. Zero is no limit.
func New(rate func() int64, source Source) *Limiter { return &Limiter{rate: rate, source: source} }

// Rate returns the group's amount a second, or zero.
func (l *Limiter) Rate() int64 { return l.rate() }

// Ticket is a place in the queue.
type Ticket struct {
	// Ready is closed when the amount may be used.
	Ready   chan struct{}
	limiter *Limiter
	amount  float64
	urgency *Urgency
}

// Wait returns when n may be used. It fails only if ctx ends.
func (l *Limiter) Wait(ctx context.Context, n int64, u *Urgency) error {
	if n <= 0 || l.rate() == 0 {
		return nil
	}
	t := l.Join(n, u)
	select {
	case <-t.Ready:
		return nil
	case <-ctx.Done():
		t.Leave()
		return ctx.Err()
	}
}

// Join is Wait for a caller that has something to do meanwhile.
func (l *Limiter) Join(n int64, u *Urgency) *Ticket {
	t := &Ticket{Ready: make(chan struct{}), limiter: l, amount: float64(n), urgency: u}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count()
	if l.balance > 0 && time.Since(l.filled) > keep {
		l.balance = 0
	}
	l.queue = append(l.queue, t)
	if l.serve(); l.wanting() && !l.drawing {
		l.drawing = true
		go l.draw()
	}
	return t
}

// Leave gives up the place, unless it has been served.
func (t *Ticket) Leave() {
	l := t.limiter
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count()
	if i := slices.Index(l.queue, t); i >= 0 {
		l.queue = slices.Delete(l.queue, i, i+1)
	}
}

// Settle waits until what went on credit has been made up for. Work calls it before it
// becomes Blocking, which is what keeps such work to the rate.
func (l *Limiter) Settle(ctx context.Context) error {
	for {
		l.mu.Lock()
		settled := l.owed <= dutySeconds*l.known
		l.mu.Unlock()
		if settled {
			return nil
		}
		select {
		case <-time.After(step):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// Stats is the state of a queue.
type Stats struct {
	Queued  int64
	Waited  time.Duration // by all together, those who still wait included
	Blocked time.Duration // how long anybody has waited
}

// Stats returns the present state.
func (l *Limiter) Stats() Stats {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.count()
	return Stats{int64(len(l.queue)), l.waited, l.blocked}
}

// count comes before every change of the queue.
func (l *Limiter) count() {
	now := time.Now()
	if n := len(l.queue); n > 0 {
		l.waited += time.Duration(n) * now.Sub(l.counted)
		l.blocked += now.Sub(l.counted)
	}
	l.counted = now
}

func (l *Limiter) wanting() bool { return len(l.queue) > 0 || l.balance < 0 || l.owed > 0 }

// serve lets go all who may.
func (l *Limiter) serve() {
	if rate := float64(l.rate()); rate != l.known {
		l.known, l.balance, l.owed, l.due = rate, 0, 0, 0
	}
	l.queue = slices.DeleteFunc(l.queue, func(t *Ticket) bool {
		switch class := t.urgency.Class(); {
		case l.known == 0:
		case class == Duty:
			l.owed = max(l.owed, min(l.owed+t.amount, dutySeconds*l.known))
		case class == Blocking:
			l.owed += t.amount
		default:
			return false
		}
		close(t.Ready)
		return true
	})
	for len(l.queue) > 0 && l.balance > 0 {
		i := l.next()
		l.balance -= l.queue[i].amount
		close(l.queue[i].Ready)
		l.queue = slices.Delete(l.queue, i, i+1)
	}
	if len(l.queue) == 0 {
		l.repay(max(l.balance, 0))
	}
}

func (l *Limiter) repay(atMost float64) {
	paid := min(l.owed, atMost)
	l.owed, l.balance = l.owed-paid, l.balance-paid
}

func (l *Limiter) first(background bool) int {
	return slices.IndexFunc(l.queue, func(t *Ticket) bool { return (t.urgency.Class() == Background) == background })
}

// next chooses whose turn it is.
func (l *Limiter) next() int {
	front, back := l.first(false), l.first(true)
	switch {
	case front < 0 || back < 0:
		return 0
	case l.due >= l.queue[back].amount:
		l.due -= l.queue[back].amount
		return back
	}
	l.due += l.queue[front].amount / foregroundParts
	return front
}

// draw takes slices for as long as any is wanted.
func (l *Limiter) draw() {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.wanting() {
		background := l.first(false) < 0 && l.owed == 0
		l.mu.Unlock()
		slice, wait := l.source.Reserve(background)
		l.mu.Lock()
		for ; wait > 0; wait -= step {
			l.count()
			l.serve()
			l.mu.Unlock()
			time.Sleep(min(wait, step))
			l.mu.Lock()
		}
		l.count()
		l.serve() // so that the slice goes by the present rate
		amount := slice.Seconds() * l.known
		l.balance, l.filled = l.balance+amount, time.Now()
		l.repay(amount / 2)
		l.serve()
	}
	l.drawing = false
}
