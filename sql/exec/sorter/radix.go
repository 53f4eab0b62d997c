package sorter

import (
	"math/bits"
	"slices"

	"github.com/cistern-db/cistern/sql/slab"
)

// fewEntries is how many are sorted faster by insertion than by another pass.
const fewEntries = 24

// Sort orders the rows that r holds.
func (r *Run) Sort() { r.radix(r.entries, slab.Make[entry](len(r.entries))) }

// radix sorts entries by the highest bits of their prefixes that differ, then
// each bucket by the next. Passes are stable and positions rise, so entries
// with equal keys need no sorting at all.
func (r *Run) radix(entries, spare []entry) {
	if len(entries) <= fewEntries {
		for i := 1; i < len(entries); i++ {
			for j := i; j > 0 && compare(r, &entries[j], r, &entries[j-1]) < 0; j-- {
				entries[j], entries[j-1] = entries[j-1], entries[j]
			}
		}
		return
	}
	var differ [2]uint64
	for i := range entries {
		differ[0] |= entries[i].prefix[0] ^ entries[0].prefix[0]
		differ[1] |= entries[i].prefix[1] ^ entries[0].prefix[1]
	}
	word := 0
	if differ[0] == 0 {
		word = 1
	}
	if differ[word] == 0 {
		if entries[0].keySize > prefixSize {
			slices.SortFunc(entries, func(a, b entry) int { return compare(r, &a, r, &b) })
		}
		return
	}
	shift := uint(max(bits.Len64(differ[word])-8, 0))
	var ends [256]int
	for i := range entries {
		ends[uint8(entries[i].prefix[word]>>shift)]++
	}
	start := 0
	for digit, n := range ends {
		ends[digit], start = start, start+n
	}
	for i := range entries {
		digit := uint8(entries[i].prefix[word] >> shift)
		spare[ends[digit]] = entries[i]
		ends[digit]++
	}
	copy(entries, spare[:len(entries)])
	start = 0
	for _, end := range ends {
		if end-start > 1 {
			r.radix(entries[start:end], spare)
		}
		start = end
	}
}
