package disk

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"
)

// Hot returns the blocks that are worth having on another node, one to a Range and the hottest first:
// the protected ones, those that queries have used, and last what room was left for large scans.
// It lacks what only loads and rewrites have touched, and the unprotected that have not been used since Open.
func (c *Cache) Hot() []Range {
	type hot struct {
		Range
		queue    queue
		lastUsed int64
	}
	var all []hot
	l := &c.files.index
	l.mu.Lock()
	for _, e := range l.entries {
		if e.object.Name != "" && (e.queried || e.queue.protected()) {
			off := e.key.index * blockSize
			all = append(all, hot{Range{e.object, off, min(blockSize, e.object.Size-off)}, e.queue, e.lastUsed})
		}
	}
	l.mu.Unlock()
	slices.SortFunc(all, func(a, b hot) int { return cmp.Or(cmp.Compare(b.queue, a.queue), cmp.Compare(b.lastUsed, a.lastUsed)) })
	ranges := make([]Range, len(all))
	for i, h := range all {
		ranges[i] = h.Range
	}
	return ranges
}

// Holdings is how much of each object a cache had at one moment.
type Holdings struct {
	objects map[xxh3.Uint128]int64
	folders map[uint64]bool
}

// Holdings returns what is cached now.
func (c *Cache) Holdings() Holdings {
	h := Holdings{map[xxh3.Uint128]int64{}, map[uint64]bool{}}
	for _, e := range c.files.index.all() {
		h.objects[e.key.object] += e.cost
		h.folders[e.key.folder()] = true
	}
	return h
}

// Of returns the cached bytes of o.
func (h Holdings) Of(o Object) int64 { return min(h.objects[identify(o).hash], o.Size) }

// AnyIn reports whether something that lies directly in a folder may be cached.
func (h Holdings) AnyIn(folder string) bool { return h.folders[folderHash(folder)] }
