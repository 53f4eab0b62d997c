package window

import (
	"bytes"
	"cmp"

	"github.com/cistern-db/cistern/sql/decimal"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/vector"
)

// compareRows orders two rows of a plain vector that are not NULL.
func compareRows(v *vector.Vector, i, j int) int {
	switch v.Layout {
	case vector.Int64:
		slots := vector.Slots[int64](v)
		return cmp.Compare(slots[i], slots[j])
	case vector.Float64:
		return cmp.Compare(v.Float(i), v.Float(j))
	case vector.Bytes:
		return bytes.Compare(v.Text(i), v.Text(j))
	default:
		return v.Wide(i).Cmp(v.Wide(j))
	}
}

// comparer orders a row of v against one of w. Both are plain numbers or times, comparable as for plan.OpEq.
func comparer(v, w *vector.Vector) func(i, j int32) int {
	switch {
	case v.Layout == vector.Float64:
		return slotComparer[float64](v, w)
	case v.Layout == vector.Int64 && w.Layout == vector.Int64 && expr.ScaleOf(v.Type) == expr.ScaleOf(w.Type):
		return slotComparer[int64](v, w)
	default:
		return func(i, j int32) int { return decimal.Compare(number(v, i), number(w, j)) }
	}
}

func slotComparer[T int64 | float64](v, w *vector.Vector) func(i, j int32) int {
	x, y := vector.Slots[T](v), vector.Slots[T](w)
	return func(i, j int32) int { return cmp.Compare(x[i], y[j]) }
}

func number(v *vector.Vector, row int32) decimal.Number {
	return decimal.Number{Int: v.Wide(int(row)), Scale: expr.ScaleOf(v.Type)}
}
