package disk

import (
	"container/list"
	"maps"
	"slices"
	"sync"
	"time"
)

// queue is a class of blocks in the order of their use.
type queue uint8

const (
	disposable queue = iota
	unread           // of loads; to users it is part of normal
	normal
	timed
	pinned
	queues
)

func (q queue) protected() bool { return q >= timed }

func (p Purpose) queue() queue { return [...]queue{disposable, disposable, unread, normal, normal}[p] }

const (
	// Disposable and unread blocks may each take a quarter of the cap from older ones, so that
	// a large scan or load has room to work in. Beyond that they replace their own kind.
	minorShare = 4
	// A large scan needs no more than twice its read-ahead.
	maxDisposable = 2 * maxAhead
	// hotFor is how long after its last use a normal block is preferred to those.
	hotFor = time.Hour
)

// entry is a complete block file. Key and cost never change; the rest is under lru.mu.
type entry struct {
	key  key
	cost int64 // bytes on disk

	object   Object // empty until it is used, if it was found at the start
	purpose  Purpose
	queried  bool
	demanded bool  // somebody was waiting for it, or about to
	added    int64 // Unix microseconds, or 0 if it was found at the start
	lastUsed int64 // Unix microseconds, strictly increasing along each queue
	queue    queue
	place    *list.Element
}

// lru is the index of block files, and chooses which to evict. It does no I/O,
// so a hit never waits for a disk behind its lock.
type lru struct {
	mu       sync.Mutex
	capBytes int64
	entries  map[key]*entry
	order    [queues]list.List // most recent first
	bytes    [queues]int64
	rules    rules
	clock    int64 // the latest lastUsed
	saved    int64 // uses up to this time have been returned by unsaved
}

func (l *lru) tick() int64 {
	l.clock = max(l.clock+1, time.Now().UnixMicro())
	return l.clock
}

// restore replaces the index with entries, least recently used first.
func (l *lru) restore(entries []*entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries, l.order, l.bytes = make(map[key]*entry, len(entries)), [queues]list.List{}, [queues]int64{}
	for _, e := range entries {
		e.purpose = [...]Purpose{LargeScan, Load, Query, Query, Query}[e.queue]
		l.entries[e.key], e.place = e, l.order[e.queue].PushFront(e)
		l.bytes[e.queue] += e.cost
		l.clock = max(l.clock, e.lastUsed)
	}
	l.saved = l.clock
	l.trim()
}

func (l *lru) add(e *entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	e.added = l.tick()
	l.entries[e.key] = e
	l.move(e, l.classify(e))
}

// move makes e the most recent of q.
func (l *lru) move(e *entry, q queue) {
	if e.lastUsed = l.tick(); e.place != nil && e.queue == q {
		l.order[q].MoveToFront(e.place)
		return
	}
	l.detach(e)
	e.queue, e.place = q, l.order[q].PushFront(e)
	if l.bytes[q] += e.cost; q.protected() {
		l.trim()
	}
}

func (l *lru) detach(e *entry) {
	if e.place != nil {
		l.order[e.queue].Remove(e.place)
		l.bytes[e.queue] -= e.cost
		e.place = nil
	}
}

// use returns the entry of a block, or nil. A lower purpose than it has served does not make it more recent.
func (l *lru) use(o object, index int64, p Purpose) *entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.touch(o, index, p)
}

func (l *lru) touch(o object, index int64, p Purpose) *entry {
	e := l.entries[o.key(index)]
	if e == nil {
		return nil
	}
	e.object, e.queried = o.Object, e.queried || p.queries()
	if p.queue() >= e.purpose.queue() {
		e.purpose = max(e.purpose, p)
		l.move(e, l.classify(e))
	}
	return e
}

func (l *lru) has(k key) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.entries[k] != nil
}

// remove reports whether e was still in the index.
func (l *lru) remove(e *entry) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.entries[e.key] != e {
		return false
	}
	delete(l.entries, e.key)
	l.detach(e)
	return true
}

// evict removes and returns the entry to give up for a block of some purpose, or nil.
func (l *lru) evict(incoming Purpose) *entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	e := l.victim(incoming)
	if e != nil {
		delete(l.entries, e.key)
		l.detach(e)
	}
	return e
}

func (l *lru) victim(incoming Purpose) *entry {
	var oldest *entry
	for q := range timed {
		if e := l.last(q); e != nil && (oldest == nil || e.lastUsed < oldest.lastUsed) {
			oldest = e
		}
	}
	switch {
	case l.bytes[disposable] > 0 && incoming.queue() != disposable:
		return l.last(disposable)
	case oldest == nil || oldest.lastUsed < l.clock-hotFor.Microseconds():
		return oldest
	case l.bytes[disposable] > l.disposableShare():
		return l.last(disposable)
	case l.bytes[unread] > l.open()/minorShare:
		return l.last(unread)
	}
	return oldest
}

// open is the part of the cap that protected blocks leave.
func (l *lru) open() int64 { return max(0, l.capBytes-l.bytes[timed]-l.bytes[pinned]) }

func (l *lru) disposableShare() int64 { return min(l.open()/minorShare, maxDisposable) }

func (l *lru) last(q queue) *entry {
	if back := l.order[q].Back(); back != nil {
		return back.Value.(*entry)
	}
	return nil
}

func (l *lru) resize(capBytes int64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.capBytes = capBytes
	l.trim()
}

func (l *lru) len() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.entries)
}

func (l *lru) sizes() [queues]int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.bytes
}

// unsaved returns copies of the entries used since the last call.
func (l *lru) unsaved() []entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	var used []entry
	for q := range queues {
		for at := l.order[q].Front(); at != nil && at.Value.(*entry).lastUsed > l.saved; at = at.Next() {
			used = append(used, *at.Value.(*entry))
		}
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
