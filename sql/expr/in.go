package expr

import (
	"maps"
	"slices"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// maxListSpan is the widest range of an IN list that becomes a lookup table.
const maxListSpan = 1 << 20

func (c *compiler) in(e *plan.Expr) predicate {
	x := e.Args[0]
	list := slices.DeleteFunc(slices.Clone(e.Args[1:]), func(item *plan.Expr) bool { return item.Value.Null })
	var keep keepFunc
	switch x.Type.Class() {
	case types.Text:
		set := setOf(list, func(item *plan.Expr) (string, bool) { return item.Value.Text, true })
		keep = matching(func(s []byte) bool { return set[string(s)] })
	case types.Approximate:
		set := setOf(list, func(item *plan.Expr) (float64, bool) { return item.Value.Float, true })
		keep = func(mask vector.Bitmap, args []*vector.Vector) {
			keepRows(mask, func(row int) bool { return set[args[0].Float(row)] })
		}
	default:
		keep = exactSet(setOf(list, func(item *plan.Expr) (types.Int128, bool) {
			r := rangeOf(plan.OpEq, NumberOf(item.Type, item.Value), ScaleOf(x.Type))
			return r.lo, r.lo == r.hi
		}))
	}
	found := c.leaf(keep, x)
	if len(list) == len(e.Args)-1 {
		return found
	}
	// With a NULL in the list, what is not found is unknown.
	return &or{args: []predicate{found, c.predicate(plan.Const(e.Type, types.NullValue()))}}
}

func setOf[K comparable](list []*plan.Expr, key func(*plan.Expr) (K, bool)) map[K]bool {
	set := make(map[K]bool, len(list))
	for _, item := range list {
		if k, ok := key(item); ok {
			set[k] = true
		}
	}
	return set
}

func exactSet(set map[types.Int128]bool) keepFunc {
	items := slices.SortedFunc(maps.Keys(set), types.Int128.Cmp)
	if len(items) == 0 {
		return func(mask vector.Bitmap, _ []*vector.Vector) { clear(mask) }
	}
	span := exactRange{lo: items[0], hi: items[len(items)-1]}
	// listed has a last entry of 0 for all values outside the span.
	var listed []uint8
	if width := span.hi.Sub(span.lo); span.lo.IsInt64() && span.hi.IsInt64() && width.Less(types.Wide(maxListSpan)) {
		listed = make([]uint8, width.Lo+2)
		for _, item := range items {
			listed[item.Sub(span.lo).Lo] = 1
		}
	}
	var positions []int64
	return func(mask vector.Bitmap, args []*vector.Vector) {
		v := args[0]
		if span.keep(mask, args); listed == nil || !v.Layout.IsNarrow() {
			keepRows(mask, func(row int) bool { return set[v.Wide(row)] })
			return
		}
		positions = vector.Resize(positions, v.Len)
		v.IntsPlus(positions, -span.lo.Int64())
		for i, at := range positions {
			positions[i] = int64(min(uint64(at), uint64(len(listed)-1)))
		}
		keepListed(mask, positions, listed)
	}
}
