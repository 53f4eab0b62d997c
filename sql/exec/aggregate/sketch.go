package aggregate

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

const (
	registerBits = 14
	registers    = 1 << registerBits
	// maxExact is how many hashes a group lists before it changes to registers.
	maxExact = 128
)

// sketches is APPROX_COUNT_DISTINCT, by HyperLogLog. A small group holds its
// hashes instead, so it is counted exactly and many groups take little memory.
// Hashes have no seed: the same rows always give the same estimate.
type sketches struct{ lists }

func (s *sketches) add(a *assignment, args []*vector.Vector) {
	v := args[0]
	rows, groups := a.pairs()
	for k, row := range rows {
		var word [16]byte
		value := word[:]
		switch v.Type.Class() {
		case types.Text:
			value = v.Text(int(row))
		case types.Approximate:
			binary.LittleEndian.PutUint64(value, math.Float64bits(v.Float(int(row))+0)) // -0 + 0 is 0
		case types.Exact:
			n := v.Wide(int(row))
			binary.LittleEndian.PutUint64(value, n.Lo)
			binary.LittleEndian.PutUint64(value[8:], uint64(n.Hi))
		}
		s.offer(groups[k], xxh3.Hash(value))
	}
}

func (s *sketches) offer(g int32, hash uint64) {
	if list := s.groups[g]; len(list) < registers {
		for rest := list; len(rest) > 0; rest = rest[8:] {
			if binary.LittleEndian.Uint64(rest) == hash {
				return
			}
		}
		if len(list) < 8*maxExact {
			s.set(g, binary.LittleEndian.AppendUint64(list, hash))
			return
		}
		s.widen(g)
	}
	register := &s.groups[g][hash%registers]
	*register = max(*register, byte(bits.LeadingZeros64(hash|(registers-1))+1))
}

func (s *sketches) widen(g int32) {
	if list := s.groups[g]; len(list) < registers {
		s.set(g, make([]byte, registers))
		s.offerAll(g, list)
	}
}

func (s *sketches) offerAll(g int32, hashes []byte) {
	for ; len(hashes) > 0; hashes = hashes[8:] {
		s.offer(g, binary.LittleEndian.Uint64(hashes))
	}
}

func (s *sketches) merge(a *assignment, saved []*vector.Vector) {
	rows, groups := a.pairs()
	for k, row := range rows {
		g, other := groups[k], saved[0].Text(int(row))
		if len(other) < registers {
			s.offerAll(g, other)
			continue
		}
		s.widen(g)
		for i, rank := range s.groups[g] {
			s.groups[g][i] = max(rank, other[i])
		}
	}
}

func (s *sketches) result(out *vector.Builder, groups []int32) error {
	slots := out.Ints(bigInt, len(groups))
	for k, g := range groups {
		if slots[k] = int64(len(s.groups[g]) / 8); len(s.groups[g]) == registers {
			slots[k] = estimate(s.groups[g])
		}
	}
	out.Tighten()
	return nil
}

// estimate is Ertl's improved estimator, which needs no table of biases. Its
// term for full registers is left out: that matters only near 2^64 values.
func estimate(ranks []byte) int64 {
	var counts [256]float64
	for _, rank := range ranks {
		counts[rank]++
	}
	sum := 0.0
	for rank := 64 - registerBits + 1; rank > 0; rank-- {
		sum = (sum + counts[rank]) / 2
	}
	x := counts[0] / registers
	sigma := x
	for weight := 1.0; x > 0; weight *= 2 {
		x *= x
		sigma += x * weight
	}
	return int64(math.Round(registers * registers / (2 * math.Ln2) / (sum + registers*sigma)))
}
