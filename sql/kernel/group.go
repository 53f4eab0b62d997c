package kernel

// FewGroups is the most groups that SumGroups and CountGroups take.
const FewGroups = 8

// Combine sets ids = ids*times + uint8(codes) + add, wrapping.
func Combine(ids []uint8, codes []int8, add, times uint8) {
	checkRows(len(ids), len(codes))
	for n := span(len(ids)); n > 0; n = span(len(ids)) {
		combineBlocks(uint8(level), laneOf[int8](), n, &ids[0], raw(&codes[0]), &add, &times)
		ids, codes = ids[n:], codes[n:]
	}
	for i, c := range codes[:len(ids)] {
		ids[i] = ids[i]*times + uint8(c) + add
	}
}

// Blank sets ids to 255 in the rows that are not in mask. A nil mask means all rows.
func Blank(ids []uint8, mask []uint64) {
	if mask == nil {
		return
	}
	checkMask(mask, len(ids))
	for n := span(len(ids)); n > 0; n = span(len(ids)) {
		blankBlocks(uint8(level), laneOf[int8](), n, &ids[0], &mask[0])
		ids, mask = ids[n:], mask[n/block:]
	}
	for w, m := range mask[:words(len(ids))] {
		ids := blockOf(ids, w)
		for m = ^m & first(len(ids)); m != 0; m &= m - 1 {
			ids[lowest(m)] = 255
		}
	}
}

// Translate sets ids = table[ids] where ids < 16, and leaves the others, such as 255.
func Translate(ids []uint8, table *[16]uint8) {
	for n := span(len(ids)); n > 0; n = span(len(ids)) {
		translateBlocks(uint8(level), laneOf[int8](), n, &ids[0], &table[0])
		ids = ids[n:]
	}
	if len(ids) == 0 {
		return
	}
	whole := identity
	copy(whole[:], table[:])
	for i, id := range ids {
		ids[i] = whole[id]
	}
}

var identity = func() (table [256]uint8) {
	for i := range table {
		table[i] = uint8(i)
	}
	return table
}()

// SumGroups adds each v to sums[id], wrapping, and skips rows with id >= len(sums).
// len(sums) is at most FewGroups. int8 and int16 rows are several times faster
// than wider ones, so do not widen them first.
func SumGroups[T Int](sums []int64, v []T, ids []uint8) {
	checkRows(len(v), len(ids))
	checkGroups(sums)
	if len(sums) == 0 {
		return
	}
	for n := span(len(ids)); n > 0; n = span(len(ids)) {
		sumGroupsBlocks(uint8(level), laneOf[T](), n, uint8(len(sums)), &sums[0], &ids[0], raw(&v[0]))
		v, ids = v[n:], ids[n:]
	}
	if len(ids) == 0 {
		return
	}
	var t tally
	for ; len(ids) >= 4 && len(v) >= 4; v, ids = v[4:], ids[4:] {
		t[0][ids[0]] += int64(v[0])
		t[1][ids[1]] += int64(v[1])
		t[2][ids[2]] += int64(v[2])
		t[3][ids[3]] += int64(v[3])
	}
	for i, id := range ids {
		t[0][id] += int64(v[i])
	}
	t.addTo(sums)
}

// CountGroups adds 1 to counts[id] for each row, and skips rows with id >= len(counts).
// len(counts) is at most FewGroups.
func CountGroups(counts []int64, ids []uint8) {
	checkGroups(counts)
	if len(counts) == 0 {
		return
	}
	for n := span(len(ids)); n > 0; n = span(len(ids)) {
		countGroupsBlocks(uint8(level), laneOf[int8](), n, uint8(len(counts)), &counts[0], &ids[0])
		ids = ids[n:]
	}
	if len(ids) == 0 {
		return
	}
	var t tally
	for ; len(ids) >= 4; ids = ids[4:] {
		t[0][ids[0]]++
		t[1][ids[1]]++
		t[2][ids[2]]++
		t[3][ids[3]]++
	}
	for _, id := range ids {
		t[0][id]++
	}
	t.addTo(counts)
}

func checkGroups(out []int64) {
	if len(out) > FewGroups {
		panic("kernel: too many groups")
	}
}

// A tally has a slot for every id, so that no row needs a test. Neighbouring
// rows use different copies, so that a run of one group does not wait on its own
// stores. The padding keeps copies from lying 4 KiB apart, where they would alias.
type tally [4][256 + FewGroups]int64

func (t *tally) addTo(out []int64) {
	for g := range out {
		out[g] += t[0][g] + t[1][g] + t[2][g] + t[3][g]
	}
}
