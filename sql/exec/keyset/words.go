package keyset

import (
	"context"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Seeds are random so that no stored data collides on purpose.
var (
	textSeed = maphash.MakeSeed()
	wordSeed = rand.Uint64()
	nullWord = rand.Uint64()
)

// Mix folds word into hash. The result's top bits are the best.
func Mix(hash, word uint64) uint64 {
	hi, lo := bits.Mul64(hash^word, 0x9E3779B97F4A7C15)
	return (hi ^ lo) * 0xD6E8FEB86659FD93
}

// IsWord reports whether v's values serve as words just as they are.
func IsWord(v *vector.Vector) bool { return v.Layout.IsNarrow() && v.Dict == nil }

// Words returns a vector of words that lie from lo to hi.
func Words(words []int64, lo, hi int64) vector.Vector {
	return vector.Vector{Type: types.Of(types.BigInt), Layout: vector.Int64, Len: len(words), Data: vector.BytesOf(words), Lo: lo, Hi: hi}
}

// Narrower gives exact values in any layout as words.
type Narrower struct {
	words []int64
	out   vector.Vector
}

// Narrow returns v in a narrow layout, and drops from mask the rows that do not fit one.
func (n *Narrower) Narrow(v *vector.Vector, mask vector.Bitmap) *vector.Vector {
	if v.Layout.IsNarrow() {
		return v
	}
	n.words = vector.Resize(n.words, v.Len)
	for row := range n.words {
		wide := v.Wide(row)
		if n.words[row] = wide.Int64(); !wide.IsInt64() && !v.IsNull(row) {
			mask.Clear(row)
		}
	}
	n.out = Words(n.words, math.MinInt64, math.MaxInt64)
	return &n.out
}

// Hasher hashes keys of any columns. Equal keys get equal hashes whatever their
// layouts, and NULL is a value like any other.
type Hasher struct {
	// Collide makes every hash 0, for tests.
	Collide bool

	hashes, values []int64
	dicts          []dictHashes // for each column
	out            vector.Vector
}

// dictHashes remembers the hashes of a small dictionary's entries; 0 is not yet known.
type dictHashes struct {
	dict   *vector.Vector
	hashes []int64
}

const maxDictHashes = 1 << 16

// Hash returns a word for each of n rows, which means something for the given
// ones. It lasts until the next call.
func (h *Hasher) Hash(keys []*vector.Vector, n int, rows []int32) *vector.Vector {
	h.hashes, h.values = vector.Resize(h.hashes, n), vector.Resize(h.values, n)
	if h.Collide {
		clear(h.hashes)
		h.out = Words(h.hashes, 0, 0)
		return &h.out
	}
	h.dicts = vector.Resize(h.dicts, len(keys))
	hashes, values := h.hashes, h.values
	for _, row := range rows {
		hashes[row] = int64(wordSeed)
	}
	for i, v := range keys {
		h.column(&h.dicts[i], v, rows)
		for k := 0; k < len(rows) && v.Valid != nil; k++ {
			if v.IsNull(int(rows[k])) {
				values[rows[k]] = int64(nullWord)
			}
		}
		for _, row := range rows {
			hashes[row] = int64(Mix(uint64(hashes[row]), uint64(values[row])))
		}
	}
	h.out = Words(hashes, math.MinInt64, math.MaxInt64)
	return &h.out
}

// column writes a word for each of the given rows of v to values.
func (h *Hasher) column(known *dictHashes, v *vector.Vector, rows []int32) {
	values := h.values
	switch {
	case IsWord(v):
		v.IntsPlus(values, 0)
	case v.Dict != nil && v.Dict.Len <= maxDictHashes:
		if known.dict != v.Dict {
			known.dict, known.hashes = v.Dict, vector.Resize(known.hashes, v.Dict.Len)
			clear(known.hashes)
		}
		v.IntsPlus(values, 0)
		for _, row := range rows {
			code := values[row]
			if known.hashes[code] == 0 {
				known.hashes[code] = int64(maphash.Bytes(textSeed, v.Dict.Text(int(code))))
			}
			values[row] = known.hashes[code]
		}
	case v.Layout == vector.Float64:
		for _, row := range rows {
			values[row] = int64(math.Float64bits(v.Float(int(row)) + 0)) // -0 + 0 is 0
		}
	case v.Layout == vector.Int128:
		for _, row := range rows {
			wide := v.Wide(int(row))
			if values[row] = wide.Int64(); !wide.IsInt64() {
				values[row] = int64(Mix(Mix(wordSeed, wide.Lo), uint64(wide.Hi)))
			}
		}
	default:
		for _, row := range rows {
			values[row] = int64(maphash.Bytes(textSeed, v.Text(int(row))))
		}
	}
}

// HashAll is Hasher.Hash for the rows that mask selects among n, which may be many.
func HashAll(ctx context.Context, crew Crew, keys []*vector.Vector, n int, mask vector.Bitmap, collide bool) (*vector.Vector, error) {
	hashes := slab.Make[int64](n)
	words := Words(hashes, math.MinInt64, math.MaxInt64)
	if collide {
		words.Lo, words.Hi = 0, 0
	}
	return &words, crew.Blocks(ctx, n, mask, crew.Parts(n, n), func(int) func(*Block) {
		h := Hasher{Collide: collide}
		return func(b *Block) { copy(hashes[b.First:], vector.Slots[int64](h.Hash(b.Of(keys...), b.Len, b.Rows()))) }
	})
}
