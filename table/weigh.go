package table

import (
	"context"
	"encoding/binary"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/cache/memory"
	"github.com/cistern-db/cistern/cache/usage"
)

// weight says whether a scan is large for each tier: it would take more than half, and no recent
// query has made it. What a large scan brings does not push out the rest. A scan is weighed
// only when it misses, so one that finds everything pays nothing, and counts as any other use.
type weight struct {
	once         sync.Once
	disk, memory atomic.Bool
}

// signature is the same for scans of the same columns of a table.
func (s *scan) signature() uint64 {
	ids := make([]byte, 0, 4*len(s.columns))
	for _, c := range s.columns {
		ids = binary.LittleEndian.AppendUint32(ids, uint32(c.ID))
	}
	return xxh3.HashSeed(ids, s.req.Table)
}

func (s *scan) purpose() disk.Purpose {
	if s.large.disk.Load() {
		return disk.LargeScan
	}
	return disk.Query
}

// weigh decides for the disk tier. A scan that cannot fit is large however often it comes.
func (s *scan) weigh() {
	s.large.once.Do(func() {
		room, q := s.st.Disk.Room(), s.query
		cost := s.st.Disk.Cost(s.parts, room)
		total := q.take(s.signature(), min(cost, room))
		s.large.disk.Store(cost > room || total > room/2 && !q.log.Repeats(s.signature(), int64(q.began)))
	})
}

// footerPurpose comes before a scan can be weighed, so it takes the whole segments for its size.
func (s *scan) footerPurpose(files []file) disk.Purpose {
	room := s.st.Disk.Room() / 2
	for i := range files {
		if room -= files[i].Size; room < 0 {
			return disk.LargeScan
		}
	}
	return disk.Query
}

// decoded decides for the memory tier, by the size of one chunk.
func (s *scan) decoded(bytes int) {
	chunks := len(s.morsels) * len(s.columns) / max(1, len(s.st.Share.Nodes))
	if !s.large.memory.Load() && int64(bytes)*int64(chunks) > s.st.Memory.Stats().Cap/2 {
		s.large.memory.Store(!s.query.log.Repeats(^s.signature(), int64(s.query.began)))
	}
}

func (s *scan) forMemory(ctx context.Context) context.Context {
	if s.large.memory.Load() {
		return memory.Passing(ctx)
	}
	return ctx
}

// used counts a read, and tells the disk tier of it even if memory answered. Otherwise the
// hottest bytes would be the first to leave the disk, and be missed after a restart.
// Those that have left already come back, unless the scan is large.
func (s *scan) used(r disk.Range, inMemory bool) {
	onDisk, missed := s.st.Disk.Use(r, s.purpose())
	switch {
	case missed > s.query.began || !onDisk && !inMemory:
		s.query.log.Read(usage.Store)
	case inMemory:
		s.query.log.Read(usage.Memory)
	default:
		s.query.log.Read(usage.Disk)
	}
	if !onDisk {
		if s.weigh(); s.purpose() == disk.Query {
			s.st.Disk.Refill(r)
		}
	}
}

// parts yields all that the scan may read.
func (s *scan) parts(yield func(disk.Range) bool) {
	for i := range s.files {
		if f := &s.files[i]; f.Held == nil && !yield(f.footerPart()) {
			return
		}
	}
	for i := range s.morsels {
		m := &s.morsels[i]
		for c := range m.chunks {
			if !yield(m.file.part(c.Offset, c.Size)) {
				return
			}
		}
	}
}
