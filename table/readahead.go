package table

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/table/segment"
)

// A repeated query must send no request to the store. Yet how far the workers get
// before a LIMIT stops them differs from run to run, and so does how much of a
// read-ahead lands before it is cancelled. Three rules keep that from showing:
//
//  1. A scan reads ahead only once it has needed bytes that were not on disk or, if nothing
//     stops it early, once its query has. A repeat finds its bytes there, so it never pushes the frontier on.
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
	// These are how far the read-ahead goes beyond the margin, if a LIMIT may stop the scan and if not.
	extraMorsels = 16
	wholeMorsels = 256
)

type readAhead struct {
	cold atomic.Bool // it has begun

	mu       sync.Mutex
	progress []progress // by morsel, once the scan is cold
}

type progress uint8

const (
	requested progress = iota + 1
	landed
	passed // its margin has landed
)

// start applies rule 3.
func (s *scan) start() {
	if s.req.Whole && s.query.cold.Load() {
		s.readAhead(s.ctx, 0)
		return
	}
	margin, _ := s.window(0, s.st.Disk.Ahead(s.purpose()))
	for i := range margin {
		m := &s.morsels[i]
		for c := range m.chunks {
			if !s.st.Memory.Has(m.file.chunkKey(c)) && !s.st.Disk.Has(m.file.part(c.Offset, c.Size)) {
				s.readAhead(s.ctx, 0)
				return
			}
		}
	}
}

// beforeRead applies rules 1 and 2 to a chunk that is not in memory. It returns the context to read it under.
func (s *scan) beforeRead(ctx context.Context, m *morsel, c *segment.Chunk) context.Context {
	if s.ahead.cold.Load() || !s.st.Disk.Has(m.file.part(c.Offset, c.Size)) {
		s.readAhead(ctx, int(m.index))
	}
	return disk.For(ctx, s.purpose())
}

// window returns where the margin and the read-ahead that begin at a morsel end.
// The blocks of the second take at most room, and those of the first half of that.
func (s *scan) window(from int, room int64) (margin, end int) {
	marginMorsels, extra := marginPerCore*runtime.GOMAXPROCS(0), extraMorsels
	if s.req.Whole && (s.ahead.cold.Load() || s.req.Foreseen > 0) {
		extra = wholeMorsels
	}
	var blocks blockCounter
	margin, end = from, from
	for own := 0; own < marginMorsels+extra && end < len(s.morsels); end++ {
		m := &s.morsels[end]
		if m.foreign {
			continue
		}
		for c := range m.chunks {
			blocks.add(m.file, c)
		}
		if own++; blocks.bytes > room {
			break
		}
		if blocks.bytes <= room/2 && own <= marginMorsels {
			margin = end + 1
		}
	}
	return margin, end
}

// blockCounter adds up what chunks take on disk. It sees that a block is shared only between neighbours.
type blockCounter struct {
	bytes      int64
	file       *file
	start, end int64 // of the last chunk's blocks
}

func (b *blockCounter) add(f *file, c *segment.Chunk) {
	const unit = disk.BlockSize
	start, end := c.Offset/unit*unit, min((c.Offset+c.Size+unit-1)/unit*unit, f.Size)
	if b.bytes += end - start; b.file == f {
		b.bytes -= max(0, min(end, b.end)-max(start, b.start))
	}
	b.file, b.start, b.end = f, start, end
}

// readAhead requests the window that begins at a morsel, and waits for its
// margin. It leaves errors to the read that needs the bytes, if there is one.
func (s *scan) readAhead(ctx context.Context, from int) {
	if from >= len(s.morsels) || len(s.behind(from, from+1, passed)) == 0 {
		return
	}
	s.ahead.cold.Store(true)
	s.weigh()
	s.query.miss()
	margin, end := s.window(from, s.st.Disk.Ahead(s.purpose()))
	s.st.Disk.Prefetch(disk.For(s.ctx, s.purpose()), s.advance(from, end, requested)...)
	waiting := s.behind(from, margin, landed)
	if s.st.Disk.Fetch(disk.For(ctx, s.purpose()), s.wanted(waiting)...) == nil {
		s.reach(waiting, landed)
		s.reach([]*morsel{&s.morsels[from]}, passed)
	}
}

// advance brings the morsels from from up to to to p, and returns what those that were behind it want.
func (s *scan) advance(from, to int, p progress) []disk.Range {
	morsels := s.behind(from, to, p)
	s.reach(morsels, p)
	return s.wanted(morsels)
}

// wanted returns those chunks of some morsels that are not in memory.
func (s *scan) wanted(morsels []*morsel) (ranges []disk.Range) {
	for _, m := range morsels {
		for c := range m.chunks {
			if !s.st.Memory.Has(m.file.chunkKey(c)) {
				ranges = append(ranges, m.file.part(c.Offset, c.Size))
			}
		}
	}
	return ranges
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

func (s *scan) reach(morsels []*morsel, p progress) {
	s.ahead.mu.Lock()
	defer s.ahead.mu.Unlock()
	for _, m := range morsels {
		s.ahead.progress[m.index] = max(s.ahead.progress[m.index], p)
	}
}
