// Package memory is the cache's upper tier: decoded, immutable values under a
// cap on their bytes.
//
// Ristretto holds the values and, once full, admits only those that are asked
// for more often than the ones they would displace. So that a value just loaded
// is a hit all the same, one that ristretto turns away waits in a small window,
// where lookups raise its count, and is offered again as it leaves.
package memory

import (
	"context"
	"fmt"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/ristretto/v2"

	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/limit"
)

const (
	// windowShare gives the window one part in so many of the cap.
	windowShare = 16
	// entryOverhead covers an entry and ristretto's two map slots for it.
	entryOverhead = 256
	// Frequency counters take about four bytes each. Their number follows the
	// cap within bounds, because they are allocated up front.
	bytesPerCounter = 8 << 10
	minCounters     = 1 << 14
	maxCounters     = 1 << 22
)

// Key names one part of an object. A key always holds the same type of value.
type Key struct {
	Object string
	Part   uint64
}

// Stats is the state of a Cache. Misses counts the loads that ran.
type Stats struct{ Used, Cap, Hits, Misses int64 }

// Cache is safe for concurrent use.
type Cache struct {
	capBytes     atomic.Int64
	seed         maphash.Seed
	hits, misses atomic.Int64

	// open is held shared around every use of main, which panics if it is
	// closed meanwhile. It comes after mu.
	open sync.RWMutex
	main *ristretto.Cache[uint64, *entry]

	mu          sync.Mutex
	outside     map[Key]*entry // being loaded, or in the window
	window      []*entry       // oldest first
	windowBytes int64
}

// entry is immutable once done is closed.
type entry struct {
	key   Key // ristretto knows only its hash
	done  chan struct{}
	value any // a *V, or nil if the load failed
	cost  int64
	err   error // nil if the failure was the loader's own: it was cancelled or panicked

	passing bool        // it takes only room that is free
	class   limit.Class // of its loader
}

type passingKey struct{}

// Passing marks loads that are not expected to come again. Their values displace no others.
func Passing(ctx context.Context) context.Context { return context.WithValue(ctx, passingKey{}, true) }

// New returns a cache that holds at most capBytes.
func New(capBytes int64) (*Cache, error) {
	if capBytes <= 0 {
		return nil, fmt.Errorf("memory cache: the size must be positive, not %d", capBytes)
	}
	main, err := ristretto.NewCache(&ristretto.Config[uint64, *entry]{
		NumCounters:        min(max(capBytes/bytesPerCounter, minCounters), maxCounters),
		MaxCost:            capBytes - capBytes/windowShare,
		BufferItems:        64,
		IgnoreInternalCost: true,
		KeyToHash:          func(hash uint64) (uint64, uint64) { return hash, 0 },
	})
	if err != nil {
		return nil, fmt.Errorf("memory cache: %w", err)
	}
	c := &Cache{seed: maphash.MakeSeed(), main: main, outside: map[Key]*entry{}}
	c.capBytes.Store(capBytes)
	return c, nil
}

// Load returns the value of k, calling load if it is not cached. Concurrent
// callers share one call and its error, unless the caller that made it was
// cancelled: then another takes over. Nobody waits for a caller that is less
// urgent at the store. Values are shared, so never change one.
//
// load runs on the calling goroutine. That keeps it from escaping, so a hit
// does not even allocate the closure.
func Load[V any](ctx context.Context, c *Cache, k Key, load func(context.Context) (v V, bytes int64, err error)) (V, error) {
	var zero V
	e := c.get(k)
	for e == nil || e.value == nil {
		var mine bool
		if e, mine = c.claim(ctx, k); mine {
			return fill(ctx, c, e, load)
		}
		if !e.isDone() && e.class < store.ClassOf(ctx) {
			c.misses.Add(1)
			v, _, err := load(ctx)
			return v, err
		}
		select {
		case <-e.done:
		case <-ctx.Done():
			return zero, ctx.Err()
		}
		if e.err != nil {
			return zero, e.err
		}
	}
	c.hits.Add(1)
	return *e.value.(*V), nil
}

func (e *entry) isDone() bool {
	select {
	case <-e.done:
		return true
	default:
		return false
	}
}

func fill[V any](ctx context.Context, c *Cache, e *entry, load func(context.Context) (V, int64, error)) (V, error) {
	defer c.finish(e)
	c.misses.Add(1)
	v, bytes, err := load(ctx)
	if err == nil {
		e.value, e.cost = &v, max(bytes, 0)+entryOverhead+int64(len(e.key.Object))
	} else if ctx.Err() == nil {
		e.err = err
	}
	return v, err
}

func (c *Cache) hash(k Key) uint64 { return maphash.Comparable(c.seed, k) }

// get looks in ristretto, which counts that as a use of k.
func (c *Cache) get(k Key) *entry {
	c.open.RLock()
	defer c.open.RUnlock()
	if e, ok := c.main.Get(c.hash(k)); ok && e.key == k {
		return e
	}
	return nil
}

// admitted looks in ristretto without counting a use.
func (c *Cache) admitted(k Key) bool {
	c.open.RLock()
	defer c.open.RUnlock()
	_, ok := c.main.GetTTL(c.hash(k))
	return ok
}

// offer returns once ristretto has taken e or turned it away.
func (c *Cache) offer(e *entry) {
	c.open.RLock()
	defer c.open.RUnlock()
	if (!e.passing || e.cost <= c.main.RemainingCost()) && c.main.Set(c.hash(e.key), e, e.cost) {
		c.main.Wait()
	}
}

// claim returns the entry to wait for, or a new one that the caller must finish.
func (c *Cache) claim(ctx context.Context, k Key) (e *entry, mine bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e := c.outside[k]; e != nil {
		return e, false
	}
	if c.admitted(k) { // a load ended since the caller looked
		if e := c.get(k); e != nil {
			return e, false
		}
	}
	e = &entry{key: k, done: make(chan struct{}), passing: ctx.Value(passingKey{}) != nil, class: store.ClassOf(ctx)}
	c.outside[k] = e
	return e, true
}

// finish keeps e where the next lookup finds it, and wakes its waiters.
func (c *Cache) finish(e *entry) {
	if e.value != nil {
		c.offer(e)
	}
	most := c.capBytes.Load() / windowShare
	var leaving []*entry
	c.mu.Lock()
	if e.value == nil || e.cost > most || c.admitted(e.key) {
		delete(c.outside, e.key)
	} else {
		c.window = append(c.window, e)
		for c.windowBytes += e.cost; c.windowBytes > most; {
			old := c.window[0]
			c.window[0], c.window = nil, c.window[1:]
			c.windowBytes -= old.cost
			delete(c.outside, old.key)
			leaving = append(leaving, old)
		}
	}
	close(e.done)
	c.mu.Unlock()
	for _, old := range leaving {
		c.offer(old)
	}
}

// Ready reports whether k can be had without waiting. It is a hint, and no use of k.
func (c *Cache) Ready(k Key) bool {
	if c.admitted(k) {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.outside[k] != nil && c.outside[k].isDone()
}

// Has reports whether k is cached or being loaded. It is a hint, and no use of k.
func (c *Cache) Has(k Key) bool {
	if c.admitted(k) {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.outside[k] != nil
}

// Evict removes every part of the objects that doomed chooses.
func (c *Cache) Evict(doomed func(object string) bool) {
	c.mu.Lock()
	c.window = slices.DeleteFunc(c.window, func(e *entry) bool {
		if !doomed(e.key.Object) {
			return false
		}
		c.windowBytes -= e.cost
		delete(c.outside, e.key)
		return true
	})
	c.mu.Unlock()
	c.open.RLock()
	defer c.open.RUnlock()
	var keys []Key
	c.main.IterValues(func(e *entry) (stop bool) {
		if doomed(e.key.Object) {
			keys = append(keys, e.key)
		}
		return false
	})
	for _, k := range keys {
		c.main.Del(c.hash(k))
	}
	c.main.Wait()
}

// Stats returns the current state.
func (c *Cache) Stats() Stats {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.open.RLock()
	defer c.open.RUnlock()
	return Stats{
		Used: c.main.MaxCost() - c.main.RemainingCost() + c.windowBytes,
		Cap:  c.capBytes.Load(), Hits: c.hits.Load(), Misses: c.misses.Load(),
	}
}

// Close frees the values and stops the goroutines. Load still works afterwards.
func (c *Cache) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range c.window {
		delete(c.outside, e.key)
	}
	c.window, c.windowBytes = nil, 0
	c.open.Lock()
	defer c.open.Unlock()
	c.main.Close()
}
