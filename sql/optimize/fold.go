package optimize

import (
	"slices"

	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/plan"
)

// fold computes the parts of e that read no column. A part that fails is left
// to fail when a row reaches it.
func fold(e *plan.Expr) *plan.Expr {
	if e == nil || len(e.Args) == 0 {
		return e
	}
	e = e.WithArgs(foldAll(e.Args))
	if slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return arg.Op != plan.OpConst }) {
		return e
	}
	if v, err := expr.Eval(e); err == nil {
		return plan.Const(e.Type, v)
	}
	return e
}

func foldAll(exprs []*plan.Expr) []*plan.Expr {
	folded := make([]*plan.Expr, len(exprs))
	for i, e := range exprs {
		folded[i] = fold(e)
	}
	return folded
}
