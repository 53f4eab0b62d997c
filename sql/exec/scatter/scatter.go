// Package scatter splits rows by their keys. Its hash has no seed and ignores
// layouts, so equal keys go the same way in every run and every process.
package scatter

import (
	"hash/crc32"
	"math"
	"math/bits"

	"github.com/cistern-db/cistern/sql/vector"
)

// Splitter is one goroutine's way to split batches.
type Splitter struct {
	Ways int
	// Salt makes a split independent of one with another Salt that the rows went through.
	Salt uint64

	hashes  []uint64
	words   []int64
	entries []int64 // of a dictionary
	live    []int32
	ways    [][]int32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func mix(hash, word uint64) uint64 { return (hash ^ hash>>32 ^ word ^ word>>32) * 0x9E3779B97F4A7C15 }

// Split returns the live rows of b that go each way. They last until the next call.
func (s *Splitter) Split(b *vector.Batch, keys []int) [][]int32 {
	rows := vector.Ascending(b.Len)
	if b.Live != nil {
		rows = b.Live.List(&s.live, b.Len)
	}
	s.hashes, s.words, s.ways = vector.Resize(s.hashes, len(rows)), vector.Resize(s.words, len(rows)), vector.Resize(s.ways, s.Ways)
	hashes, words, ways := s.hashes, s.words, s.ways
	clear(hashes)
	for _, key := range keys {
		s.read(words, b.Columns[key], rows)
		for k, word := range words {
			hashes[k] = mix(hashes[k], uint64(word))
		}
	}
	for k := 0; k < len(hashes) && s.Salt != 0; k++ {
		hashes[k] = mix(hashes[k], s.Salt)
	}
	for i := range ways {
		ways[i] = ways[i][:0]
	}
	for k, hash := range hashes {
		way, _ := bits.Mul64(hash, uint64(len(ways)))
		ways[way] = append(ways[way], rows[k])
	}
	return ways
}

// read writes a word for each of the given rows of v.
func (s *Splitter) read(words []int64, v *vector.Vector, rows []int32) {
	switch {
	case v.Dict != nil && !v.Const && v.Dict.Len < len(rows):
		s.entries = vector.Resize(s.entries, v.Dict.Len)
		s.read(s.entries, v.Dict, vector.Ascending(v.Dict.Len))
		vector.GatherInts(words, v, rows)
		for k, code := range words {
			words[k] = s.entries[code]
		}
	case v.Dict != nil || v.Layout == vector.Bytes:
		for k, row := range rows {
			words[k] = int64(crc32.Checksum(v.Text(int(row)), castagnoli))
		}
	case v.Layout == vector.Float64:
		for k, row := range rows {
			words[k] = int64(math.Float64bits(v.Float(int(row)) + 0)) // -0 + 0 is 0
		}
	case v.Layout == vector.Int128 || v.Const:
		for k, row := range rows {
			words[k] = int64(v.Wide(int(row)).Lo)
		}
	default:
		vector.GatherInts(words, v, rows)
	}
	for k := 0; k < len(rows) && v.Valid != nil; k++ {
		if v.IsNull(int(rows[k])) {
			words[k] = 0
		}
	}
}
