package group

import (
	"math"
	"slices"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// shared reports whether c is text that has few values for so many groups.
func (c column) shared(groups int) bool {
	return c.texts != nil && 4*c.texts.len() <= groups && len(c.texts.data) <= math.MaxInt32
}

// SharesText reports whether groups share text, which t holds once and their rows would each hold in full.
func (t *Table) SharesText() bool {
	return slices.ContainsFunc(t.columns, func(c column) bool { return c.shared(t.Len()) })
}

// Freeze promises that t gets no more groups before a Reset. Column then gives
// shared text as positions in a dictionary, which outlasts the Reset.
func (t *Table) Freeze() {
	for _, c := range t.columns {
		if !c.shared(t.Len()) {
			continue
		}
		dict := &vector.Vector{Type: c.typ, Layout: vector.Bytes, Len: c.texts.len(), Data: c.texts.data, Offsets: make([]int32, len(c.texts.ends))}
		for i, end := range c.texts.ends {
			dict.Offsets[i] = int32(end)
		}
		c.texts.frozen = dict
	}
}

// codes is Column for frozen text.
func (t *Table) codes(out *vector.Builder, c *column, groups []int32) {
	codes := out.Ints(types.Of(types.Int), len(groups))
	c.low.gather(codes, t.keys, t.width, groups)
	out.SetBounds(0, int64(c.texts.len()-1))
	for k := 0; k < len(codes) && c.texts.null >= 0; k++ {
		if codes[k] == int64(c.texts.null) {
			out.SetNull(k)
		}
	}
	v := out.Vector()
	v.Type, v.Dict = c.typ, c.texts.frozen
}
