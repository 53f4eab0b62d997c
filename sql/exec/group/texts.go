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
	null   int32    // the entry for NULL, or -1

	dict    *vector.Vector
	known   []int32 // for each entry of dict, its number plus one
	staged  []uint64
	codes   []int64
	numbers vector.Builder // of the rows being looked up
}

func newTexts() *texts { return &texts{ends: []int{0}, null: -1} }

func (t *texts) reset() {
	t.empty()
	t.data, t.ends, t.hashes, t.null, t.dict = t.data[:0], t.ends[:1], t.hashes[:0], -1, nil
}

func (t *texts) size() int64 {
	return slab.Size(t.slots) + slab.Size(t.data) + slab.Size(t.ends) + slab.Size(t.hashes) + slab.Size(t.known)
}

func (t *texts) len() int              { return len(t.hashes) }
func (t *texts) text(entry int) []byte { return t.data[t.ends[entry]:t.ends[entry+1]] }

func hashText(text []byte) uint64 { return xxh3.HashSeed(text, textSeed) }

// number writes the entry of each of the given rows of v to entries.
func (t *texts) number(entries []int32, v *vector.Vector, rows []int32) {
	t.reserve(t.len() + len(rows))
	if v.Dict != nil {
		t.numberCodes(entries, v, rows)
		return
	}
	t.staged = vector.Resize(t.staged, len(rows))
	for k, row := range rows {
		t.staged[k] = hashText(v.Text(int(row)))
	}
	t.touch(t.staged)
	for k, row := range rows {
		if v.IsNull(int(row)) {
			entries[k] = t.nullEntry()
		} else {
			entries[k] = t.intern(v.Text(int(row)), t.staged[k])
		}
	}
}

// append is number for Table.Append.
func (t *texts) append(entries []int32, v *vector.Vector, rows []int32) {
	if v.Dict != nil {
		t.number(entries, v, rows)
		return
	}
	for k, row := range rows {
		if v.IsNull(int(row)) {
			entries[k] = t.nullEntry()
			continue
		}
		text := v.Text(int(row))
		hash, last := hashText(text), t.len()-1
		if last >= 0 && t.hashes[last] == hash && last != int(t.null) && bytes.Equal(t.text(last), text) {
			entries[k] = int32(last)
		} else {
			entries[k] = t.add(text, hash)
		}
	}
}

func (t *texts) numberCodes(entries []int32, v *vector.Vector, rows []int32) {
	if v.Dict != t.dict {
		t.dict, t.known = v.Dict, vector.Resize(t.known, v.Dict.Len)
		clear(t.known)
	}
	t.codes = vector.Resize(t.codes, len(rows))
	if v.Const {
		v.IntsPlus(t.codes, 0)
	} else {
		vector.GatherInts(t.codes, v, rows)
	}
	for k, code := range t.codes {
		if v.IsNull(int(rows[k])) {
			entries[k] = t.nullEntry()
			continue
		}
		if t.known[code] == 0 {
			text := v.Dict.Text(int(code))
			t.known[code] = t.intern(text, hashText(text)) + 1
		}
		entries[k] = t.known[code] - 1
	}
}

func (t *texts) nullEntry() int32 {
	if t.null < 0 {
		t.null = t.add(nil, 0)
	}
	return t.null
}

func (t *texts) intern(text []byte, hash uint64) int32 {
	for t.entries < t.len() {
		t.insert(t.hashes[t.entries])
	}
	used := hash &^ t.ignored
	at := t.home(used)
	for ; t.slots[at] != 0; at = t.next(at) {
		if entry, ok := entryOf(t.slots[at], used); ok && bytes.Equal(t.text(entry), text) && entry != int(t.null) {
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
