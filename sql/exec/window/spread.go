package window

import (
	"hash/crc32"
	"math"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

const bucketBits = 6

// Buckets is how many ways a Spreader splits rows.
const Buckets = 1 << bucketBits

// Spreader sends all rows of a partition to one bucket, the same in every run.
type Spreader struct {
	hashes  []uint64
	ints    []int64
	buckets [Buckets][]int32
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Spread returns the live rows of b in each bucket. They last until the next call.
func (s *Spreader) Spread(b *vector.Batch, keys []int) *[Buckets][]int32 {
	s.hashes = vector.Resize(s.hashes, b.Len)
	clear(s.hashes)
	for _, key := range keys {
		s.mix(b.Columns[key], b.Live)
	}
	for i := range s.buckets {
		s.buckets[i] = s.buckets[i][:0]
	}
	for row, hash := range s.hashes {
		if b.Live.Has(row) {
			bucket := &s.buckets[hash>>(64-bucketBits)]
			*bucket = append(*bucket, int32(row))
		}
	}
	return &s.buckets
}

func (s *Spreader) mix(v *vector.Vector, live vector.Bitmap) {
	var ints []int64
	if v.Type.Class() == types.Exact && v.Layout.IsNarrow() {
		ints = v.Ints(&s.ints)
	}
	for row, hash := range s.hashes {
		var word uint64
		switch {
		case !live.Has(row) || v.IsNull(row):
		case ints != nil:
			word = uint64(ints[row])
		case v.Layout == vector.Int128:
			word = v.Wide(row).Lo
		case v.Layout == vector.Float64:
			word = math.Float64bits(v.Float(row) + 0) // -0 + 0 is 0
		default:
			word = uint64(crc32.Checksum(v.Text(row), castagnoli))
		}
		s.hashes[row] = (hash ^ hash>>32 ^ word ^ word>>32) * 0x9E3779B97F4A7C15
	}
}
