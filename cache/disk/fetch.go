package disk

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cistern-db/cistern/store"
)

const (
	// maxRun is the most blocks in one request. Longer ranges are split and go
	// in parallel, since S3 limits the speed of each connection.
	maxRun = 8
	// These bound the blocks on their way, and so the requests and their buffers.
	maxFetching        = 192
	maxBackground      = 32
	prefetchers        = 64 // requests that nobody waits for yet
	backgroundHinters  = 8
	maxHints           = 1024
	prefetchingPortion = 2 // one part in so many of a lane's blocks is for hints
	rejoinEvery        = 100 * time.Millisecond
)

// lane is the capacity for one kind of work. Background work has its own, since under a
// limit on the store its requests may wait for as long as there are others. So has
// the work that other groups wait for.
type lane struct {
	background            bool
	fetching, prefetching *semaphore.Weighted // blocks
	hints                 chan hint
}

func (c *Cache) newLane(background bool, blocks int64, workers int) *lane {
	l := &lane{background, semaphore.NewWeighted(blocks), semaphore.NewWeighted(blocks / prefetchingPortion), make(chan hint, maxHints)}
	for range workers {
		c.running.Go(func() { c.prefetchLoop(l) })
	}
	return l
}

// reader is what a context says of the reads made under it.
type reader struct {
	purpose Purpose
	*lane
}

func (c *Cache) readerOf(ctx context.Context) reader {
	if store.IsBackground(ctx) {
		return reader{PurposeOf(ctx), c.background}
	}
	if store.IsUrgent(ctx) {
		return reader{PurposeOf(ctx), c.urgent}
	}
	return reader{PurposeOf(ctx), c.foreground}
}

// fetch is one request for adjacent blocks. It runs under no caller's context:
// it is cancelled only when all its waiters have left.
type fetch struct {
	object       object
	first, count int64
	lane         *lane
	cancel       context.CancelFunc
	waiters      int                   // under Cache.mu
	why          origin                // the strongest of theirs, under Cache.mu
	begun        bool                  // it has its place in the lane, under Cache.mu
	doomed       bool                  // its object has been evicted, under Cache.mu
	join         func(context.Context) // makes its request as urgent as a waiter

	done chan struct{} // closed once the blocks are on disk, and data or err is set
	data []byte
	err  error
}

// coming returns the fetch of a block that r may wait for, or nil: not one that is
// itself waiting behind less urgent work. The caller holds mu.
func (c *Cache) coming(k key, r reader) *fetch {
	if f := c.fetches[k]; f != nil && (r.background || f.lane == r.lane || f.lane == c.urgent || f.begun) {
		return f
	}
	return nil
}

// locate returns the cached ones among blocks, which ascend, and joins or
// starts the fetches of the rest. The caller must leave those.
func (c *Cache) locate(ctx context.Context, o object, blocks []int64) (cached []*entry, joined []*fetch) {
	r := c.readerOf(ctx)
	c.mu.Lock()
	defer c.mu.Unlock()
	var run *fetch // the latest that we start; it cannot begin until we unlock
	for _, index := range blocks {
		if e := c.files.index.use(o, index, r.purpose); e != nil {
			cached = append(cached, e)
			continue
		}
		f := c.coming(o.key(index), r)
		if f == nil {
			if run == nil || run.first+run.count != index || run.count == maxRun {
				run = c.start(r.lane, o, index)
			}
			run.count++
			f, c.fetches[o.key(index)] = run, run
		}
		if !slices.Contains(joined, f) {
			f.waiters, f.why = f.waiters+1, origin{max(f.why.purpose, r.purpose), f.why.demanded || !r.background}
			f.join(ctx)
			joined = append(joined, f)
		}
	}
	return cached, joined
}

// start begins a fetch once the caller, who is counted in running, unlocks mu.
func (c *Cache) start(l *lane, o object, first int64) *fetch {
	ctx, cancel := context.WithCancel(c.ctx)
	ctx, join := store.Shared(ctx)
	f := &fetch{object: o, first: first, lane: l, cancel: cancel, join: join, done: make(chan struct{})}
	c.flying[f] = true
	c.running.Go(func() {
		c.mu.Lock()
		count := f.count
		c.mu.Unlock()
		if f.err = l.fetching.Acquire(ctx, count); f.err == nil {
			f.data, f.err = c.download(ctx, f)
			l.fetching.Release(count)
		}
		if f.err != nil && c.ctx.Err() != nil {
			f.err = ErrClosed
		}
		c.mu.Lock()
		c.forget(f)
		delete(c.flying, f)
		c.mu.Unlock()
		close(f.done)
	})
	return f
}

func (c *Cache) download(ctx context.Context, f *fetch) ([]byte, error) {
	c.mu.Lock()
	f.begun = true
	c.mu.Unlock()
	o, start := f.object, f.first*blockSize
	data := make([]byte, min(f.count*blockSize, o.Size-start))
	if err := c.bucket.ReadAt(ctx, o.Name, data, start); err != nil {
		return nil, err
	}
	c.landing.RLock()
	defer c.landing.RUnlock()
	c.mu.Lock()
	why, doomed := f.why, f.doomed
	c.mu.Unlock()
	if !doomed {
		c.keep(o, f.first, data, why)
	}
	return data, nil
}

func (f *fetch) wait(ctx context.Context) error {
	var again <-chan time.Time
	if store.IsBackground(ctx) { // it may become urgent while it waits
		again = time.Tick(rejoinEvery)
	}
	for {
		select {
		case <-f.done:
			return f.err
		case <-ctx.Done():
			return ctx.Err()
		case <-again:
			f.join(ctx)
		}
	}
}

// forget lets no one else join f. The caller holds mu.
func (c *Cache) forget(f *fetch) {
	for index := f.first; index < f.first+f.count; index++ {
		if k := f.object.key(index); c.fetches[k] == f {
			delete(c.fetches, k)
		}
	}
}

func (c *Cache) leave(joined []*fetch) {
	if len(joined) == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, f := range joined {
		if f.waiters--; f.waiters == 0 {
			c.forget(f)
			f.cancel()
		}
	}
}
