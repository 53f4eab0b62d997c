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
	// radixBytes is how much of a key is sorted by radix, which recurses for each byte.
	radixBytes = 256
)

// sort orders r's entries. If ctx ends first, they are lost.
func (r *rows) sort(ctx context.Context) error {
	s := sorting{rows: r, ctx: ctx, spare: slab.Make[entry](len(r.entries))}
	s.radix(r.entries, 0)
	return s.err
}

type sorting struct {
	*rows
	ctx   context.Context
	err   error
	work  int
	spare []entry
}

// goesOn counts work, and reports whether the sort is still wanted.
func (s *sorting) goesOn(work int) bool {
	if s.work += work; s.work >= stride {
		s.work, s.err = 0, fair.Pause(s.ctx)
	}
	return s.err == nil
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
// each bucket by the next. Passes are stable and positions rise, so entries
// with equal keys need no sorting at all. The prefixes start at depth in the keys.
func (s *sorting) radix(entries []entry, depth int) {
	if len(entries) <= fewEntries {
		if len(entries) > 1 && entries[0].keySize > prefixSize && entries[0].prefix[0] == entries[1].prefix[0] {
			s.touch(entries)
		}
		for i := 1; i < len(entries); i++ {
			for j := i; j > 0 && compare(s.rows, &entries[j], s.rows, &entries[j-1]) < 0; j-- {
				entries[j], entries[j-1] = entries[j-1], entries[j]
			}
		}
		s.goesOn(len(entries))
		return
	}
	var differ [2]uint64
	first := entries[0].prefix
	s.each(entries, func(some []entry) {
		var high, low uint64
		for i := range some {
			high, low = high|(some[i].prefix[0]^first[0]), low|(some[i].prefix[1]^first[1])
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
	}
}

func (s *sorting) distribute(entries []entry, word int, differ uint64, depth int) {
	shift := uint(max(bits.Len64(differ)-8, 0)) & 63
	var ends [256]int
	s.each(entries, func(some []entry) {
		for i := range some {
			ends[uint8(some[i].prefix[word&1]>>shift)]++
		}
	})
	start := 0
	for digit, n := range ends {
		ends[digit], start = start, start+n
	}
	spare := s.spare
	s.each(entries, func(some []entry) {
		for i := range some {
			digit := uint8(some[i].prefix[word&1] >> shift)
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
			return compare(s.rows, &a, s.rows, &b)
		})
		return
	}
	shared := entries[0].prefix
	s.each(entries, func(some []entry) {
		for i := range some {
			some[i].prefix = prefixOf(s.key(&some[i])[depth:])
		}
	})
	s.radix(entries, depth)
	s.each(entries, func(some []entry) {
		for i := range some {
			some[i].prefix = shared
		}
	})
}
