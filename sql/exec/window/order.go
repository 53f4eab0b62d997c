package window

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/cistern-db/cistern/sql/vector"
)

// An orderer sorts the positions of a partition by one word of one key at a
// time, and goes on to the next only among ties. So it moves no values, and the
// ties that are left at the end are the peers. They keep the order of their rows.
type orderer struct {
	pacer
	buffer       *Buffer
	items, spare []item
}

type item struct {
	word uint64
	row  int32
}

// orderedRowBytes is the size of two items.
const orderedRowBytes = 32

// order sorts rows, which start at a position, and starts their groups of peers.
func (o *orderer) order(ctx context.Context, rows []int32, position int) {
	o.items, o.spare = resize(o.items, len(rows)), resize(o.spare, len(rows))
	for i := 0; i < len(rows) && !o.cancelled(ctx); i++ {
		o.items[i].row = rows[i]
	}
	o.byKey(ctx, o.items, position, 0)
	for i := 0; i < len(rows) && !o.cancelled(ctx); i++ {
		rows[i] = o.items[i].row
	}
}

func (o *orderer) byKey(ctx context.Context, items []item, position, key int) {
	b := o.buffer
	if len(items) == 1 || key == len(b.order) {
		b.startPeers(position)
		return
	}
	valid := b.column(b.order[key]).Valid
	if valid == nil {
		o.byWord(ctx, items, position, key, 0)
		return
	}
	nullsFirst, first, rest := b.node.Order[key].NullsFirst, items[:0], o.spare[:0]
	for _, it := range items {
		if valid.Has(int(it.row)) != nullsFirst {
			first = append(first, it)
		} else {
			rest = append(rest, it)
		}
		if o.cancelled(ctx) {
			return
		}
	}
	copy(items[len(first):], rest)
	for i, part := range [2][]item{first, items[len(first):]} {
		if isNull := i == 0 == nullsFirst; len(part) > 0 && isNull {
			o.byKey(ctx, part, position, key+1)
		} else if len(part) > 0 {
			o.byWord(ctx, part, position, key, 0)
		}
		position += len(part)
	}
}

// byWord sorts rows that are not NULL in a key, and tie in its words before depth.
func (o *orderer) byWord(ctx context.Context, items []item, position, key, depth int) {
	v, flip := o.buffer.column(o.buffer.order[key]), uint64(0)
	if o.buffer.node.Order[key].Descending {
		flip = math.MaxUint64
	}
	for ; !o.stopped; depth++ {
		for i := 0; i < len(items) && !o.cancelled(ctx); i++ {
			items[i].word = wordOf(v, int(items[i].row), depth) ^ flip
		}
		o.radix(ctx, items)
		// A long common beginning costs no stack.
		if word := items[0].word; word != items[len(items)-1].word || !continues(v, word^flip, depth) {
			break
		}
	}
	for from, to := 0, 1; from < len(items) && !o.cancelled(ctx); from, to = to, to+1 {
		word := items[from].word
		for to < len(items) && items[to].word == word {
			to++
		}
		if to-from > 1 && continues(v, word^flip, depth) {
			o.byWord(ctx, items[from:to], position+from, key, depth+1)
		} else {
			o.byKey(ctx, items[from:to], position+from, key+1)
		}
	}
}

const signBit = 1 << 63

// wordOf returns a part of a value, such that values sort as their words do.
// A word of text is seven bytes, then how many were left, counting up to eight.
func wordOf(v *vector.Vector, row, depth int) uint64 {
	switch v.Layout {
	case vector.Int64:
		return uint64(vector.Slots[int64](v)[row]) ^ signBit
	case vector.Float64:
		word := math.Float64bits(v.Float(row) + 0) // -0 + 0 is 0
		return word ^ (uint64(int64(word)>>63) | signBit)
	case vector.Bytes:
		var word [8]byte
		text := v.Text(row)[7*depth:]
		word[7] = byte(copy(word[:], text))
		return binary.BigEndian.Uint64(word[:])
	default:
		return [2]uint64{uint64(v.Wide(row).Hi) ^ signBit, v.Wide(row).Lo}[depth]
	}
}

// continues reports whether another word follows this one.
func continues(v *vector.Vector, word uint64, depth int) bool {
	return v.Layout == vector.Bytes && byte(word) == 8 || v.Layout == vector.Int128 && depth == 0
}

// fewItems is how many are sorted faster by insertion than by another pass.
const fewItems = 32

// radix sorts items stably, by the highest bits of their words that differ and then each bucket by the next.
func (o *orderer) radix(ctx context.Context, items []item) {
	if len(items) <= fewItems {
		insertionSort(items)
		return
	}
	var differ uint64
	for i := 0; i < len(items) && !o.cancelled(ctx); i++ {
		differ |= items[i].word ^ items[0].word
	}
	if differ == 0 {
		return
	}
	var digits [1 << 11]int32
	width := min(bits.Len(uint(len(items)))-1, bits.Len64(differ), 11)
	ends, shift, mask := digits[:1<<width], bits.Len64(differ)-width, uint64(1)<<width-1
	for i := 0; i < len(items) && !o.cancelled(ctx); i++ {
		ends[items[i].word>>shift&mask]++
	}
	start := int32(0)
	for digit, n := range ends {
		ends[digit], start = start, start+n
	}
	for i := 0; i < len(items) && !o.cancelled(ctx); i++ {
		end := &ends[items[i].word>>shift&mask]
		o.spare[*end] = items[i]
		*end++
	}
	if o.stopped {
		return
	}
	copy(items, o.spare)
	start = 0
	for _, end := range ends {
		if end-start > 1 && shift > 0 {
			o.radix(ctx, items[start:end])
		}
		start = end
	}
}

func insertionSort(items []item) {
	for i := 1; i < len(items); i++ {
		it, j := items[i], i
		for ; j > 0 && it.word < items[j-1].word; j-- {
			items[j] = items[j-1]
		}
		items[j] = it
	}
}
