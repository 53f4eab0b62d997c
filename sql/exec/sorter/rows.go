package sorter

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/cistern-db/cistern/sql/slab"
)

// rows are records in memory. They lie in chunks so that growing copies none.
type rows struct {
	entries []entry
	chunks  [][]byte
	bytes   int64 // of the chunks
	sink    byte  // keeps loads from being optimised away
}

// An entry stands for a record while sorting.
type entry struct {
	prefix        [2]uint64 // the key's first bytes
	position      uint64
	chunk, at     uint32
	keySize, size uint32
}

const (
	prefixSize = 16
	chunkBytes = 8 << 20
)

func prefixOf(key []byte) [2]uint64 {
	if len(key) < prefixSize {
		var prefix [prefixSize]byte
		copy(prefix[:], key)
		key = prefix[:]
	}
	return [2]uint64{binary.BigEndian.Uint64(key), binary.BigEndian.Uint64(key[8:])}
}

func (r *rows) add(record []byte, keySize uint32, position uint64) {
	last := len(r.chunks) - 1
	if last < 0 || cap(r.chunks[last])-len(r.chunks[last]) < len(record) {
		size := max(int(min(r.bytes/2, chunkBytes)), len(record), 1<<10)
		r.chunks, r.bytes, last = append(r.chunks, slab.Make[byte](size)[:0]), r.bytes+int64(size), last+1
	}
	r.entries = append(slab.Grow(r.entries, 1), entry{
		prefixOf(record[:keySize]), position, uint32(last), uint32(len(r.chunks[last])), keySize, uint32(len(record)),
	})
	r.chunks[last] = append(r.chunks[last], record...)
}

// size counts the entries twice, for the copy that sorting or growing makes.
func (r *rows) size() int64 { return r.bytes + 2*slab.Size(r.entries) }

func (r *rows) record(e *entry) []byte { return r.chunks[e.chunk][e.at:][:e.size] }
func (r *rows) key(e *entry) []byte    { return r.record(e)[:e.keySize] }
func (r *rows) values(e *entry) []byte { return r.record(e)[e.keySize:] }

// touch loads both ends of some records, so that their cache misses overlap.
func (r *rows) touch(entries []entry) {
	sink := r.sink
	for i := range entries {
		record := r.record(&entries[i])
		sink += record[0] + record[len(record)-1]
	}
	r.sink = sink
}

func compare(r *rows, a *entry, s *rows, b *entry) int {
	if a.prefix[0] != b.prefix[0] {
		return cmp.Compare(a.prefix[0], b.prefix[0])
	}
	if a.prefix[1] != b.prefix[1] {
		return cmp.Compare(a.prefix[1], b.prefix[1])
	}
	if a.keySize > prefixSize {
		if order := bytes.Compare(r.key(a), s.key(b)); order != 0 {
			return order
		}
	}
	return cmp.Compare(a.position, b.position)
}
