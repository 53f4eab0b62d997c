package optimize

import (
	"slices"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// pushFilters applies conditions to n as early as it can, and folds constants.
func pushFilters(n plan.Node, conditions []*plan.Expr) plan.Node {
	switch n := n.(type) {
	case *plan.Filter:
		return pushFilters(n.Input, append(conjuncts(foldAll(n.Conditions)), conditions...))
	case *plan.Scan:
		scan := *n
		scan.Filters = cheapFirst(slices.Concat(n.Filters, conditions))
		return &scan
	case *plan.Sort:
		return withInput(n, func(input plan.Node) plan.Node { return pushFilters(input, conditions) })
	case *plan.Project:
		exprs := foldAll(n.Exprs)
		below, above := split(conditions, n.Columns, exprs)
		return filter(&plan.Project{Input: pushFilters(n.Input, below), Columns: n.Columns, Exprs: exprs}, above)
	case *plan.Aggregate:
		keys, calls := foldAll(n.Keys), slices.Clone(n.Calls)
		for i := range calls {
			calls[i].Arg = fold(calls[i].Arg)
		}
		var below []*plan.Expr
		if len(keys) > 0 { // otherwise it yields a row even from none
			below, conditions = split(conditions, n.Columns[:len(keys)], keys)
		}
		return filter(&plan.Aggregate{Input: pushFilters(n.Input, below), Columns: n.Columns, Keys: keys, Calls: calls}, conditions)
	default:
		return filter(withInput(n, func(input plan.Node) plan.Node { return pushFilters(input, nil) }), conditions)
	}
}

func filter(n plan.Node, conditions []*plan.Expr) plan.Node {
	if len(conditions) == 0 {
		return n
	}
	return &plan.Filter{Input: n, Conditions: conditions}
}

// conjuncts splits at AND and drops what is always true.
func conjuncts(conditions []*plan.Expr) (all []*plan.Expr) {
	for _, e := range conditions {
		if e.Op == plan.OpAnd {
			all = append(all, conjuncts(e.Args)...)
		} else if e.Op != plan.OpConst || e.Value != types.BoolValue(true) {
			all = append(all, e)
		}
	}
	return all
}

// split rewrites the conditions that read only columns passed through unchanged,
// so that nothing is computed twice. One that can fail never overtakes another,
// which may be its guard.
func split(conditions []*plan.Expr, columns []plan.Column, exprs []*plan.Expr) (below, above []*plan.Expr) {
	for _, e := range conditions {
		if pushed := substitute(e, columns, exprs); pushed != nil && (len(above) == 0 || isSimple(e)) {
			below = append(below, pushed)
		} else {
			above = append(above, e)
		}
	}
	return below, above
}

func substitute(e *plan.Expr, columns []plan.Column, exprs []*plan.Expr) *plan.Expr {
	if e.Op == plan.OpColumn {
		if at := plan.Position(columns, e.Column); at >= 0 && len(exprs[at].Args) == 0 {
			return exprs[at]
		}
		return nil
	}
	args := make([]*plan.Expr, len(e.Args))
	for i, arg := range e.Args {
		if args[i] = substitute(arg, columns, exprs); args[i] == nil {
			return nil
		}
	}
	return e.WithArgs(args)
}

// isSimple reports whether e only compares columns and constants, so it cannot fail.
func isSimple(e *plan.Expr) bool {
	return (e.Op.IsComparison() || e.Op == plan.OpIn || e.Op == plan.OpIsNull) &&
		!slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return len(arg.Args) > 0 })
}

// cheapFirst moves simple conditions to the front, those on text behind the others.
func cheapFirst(conditions []*plan.Expr) []*plan.Expr {
	cost := func(e *plan.Expr) int {
		switch {
		case !isSimple(e):
			return 2
		case e.Args[0].Type.Class() == types.Text:
			return 1
		default:
			return 0
		}
	}
	slices.SortStableFunc(conditions, func(a, b *plan.Expr) int { return cost(a) - cost(b) })
	return conditions
}
