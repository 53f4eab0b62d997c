package group

import (
	"bytes"
	"math/rand/v2"

	"github.com/zeebo/xxh3"

	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/vector"
)

// Seeds are random so that no stored data collides on purpose.
var textSeed, wordSeed, partSeed = rand.Uint64(), rand.Uint64(), rand.Uint64()

// texts numbers the distinct values of one text key, NULL among them.
type texts struct {
	index
	data   []byte
	ends   []int    // of each entry in data, after a leading 0
	hashes []uint64 // of each entry
	// The entries for NULL and for empty text, or -1.
	null, blank int32

	frozen *vector.Vector // all entries, in the memory of data

	dict                   *vector.Vector
	known                  []int32 // for each entry of dict, its number plus one
	pending, missed, found []int32
	staged                 []uint64
	codes                  []int64
	numbers                vector.Builder // of the rows being looked up
}

func newTexts() *texts { return &texts{ends: []int{0}, null: -1, blank: -1} }

func (t *texts) reset() {
	if t.empty(); t.frozen != nil {
		t.data, t.frozen = nil, nil
	}
	t.data, t.ends, t.hashes, t.null, t.blank, t.dict = t.data[:0], t.ends[:1], t.hashes[:0], -1, -1, nil
}

func (t *texts) size() int64 {
	return slab.Size(t.slots) + slab.Size(t.data) + slab.Size(t.ends) + slab.Size(t.hashes) + slab.Size(t.known)
}

func (t *texts) len() int              { return len(t.hashes) }
func (t *texts) text(entry int) []byte { return t.data[t.ends[entry]:t.ends[entry+1]] }

func hashText(text []byte) uint64 { return xxh3.HashSeed(text, textSeed) }

// number writes the entry of each of the given rows of v to entries.
func (t *texts) number(entries []int32, v *vector.Vector, rows []int32) {
	switch entries = entries[:len(rows)]; {
	case v.Const && len(rows) > 1:
		t.number(entries, v, rows[:1])
		for k := range entries {
			entries[k] = entries[0]
		}
		return
	case v.Dict != nil:
		t.numberCodes(entries, v, rows)
	case v.Const:
		t.internAll(entries, v, vector.Ascending(1))
	default:
		t.internAll(entries, v, rows)
	}
	for k := 0; k < len(rows) && v.Valid != nil; k++ {
		if v.IsNull(int(rows[k])) {
			entries[k] = t.nullEntry()
		}
	}
}

// internAll is number for plain text, but leaves out NULLs. Each step runs over
// all rows before the next, so that its cache misses overlap.
func (t *texts) internAll(entries []int32, v *vector.Vector, rows []int32) {
	t.reserve(t.len() + len(rows))
	offsets, data := v.Offsets, v.Data
	// Empty text is often the commonest value by far, and needs no search.
	pending, n, empties := vector.Resize(t.pending, len(rows)), 0, 0
	for k, row := range rows {
		present := int32(1)
		if v.Valid != nil {
			present = int32(v.Valid[row>>6] >> (row & 63) & 1)
		}
		filled := int32(uint32(offsets[row]-offsets[row+1]) >> 31)
		pending[n], entries[k] = int32(k), t.blank
		n, empties = n+int(present&filled), empties+int(present&^filled)
	}
	t.pending, t.staged = pending[:n], vector.Resize(t.staged, n)
	if empties > 0 && t.blank < 0 {
		t.blankEntry()
		t.internAll(entries, v, rows)
		return
	}
	if len(data) > cachedBytes {
		sink := byte(0)
		for _, k := range t.pending {
			sink += data[offsets[rows[k]]] + data[offsets[rows[k]+1]-1]
		}
		t.sink = uint64(sink)
	}
	for i, k := range t.pending {
		t.staged[i] = hashText(data[offsets[rows[k]]:offsets[rows[k]+1]])
	}
	t.touch(t.staged)
	t.touchTexts(t.staged)
	for i, k := range t.pending {
		entries[k] = t.intern(data[offsets[rows[k]]:offsets[rows[k]+1]], t.staged[i])
	}
}

// cachedBytes is how much text is taken to lie in the CPU's cache.
const cachedBytes = 256 << 10

// touchTexts loads the text that each hash will first be compared with.
func (t *texts) touchTexts(hashes []uint64) {
	if len(t.data) <= cachedBytes {
		return
	}
	sink, last := byte(0), len(t.data)-1
	for _, hash := range hashes {
		entry, ok := entryOf(t.slots[t.home(hash)], hash)
		if !ok { // compiles to no branch
			entry = 0
		}
		sink += t.data[min(t.ends[max(entry, 0)], last)]
	}
	t.sink = uint64(sink)
}

// append is number for Table.Append.
func (t *texts) append(entries []int32, v *vector.Vector, rows []int32) {
	if v.Dict != nil || v.Const {
		t.number(entries, v, rows)
		return
	}
	for k, row := range rows {
		if v.IsNull(int(row)) {
			entries[k] = t.nullEntry()
			continue
		}
		text := v.Text(int(row))
		if len(text) == 0 {
			entries[k] = t.blankEntry()
			continue
		}
		hash, last := hashText(text), t.len()-1
		if last >= 0 && t.hashes[last] == hash && bytes.Equal(t.text(last), text) {
			entries[k] = int32(last)
		} else {
			entries[k] = t.add(text, hash)
		}
	}
}

// numberCodes is internAll for a dictionary, whose every text is searched for once.
func (t *texts) numberCodes(entries []int32, v *vector.Vector, rows []int32) {
	if v.Dict != t.dict {
		t.dict, t.known = v.Dict, vector.Resize(t.known, v.Dict.Len)
		clear(t.known)
	}
	t.codes = vector.Resize(t.codes, len(rows))
	readInts(t.codes, v, rows)
	known, unknown := t.known, int32(0)
	for k, code := range t.codes {
		entries[k] = known[code] - 1
		unknown |= entries[k]
	}
	if unknown >= 0 {
		return
	}
	t.missed = t.missed[:0]
	for k, code := range t.codes {
		if known[code] == 0 && !v.IsNull(int(rows[k])) {
			known[code], t.missed = -1, append(t.missed, int32(code))
		}
	}
	if len(t.missed) == 0 {
		return
	}
	t.found = vector.Resize(t.found, len(t.missed))
	t.internAll(t.found, v.Dict, t.missed)
	for i, code := range t.missed {
		known[code] = t.found[i] + 1
	}
	for k, code := range t.codes {
		entries[k] = known[code] - 1
	}
}

func (t *texts) blankEntry() int32 {
	if t.blank < 0 {
		t.blank = t.add(nil, 1)
	}
	return t.blank
}

func (t *texts) nullEntry() int32 {
	if t.null < 0 {
		t.null = t.add(nil, 0)
	}
	return t.null
}

// intern takes text that is not empty.
func (t *texts) intern(text []byte, hash uint64) int32 {
	for t.entries < t.len() {
		t.insert(t.hashes[t.entries])
	}
	used := hash &^ t.ignored
	at := t.home(used)
	for ; t.slots[at] != 0; at = t.next(at) {
		if entry, ok := entryOf(t.slots[at], used); ok && bytes.Equal(t.text(entry), text) {
			return int32(entry)
		}
	}
	t.slots[at] = slotOf(used, t.entries)
	t.entries++
	return t.add(text, hash)
}

func (t *texts) add(text []byte, hash uint64) int32 {
	at, data := len(t.data), slab.Grow(t.data, len(text))
	t.data = data[:at+vector.CopyText(data[at:cap(data)], text)]
	t.ends, t.hashes = append(slab.Grow(t.ends, 1), len(t.data)), append(slab.Grow(t.hashes, 1), hash)
	return int32(t.len() - 1)
}
