package table

import (
	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/sql/types"
)

// A query's scans run one after the other, and a cold one waits for the store twice or more: for
// footers, then for chunks. So at its first miss a query opens them all at once, as foreseen scans,
// which only fetch. What a LIMIT or a dynamic filter may yet skip is fetched only if it is little.
const gambleBytes = 8 << 20

// skippable reports whether a scan may come to read only some of n pieces, which have the given statistics.
func (s *scan) skippable(n int, statsOf func(i int, into []types.Stats) []types.Stats) bool {
	if !s.req.Whole {
		return true
	}
	// A filter tells two pieces apart only if their values do not overlap.
	stats, common := make([]types.Stats, len(s.columns)), make([]types.Stats, len(s.columns))
	for _, at := range s.req.Dynamic {
		common[at] = unknownStats(0)
	}
	for i := 0; i < n && len(s.req.Dynamic) > 0; i++ {
		stats = statsOf(i, stats)
		for _, at := range s.req.Dynamic {
			c, of := &common[at], stats[at]
			if !of.Min.Null && (c.Min.Null || of.Min.Compare(c.Min) > 0) {
				c.Min = of.Min
			}
			if !of.Max.Null && (c.Max.Null || of.Max.Compare(c.Max) < 0) {
				c.Max = of.Max
			}
			if !c.Min.Null && !c.Max.Null && c.Min.Compare(c.Max) > 0 {
				return true
			}
		}
	}
	return false
}

// wantsFooters is for a foreseen scan.
func (s *scan) wantsFooters(files []file) bool {
	var size int64
	for i := range files {
		size += min(files[i].Size, disk.BlockSize)
	}
	return size <= gambleBytes || size <= s.budget() &&
		!s.skippable(len(files), func(i int, into []types.Stats) []types.Stats { return s.segmentStats(into, files[i].Segment) })
}

// budget is a foreseen scan's part of the read-ahead.
func (s *scan) budget() int64 { return s.st.Disk.Ahead(disk.Query) / int64(s.req.Foreseen) }

// foresee asks for the first chunks.
func (s *scan) foresee() {
	if s.weigh(); s.purpose() != disk.Query {
		return // it would evict what the running scan has asked for
	}
	if s.skippable(len(s.morsels), func(i int, into []types.Stats) []types.Stats { return s.morsels[i].stats(into) }) &&
		(!s.req.Whole || s.st.Disk.Cost(s.parts, gambleBytes) > gambleBytes) {
		return
	}
	_, end := s.window(0, s.budget())
	s.st.Disk.Prefetch(s.ctx, s.advance(0, end, requested)...)
}
