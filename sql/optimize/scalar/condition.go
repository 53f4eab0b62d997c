package scalar

import (
	"slices"

	"github.com/cistern-db/cistern/sql/plan"
)

// Conjuncts returns conditions that together keep the same rows as the given
// ones: folded, split at AND, and with what all sides of an OR share taken out.
func Conjuncts(conditions ...*plan.Expr) (all []*plan.Expr) {
	for _, whole := range conditions {
		for _, e := range split(Fold(whole)) {
			if e.Op == plan.OpOr {
				all = append(all, factor(e)...)
			} else if !is(e, true) {
				all = append(all, e)
			}
		}
	}
	return Distinct(all)
}

func split(e *plan.Expr) []*plan.Expr {
	if e.Op == plan.OpAnd {
		return e.Args
	}
	return []*plan.Expr{e}
}

// factor leaves a conjunct that can fail behind its guards.
func factor(or *plan.Expr) (conjuncts []*plan.Expr) {
	var candidates Set
	for _, e := range split(or.Args[0]) {
		if !CanFail(e) {
			candidates.Add(e)
		}
	}
	sides := make([]int, len(candidates.List)) // how many leading sides have each
	for i, side := range or.Args {
		for _, e := range split(side) {
			if at := candidates.Find(e); at >= 0 && sides[at] == i {
				sides[at]++
			}
		}
	}
	for at, e := range candidates.List {
		if sides[at] == len(or.Args) {
			conjuncts = append(conjuncts, e)
		}
	}
	rest := make([]*plan.Expr, len(or.Args))
	for i, side := range or.Args {
		rest[i] = And(slices.DeleteFunc(slices.Clone(split(side)), func(e *plan.Expr) bool {
			at := candidates.Find(e)
			return at >= 0 && sides[at] == len(or.Args)
		}))
	}
	if e := asList(Or(Distinct(rest))); !is(e, true) {
		conjuncts = append(conjuncts, split(e)...)
	}
	return conjuncts
}

// asList turns an OR of one column's equalities with constants into an IN.
func asList(or *plan.Expr) *plan.Expr {
	if or.Op != plan.OpOr {
		return or
	}
	var args []*plan.Expr
	for _, e := range or.Args {
		if e.Op != plan.OpEq && e.Op != plan.OpIn || Tested(e) != e.Args[0] || !e.Args[0].Equal(or.Args[0].Args[0]) {
			return or
		}
		args = append(args, e.Args[1:]...)
	}
	return plan.Predicate(plan.OpIn, slices.Insert(args, 0, or.Args[0].Args[0])...)
}

// Tested returns the column that e compares with constants, or nil if e is anything else.
func Tested(e *plan.Expr) *plan.Expr {
	switch {
	case !e.Op.IsComparison() && e.Op != plan.OpIn:
		return nil
	case e.Args[0].Op == plan.OpColumn && !varies(e.Args[1]):
		return e.Args[0]
	case e.Args[1].Op == plan.OpColumn && !varies(e.Args[0]):
		return e.Args[1]
	default:
		return nil
	}
}

// Implied returns conditions that hold wherever e does, cannot fail, and read
// none of the columns for which missing is true.
func Implied(e *plan.Expr, missing func(plan.ColumnID) bool) []*plan.Expr {
	return Conjuncts(weaken(e, missing))
}

func weaken(e *plan.Expr, missing func(plan.ColumnID) bool) *plan.Expr {
	switch {
	case e.Op == plan.OpAnd || e.Op == plan.OpOr:
		return connect(e.Op, mapArgs(e, func(arg *plan.Expr) *plan.Expr { return weaken(arg, missing) }).Args)
	case Reads(e, missing) || CanFail(e):
		return Bool(true)
	default:
		return e
	}
}

// MayLink reports whether e equates two expressions of columns, as a join's key does.
func MayLink(e *plan.Expr) bool {
	column := func(plan.ColumnID) bool { return true }
	return (e.Op == plan.OpEq || e.Op == plan.OpSame) && Reads(e.Args[0], column) && Reads(e.Args[1], column)
}
