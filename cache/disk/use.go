package disk

import (
	"iter"
	"time"
)

const (
	// refillInterval is the time in which Refill may fetch the cache's size. Without
	// a bound, a working set that fits only the tier above would be fetched for ever.
	refillInterval = 10 * time.Minute
	// maxAhead is the most that one reader should ask for ahead of its need.
	maxAhead = 256 << 20
)

// Range is Size bytes from Offset of an object.
type Range struct {
	Object       Object
	Offset, Size int64
}

// indexes yields those of the blocks that hold r, as far as it lies in its object.
func (r Range) indexes(yield func(int64) bool) {
	if r.Offset < 0 || r.Size <= 0 || r.Offset >= r.Object.Size {
		return
	}
	end := r.Offset + min(r.Size, r.Object.Size-r.Offset)
	for index := r.Offset / blockSize; index*blockSize < end; index++ {
		if !yield(index) {
			return
		}
	}
}

// Has reports whether all of r is cached. It is no use of it.
func (c *Cache) Has(r Range) bool {
	o := identify(r.Object)
	for index := range r.indexes {
		if !c.files.index.has(o.key(index)) {
			return false
		}
	}
	return true
}

// Moment is a point in a cache's order of events.
type Moment int64

// Now returns a moment that is later than all that has happened.
func (c *Cache) Now() Moment {
	l := &c.files.index
	l.mu.Lock()
	defer l.mu.Unlock()
	return Moment(l.tick())
}

// Use counts as a use of r's cached blocks. It reports whether that is all of them, and the last
// moment at which one arrived that a reader had missed. It does no I/O and allocates nothing, so
// that a hit in the tier above can afford to count as a use here.
func (c *Cache) Use(r Range, p Purpose) (all bool, missed Moment) {
	o, l := identify(r.Object), &c.files.index
	l.mu.Lock()
	defer l.mu.Unlock()
	all = true
	for index := range r.indexes {
		if e := l.touch(o, index, p); e == nil {
			all = false
		} else if e.demanded {
			missed = max(missed, Moment(e.added))
		}
	}
	return all, missed
}

// Room returns the bytes that unprotected blocks can take.
func (c *Cache) Room() int64 {
	c.files.space.Lock()
	own := max(c.files.dirBytes, dirBaseUnits*c.files.unit)
	c.files.space.Unlock()
	l := &c.files.index
	l.mu.Lock()
	defer l.mu.Unlock()
	return max(0, l.open()-own)
}

// Ahead returns how many bytes a reader can prefetch without evicting what it has yet to read.
func (c *Cache) Ahead(p Purpose) int64 {
	l := &c.files.index
	l.mu.Lock()
	defer l.mu.Unlock()
	if p > LargeScan {
		return min(l.open()/minorShare, maxAhead)
	}
	return min(max(l.disposableShare()/2, (l.open()-l.bytes[normal]-l.bytes[unread])/minorShare), maxAhead)
}

// Cost returns how much of Room some ranges take once they are cached. It stops counting above most.
func (c *Cache) Cost(ranges iter.Seq[Range], most int64) (cost int64) {
	c.files.space.Lock()
	unit := c.files.unit
	c.files.space.Unlock()
	l, seen := &c.files.index, map[key]bool{}
	for r := range ranges {
		o := identify(r.Object)
		l.mu.Lock()
		for index := range r.indexes {
			if k, n := o.key(index), o.blockLen(index); !seen[k] && (l.entries[k] == nil || !l.entries[k].queue.protected()) {
				seen[k] = true
				cost += fileCost(int64(n+tailLen(n)), unit) + dirBytesPerFile
			}
		}
		if l.mu.Unlock(); cost > most {
			break
		}
	}
	return cost
}

// Refill is Prefetch for bytes that the tier above still serves, so that they
// are here after a restart. It outlasts its caller, but not an Evict.
func (c *Cache) Refill(r Range) {
	if !c.failing.Load() && c.refilled.Load() < c.files.capBytes.Load() {
		c.mu.Lock()
		ctx := c.refills
		c.mu.Unlock()
		c.request(ctx, []Range{r}, true)
	}
}

// mayRefill charges blocks to the present refillInterval.
func (c *Cache) mayRefill(s span) bool {
	var size int64
	for _, index := range s.blocks {
		size += int64(s.object.blockLen(index))
	}
	return c.refilled.Add(size) <= c.files.capBytes.Load()
}
