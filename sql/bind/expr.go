package bind

import (
	"fmt"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

var operators = [...]plan.Op{
	ast.Add: plan.OpAdd, ast.Sub: plan.OpSub, ast.Mul: plan.OpMul, ast.Div: plan.OpDiv, ast.IntDiv: plan.OpIntDiv, ast.Mod: plan.OpMod,
	ast.Eq: plan.OpEq, ast.Ne: plan.OpNe, ast.Lt: plan.OpLt, ast.Le: plan.OpLe, ast.Gt: plan.OpGt, ast.Ge: plan.OpGe,
	ast.NullSafeEq: plan.OpSame, ast.And: plan.OpAnd, ast.Or: plan.OpOr,
}

func (q *block) expr(e ast.Expr) *plan.Expr {
	// The parser cannot bound this depth: it learns that an operand lies deeper
	// only from the operators that follow it.
	if q.err != nil || q.depth >= ast.MaxDepth {
		return q.fail(ast.ErrTooDeep)
	}
	q.depth++
	defer func() { q.depth-- }()
	switch e := e.(type) {
	case *ast.Literal:
		return q.literal(e)
	case *ast.Column:
		return q.column(e)
	case *ast.Variable:
		return variableValue(q.checked(q.scope.Variable(e)))
	case *ast.Binary:
		return q.binary(e)
	case *ast.Logic:
		return q.guarded(func() *plan.Expr { return q.logic(e) })
	case *ast.Unary:
		return q.unary(e.Op, q.expr(e.Arg))
	case *ast.Between:
		return q.between(q.expr(e.Arg), q.expr(e.Low), q.expr(e.High))
	case *ast.In:
		if isRow(e.Arg) {
			return q.rowIn(e)
		}
		return q.in(q.expr(e.Arg), q.exprs(e.List))
	case *ast.Like:
		return q.collatedLike(q.expr(e.Arg), q.expr(e.Pattern), e.Escape)
	case *ast.Collate:
		return q.collateAs(q.expr(e.Arg), e.Collation)
	case *ast.Case:
		return q.guarded(func() *plan.Expr { return q.caseExpr(e) })
	case *ast.Cast:
		return q.inZone(writtenCast(q.expr(e.Arg), e.Type))
	case *ast.Call:
		return q.call(e)
	case *ast.Over:
		return q.overCall(e)
	case *ast.Subquery:
		return q.values(e.Query, 1)[0]
	case *ast.Exists:
		return q.mark(q.inner(e.Query, 0), nil)
	case *ast.Quantified:
		return q.quantified(e)
	case *ast.Row:
		return q.wrongWidth(1)
	case *ast.GroupingSets:
		return q.failf(sqlerr.Syntax, "WITH ROLLUP cannot follow ROLLUP, CUBE or GROUPING SETS")
	case *ast.Interval:
		return q.failf(sqlerr.Syntax, "An INTERVAL can only be added to a date or subtracted from one")
	default:
		panic(fmt.Sprintf("bind: expression %T", e))
	}
}

func (q *block) logic(e *ast.Logic) *plan.Expr {
	args := make([]*plan.Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = q.condition(arg)
	}
	return plan.Predicate(operators[e.Op], args...)
}

// wholeCondition binds a clause. Its AND needs no guards, as filter applies the parts in turn.
func (q *block) wholeCondition(e ast.Expr) *plan.Expr {
	if and, ok := e.(*ast.Logic); ok && and.Op == ast.And {
		return q.logic(and)
	}
	return q.condition(e)
}

func (q *block) exprs(list []ast.Expr) []*plan.Expr {
	bound := make([]*plan.Expr, len(list))
	for i, e := range list {
		bound[i] = q.expr(e)
	}
	return bound
}

func (q *block) condition(e ast.Expr) *plan.Expr { return truth(q.expr(e)) }

func (b *binder) checked(e *plan.Expr, err error) *plan.Expr {
	if err != nil {
		return b.fail(err)
	}
	return e
}

func (q *block) binary(e *ast.Binary) *plan.Expr {
	if interval, ok := e.Right.(*ast.Interval); ok && (e.Op == ast.Add || e.Op == ast.Sub) {
		return q.shift(e.Left, interval, e.Op == ast.Sub)
	}
	if interval, ok := e.Left.(*ast.Interval); ok && e.Op == ast.Add {
		return q.shift(e.Right, interval, false)
	}
	if (isRow(e.Left) || isRow(e.Right)) && e.Op >= ast.Eq && e.Op <= ast.NullSafeEq {
		left := q.row(e.Left, 0)
		return q.compareRows(operators[e.Op], left, q.row(e.Right, len(left)))
	}
	left, right := q.expr(e.Left), q.expr(e.Right)
	switch {
	case e.Op == ast.Xor:
		return plan.Predicate(plan.OpNe, truth(left), truth(right))
	case e.Op >= ast.Eq && e.Op <= ast.NullSafeEq:
		return q.compare(operators[e.Op], left, right)
	default:
		return q.arithmetic(operators[e.Op], left, right)
	}
}

func (b *binder) unary(op ast.Op, arg *plan.Expr) *plan.Expr {
	switch op {
	case ast.Neg:
		return b.negate(arg)
	case ast.Not:
		return plan.Predicate(plan.OpNot, truth(arg))
	case ast.IsNull:
		return isNull(arg)
	case ast.IsFalse:
		return b.unary(ast.IsTrue, b.unary(ast.Not, arg))
	default:
		return plan.Predicate(plan.OpCoalesce, truth(arg), plan.Const(booleanType, types.BoolValue(false)))
	}
}

func isNull(e *plan.Expr) *plan.Expr { return plan.Predicate(plan.OpIsNull, e) }

func like(arg, pattern *plan.Expr, escape string) *plan.Expr {
	if isBinary(arg) || isBinary(pattern) {
		arg, pattern = widened(arg), widened(pattern)
	}
	e := plan.Predicate(plan.OpLike, asText(arg), asText(pattern))
	e.Value.Text = escape
	return e
}
