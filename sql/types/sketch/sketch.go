// Package sketch counts distinct values approximately, in little memory.
package sketch

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"
)

// Sketch is a HyperLogLog. Its length is a power of two, and its standard error
// is 1.04 over the square root of that. Each register is the highest rank among
// the hashes that chose it. Sketches are stored, so the hashes are fixed.
type Sketch []uint8

// RankBits is how many bits a register needs.
const RankBits = 6

const maxRank = 48

// The low bits of a hash choose the register, and its leading zeros are the rank.
func (s Sketch) add(hash uint64) {
	at, rank := hash&uint64(len(s)-1), uint8(bits.LeadingZeros64(hash|1<<(64-maxRank))+1)
	if rank > s[at] {
		s[at] = rank
	}
}

// AddWords adds numbers.
func (s Sketch) AddWords(words []int64) {
	for _, w := range words {
		s.add(mix(uint64(w)))
	}
}

// AddText adds one text.
func (s Sketch) AddText(text []byte) { s.add(xxh3.Hash(text)) }

// mix is SplitMix64's output function. Keys are often consecutive, and need a thorough one.
func mix(x uint64) uint64 {
	x += 0x9E3779B97F4A7C15
	x = (x ^ x>>30) * 0xBF58476D1CE4E5B9
	x = (x ^ x>>27) * 0x94D049BB133111EB
	return x ^ x>>31
}

// Merge adds the values of a sketch that is as long as s, or empty.
func (s Sketch) Merge(t Sketch) {
	for at := 0; at < len(t); at += 8 {
		// What a small write adds is nearly all zeros, and every node merges it.
		if at+8 <= len(t) && binary.LittleEndian.Uint64(t[at:]) == 0 {
			continue
		}
		for i := at; i < min(at+8, len(t)); i++ {
			s[i] = max(s[i], t[i])
		}
	}
}

// Beyond returns what a merge into known needs of s: nil if s tells it nothing new.
func (s Sketch) Beyond(known Sketch) (news Sketch) {
	if len(known) != len(s) {
		return s
	}
	for i, rank := range s {
		if rank > known[i] {
			if news == nil {
				news = make(Sketch, len(s))
			}
			news[i] = rank
		}
	}
	return news
}

// Count estimates the distinct values by Ertl's method, which needs no switch
// between small counts and large ones.
func (s Sketch) Count() int64 {
	var ranks [1 << RankBits]int
	var lanes [4][1 << RankBits]int32 // neighbours often have one rank, and would wait for each other
	for i, rank := range s {
		lanes[i%4][rank%(1<<RankBits)]++
	}
	for rank := range ranks {
		ranks[rank] = int(lanes[0][rank] + lanes[1][rank] + lanes[2][rank] + lanes[3][rank])
	}
	if ranks[0] == len(s) {
		return 0
	}
	m, z := float64(len(s)), 0.0
	for rank := len(ranks) - 1; rank > 0; rank-- {
		z = (z + float64(ranks[rank])) / 2
	}
	x := float64(ranks[0]) / m
	sigma := x
	for weight := 1.0; x > 0; weight *= 2 {
		x *= x
		sigma += x * weight
	}
	return int64(min(math.Round(m*m/(2*math.Ln2*(z+m*sigma))), 1<<62))
}
