// Package keyset tests 64-bit words for membership, a batch at a time, and turns
// keys into such words. Joins and the filters that they give to scans share it.
package keyset

import (
	"context"
	"iter"
	"math/bits"
	"math/rand/v2"

	"github.com/cistern-db/cistern/sql/kernel"
	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/vector"
)

// Allowance is the bits that a Set may take however few its members are.
type Allowance uint64

// The allowances. Nobody sets memory aside for one, so sets that come in numbers are Tight.
const (
	Tight Allowance = 1 << 15
	Roomy Allowance = 1 << 23
)

// A range gets a bit for each value if that takes at most the allowance and
// denseBits for each member. Otherwise each member gets hashedBits or up to twice that.
const (
	denseBits  = 128
	hashedBits = 16
)

// Set is a bitmap with a place for each word. In an exact Set the place is the
// word's offset from the least one. Otherwise it is a hash of the word, so that
// about one in twenty words shares its place with a member.
//
// Counting the bits before a place numbers the taken places densely, so a Set is
// also the directory of a hash table, small enough to stay in the CPU's cache.
type Set struct {
	lo     int64
	places uint64
	seed   uint64
	shift  uint          // 0 if exact
	bits   vector.Bitmap // with a clear bit after the last place
	ranks  []int32       // the bits set before each word
	count  int
}

// Scratch is one goroutine's memory for calls on any Set.
type Scratch struct {
	words []int64
	rows  []int32
}

// Build returns the set of the rows that mask selects in words, which is narrow.
// None of them may be NULL.
func Build(ctx context.Context, crew Crew, words *vector.Vector, mask vector.Bitmap, free Allowance) (*Set, error) {
	members := mask.Count(words.Len)
	if crew.Divided { // a node's part of the keys spans their whole range, and is probed as all of them would be
		free += Allowance(denseBits * members)
	}
	s := New(words.Lo, words.Hi, members, free)
	// Each part fills a bitmap of its own, which costs less than atomic writes.
	own := make([]vector.Bitmap, crew.Parts(members, 2*members/len(s.bits)))
	err := crew.Blocks(ctx, words.Len, mask, len(own), func(part int) func(*Block) {
		var scratch Scratch
		if own[part] = s.bits; part > 0 {
			own[part] = slab.Make[uint64](len(s.bits))
		}
		return func(b *Block) { fill(own[part], s.locate(&scratch, b.Of(words)[0], b.Rows())) }
	})
	if err != nil {
		return nil, err
	}
	for _, other := range own[1:] {
		s.bits.Or(other)
	}
	s.Seal()
	return s, nil
}

// New returns an empty Set for up to so many members from lo to hi. Add them, and Seal it.
func New(lo, hi int64, members int, free Allowance) *Set {
	s := &Set{lo: lo, places: uint64(hi-lo) + 1}
	if s.places-1 >= uint64(free)+denseBits*uint64(members) {
		least := 15
		if free >= Roomy { // it filters scans, so fewer false matches are worth filling the first cache
			least = 17
		}
		width := uint(max(least, bits.Len(uint(members*hashedBits))))
		s = &Set{places: 1 << width, shift: 64 - width, seed: rand.Uint64()}
	}
	s.bits = slab.Make[uint64](int(s.places/64) + 1)
	return s
}

// Add takes every row of a batch's column.
func (s *Set) Add(scratch *Scratch, words *vector.Vector) {
	fill(s.bits, s.locate(scratch, words, vector.Ascending(words.Len)))
}

// Members yields those of an exact Set in rising order, a batch at a time. It reuses the slice.
func (s *Set) Members() iter.Seq[[]int64] {
	return func(yield func([]int64) bool) {
		members := make([]int64, 0, min(s.count, vector.BatchRows+64))
		for i, word := range s.bits {
			for first := s.lo + 64*int64(i); word != 0; word &= word - 1 {
				members = append(members, first+int64(bits.TrailingZeros64(word)))
			}
			if len(members) >= vector.BatchRows || i == len(s.bits)-1 {
				if !yield(members) {
					return
				}
				members = members[:0]
			}
		}
	}
}

// Seal follows the last Add.
func (s *Set) Seal() {
	s.ranks = slab.Make[int32](len(s.bits))
	count := 0
	for i, word := range s.bits {
		s.ranks[i] = int32(count)
		count += bits.OnesCount64(word)
	}
	s.count = count
}

func fill(set vector.Bitmap, places []int64) {
	for _, at := range places {
		set[at>>6] |= 1 << (at & 63)
	}
}

// Exact reports whether no two words share a place.
func (s *Set) Exact() bool { return s.shift == 0 }

// Full reports whether the members are a whole range.
func (s *Set) Full() bool { return s.Exact() && uint64(s.count) == s.places }

// Len returns the number of places that are taken.
func (s *Set) Len() int { return s.count }

// Size returns the bytes that s holds.
func (s *Set) Size() int { return 12 * len(s.bits) }

// locate returns the place of each of the given rows.
func (s *Set) locate(scratch *Scratch, words *vector.Vector, rows []int32) []int64 {
	scratch.words = vector.Resize(scratch.words, len(rows))
	places := scratch.words
	if len(rows) == words.Len || words.Const {
		words.IntsPlus(places, -s.lo)
	} else {
		moved := *words
		if moved.Layout != vector.Int64 {
			moved.Base -= s.lo
		}
		if vector.GatherInts(places, &moved, rows); moved.Layout == vector.Int64 {
			kernel.Widen(places, places, -s.lo)
		}
	}
	if seed, shift := s.seed, s.shift&63; !s.Exact() {
		for k, word := range places {
			places[k] = int64(Mix(seed, uint64(word)) >> shift)
		}
	}
	return places
}

// Keep narrows mask to the rows of words whose place is taken. It ignores NULLs.
func (s *Set) Keep(scratch *Scratch, mask vector.Bitmap, words *vector.Vector) {
	if s.Full() && words.Lo >= s.lo && uint64(words.Hi-s.lo) < s.places {
		return
	}
	if mask.Count(words.Len) > words.Len/4 {
		kernel.Member(mask, s.locate(scratch, words, vector.Ascending(words.Len)), s.bits, s.places)
		return
	}
	rows, set, end := mask.List(&scratch.rows, words.Len), s.bits, s.places
	for k, place := range s.locate(scratch, words, rows) {
		at, row := min(uint64(place), end), rows[k]
		mask[row>>6] &^= (^set[at>>6] >> (at & 63) & 1) << (row & 63)
	}
}

// Rank writes, for rising rows that Keep kept, how many taken places lie before theirs.
func (s *Set) Rank(scratch *Scratch, dst []int32, words *vector.Vector, rows []int32) {
	places := s.locate(scratch, words, rows)
	dst = dst[:len(places)]
	if s.Full() {
		for k, at := range places {
			dst[k] = int32(at)
		}
		return
	}
	set, ranks := s.bits, s.ranks[:len(s.bits)]
	for k, at := range places {
		dst[k] = ranks[at>>6] + int32(bits.OnesCount64(set[at>>6]&(1<<(at&63)-1)))
	}
}

// MayMeet reports whether a member may lie from lo to hi.
func (s *Set) MayMeet(lo, hi int64) bool {
	if !s.Exact() {
		return true
	}
	before := func(at uint64) int { return int(s.ranks[at>>6]) + bits.OnesCount64(s.bits[at>>6]&(1<<(at&63)-1)) }
	lo, hi = max(lo, s.lo), min(hi, s.lo+int64(s.places-1))
	return lo <= hi && before(uint64(hi-s.lo)+1) > before(uint64(lo-s.lo))
}
