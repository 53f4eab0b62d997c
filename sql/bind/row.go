package bind

import (
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
)

func isRow(e ast.Expr) bool {
	_, ok := e.(*ast.Row)
	return ok
}

// row binds an operand of the given number of values; 0 is any.
func (q *block) row(e ast.Expr, width int) (values []*plan.Expr) {
	switch e := e.(type) {
	case *ast.Row:
		if q.limitCount(len(e.Items), "values in a row"); len(e.Items) > ast.MaxDepth/2 {
			q.fail(ast.ErrTooDeep) // an order of rows nests two levels for each
		}
		values = q.exprs(e.Items)
	case *ast.Subquery:
		values = q.values(e.Query, width)
	default:
		values = []*plan.Expr{q.expr(e)}
	}
	if width > 0 && len(values) != width {
		q.wrongWidth(width)
	}
	return values
}

// compareRows orders rows by their first values that differ.
func (b *binder) compareRows(op plan.Op, left, right []*plan.Expr) *plan.Expr {
	if b.err != nil {
		return null(booleanType)
	}
	if op == plan.OpEq || op == plan.OpNe || op == plan.OpSame || len(left) == 1 {
		var each []*plan.Expr
		for i := range left {
			each = append(each, b.compare(op, b.repeat(left[i]), right[i]))
		}
		if op == plan.OpNe {
			return join(plan.OpOr, each)
		}
		return join(plan.OpAnd, each)
	}
	strict := plan.OpLt
	if op == plan.OpGt || op == plan.OpGe {
		strict = plan.OpGt
	}
	tied := b.compare(plan.OpEq, b.repeat(left[0]), b.repeat(right[0]))
	return plan.Predicate(plan.OpOr, b.compare(strict, left[0], right[0]), plan.Predicate(plan.OpAnd, tied, b.compareRows(op, left[1:], right[1:])))
}

func (q *block) rowIn(e *ast.In) *plan.Expr {
	left := q.row(e.Arg, 0)
	var each []*plan.Expr
	for _, item := range e.List {
		each = append(each, q.compareRows(plan.OpEq, left, q.row(item, len(left))))
	}
	return join(plan.OpOr, each)
}
