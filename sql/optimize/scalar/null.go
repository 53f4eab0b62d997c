package scalar

import (
	"slices"

	"github.com/cistern-db/cistern/sql/plan"
)

// strictArgs returns the arguments that make e NULL if any of them is.
func strictArgs(e *plan.Expr) []*plan.Expr {
	switch {
	case e.Op == plan.OpIn:
		return e.Args[:1]
	case e.Op.IsComparison(), e.Op >= plan.OpAdd && e.Op <= plan.OpMod,
		e.Op == plan.OpCast, e.Op == plan.OpNot, e.Op == plan.OpLike, e.Op == plan.OpCall:
		return e.Args
	default:
		return nil
	}
}

// IsNullWhen reports whether e is sure to be NULL when the given columns all are.
func IsNullWhen(e *plan.Expr, null func(plan.ColumnID) bool) bool {
	if e.Op == plan.OpColumn {
		return null(e.Column)
	}
	return isNull(e) || slices.ContainsFunc(strictArgs(e), func(arg *plan.Expr) bool { return IsNullWhen(arg, null) })
}

// RejectsNulls reports whether a condition is never true when the given columns are all NULL.
func RejectsNulls(e *plan.Expr, null func(plan.ColumnID) bool) bool {
	switch e.Op {
	case plan.OpAnd:
		return slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return RejectsNulls(arg, null) })
	case plan.OpOr:
		return !slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return !RejectsNulls(arg, null) })
	default:
		return IsNullWhen(required(e), null)
	}
}

// required returns an expression that is not NULL where a condition is true.
func required(e *plan.Expr) *plan.Expr {
	if e.Op == plan.OpNot && e.Args[0].Op == plan.OpIsNull {
		return e.Args[0].Args[0]
	}
	return e
}

// EachStrict calls visit for columns whose being NULL makes e NULL.
func EachStrict(e *plan.Expr, visit func(plan.ColumnID)) {
	if e.Op == plan.OpColumn {
		visit(e.Column)
	}
	for _, arg := range strictArgs(e) {
		EachStrict(arg, visit)
	}
}

// EachRequired calls visit for columns that are not NULL where all conditions are true.
func EachRequired(conditions []*plan.Expr, visit func(plan.ColumnID)) {
	for _, e := range conditions {
		EachStrict(required(e), visit)
	}
}
