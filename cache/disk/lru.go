package disk

import (
	"container/list"
	"maps"
	"slices"
	"sync"
	"time"
)

// entry is a complete block file.
type entry struct {
	key      key
	cost     int64 // bytes on disk
	lastUsed int64 // Unix nanoseconds, strictly increasing along the LRU order
	place    *list.Element
}

// lru is the index of block files in the order of their use. It does no I/O,
// so a hit never waits for a disk behind its lock.
type lru struct {
	mu      sync.Mutex
	entries map[key]*entry
	order   list.List // most recent first
	clock   int64     // the latest lastUsed
	saved   int64     // uses up to this time have been returned by unsaved
}

func (l *lru) tick() int64 {
	l.clock = max(l.clock+1, time.Now().UnixNano())
	return l.clock
}

// restore replaces the index with entries, least recently used first.
func (l *lru) restore(entries []*entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = make(map[key]*entry, len(entries))
	l.order.Init()
	for _, e := range entries {
		l.entries[e.key], e.place = e, l.order.PushFront(e)
		l.clock = max(l.clock, e.lastUsed)
	}
	l.saved = l.clock
}

func (l *lru) add(e *entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries[e.key], e.place, e.lastUsed = e, l.order.PushFront(e), l.tick()
}

// use returns the entry of k, now the most recent, or nil.
func (l *lru) use(k key) *entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.entries[k]
	if e != nil {
		l.order.MoveToFront(e.place)
		e.lastUsed = l.tick()
	}
	return e
}

// remove reports whether e was still in the index.
func (l *lru) remove(e *entry) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entries[e.key] != e {
		return false
	}
	delete(l.entries, e.key)
	l.order.Remove(e.place)
	return true
}

// evict removes and returns the entry to give up next, or nil.
func (l *lru) evict() *entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.order.Len() == 0 {
		return nil
	}
	e := l.order.Remove(l.order.Back()).(*entry)
	delete(l.entries, e.key)
	return e
}

func (l *lru) len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.entries)
}

// unsaved returns copies of the entries used since the last call.
func (l *lru) unsaved() []entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	var used []entry
	for at := l.order.Front(); at != nil && at.Value.(*entry).lastUsed > l.saved; at = at.Next() {
		used = append(used, *at.Value.(*entry))
	}
	l.saved = l.clock
	return used
}

// all returns the entries in no order.
func (l *lru) all() []*entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.entries))
}
