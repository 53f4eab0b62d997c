package disk

import (
	"context"
	"slices"
)

const (
	// maxRun is the most blocks in one request. Longer ranges are split and go
	// in parallel, since S3 limits the speed of each connection.
	maxRun = 8
	// maxRequests bounds the requests in progress, and so their buffers.
	maxRequests = 32
	// prefetchers is how many of those Prefetch may take from waiting readers.
	prefetchers = 12
	maxHints    = 1024
)

// fetch is one request for adjacent blocks. It runs under no caller's context:
// it is cancelled only when all its waiters have left.
type fetch struct {
	object       object
	first, count int64
	cancel       context.CancelFunc
	waiters      int // under Cache.mu

	done chan struct{} // closed once the blocks are on disk, and data or err is set
	data []byte
	err  error
}

// locate returns the cached ones among blocks, which ascend, and joins or
// starts the fetches of the rest. The caller must leave those.
func (c *Cache) locate(o object, blocks []int64) (cached []*entry, joined []*fetch) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var run *fetch // the latest that we start; it cannot begin until we unlock
	for _, index := range blocks {
		k := o.key(index)
		if e := c.files.index.use(k); e != nil {
			cached = append(cached, e)
			continue
		}
		f := c.fetches[k]
		if f == nil {
			if run == nil || run.first+run.count != index || run.count == maxRun {
				run = c.start(o, index)
			}
			run.count++
			f, c.fetches[k] = run, run
		}
		if !slices.Contains(joined, f) {
			f.waiters++
			joined = append(joined, f)
		}
	}
	return cached, joined
}

// start begins a fetch once the caller, who is counted in running, unlocks mu.
func (c *Cache) start(o object, first int64) *fetch {
	ctx, cancel := context.WithCancel(c.ctx)
	f := &fetch{object: o, first: first, cancel: cancel, done: make(chan struct{})}
	c.running.Go(func() {
		c.mu.Lock()
		end := min((first+f.count)*blockSize, o.Size)
		c.mu.Unlock()
		f.data, f.err = c.download(ctx, o, first, end)
		if f.err != nil && c.ctx.Err() != nil {
			f.err = ErrClosed
		}
		c.mu.Lock()
		c.forget(f)
		c.mu.Unlock()
		close(f.done)
	})
	return f
}

func (c *Cache) download(ctx context.Context, o object, first, end int64) ([]byte, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	data := make([]byte, end-first*blockSize)
	if err := c.bucket.ReadAt(ctx, o.Name, data, first*blockSize); err != nil {
		return nil, err
	}
	c.keep(o, first, data)
	return data, nil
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

// hint asks for one run of blocks, for as long as ctx lasts.
type hint struct {
	ctx    context.Context
	object object
	blocks []int64
	refill bool // no reader is expected
}

// Prefetch has n bytes from offset off of obj fetched in the background, unless
// ctx ends first. It is only a hint: errors are left for ReadAt to find, and it
// is dropped when too many wait or beyond half the cache, where it would evict
// what it brought.
func (c *Cache) Prefetch(ctx context.Context, obj Object, off, n int64) {
	c.request(ctx, obj, off, n, false)
}

func (c *Cache) request(ctx context.Context, obj Object, off, n int64, refill bool) {
	if off < 0 || off >= obj.Size || n <= 0 {
		return
	}
	o := identify(obj)
	wanted := blockRange(off, off+min(n, obj.Size-off, c.files.capBytes/2))
	for _, blocks := range runs(c.absent(o, wanted)) {
		select {
		case c.ahead <- hint{ctx, o, blocks, refill}:
		default:
			return
		}
	}
}

// absent filters blocks, in place, to those neither cached nor on their way.
func (c *Cache) absent(o object, blocks []int64) []int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(blocks, func(index int64) bool {
		return c.files.index.use(o.key(index)) != nil || c.fetches[o.key(index)] != nil
	})
}

// prefetchLoop claims a hint's blocks only when it can fetch them at once, so
// that a reader never waits behind the queue.
func (c *Cache) prefetchLoop() {
	for {
		select {
		case h := <-c.ahead:
			if blocks := c.absent(h.object, h.blocks); !h.refill || c.mayRefill(h.object, blocks) {
				c.prefetch(h.ctx, h.object, blocks)
			}
		case <-c.ctx.Done():
			return
		}
	}
}

func (c *Cache) prefetch(ctx context.Context, o object, blocks []int64) {
	if ctx.Err() != nil {
		return
	}
	_, joined := c.locate(o, blocks)
	defer c.leave(joined)
	for _, f := range joined {
		select {
		case <-f.done:
		case <-ctx.Done():
			return
		}
	}
}

// runs splits ascending blocks into those of one request each.
func runs(blocks []int64) [][]int64 {
	var all [][]int64
	for start, i := 0, 1; i <= len(blocks); i++ {
		if i == len(blocks) || blocks[i] != blocks[i-1]+1 || i-start == maxRun {
			all, start = append(all, blocks[start:i]), i
		}
	}
	return all
}
