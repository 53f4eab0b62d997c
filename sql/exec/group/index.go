package group

import (
	"math/bits"

	"github.com/cistern-db/cistern/sql/slab"
)

// An index finds entries by hash, with linear probing. A slot holds the hash's
// top 32 bits above the entry's number plus one, so most misses never touch a
// key, and growing needs no key at all.
type index struct {
	slots   []uint64
	shift   uint   // 64 less the bits of a position
	entries int    // those below this number have a slot
	ignored uint64 // bits of a hash
	sink    uint64 // keeps loads from being optimised away
}

const hashBits = 0xFFFFFFFF << 32

func (x *index) empty() {
	if x.entries > 0 {
		clear(x.slots)
		x.entries = 0
	}
}

// reserve makes room for n entries in all, at most half full.
func (x *index) reserve(n int) {
	if 2*n <= len(x.slots) {
		return
	}
	old, width := x.slots, uint(bits.Len(uint(2*n-1)))
	x.slots, x.shift = slab.Make[uint64](1<<width), 64-width
	for _, slot := range old {
		if slot != 0 {
			x.place(slot)
		}
	}
}

func (x *index) place(slot uint64) {
	at := x.home(slot)
	for x.slots[at] != 0 {
		at = x.next(at)
	}
	x.slots[at] = slot
}

// insert gives the next entry a slot.
func (x *index) insert(hash uint64) {
	x.place(slotOf(hash&^x.ignored, x.entries))
	x.entries++
}

func (x *index) home(hash uint64) uint64 { return hash >> (x.shift & 63) }
func (x *index) next(at uint64) uint64   { return (at + 1) & uint64(len(x.slots)-1) }

// touch loads each hash's slot, if there are too many slots to be in the CPU's
// cache. These loads are independent, so their cache misses overlap, which those
// of the probes that follow would not.
func (x *index) touch(hashes []uint64) {
	const cached = 1 << 15
	if len(x.slots) <= cached {
		return
	}
	slots, shift, sink := x.slots, x.shift&63, uint64(0)
	for _, hash := range hashes {
		sink += slots[hash>>shift]
	}
	x.sink = sink
}

func slotOf(hash uint64, entry int) uint64 { return hash&hashBits | uint64(entry+1) }

// entryOf returns the entry in a slot, and whether it may have this hash.
func entryOf(slot, hash uint64) (int, bool) { return int(uint32(slot)) - 1, (slot^hash)&hashBits == 0 }

func mix(hash, word uint64) uint64 {
	hi, lo := bits.Mul64(hash^word, 0x9E3779B97F4A7C15)
	return (hi ^ lo) * 0xD6E8FEB86659FD93
}
