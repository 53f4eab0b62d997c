package group

import (
	"bytes"
	"hash/maphash"
	"math/rand/v2"

	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/vector"
)

// Seeds are random so that no stored data collides on purpose.
var (
	textSeed = maphash.MakeSeed()
	wordSeed = rand.Uint64()
)

// texts numbers the distinct values of one text key, NULL among them.
type texts struct {
	index
	data []byte
	ends []int // of each entry in data, after a leading 0
	null int32 // the entry for NULL, or -1

	dict   *vector.Vector
	known  []int32 // for each entry of dict, its number plus one
	hashes []uint64
	codes  []int64
}

func newTexts() *texts { return &texts{ends: []int{0}, null: -1} }

func (t *texts) len() int              { return len(t.ends) - 1 }
func (t *texts) text(entry int) []byte { return t.data[t.ends[entry]:t.ends[entry+1]] }

func hashText(text []byte) uint64 { return maphash.Bytes(textSeed, text) }

// number writes the entry of each of the given rows of v to entries.
func (t *texts) number(entries []int32, v *vector.Vector, rows []int32) {
	t.reserve(t.len() + len(rows))
	if v.Dict != nil {
		t.numberCodes(entries, v, rows)
		return
	}
	t.hashes = vector.Resize(t.hashes, len(rows))
	for k, row := range rows {
		t.hashes[k] = hashText(v.Text(int(row)))
	}
	if t.touch(t.hashes) {
		for _, entry := range t.likely {
			t.sink += uint64(t.ends[entry])
		}
		for _, entry := range t.likely {
			if at := t.ends[entry]; at < len(t.data) {
				t.sink += uint64(t.data[at])
			}
		}
	}
	for k, row := range rows {
		if v.IsNull(int(row)) {
			entries[k] = t.nullEntry()
		} else {
			entries[k] = t.intern(v.Text(int(row)), t.hashes[k])
		}
	}
}

func (t *texts) numberCodes(entries []int32, v *vector.Vector, rows []int32) {
	if v.Dict != t.dict {
		t.dict, t.known = v.Dict, vector.Resize(t.known, v.Dict.Len)
		clear(t.known)
	}
	t.codes = vector.Resize(t.codes, len(rows))
	vector.GatherInts(t.codes, v, rows)
	for k, code := range t.codes {
		if !v.Valid.Has(int(rows[k])) {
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
		t.null = t.add(nil)
	}
	return t.null
}

func (t *texts) intern(text []byte, hash uint64) int32 {
	at := t.home(hash)
	for ; t.slots[at] != 0; at = t.next(at) {
		if entry, ok := entryOf(t.slots[at], hash); ok && bytes.Equal(t.text(entry), text) {
			return int32(entry)
		}
	}
	t.slots[at] = slotOf(hash, t.len())
	return t.add(text)
}

func (t *texts) add(text []byte) int32 {
	t.data = append(slab.Grow(t.data, len(text)), text...)
	t.ends = append(slab.Grow(t.ends, 1), len(t.data))
	return int32(t.len() - 1)
}
