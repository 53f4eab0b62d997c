package join

import (
	"bytes"
	"math"
	"math/bits"

	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/kernel"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// An axis is the values that the right rows have in a key column. With nulls,
// one more position stands for NULL.
type axis struct {
	lo    int64
	last  uint64 // the position of the greatest value
	nulls bool
}

func (a axis) size() uint64 {
	if a.nulls {
		return a.last + 2
	}
	return a.last + 1
}

// A packing makes one word of a key, and different words of different keys.
type packing struct {
	axes []axis
	last int64 // the greatest word
}

// packingOf returns nil if the keys do not fit a word.
func packingOf(keys []*vector.Vector, nullsEqual []bool) *packing {
	p, words := new(packing), uint64(1)
	for i, v := range keys {
		if !keyset.IsWord(v) {
			return nil
		}
		a := axis{v.Lo, uint64(v.Hi - v.Lo), nullsEqual[i] && v.Valid != nil}
		if p.axes = append(p.axes, a); len(keys) == 1 && !a.nulls {
			return p
		}
		var over uint64
		if over, words = bits.Mul64(words, a.size()); over != 0 || words > math.MaxInt64 || a.last >= math.MaxInt64 {
			return nil
		}
	}
	p.last = int64(words - 1)
	return p
}

// isIdentity reports whether the word is the value of the only column.
func (p *packing) isIdentity() bool { return len(p.axes) == 1 && !p.axes[0].nulls }

// A packer is one goroutine's memory for packing.
type packer struct {
	narrower         keyset.Narrower
	words, positions []int64
	nulls            vector.Bitmap
	out              vector.Vector
}

// pack returns the words of n rows, and drops from mask those that are off an axis.
func (c *packer) pack(p *packing, keys []*vector.Vector, n int, mask vector.Bitmap) *vector.Vector {
	if p.isIdentity() {
		keys[0].DropNulls(mask)
		return c.narrower.Narrow(keys[0], mask)
	}
	c.words, c.positions = vector.Resize(c.words, n), vector.Resize(c.positions, n)
	clear(c.words)
	for i, a := range p.axes {
		v, words, positions := keys[i], c.words, c.positions[:len(c.words)]
		c.nulls = c.nulls.Assign(mask, n)
		v.DropNulls(mask)
		c.nulls.AndNot(mask)
		// An offset that wraps cannot land on the axis, which lies within 64 bits itself.
		c.narrower.Narrow(v, mask).IntsPlus(positions, -a.lo)
		kernel.Between(mask, positions, 0, int64(a.last))
		if a.nulls {
			for row := range c.nulls.Rows() {
				positions[row] = int64(a.last + 1)
			}
			mask.Or(c.nulls)
		}
		for row, size := 0, int64(a.size()); row < len(words); row++ {
			words[row] = words[row]*size + positions[row]
		}
	}
	c.out = keyset.Words(c.words, 0, p.last)
	return &c.out
}

// A comparer tests pairs of keys for equality, with NULL equal to NULL.
type comparer struct {
	same vector.Bitmap
	x, y []int64
}

// compare returns which of the pairs of rows are equal in every column. The
// columns of held are not constant. The result lasts until the next call.
func (c *comparer) compare(keys []*vector.Vector, rows []int32, held []*vector.Vector, heldRows []int32) vector.Bitmap {
	c.same = c.same.Assign(nil, len(rows))
	for i, x := range keys {
		y := held[i]
		if keyset.IsWord(x) && keyset.IsWord(y) && !x.Const && x.Valid == nil && y.Valid == nil {
			c.x, c.y = vector.Resize(c.x, len(rows)), vector.Resize(c.y, len(rows))
			vector.GatherInts(c.x, x, rows)
			vector.GatherInts(c.y, y, heldRows)
			kernel.Equal(c.same, c.x, c.y)
			continue
		}
		class := y.Type.Class()
		for k := range c.same.Rows() {
			if !equal(class, x, int(rows[k]), y, int(heldRows[k])) {
				c.same.Clear(k)
			}
		}
	}
	return c.same
}

func equal(class types.Class, x *vector.Vector, i int, y *vector.Vector, k int) bool {
	switch nullX, nullY := x.IsNull(i), y.IsNull(k); {
	case nullX || nullY:
		return nullX == nullY
	case class == types.Text:
		return bytes.Equal(x.Text(i), y.Text(k))
	case class == types.Approximate:
		return x.Float(i) == y.Float(k)
	default:
		return x.Wide(i) == y.Wide(k)
	}
}
