// Package disk is the cache's lower tier: checksummed blocks of a bucket's
// objects in local files, evicted in LRU order under a hard cap.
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
// The other figures count blocks since Open.
type Stats struct {
	Used, Cap            int64
	Hits, Misses         int64 // in ReadAt
	Damaged, WriteErrors int64
}

// Cache is safe for concurrent use.
type Cache struct {
	bucket store.Bucket
	files  *files

	ctx     context.Context // ends with Close
	stop    context.CancelFunc
	running sync.WaitGroup // all that may write to the directory

	slots chan struct{} // one for each request to the bucket
	ahead chan hint

	mu      sync.Mutex // also orders stop with additions to running
	fetches map[key]*fetch

	hits, misses, damaged, writeErrors atomic.Int64
	failing                            atomic.Bool  // the last write failed
	refilled                           atomic.Int64 // bytes in this refillInterval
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
	c := &Cache{
		bucket: b, files: files, fetches: map[key]*fetch{},
		slots: make(chan struct{}, maxRequests), ahead: make(chan hint, maxHints),
	}
	c.ctx, c.stop = context.WithCancel(context.Background())
	for range prefetchers {
		c.running.Go(c.prefetchLoop)
	}
	c.running.Go(c.upkeep)
	return c, nil
}

func (c *Cache) upkeep() {
	for save, refill := time.NewTimer(saveInterval), time.Tick(refillInterval); ; {
		select {
		case <-save.C:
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
	return Stats{
		Used: c.files.used.Load(), Cap: c.files.capBytes,
		Hits: c.hits.Load(), Misses: c.misses.Load(),
		Damaged: c.damaged.Load(), WriteErrors: c.writeErrors.Load(),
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
		first := max(0, size-c.files.capBytes) / blockSize
		c.keep(identify(Object{name, size}), first, data[first*blockSize:])
	}
	return nil
}

// keep caches data, which is whole blocks of o from block first on.
func (c *Cache) keep(o object, first int64, data []byte) {
	for index := first; len(data) > 0; index++ {
		n := o.blockLen(index)
		err := c.files.write(o.key(index), data[:n])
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
	wanted := blockRange(off, off+int64(len(p)))
	var joined []*fetch
	defer func() { c.leave(joined) }()

	// Each round starts the fetches, then reads the cached blocks meanwhile.
	// Those that fail are dropped, so the next round fetches them.
	for len(wanted) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		cached, fetches := c.locate(o, wanted)
		joined = append(joined, fetches...)
		c.misses.Add(int64(len(wanted) - len(cached)))
		wanted = wanted[:0]
		for _, e := range cached {
			blockLen := o.blockLen(e.key.index)
			part, at := overlap(p, off, e.key.index*blockSize, blockLen)
			if c.files.read(e.key, blockLen, part, at) == nil {
				c.hits.Add(1)
				continue
			}
			if c.files.drop(e) {
				c.damaged.Add(1)
			}
			wanted = append(wanted, e.key.index)
		}
	}
	for _, f := range joined {
		select {
		case <-f.done:
		case <-ctx.Done():
			return ctx.Err()
		}
		if f.err != nil {
			return f.err
		}
		part, at := overlap(p, off, f.first*blockSize, len(f.data))
		copy(part, f.data[at:])
	}
	return nil
}

// blockRange lists the blocks that hold the bytes from start up to end.
func blockRange(start, end int64) []int64 {
	var blocks []int64
	for index := start / blockSize; index*blockSize < end; index++ {
		blocks = append(blocks, index)
	}
	return blocks
}

// overlap returns the part of p, a buffer for offset off, that lies in the n
// bytes from start, and where among them it begins.
func overlap(p []byte, off, start int64, n int) (part []byte, at int) {
	from, to := max(off, start), min(off+int64(len(p)), start+int64(n))
	return p[from-off : to-off], int(from - start)
}
