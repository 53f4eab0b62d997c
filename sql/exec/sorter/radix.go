package sorter

import (
	"context"
	"math/bits"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/slab"
)

const (
	// fewEntries is how many are sorted faster by insertion than by another pass.
	fewEntries = 24
	// stride is how many entries are handled between pauses.
	stride = 1 << 13
	// A pass splits by up to digitBits, if its entries are few enough to stay in the cache.
	digitBits     = 11
	cachedEntries = 1 << 16
	// radixBytes is how much of a key is sorted by radix, which recurses for each byte.
	radixBytes = 256
)

// A pacer pauses a loop now and then.
type pacer struct {
	ctx  context.Context
	err  error
	work int
}

// goesOn counts work, and reports whether the sort is still wanted.
func (p *pacer) goesOn(work int) bool {
	if p.work += work; p.work >= stride {
		p.pause()
	}
	return p.err == nil
}

//go:noinline
func (p *pacer) pause() { p.work, p.err = 0, fair.Pause(p.ctx) }

type sorting struct {
	rows
	pacer
	spare []entry
}

// sort orders the entries. If the context ends first, they are lost.
func (s *sorting) sort() error {
	s.spare = slab.Grow(s.spare[:0], len(s.entries))[:len(s.entries)]
	s.radix(s.entries, 0)
	return s.err
}

// each calls pass for entries, a stride at a time.
func (s *sorting) each(entries []entry, pass func([]entry)) {
	for some := range slices.Chunk(entries, stride) {
		if !s.goesOn(len(some)) {
			return
		}
		pass(some)
	}
}

// radix sorts entries by the highest bits of their prefixes that differ, then
// each bucket by the next. Passes are stable, so entries with equal keys
// often need no sorting by position. The prefixes start at depth in the keys.
func (s *sorting) radix(entries []entry, depth int) {
	if len(entries) <= fewEntries {
		if len(entries) > 1 && entries[0].keySize > prefixSize && entries[0].words[0] == entries[1].words[0] {
			s.touch(entries)
		}
		for i := 1; i < len(entries); i++ {
			for j := i; j > 0 && compare(&s.rows, &entries[j], &s.rows, &entries[j-1]) < 0; j-- {
				entries[j], entries[j-1] = entries[j-1], entries[j]
			}
		}
		s.goesOn(len(entries))
		return
	}
	var differ [2]uint64
	first := entries[0].words
	s.each(entries, func(some []entry) {
		var high, low uint64
		for i := range some {
			high, low = high|(some[i].words[0]^first[0]), low|(some[i].words[1]^first[1])
		}
		differ = [2]uint64{differ[0] | high, differ[1] | low}
	})
	switch {
	case s.err != nil:
	case differ[0] != 0:
		s.distribute(entries, 0, differ[0], depth)
	case differ[1] != 0:
		s.distribute(entries, 1, differ[1], depth)
	case int(entries[0].keySize) > depth+prefixSize:
		s.deepen(entries, depth+prefixSize)
	default:
		s.breakTies(entries, depth)
	}
}

// breakTies sorts entries with equal keys.
func (s *sorting) breakTies(entries []entry, depth int) {
	first := entries[0].words[positionWord]
	differ, last, rising := uint64(0), first, true
	s.each(entries, func(some []entry) {
		for i := range some {
			position := some[i].words[positionWord]
			differ, last, rising = differ|(position^first), position, rising && position >= last
		}
	})
	if !rising {
		s.distribute(entries, positionWord, differ, depth)
	}
}

func (s *sorting) distribute(entries []entry, word int, differ uint64, depth int) {
	// About as many buckets as entries leave little for insertion to do.
	var digits [1 << digitBits]int32
	width := min(bits.Len(uint(len(entries))), digitBits)
	if len(entries) > cachedEntries {
		width = 8
	}
	ends, shift, mask := digits[:1<<width], uint(max(bits.Len64(differ)-width, 0))&63, uint64(1)<<width-1
	s.each(entries, func(some []entry) {
		for i := range some {
			ends[some[i].words[word]>>shift&mask]++
		}
	})
	start := int32(0)
	for digit, n := range ends {
		ends[digit], start = start, start+n
	}
	spare := s.spare
	s.each(entries, func(some []entry) {
		for i := range some {
			digit := some[i].words[word] >> shift & mask
			spare[ends[digit]] = some[i]
			ends[digit]++
		}
	})
	s.each(entries, func(some []entry) { spare = spare[copy(some, spare):] })
	start = 0
	for _, end := range ends {
		if end-start > 1 && s.err == nil {
			s.radix(entries[start:end], depth)
		}
		start = end
	}
}

// deepen sorts entries whose keys agree up to depth, and go on. No key is a
// prefix of another, so if one of them goes on, all do.
func (s *sorting) deepen(entries []entry, depth int) {
	if depth >= radixBytes {
		slices.SortFunc(entries, func(a, b entry) int {
			if !s.goesOn(1) {
				return 0
			}
			return compare(&s.rows, &a, &s.rows, &b)
		})
		return
	}
	shared := entries[0].words
	s.each(entries, func(some []entry) {
		for i := range some {
			some[i].setPrefix(s.key(&some[i])[depth:])
		}
	})
	s.radix(entries, depth)
	s.each(entries, func(some []entry) {
		for i := range some {
			some[i].words[0], some[i].words[1] = shared[0], shared[1]
		}
	})
}
