package disk

import (
	"iter"
	"time"
)

// refillInterval is the time in which Refill may fetch the cache's size. Without
// a bound, a working set that fits only the tier above would be fetched for ever.
const refillInterval = 10 * time.Minute

// Range is Size bytes from Offset of an object.
type Range struct {
	Object       Object
	Offset, Size int64
}

// Use makes the cached blocks of r the most recent, and reports whether that is
// all of them. It does no I/O and allocates nothing, so that a hit in the tier
// above can afford to count as a use here.
func (c *Cache) Use(r Range) bool {
	o, all := identify(r.Object), true
	for index := r.Offset / blockSize; index*blockSize < r.Offset+r.Size; index++ {
		all = c.files.index.use(o.key(index)) != nil && all
	}
	return all
}

// Fits reports whether the cache can hold all of ranges at once.
func (c *Cache) Fits(ranges iter.Seq[Range]) bool {
	c.files.space.Lock()
	unit, room := c.files.unit, c.files.capBytes-max(c.files.dirBytes, dirBaseUnits*c.files.unit)
	c.files.space.Unlock()
	seen := map[key]bool{}
	for r := range ranges {
		o := identify(r.Object)
		for _, index := range blockRange(r.Offset, r.Offset+r.Size) {
			if n := o.blockLen(index); !seen[o.key(index)] {
				seen[o.key(index)] = true
				room -= fileCost(int64(n+tailLen(n)), unit) + dirBytesPerFile
			}
		}
		if room < 0 {
			return false
		}
	}
	return true
}

// Refill is Prefetch for bytes that the tier above still serves, so that they
// are here after a restart. It outlasts its caller.
func (c *Cache) Refill(r Range) {
	if !c.failing.Load() && c.refilled.Load() < c.files.capBytes {
		c.request(c.ctx, r.Object, r.Offset, r.Size, true)
	}
}

// mayRefill charges blocks to the present refillInterval.
func (c *Cache) mayRefill(o object, blocks []int64) bool {
	var size int64
	for _, index := range blocks {
		size += int64(o.blockLen(index))
	}
	return c.refilled.Add(size) <= c.files.capBytes
}
