package join

import (
	"math"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// A gatherer copies rows of a vector. Unlike a vector.Builder it keeps the
// layout, which keeps tables small and lets later operators work on bytes.
type gatherer struct {
	out     vector.Vector
	data    []byte
	offsets []int32
	valid   vector.Bitmap
}

// take returns the given rows of v. The result lasts until the next call.
func (g *gatherer) take(v *vector.Vector, rows []int32) *vector.Vector {
	g.out = *v
	if g.out.Len = len(rows); v.Const {
		return &g.out
	}
	switch v.Layout {
	case vector.Int8:
		gatherSlots[int8](g, v, rows)
	case vector.Int16:
		gatherSlots[int16](g, v, rows)
	case vector.Int32:
		gatherSlots[int32](g, v, rows)
	case vector.Int64, vector.Float64:
		gatherSlots[int64](g, v, rows)
	case vector.Int128:
		gatherSlots[types.Int128](g, v, rows)
	case vector.Bytes:
		g.gatherText(v, rows)
	}
	g.gatherValid(v.Valid, rows)
	return &g.out
}

// refer is take for plain text that never changes. It copies none: dict, which
// is v without its NULLs, becomes the dictionary.
func (g *gatherer) refer(v, dict *vector.Vector, rows []int32) *vector.Vector {
	g.out = vector.Vector{Type: v.Type, Layout: vector.Int32, Len: len(rows), Data: vector.BytesOf(rows), Hi: int64(dict.Len - 1), Dict: dict}
	g.gatherValid(v.Valid, rows)
	return &g.out
}

func gatherSlots[T vector.Slot](g *gatherer, v *vector.Vector, rows []int32) {
	size := len(rows) * v.Layout.Width()
	g.data = vector.Resize(g.data, (size+7)&^7) // whole words, so that it is aligned
	g.out.Data = g.data[:size]
	dst, src := vector.Slots[T](&g.out)[:len(rows)], vector.Slots[T](v)
	if len(rows) > 0 && len(rows) == len(src) && isAscending(rows) {
		copy(dst, src)
		return
	}
	for k, row := range rows {
		dst[k] = src[row]
	}
}

// isAscending reports whether rows, which is not empty, came from vector.Ascending.
func isAscending(rows []int32) bool { return &rows[0] == &vector.Ascending(1)[0] }

func (g *gatherer) gatherText(v *vector.Vector, rows []int32) {
	g.offsets = vector.Resize(g.offsets, len(rows)+1)
	offsets, size := g.offsets, 0
	for k, row := range rows {
		offsets[k] = int32(size)
		size += int(v.Offsets[row+1] - v.Offsets[row])
	}
	if size > math.MaxInt32 {
		panic("the text of one batch of rows exceeds 2 GiB")
	}
	offsets[len(rows)], g.data = int32(size), vector.Resize(g.data, size)
	for k, row := range rows {
		copy(g.data[offsets[k]:], v.Data[v.Offsets[row]:v.Offsets[row+1]])
	}
	g.out.Data, g.out.Offsets = g.data, offsets
}

func (g *gatherer) gatherValid(valid vector.Bitmap, rows []int32) {
	if g.out.Valid = nil; valid == nil {
		return
	}
	g.valid = vector.Resize(g.valid, vector.Words(len(rows)))
	for w := range g.valid {
		var word uint64
		for k, row := range rows[w*64 : min(w*64+64, len(rows))] {
			word |= valid[row>>6] >> (row & 63) & 1 << (k & 63)
		}
		g.valid[w] = word
	}
	if g.valid.Count(len(rows)) < len(rows) {
		g.out.Valid = g.valid
	}
}

// keepValid makes NULL the rows of the last result, which is not constant, that present does not select.
func (g *gatherer) keepValid(present vector.Bitmap) {
	if g.out.Valid == nil {
		g.out.Valid = present
	} else {
		g.out.Valid.And(present)
	}
}

// repeat returns the one row of v, n times.
func (g *gatherer) repeat(v *vector.Vector, n int) *vector.Vector {
	g.out = *v
	g.out.Const, g.out.Len = true, n
	return &g.out
}
