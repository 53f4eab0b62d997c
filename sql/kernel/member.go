package kernel

// Member keeps in mask the rows whose place is a bit that is set. A place from
// end on, or below 0, is not: set must have a clear bit at end.
func Member(mask []uint64, places []int64, set []uint64, end uint64) {
	checkMask(mask, len(places))
	if end/block >= uint64(len(set)) {
		panic("kernel: set is too short")
	}
	for n, limit := span(len(places)), int64(end); n > 0; n = span(len(places)) {
		memberBlocks(uint8(level), laneOf[int64](), n, &mask[0], &places[0], &set[0], raw(&limit), 0)
		mask, places = mask[n/block:], places[n:]
	}
	for w, m := range mask[:words(len(places))] {
		if m != 0 {
			places := blockOf(places, w)
			mask[w] = keep(m, memberWord(places, set, end), len(places))
		}
	}
}

func memberWord(places []int64, set []uint64, end uint64) (hits uint64) {
	for _, place := range places {
		at := min(uint64(place), end)
		hits = hits*2 + set[at/block]>>(at%block)&1
	}
	return hits
}
