package expr

import (
	"bytes"
	"math"

	"github.com/cistern-db/cistern/sql/decimal"
	"github.com/cistern-db/cistern/sql/kernel"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

func (c *compiler) comparison(e *plan.Expr) predicate {
	op, x, y := e.Op, e.Args[0], e.Args[1]
	if x.Op == plan.OpConst {
		op, x, y = op.Mirror(), y, x
	}
	if y.Op != plan.OpConst || y.Value.Null {
		return c.leaf((&pairwise{op: e.Op}).keep, e.Args...)
	}
	switch x.Type.Class() {
	case types.Text:
		text := []byte(y.Value.Text)
		if op == plan.OpEq || op == plan.OpNe {
			return c.leaf(equalTo(text, op == plan.OpNe), x)
		}
		return c.leaf(matching(func(s []byte) bool { return op.Holds(bytes.Compare(s, text)) }), x)
	case types.Approximate:
		return c.leaf(floatRange(op, y.Value.Float), x)
	default:
		return c.leaf(rangeOf(op, NumberOf(y.Type, y.Value), ScaleOf(x.Type)).keep, x)
	}
}

// ScaleOf returns the power of ten that an exact type's integers are divided
// by. Every DATETIME counts microseconds, whatever its scale.
func ScaleOf(t types.Type) int {
	if t.Kind == types.Decimal {
		return int(t.Scale)
	}
	return 0
}

// NumberOf returns an exact value as a number that compares across scales.
func NumberOf(t types.Type, v types.Value) decimal.Number {
	return decimal.Number{Int: v.Int, Scale: ScaleOf(t)}
}

// exactRange is every comparison of an exact value with a constant.
type exactRange struct {
	lo, hi types.Int128
	negate bool
}

// rangeOf returns the integers at the given scale that stand in op to n.
func rangeOf(op plan.Op, n decimal.Number, scale int) exactRange {
	one, limit := types.Wide(1), types.Pow10(types.MaxPrecision)
	var floor, ceil types.Int128
	if scale < n.Scale {
		floor, ceil = n.Floor(scale), n.Ceil(scale)
	} else if scaled, ok := n.Rescale(scale); ok && scaled.Abs().Less(limit) {
		floor, ceil = scaled, scaled
	} else if n.Int.Hi < 0 {
		floor, ceil = limit.Neg(), limit.Neg()
	} else {
		floor, ceil = limit, limit
	}
	switch op {
	case plan.OpLt:
		return exactRange{lo: limit.Neg(), hi: ceil.Sub(one)}
	case plan.OpLe:
		return exactRange{lo: limit.Neg(), hi: floor}
	case plan.OpGt:
		return exactRange{lo: floor.Add(one), hi: limit}
	case plan.OpGe:
		return exactRange{lo: ceil, hi: limit}
	default:
		return exactRange{lo: ceil, hi: floor, negate: op == plan.OpNe}
	}
}

func (r exactRange) keep(mask vector.Bitmap, args []*vector.Vector) {
	v := args[0]
	if v.Const || v.Layout == vector.Int128 {
		keepRows(mask, func(row int) bool { return v.Wide(row).Within(r.lo, r.hi) != r.negate })
		return
	}
	// Clipped to the vector's bounds, the range fits its slots.
	lo, hi := types.Wide(v.Lo), types.Wide(v.Hi)
	none, all := r.hi.Less(r.lo) || hi.Less(r.lo) || r.hi.Less(lo), !lo.Less(r.lo) && !r.hi.Less(hi)
	if none || all {
		if all == r.negate {
			clear(mask)
		}
		return
	}
	if lo.Less(r.lo) {
		lo = r.lo
	}
	if r.hi.Less(hi) {
		hi = r.hi
	}
	from, to := lo.Int64()-v.Base, hi.Int64()-v.Base
	switch v.Layout {
	case vector.Int8:
		between(mask, vector.Slots[int8](v), int8(from), int8(to), r.negate)
	case vector.Int16:
		between(mask, vector.Slots[int16](v), int16(from), int16(to), r.negate)
	case vector.Int32:
		between(mask, vector.Slots[int32](v), int32(from), int32(to), r.negate)
	default:
		between(mask, vector.Slots[int64](v), from, to, r.negate)
	}
}

func between[T kernel.Number](mask vector.Bitmap, v []T, lo, hi T, negate bool) {
	if negate {
		kernel.NotBetween(mask, v, lo, hi)
	} else {
		kernel.Between(mask, v, lo, hi)
	}
}

func floatRange(op plan.Op, x float64) keepFunc {
	lo, hi := math.Inf(-1), math.Inf(1)
	switch op {
	case plan.OpLt:
		hi = math.Nextafter(x, lo)
	case plan.OpLe:
		hi = x
	case plan.OpGt:
		lo = math.Nextafter(x, hi)
	case plan.OpGe:
		lo = x
	default:
		lo, hi = x, x
	}
	var scratch []float64
	return func(mask vector.Bitmap, args []*vector.Vector) {
		between(mask, args[0].Floats(&scratch), lo, hi, op == plan.OpNe)
	}
}

func keepRows(mask vector.Bitmap, keep func(row int) bool) {
	for row := range mask.Rows() {
		if !keep(row) {
			mask.Clear(row)
		}
	}
}

// pairwise compares two vectors row by row.
type pairwise struct {
	op     plan.Op
	x, y   operand
	fx, fy []float64
}

func (p *pairwise) keep(mask vector.Bitmap, args []*vector.Vector) {
	x, y := args[0], args[1]
	scaleX, scaleY := ScaleOf(x.Type), ScaleOf(y.Type)
	scale := max(scaleX, scaleY)
	switch {
	case !mask.Any():
	case x.Type.Class() == types.Text:
		keepRows(mask, func(row int) bool { return p.op.Holds(bytes.Compare(x.Text(row), y.Text(row))) })
	case x.Type.Class() == types.Approximate:
		compare(p.op, mask, x.Floats(&p.fx), y.Floats(&p.fy))
	case p.x.set(x, scale) && p.y.set(y, scale):
		compare(p.op, mask, p.x.ints(), p.y.ints())
	default:
		keepRows(mask, func(row int) bool {
			return p.op.Holds(decimal.Compare(decimal.Number{Int: x.Wide(row), Scale: scaleX}, decimal.Number{Int: y.Wide(row), Scale: scaleY}))
		})
	}
}

func compare[T kernel.Wide](op plan.Op, mask vector.Bitmap, x, y []T) {
	switch op {
	case plan.OpEq:
		kernel.Equal(mask, x, y)
	case plan.OpNe:
		kernel.NotEqual(mask, x, y)
	case plan.OpLt:
		kernel.Less(mask, x, y)
	case plan.OpLe:
		kernel.LessEqual(mask, x, y)
	default:
		compare(op.Mirror(), mask, y, x)
	}
}
