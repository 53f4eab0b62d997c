package sorter

import (
	"bytes"
	"cmp"
	"encoding/binary"
)

// rows are records in some order.
type rows struct {
	entries []entry
	chunks  [][]byte
	sink    byte // keeps loads from being optimised away
}

// An entry stands for a record while sorting.
type entry struct {
	// words are the key's first 16 bytes, and then the row's position.
	words [3]uint64
	place
	keySize, size uint32
}

// A place is where a record starts.
type place struct{ chunk, at uint32 }

const (
	prefixSize   = 16
	entrySize    = 40
	positionWord = 2
	allBits      = ^uint64(0)
)

func (e *entry) setPrefix(key []byte) {
	size := uint(min(len(key), prefixSize))
	if cap(key) < prefixSize {
		key = append(make([]byte, 0, prefixSize), key...)
	}
	// Masking what follows a short key is faster than copying the key.
	key = key[:prefixSize]
	e.words[0] = binary.BigEndian.Uint64(key) &^ (allBits >> (8 * size))
	e.words[1] = binary.BigEndian.Uint64(key[8:]) & (allBits << (8 * (prefixSize - size)))
}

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
	if a.words[0] != b.words[0] {
		return cmp.Compare(a.words[0], b.words[0])
	}
	if a.words[1] != b.words[1] {
		return cmp.Compare(a.words[1], b.words[1])
	}
	if a.keySize > prefixSize {
		if order := bytes.Compare(r.key(a), s.key(b)); order != 0 {
			return order
		}
	}
	return cmp.Compare(a.words[positionWord], b.words[positionWord])
}
