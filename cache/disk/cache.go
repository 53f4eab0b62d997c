// Package disk is the cache's lower tier: checksummed blocks of a bucket's
// objects in local files, under a hard cap. They are evicted in LRU order, but for
// the protected ones, and so that no large scan, load or rewrite pushes out the rest.
//
// An object's name must never be reused for other bytes: nothing here is ever
// invalidated. In return the directory holds nothing that matters. A file that
// is damaged or gone is fetched again, and a failure to write one fails no call.
package disk

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cistern-db/cistern/store"
)

const (
	// saveInterval is how much of the LRU order a kill can lose. A block costs at
	// most one change of its modification time in each, off the readers' path.
	saveInterval = 500 * time.Millisecond
	// savePause for each block stretches the interval, so that saving takes about
	// a hundredth of a core however many blocks are in use.
	savePause = 500 * time.Microsecond
)

// ErrClosed is the error of a read from a closed cache.
var ErrClosed = errors.New("the disk cache is closed")

// Object is an object of the bucket.
type Object struct {
	Name string
	Size int64
}

// Stats is the state of a Cache. Used is never less than the bytes on disk.
type Stats struct {
	Used, Cap int64
	// The bytes of each class. With the directory's own they add up to Used.
	Pinned, TTL, Normal, Disposable int64
	// These count blocks since Open.
	Damaged, WriteErrors int64
}

// Cache is safe for concurrent use.
type Cache struct {
	bucket store.Bucket
	files  *files

	ctx     context.Context // ends with Close
	stop    context.CancelFunc
	running sync.WaitGroup // all that may write to the directory

	foreground, background, urgent *lane

	mu      sync.Mutex // also orders stop with additions to running
	fetches map[key]*fetch
	flying  map[*fetch]bool // also those that can no longer be joined

	refills    context.Context // ends with each Evict; under mu
	endRefills context.CancelFunc
	landing    sync.RWMutex // held shared while a fetch's blocks are written; before mu

	damaged, writeErrors atomic.Int64
	failing              atomic.Bool  // the last write failed
	refilled             atomic.Int64 // bytes in this refillInterval
}

// Open locks dir, creating it if need be, and takes over the blocks in it,
// evicting those beyond capBytes. Other files in dir are left alone.
func Open(dir string, capBytes int64, b store.Bucket) (*Cache, error) {
	if capBytes < 0 {
		return nil, fmt.Errorf("disk cache %s: the size must not be negative", dir)
	}
	files, err := openFiles(dir, capBytes)
	if err != nil {
		return nil, fmt.Errorf("disk cache %s: %w", dir, err)
	}
	c := &Cache{bucket: b, files: files, fetches: map[key]*fetch{}, flying: map[*fetch]bool{}}
	c.ctx, c.stop = context.WithCancel(context.Background())
	c.refills, c.endRefills = context.WithCancel(store.Background(c.ctx))
	c.foreground, c.background = c.newLane(false, maxFetching, prefetchers), c.newLane(true, maxBackground, backgroundHinters)
	c.urgent = c.newLane(false, maxBackground, backgroundHinters)
	c.running.Go(c.upkeep)
	return c, nil
}

func (c *Cache) upkeep() {
	for save, refill := time.NewTimer(saveInterval), time.Tick(refillInterval); ; {
		select {
		case <-save.C:
			c.files.index.review()
			save.Reset(max(saveInterval, time.Duration(c.files.saveOrder())*savePause))
		case <-refill:
			c.refilled.Store(0)
		case <-c.ctx.Done():
			return
		}
	}
}

// Close ends all fetches, saves the LRU order and unlocks the directory.
func (c *Cache) Close() error {
	c.mu.Lock()
	closed := c.ctx.Err() != nil
	c.stop()
	c.mu.Unlock()
	if closed {
		return nil
	}
	c.running.Wait()
	c.files.saveOrder()
	return c.files.dir.Load().release()
}

// enter holds off Close until running.Done. It reports false if it is too late.
func (c *Cache) enter() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return false
	}
	c.running.Add(1)
	return true
}

// Stats returns the current state.
func (c *Cache) Stats() Stats {
	c.files.index.review()
	sizes := c.files.index.sizes()
	return Stats{
		Used: c.files.used.Load(), Cap: c.files.capBytes.Load(),
		Pinned: sizes[pinned], TTL: sizes[timed], Normal: sizes[normal] + sizes[unread], Disposable: sizes[disposable],
		Damaged: c.damaged.Load(), WriteErrors: c.writeErrors.Load(),
	}
}

// Resize changes the cap, and returns when the cache is within it.
func (c *Cache) Resize(capBytes int64) {
	if c.enter() {
		defer c.running.Done()
		c.files.resize(max(capBytes, 0))
	}
}

// Put stores an object durably in the bucket, then caches it. It does not keep data.
func (c *Cache) Put(ctx context.Context, name string, data []byte) error {
	if err := c.bucket.Put(ctx, name, data); err != nil {
		return err
	}
	if c.enter() {
		defer c.running.Done()
		size := int64(len(data))
		// Of an object larger than the cache, only the end would stay.
		first := max(0, size-c.files.capBytes.Load()) / blockSize
		c.keep(identify(Object{name, size}), first, data[first*blockSize:], origin{purpose: Load})
	}
	return nil
}

// origin is why a block enters the cache.
type origin struct {
	purpose  Purpose
	demanded bool
}

// keep caches data, which is whole blocks of o from block first on.
func (c *Cache) keep(o object, first int64, data []byte, why origin) {
	for index := first; len(data) > 0; index++ {
		n := o.blockLen(index)
		err := c.files.write(o, index, data[:n], why)
		if err != nil {
			c.writeErrors.Add(1)
		}
		if was := c.failing.Swap(err != nil); err != nil && !was {
			slog.Warn("cannot write to the disk cache", "dir", c.files.path, "error", err)
		}
		data = data[n:]
	}
}

// ReadAt fills p from offset off of obj. It does not touch p after it returns.
func (c *Cache) ReadAt(ctx context.Context, obj Object, p []byte, off int64) error {
	if off < 0 || off > obj.Size-int64(len(p)) {
		return fmt.Errorf("read %d bytes at %d of %q, which has %d: %w", len(p), off, obj.Name, obj.Size, store.ErrRange)
	}
	if len(p) == 0 {
		return nil
	}
	if !c.enter() {
		return ErrClosed
	}
	defer c.running.Done()
	o := identify(obj)
	wanted := slices.Collect(Range{obj, off, int64(len(p))}.indexes)
	var joined []*fetch
	defer func() { c.leave(joined) }()

	// Each round starts the fetches, then reads the cached blocks meanwhile.
	// Those that fail are dropped, so the next round fetches them.
	for len(wanted) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		cached, fetches := c.locate(ctx, o, wanted)
		joined = append(joined, fetches...)
		wanted = wanted[:0]
		for _, e := range cached {
			blockLen := o.blockLen(e.key.index)
			part, at := overlap(p, off, e.key.index*blockSize, blockLen)
			if c.files.read(e.key, blockLen, part, at) == nil {
				continue
			}
			if c.files.drop(e) {
				c.damaged.Add(1)
			}
			wanted = append(wanted, e.key.index)
		}
	}
	for _, f := range joined {
		if err := f.wait(ctx); err != nil {
			return err
		}
		part, at := overlap(p, off, f.first*blockSize, len(f.data))
		copy(part, f.data[at:])
	}
	return nil
}

// overlap returns the part of p, a buffer for offset off, that lies in the n
// bytes from start, and where among them it begins.
func overlap(p []byte, off, start int64, n int) (part []byte, at int) {
	from, to := max(off, start), min(off+int64(len(p)), start+int64(n))
	return p[from-off : to-off], int(from - start)
}
