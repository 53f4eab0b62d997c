package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
)

// choose returns the result that belongs to the first true condition, or the
// last result, of which there is one more.
func choose(conditions, results []*plan.Expr) *plan.Expr {
	e := plan.Apply(plan.OpCase, unify(results))
	for i, condition := range conditions {
		e.Args = append(e.Args, condition, results[i])
	}
	e.Args = append(e.Args, results[len(conditions)])
	return e
}

func (q *block) caseExpr(c *ast.Case) *plan.Expr {
	var conditions, results []*plan.Expr
	if c.Operand != nil {
		conditions = append(conditions, q.expr(c.Operand))
	}
	for _, when := range c.Whens {
		conditions, results = append(conditions, q.expr(when.Match)), append(results, q.expr(when.Result))
	}
	if c.Operand != nil {
		q.agreeToCompare("case", conditions)
		operand := conditions[0]
		conditions = mapExprs(conditions[1:], func(match *plan.Expr) *plan.Expr { return q.compare(plan.OpEq, q.repeat(operand), match) })
	}
	otherwise := null(nullType)
	if c.Else != nil {
		otherwise = q.expr(c.Else)
	}
	results = append(results, otherwise)
	q.agree("case", results)
	return choose(mapExprs(conditions, truth), results)
}

func coalesce(_ *binder, args []*plan.Expr) *plan.Expr {
	if len(args) == 1 {
		return args[0]
	}
	return plan.Apply(plan.OpCoalesce, unify(args), args...)
}

func (b *binder) nullIf(arg, other *plan.Expr) *plan.Expr {
	return choose([]*plan.Expr{b.compare(plan.OpEq, b.repeat(arg), other)}, []*plan.Expr{null(nullType), arg})
}

// extreme binds GREATEST and LEAST: NULL if any argument is, otherwise the first
// that beats all after it.
func (b *binder) extreme(beats plan.Op, args []*plan.Expr) *plan.Expr {
	if b.expand(len(args) * len(args)); b.err != nil {
		return null(nullType)
	}
	if slices.ContainsFunc(args, func(e *plan.Expr) bool { return e.Type.IsTemporal() }) {
		for i, arg := range args {
			if args[i] = b.moment(arg); args[i].Type != dateType && args[i].Type != nullType {
				args[i] = asDateTime(args[i])
			}
		}
	}
	unify(args)
	var nulls []*plan.Expr
	for _, arg := range args {
		nulls = append(nulls, isNull(b.repeat(arg)))
	}
	conditions := []*plan.Expr{join(plan.OpOr, nulls)}
	for i, arg := range args[:len(args)-1] {
		var wins []*plan.Expr
		for _, later := range args[i+1:] {
			wins = append(wins, b.compare(beats, b.repeat(arg), b.repeat(later)))
		}
		conditions = append(conditions, join(plan.OpAnd, wins))
	}
	return choose(conditions, append([]*plan.Expr{null(nullType)}, args...))
}
