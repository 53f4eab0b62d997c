// Package keys hashes and compares the keys of rows, and holds the way from key
// to row that a keyed segment carries. It does no I/O.
//
// Hashes are stored, so they may never change. They depend on values alone, not
// on layouts or on the width of a type. Here NULL equals NULL.
package keys

import (
	"bytes"
	"cmp"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/cistern-db/cistern/sql/collate"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Keys is the key columns of some rows, with collated text as what it compares by.
type Keys []*vector.Vector

// Of returns the keys in some columns. It may keep them.
func Of(columns ...*vector.Vector) Keys {
	k := make(Keys, len(columns))
	for i, v := range columns {
		if k[i] = v; v.Type.Collation != 0 {
			k[i] = collated(v)
		}
	}
	return k
}

func collated(v *vector.Vector) *vector.Vector {
	b := vector.NewBuilder(types.Of(types.String))
	for row := range v.Len {
		if v.IsNull(row) {
			b.AppendNull()
		} else {
			b.EndText(collate.AppendKey(b.BeginText(), v.Text(row), v.Type.Collation))
		}
	}
	return b.Vector()
}

const nullWord = 0x6E756C6C9E3779B9

// mix is a bijection, so keys of one integer never collide.
func mix(x uint64) uint64 {
	x = (x ^ x>>32) * 0xD6E8FEB86659FD93
	x = (x ^ x>>32) * 0xD6E8FEB86659FD93
	return x ^ x>>32
}

// Hashes returns a hash for each row, in dst's memory.
func (k Keys) Hashes(dst []uint64) []uint64 {
	dst = vector.Resize(dst, k[0].Len)
	for i := range dst {
		dst[i] = nullWord
	}
	var scratch []int64
	for _, v := range k {
		if v.Dict == nil && v.Layout.IsNarrow() && v.Valid == nil {
			for i, n := range v.Ints(&scratch)[:len(dst)] {
				dst[i] = mix(dst[i] + uint64(n))
			}
			continue
		}
		for i := range dst {
			dst[i] = mix(dst[i] + word(v, i))
		}
	}
	return dst
}

func word(v *vector.Vector, row int) uint64 {
	switch {
	case v.IsNull(row):
		return nullWord
	case v.Dict != nil || v.Layout == vector.Bytes:
		return xxh3.Hash(v.Text(row))
	}
	n := v.Wide(row)
	return n.Lo + mix(uint64(n.Hi^n.Int64()>>63))
}

// Equal reports whether a row of k has the key of a row of other.
func (k Keys) Equal(row int, other Keys, otherRow int) bool {
	for i, v := range k {
		if Compare(v, row, other[i], otherRow) != 0 {
			return false
		}
	}
	return true
}

// Compare orders rows of two vectors of one class, text by its bytes, with NULL first.
func Compare(v *vector.Vector, i int, w *vector.Vector, j int) int {
	switch iNull, jNull := v.IsNull(i), w.IsNull(j); {
	case iNull && jNull:
		return 0
	case iNull:
		return -1
	case jNull:
		return 1
	case v.Dict != nil || v.Layout == vector.Bytes:
		return bytes.Compare(v.Text(i), w.Text(j))
	case v.Layout == vector.Float64:
		return cmp.Compare(v.Float(i), w.Float(j))
	default:
		return v.Wide(i).Cmp(w.Wide(j))
	}
}

// Group numbers the distinct keys in the order in which they first come. It
// returns each row's number, and each number's first row.
func (k Keys) Group(hashes []uint64) (groups, firsts []int32) {
	groups, firsts = make([]int32, len(hashes)), make([]int32, 0, len(hashes))
	slots := make([]int32, 2<<bits.Len(uint(len(hashes)))) // 1 more than a first row
	mask := uint64(len(slots) - 1)
	for row, h := range hashes {
		for at := h & mask; ; at = (at + 1) & mask {
			first := int(slots[at]) - 1
			if first < 0 {
				slots[at], groups[row], firsts = int32(row+1), int32(len(firsts)), append(firsts, int32(row))
				break
			}
			if hashes[first] == h && k.Equal(row, k, first) {
				groups[row] = groups[first]
				break
			}
		}
	}
	return groups, firsts
}
