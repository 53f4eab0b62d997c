package be

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/table"
)

const (
	// bigLoadMemory is what is set aside for each load that has been admitted.
	bigLoadMemory = 512 << 20
	// A sender that keeps a load waiting for stallTime over its next stallBytes
	// has stalled. Counting bytes covers one that trickles, too.
	stallTime  = 30 * time.Second
	stallBytes = 1 << 20
	stallCheck = time.Second
	// senderBuffer is the most that is asked of a sender at once. Most bodies are small, so it starts with firstBuffer.
	senderBuffer = 256 << 10
	firstBuffer  = 8 << 10
)

var errStalled = fmt.Errorf("the client sent less than %d MiB in %v while other loads waited for memory, and nothing was loaded",
	stallBytes>>20, stallTime)

// places bounds how many big loads run at once.
type places struct {
	free    *semaphore.Weighted
	waiting atomic.Int64
	// Each load makes the pool's queries spill sooner, by half of what it may use.
	pool *memory.Pool
	// memory is what the loads share. It may change, so a place is a fraction of allPlaces.
	memory atomic.Int64
}

const allPlaces = 1 << 40

func (p *places) weight() int64 { return allPlaces / max(1, p.memory.Load()/bigLoadMemory) }

func newPlaces(memoryBytes int64, pool *memory.Pool) *places {
	p := &places{free: semaphore.NewWeighted(allPlaces), pool: pool}
	p.memory.Store(memoryBytes)
	return p
}

// take waits for a place, and holds it until ctx ends.
func (p *places) take(ctx context.Context) error {
	if weight := p.weight(); p.free.TryAcquire(weight) {
		p.hold(ctx, weight)
		return nil
	}
	p.waiting.Add(1)
	defer p.waiting.Add(-1)
	return p.queue(ctx)
}

// queue is take for work that can wait, so no stalled load is ended for its sake.
func (p *places) queue(ctx context.Context) error {
	weight := p.weight()
	if err := p.free.Acquire(ctx, weight); err != nil {
		return fmt.Errorf("waiting for other loads to free memory: %w", err)
	}
	p.hold(ctx, weight)
	return nil
}

func (p *places) hold(ctx context.Context, weight int64) {
	aside := min(p.memory.Load(), bigLoadMemory) / 2
	p.pool.SetAside(aside)
	context.AfterFunc(ctx, func() {
		p.pool.SetAside(-aside)
		p.free.Release(weight)
	})
}

// sender is the body of a load. It fails when ctx ends and, once it has a place, if it has stalled
// while another load waits: only ending a load frees its memory. The source's Read cannot
// be interrupted, so it runs on a goroutine and a buffer that can be left behind.
// It must not be read after an error.
type sender struct {
	ctx    context.Context
	places *places // nil until it has one
	source io.Reader
	buffer []byte
	done   chan readResult

	// Since the last stallBytes:
	received int
	waited   time.Duration
}

func newSender(ctx context.Context, source io.Reader) *sender {
	return &sender{ctx: ctx, source: source, buffer: make([]byte, firstBuffer), done: make(chan readResult, 1)}
}

// admit takes a place for the rest of the body.
func (s *sender) admit(p *places) error {
	s.places, s.received, s.waited = p, 0, 0
	return p.take(s.ctx)
}

type readResult struct {
	n   int
	err error
}

func (s *sender) Read(p []byte) (int, error) {
	go s.read(s.buffer[:min(len(p), len(s.buffer))])
	began := time.Now()
	for {
		select {
		case r := <-s.done:
			s.received, s.waited = s.received+r.n, s.waited+time.Since(began)
			if s.received >= stallBytes {
				s.received, s.waited = 0, 0
			}
			if r.err == nil && s.mustYield(s.waited) {
				return 0, errStalled
			}
			copy(p, s.buffer[:r.n])
			if r.n == len(s.buffer) && r.n < senderBuffer {
				s.buffer = make([]byte, 2*r.n)
			}
			return r.n, r.err
		case <-time.After(stallCheck):
			if s.mustYield(s.waited + time.Since(began)) {
				return 0, errStalled
			}
		case <-s.ctx.Done():
			return 0, context.Cause(s.ctx)
		}
	}
}

func (s *sender) read(p []byte) {
	var r readResult
	defer func() { s.done <- r }()
	defer table.Contain(&r.err)
	r.n, r.err = s.source.Read(p)
}

func (s *sender) mustYield(waited time.Duration) bool {
	return waited >= stallTime && s.places != nil && s.places.waiting.Load() > 0
}
