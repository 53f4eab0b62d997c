package kernel

// FewGroups is the most groups that SumGroups and CountGroups take.
const FewGroups = 8

// Combine sets ids = ids*times + uint8(codes) + add, wrapping.
func Combine(ids []uint8, codes []int8, add, times uint8) {
	checkRows(len(ids), len(codes))
	for i, c := range codes {
		ids[i] = ids[i]*times + uint8(c) + add
	}
}

// Blank sets ids to 255 in the rows that are not in mask. A nil mask means all rows.
func Blank(ids []uint8, mask []uint64) {
	for i := range ids {
		ids[i] |= uint8(bit(live(mask, i))) - 1
	}
}

// Translate sets ids = table[ids] where ids < 16, and leaves the others, such as 255.
func Translate(ids []uint8, table *[16]uint8) {
	for i, id := range ids {
		if id < 16 {
			ids[i] = table[id]
		}
	}
}

// SumGroups adds each v to sums[id], wrapping, and skips rows with id >= len(sums).
// len(sums) is at most FewGroups.
func SumGroups(sums, v []int64, ids []uint8) {
	for i, id := range ids {
		if int(id) < len(sums) {
			sums[id] += v[i]
		}
	}
}

// CountGroups adds 1 to counts[id] for each row, and skips rows with id >= len(counts).
// len(counts) is at most FewGroups.
func CountGroups(counts []int64, ids []uint8) {
	for _, id := range ids {
		if int(id) < len(counts) {
			counts[id]++
		}
	}
}
