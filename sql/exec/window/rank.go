package window

import (
	"context"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// A ranking is a function of a row's position alone.
type ranking plan.WindowCall

func (ranking) start(context.Context, *Buffer) error { return nil }

func (r ranking) next(_ context.Context, b *Buffer, s *span, out *vector.Builder) error {
	if r.Func == plan.PercentRank || r.Func == plan.CumeDist {
		r.fractions(b, s, out.Floats(types.Of(types.Double), len(s.rows)))
		return nil
	}
	slots := out.Ints(types.Of(types.BigInt), len(s.rows))
	for k, partition := range s.partition {
		from, to := b.extent(partition)
		before := int64(s.from-from) + int64(k)
		switch r.Func {
		case plan.Rank:
			before = int64(b.peers[s.peers[k]] - from)
		case plan.DenseRank:
			before = int64(s.peers[k] - b.partitions[partition])
		case plan.Ntile:
			before = tile(before, int64(to-from), r.N)
		default:
		}
		slots[k] = before + 1
	}
	out.Tighten()
	return nil
}

func (r ranking) fractions(b *Buffer, s *span, slots []float64) {
	for k, partition := range s.partition {
		from, to := b.extent(partition)
		if r.Func == plan.CumeDist {
			slots[k] = float64(b.peers[s.peers[k]+1]-from) / float64(to-from)
		} else {
			slots[k] = float64(b.peers[s.peers[k]]-from) / float64(max(to-from-1, 1))
		}
	}
}

// tile returns which of n tiles holds row i. The first tiles take the rows that are left over.
func tile(i, rows, n int64) int64 {
	size, larger := rows/n, rows%n
	if i < larger*(size+1) {
		return i / (size + 1)
	}
	return (i - larger) / size
}
