package aggregate

import (
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// bitwise is BIT_AND, BIT_OR and BIT_XOR, of the low 64 bits.
type bitwise struct {
	function plan.AggregateFunc
	typ      types.Type
	bits     []uint64
	seen     []bool
}

func (b *bitwise) grow(groups int)     { b.bits, b.seen = extend(b.bits, groups), extend(b.seen, groups) }
func (b *bitwise) size() int64         { return slab.Size(b.bits) + slab.Size(b.seen) }
func (b *bitwise) saved() []types.Type { return []types.Type{b.typ} }

func (b *bitwise) add(a *assignment, args []*vector.Vector) {
	rows, groups := a.pairs()
	for k, row := range rows {
		switch g, n := groups[k], args[0].Wide(int(row)).Lo; {
		case !b.seen[g]:
			b.bits[g], b.seen[g] = n, true
		case b.function == plan.BitAnd:
			b.bits[g] &= n
		case b.function == plan.BitOr:
			b.bits[g] |= n
		default:
			b.bits[g] ^= n
		}
	}
}

func (b *bitwise) merge(a *assignment, saved []*vector.Vector) { b.add(a, saved) }

func (b *bitwise) save(out []vector.Builder, groups []int32) { _ = b.result(&out[0], groups) }

func (b *bitwise) result(out *vector.Builder, groups []int32) error {
	out.Reset(b.typ)
	for _, g := range groups {
		out.AppendWide(types.Int128{Lo: b.bits[g]})
	}
	setUnseen(out, b.seen, groups)
	return nil
}
