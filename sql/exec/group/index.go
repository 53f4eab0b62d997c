package group

import "math/bits"

// An index finds entries by hash, with linear probing. A slot holds the hash's
// top 32 bits above the entry's number plus one, so most misses never touch a
// key, and growing needs no key at all.
type index struct {
	slots []uint64
	shift uint // 64 less the bits of a position
	sink  uint64
}

const hashBits = 0xFFFFFFFF << 32

// reserve makes room for n entries in all, at most half full.
func (x *index) reserve(n int) {
	if 2*n <= len(x.slots) {
		return
	}
	old, width := x.slots, uint(bits.Len(uint(2*n-1)))
	x.slots, x.shift = make([]uint64, 1<<width), 64-width
	for _, slot := range old {
		if slot != 0 {
			at := x.home(slot)
			for x.slots[at] != 0 {
				at = x.next(at)
			}
			x.slots[at] = slot
		}
	}
}

func (x *index) home(hash uint64) uint64 { return hash >> (x.shift & 63) }
func (x *index) next(at uint64) uint64   { return (at + 1) & uint64(len(x.slots)-1) }

// touch loads each hash's slot. The loads are independent, so their cache
// misses overlap, which those of the probes that follow would not.
func (x *index) touch(hashes []uint64) {
	const cached = 1 << 15
	if len(x.slots) > cached {
		var sum uint64
		for _, h := range hashes {
			sum += x.slots[x.home(h)]
		}
		x.sink = sum
	}
}

func slotOf(hash uint64, entry int) uint64 { return hash&hashBits | uint64(entry+1) }

// entryOf returns the entry in a slot, and whether it may have this hash.
func entryOf(slot, hash uint64) (int, bool) { return int(uint32(slot)) - 1, (slot^hash)&hashBits == 0 }

func mix(hash, word uint64) uint64 {
	hi, lo := bits.Mul64(hash^word, 0x9E3779B97F4A7C15)
	return (hi ^ lo) * 0xD6E8FEB86659FD93
}
