package table

import (
	"context"
	"iter"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cistern-db/cistern/table/segment"
)

// A repeated query must send no request to the store. Yet how far the workers get
// before a LIMIT stops them differs from run to run, and so does how much of a
// read-ahead lands before it is cancelled. Three rules keep that from showing:
//
//  1. A scan reads ahead only once it has needed bytes that were not on disk. A
//     repeat finds its bytes there, so it never pushes the frontier on.
//  2. From then on, a morsel is not read until a margin of those after it are on
//     disk too, with all the scan's columns. A repeat whose workers get that much
//     further, or ask for a column that was skipped, still finds everything.
//  3. The margin at the start of a scan is always there before the first morsel is
//     opened, even if that morsel itself happened to be cached.
//
// What is fetched beyond the margin is only for speed, and no run depends on it.
// One case stays open: if other queries cached a table exactly up to where a LIMIT
// stops, a worker that overshoots may miss in a later run rather than the first.

const (
	// marginPerCore is the margin in morsels: one for each worker, and one for
	// each to run ahead by.
	marginPerCore = 2
	// extraMorsels is how far the read-ahead goes beyond the margin.
	extraMorsels = 16
	// The read-ahead stops short at maxAheadBytes, or at a share of the disk cache
	// so that it does not evict itself. The margin may take half of that.
	maxAheadBytes = 256 << 20
	cacheShare    = 4
)

type readAhead struct {
	cold atomic.Bool // a chunk was not on disk

	mu       sync.Mutex
	progress []progress // by morsel, once the scan is cold
}

type progress uint8

const (
	requested progress = iota + 1
	landed
)

// start applies rule 3.
func (s *scan) start() {
	margin, _ := s.window(0)
	for i := range margin {
		m := &s.morsels[i]
		for c := range m.chunks {
			if !s.st.Memory.Has(m.file.chunkKey(c)) && !s.st.Disk.Use(m.file.part(c.Offset, c.Size)) {
				s.ahead.cold.Store(true)
				s.readAhead(s.ctx, 0)
				return
			}
		}
	}
}

// beforeRead applies rules 1 and 2 to a chunk that is not in memory.
func (s *scan) beforeRead(ctx context.Context, m *morsel, c *segment.Chunk) {
	if s.ahead.cold.Load() || !s.st.Disk.Use(m.file.part(c.Offset, c.Size)) {
		s.ahead.cold.Store(true)
		s.readAhead(ctx, int(m.index))
	}
}

// window returns where the margin and the read-ahead that begin at a morsel end.
func (s *scan) window(from int) (margin, end int) {
	room := min(s.st.Disk.Stats().Cap/cacheShare, maxAheadBytes)
	marginMorsels := marginPerCore * runtime.GOMAXPROCS(0)
	margin, end = from, from
	for size := int64(0); end < min(from+marginMorsels+extraMorsels, len(s.morsels)); end++ {
		for c := range s.morsels[end].chunks {
			size += c.Size
		}
		if size > room {
			break
		}
		if size <= room/2 && end < from+marginMorsels {
			margin = end + 1
		}
	}
	return margin, end
}

// readAhead requests the window that begins at a morsel, and waits for its
// margin. It leaves errors to the read that needs the bytes, if there is one.
func (s *scan) readAhead(ctx context.Context, from int) {
	margin, end := s.window(from)
	for _, m := range s.behind(from, end, requested) {
		for off, n := range m.ranges() {
			s.st.Disk.Prefetch(s.ctx, m.file.object(), off, n)
		}
		s.reached(m, requested)
	}
	for _, m := range s.behind(from, margin, landed) {
		for off, n := range m.ranges() {
			if !s.st.Disk.Use(m.file.part(off, n)) && s.st.Disk.ReadAt(ctx, m.file.object(), make([]byte, n), off) != nil {
				return
			}
		}
		s.reached(m, landed)
	}
}

// behind returns the morsels from from up to to that have not reached p.
func (s *scan) behind(from, to int, p progress) (morsels []*morsel) {
	s.ahead.mu.Lock()
	defer s.ahead.mu.Unlock()
	if s.ahead.progress == nil {
		s.ahead.progress = make([]progress, len(s.morsels))
	}
	for i := from; i < to; i++ {
		if s.ahead.progress[i] < p {
			morsels = append(morsels, &s.morsels[i])
		}
	}
	return morsels
}

func (s *scan) reached(m *morsel, p progress) {
	s.ahead.mu.Lock()
	defer s.ahead.mu.Unlock()
	s.ahead.progress[m.index] = max(s.ahead.progress[m.index], p)
}

// ranges yields the offsets and sizes of m's chunks, with neighbours joined so
// that they make one request.
func (m *morsel) ranges() iter.Seq2[int64, int64] {
	return func(yield func(off, n int64) bool) {
		var off, n int64
		for c := range m.chunks {
			switch {
			case c.Offset == off+n:
				n += c.Size
			case n > 0 && !yield(off, n):
				return
			default:
				off, n = c.Offset, c.Size
			}
		}
		if n > 0 {
			yield(off, n)
		}
	}
}
