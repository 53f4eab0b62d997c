package disk

import (
	"cmp"
	"math"
	"time"

	"github.com/zeebo/xxh3"
)

const (
	// Protected blocks leave a tenth of the cap to the rest. Those that do not fit are cached like any other.
	protectedTenths = 9
	// unlistedFor is how long a new block is protected for its folder alone, while its load is yet to commit.
	unlistedFor = time.Minute
	forever     = math.MaxInt64
)

// Protection keeps the cached blocks of a table from eviction. It fetches nothing.
type Protection struct {
	Pinned bool
	TTL    time.Duration // after an object's loading
	Folder string        // where its new objects appear
	// Objects has the time at which each was loaded.
	Objects map[Object]time.Time
}

// until returns when the protection of something loaded at a time ends, in Unix microseconds.
func (p *Protection) until(loaded int64) int64 {
	if p.Pinned {
		return forever
	}
	return loaded + p.TTL.Microseconds()
}

type rules struct {
	objects map[xxh3.Uint128]rule
	folders map[uint64]*Protection
	known   bool  // until then the classes that were saved stand
	review  int64 // when a protection ends next
}

type rule struct {
	object Object
	until  int64
}

// Protect replaces all protections, for the blocks that are cached too.
func (c *Cache) Protect(all []Protection) {
	r := rules{objects: map[xxh3.Uint128]rule{}, folders: map[uint64]*Protection{}, known: true}
	for _, p := range all {
		r.folders[folderHash(p.Folder)] = &Protection{Pinned: p.Pinned, TTL: p.TTL}
		for o, loaded := range p.Objects {
			r.objects[identify(o).hash] = rule{o, p.until(loaded.UnixMicro())}
		}
	}
	l := &c.files.index
	l.mu.Lock()
	l.rules = r
	l.mu.Unlock()
	l.review()
}

// review brings the classes up to date with the rules, if one has changed or ended.
func (l *lru) review() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := l.tick(); !l.rules.known || now < l.rules.review {
		return
	}
	l.rules.review = forever
	var changed []*entry
	for q := timed; q < queues; q++ {
		for at := l.order[q].Back(); at != nil; at = at.Prev() {
			if e := at.Value.(*entry); l.classify(e) != q {
				changed = append(changed, e)
			}
		}
	}
	for _, e := range changed {
		l.move(e, l.classify(e))
	}
	for hash, r := range l.rules.objects {
		for index := int64(0); r.until > l.clock && index*blockSize < r.object.Size; index++ {
			if e := l.entries[key{hash, index}]; e != nil {
				if e.object = r.object; l.classify(e) != e.queue {
					l.move(e, l.classify(e))
				}
			}
		}
	}
}

// classify returns the queue that e belongs in. Those that are protected first keep their
// room, so a scan of more than fits does not evict itself; but a pin comes before a TTL.
func (l *lru) classify(e *entry) queue {
	if !l.rules.known && e.queue.protected() {
		return e.queue
	}
	q, room := l.entitled(e), l.protectedRoom()
	if e.queue.protected() {
		room += e.cost
	}
	if q == pinned && e.queue != timed {
		room += l.bytes[timed]
	}
	if q.protected() && e.cost > room {
		return e.purpose.queue()
	}
	return q
}

// entitled is classify, room aside. It notes when its answer will change.
func (l *lru) entitled(e *entry) queue {
	r, listed := l.rules.objects[e.key.object]
	ends := r.until
	if p := l.rules.folders[e.key.folder()]; !listed && p != nil {
		r.until = p.until(e.added)
		ends = min(r.until, e.added+unlistedFor.Microseconds())
	}
	if ends <= l.clock {
		return e.purpose.queue()
	}
	if l.rules.review = min(l.rules.review, ends); r.until == forever {
		return pinned
	}
	return timed
}

func (l *lru) protectedRoom() int64 {
	return l.capBytes/10*protectedTenths - l.bytes[timed] - l.bytes[pinned]
}

// trim takes the protection from the blocks that no longer have room for it.
func (l *lru) trim() {
	for l.protectedRoom() < 0 {
		l.demote()
	}
}

// unprotect takes the protection from one block, and reports false if none has any.
func (l *lru) unprotect() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.demote()
}

func (l *lru) demote() bool {
	e := cmp.Or(l.last(timed), l.last(pinned))
	if e != nil {
		l.move(e, e.purpose.queue())
	}
	return e != nil
}
