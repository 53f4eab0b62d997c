package order

import (
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/fact"
	"github.com/cistern-db/cistern/sql/optimize/joingraph"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// Keys returns j with the equalities between its two sides moved from Conditions to Keys.
func Keys(j *plan.Join) *plan.Join {
	return withKeys(j, computedBy(j.Left), computedBy(j.Right))
}

// withKeys is Keys, given tests of whether an expression belongs to each side.
func withKeys(j *plan.Join, left, right func(*plan.Expr) bool) *plan.Join {
	keyed := *j
	keyed.Keys, keyed.Conditions = slices.Clone(j.Keys), nil
	for _, e := range joingraph.Conjuncts(j.Conditions) {
		l, r, ok := joingraph.Equality(e)
		if ok && left(r) {
			l, r = r, l
		}
		if !ok || !left(l) || !right(r) {
			keyed.Conditions = append(keyed.Conditions, e)
			continue
		}
		key := plan.JoinKey{NullsEqual: e.Op == plan.OpSame}
		key.Left, key.Right = rescaled(l, r.Type), rescaled(r, l.Type)
		keyed.Keys = append(keyed.Keys, key)
		if key.NullsEqual && (overflows(l.Type, r.Type) || overflows(r.Type, l.Type)) {
			keyed.Conditions = append(keyed.Conditions, e) // it tells a true NULL from a value too large
		}
	}
	return &keyed
}

// needsScale reports whether values of t have fewer digits after the point than those of other.
// A DATETIME counts microseconds whatever its scale.
func needsScale(t, other types.Type) bool {
	return other.Kind == types.Decimal && t.Scale < other.Scale
}

func wholeDigits(t types.Type) int {
	if t.Kind == types.Decimal {
		return int(t.Precision - t.Scale)
	}
	_, hi := t.Range()
	return len(hi.String())
}

// overflows reports whether some values of t fit no DECIMAL of the other's scale.
func overflows(t, other types.Type) bool {
	return needsScale(t, other) && wholeDigits(t)+int(other.Scale) > types.MaxPrecision
}

// rescaled raises e to the other side's scale. A value too large for that
// equals nothing there, and becomes NULL.
func rescaled(e *plan.Expr, other types.Type) *plan.Expr {
	if !needsScale(e.Type, other) {
		return e
	}
	to := types.DecimalOf(min(wholeDigits(e.Type)+int(other.Scale), types.MaxPrecision), int(other.Scale))
	cast := plan.Apply(plan.OpCast, to, e)
	if !overflows(e.Type, other) {
		return cast
	}
	whole, limit := types.DecimalOf(types.MaxPrecision, 0), types.Pow10(wholeDigits(to))
	fits := plan.Predicate(plan.OpAnd,
		plan.Predicate(plan.OpGt, e, plan.Const(whole, types.Value{Int: limit.Neg()})),
		plan.Predicate(plan.OpLt, e, plan.Const(whole, types.Value{Int: limit})))
	return plan.Apply(plan.OpCase, to, fits, cast, plan.Const(to, types.NullValue()))
}

// computedBy returns a test of whether an expression reads some columns of n, and no others.
func computedBy(n plan.Node) func(*plan.Expr) bool {
	columns := fact.Columns(n)
	return func(e *plan.Expr) bool { return scalar.Reads(e, columns.Has) && !scalar.Reads(e, columns.Lacks) }
}
