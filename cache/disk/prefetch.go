package disk

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
)

// span is some blocks of an object, in ascending order.
type span struct {
	object object
	blocks []int64
}

// spans returns the blocks of some ranges, each once and at most so many. Objects come in the order of their first mention.
func spans(ranges []Range, most int64) (all []span) {
	at := map[Object]int{}
	for _, r := range ranges {
		i, seen := at[r.Object]
		if !seen {
			i, at[r.Object], all = len(all), len(all), append(all, span{object: identify(r.Object)})
		}
		for index := range r.indexes {
			if s := &all[i]; most > 0 && (len(s.blocks) == 0 || s.blocks[len(s.blocks)-1] != index) {
				s.blocks, most = append(s.blocks, index), most-int64(s.object.blockLen(index))
			}
		}
	}
	for i := range all {
		slices.Sort(all[i].blocks)
		all[i].blocks = slices.Compact(all[i].blocks)
	}
	return all
}

// runs yields the parts of s that are one request each.
func (s span) runs(yield func(span) bool) {
	for start, i := 0, 1; i <= len(s.blocks); i++ {
		if i == len(s.blocks) || s.blocks[i] != s.blocks[i-1]+1 || i-start == maxRun {
			if !yield(span{s.object, s.blocks[start:i]}) {
				return
			}
			start = i
		}
	}
}

// Fetch returns when some ranges have been cached, as far as there is room. It sends many
// requests at once, with adjacent blocks in one, and counts as a use of what was there.
func (c *Cache) Fetch(ctx context.Context, ranges ...Range) error {
	if !c.enter() {
		return ErrClosed
	}
	defer c.running.Done()
	r := c.readerOf(ctx)
	g, ctx := errgroup.WithContext(ctx)
	if g.SetLimit(prefetchers); r.background {
		g.SetLimit(backgroundHinters)
	}
	for _, s := range spans(ranges, forever) {
		s.blocks = slices.DeleteFunc(s.blocks, func(index int64) bool { return c.files.index.use(s.object, index, r.purpose) != nil })
		for run := range s.runs {
			g.Go(func() error { return c.bring(ctx, run) })
		}
	}
	return g.Wait()
}

func (c *Cache) bring(ctx context.Context, s span) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	_, joined := c.locate(ctx, s.object, s.blocks)
	defer c.leave(joined)
	for _, f := range joined {
		if err := f.wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// hint asks for one run of blocks, for as long as ctx lasts.
type hint struct {
	ctx context.Context
	span
	refill bool // no reader is expected
}

// Prefetch is Fetch without waiting, unless ctx ends first. It is only a hint: errors are left
// for ReadAt to find, and it is dropped when too many wait or beyond half the cache, where it
// would evict what it brought.
func (c *Cache) Prefetch(ctx context.Context, ranges ...Range) {
	if len(ranges) > 0 {
		c.request(ctx, ranges, false)
	}
}

func (c *Cache) request(ctx context.Context, ranges []Range, refill bool) {
	r := c.readerOf(ctx)
	for _, s := range spans(ranges, c.files.capBytes.Load()/2) {
		for run := range c.absent(r, s).runs {
			select {
			case r.hints <- hint{ctx, run, refill}:
			default:
				return
			}
		}
	}
}

// absent filters the blocks of s, in place, to those neither cached nor on their way as urgently as r needs them.
func (c *Cache) absent(r reader, s span) span {
	c.mu.Lock()
	defer c.mu.Unlock()
	s.blocks = slices.DeleteFunc(s.blocks, func(index int64) bool {
		f := c.fetches[s.object.key(index)]
		return c.files.index.use(s.object, index, r.purpose) != nil || f != nil && (r.background || f.why.demanded)
	})
	return s
}

// prefetchLoop claims a hint's blocks only when it can fetch them at once, so
// that a reader never waits behind the queue.
func (c *Cache) prefetchLoop(l *lane) {
	for {
		select {
		case h := <-l.hints:
			if n := int64(len(h.blocks)); l.prefetching.Acquire(c.ctx, n) == nil {
				c.prefetch(h)
				l.prefetching.Release(n)
			}
		case <-c.ctx.Done():
			return
		}
	}
}

func (c *Cache) prefetch(h hint) {
	if s := c.absent(c.readerOf(h.ctx), h.span); !h.refill || c.mayRefill(s) {
		_ = c.bring(h.ctx, s)
	}
}
