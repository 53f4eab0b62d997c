package scalar

import (
	"slices"

	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// Fold computes the parts of e that read no column, and drops the branches that
// no row can reach. A part that fails is left to fail when a row reaches it.
func Fold(e *plan.Expr) *plan.Expr {
	if len(e.Args) == 0 {
		return e
	}
	e = mapArgs(e, Fold)
	if !slices.ContainsFunc(e.Args, varies) {
		if v, err := expr.Eval(e); err == nil {
			return plan.Const(e.Type, v)
		}
		return e
	}
	switch e.Op {
	case plan.OpAnd, plan.OpOr:
		return connect(e.Op, e.Args)
	case plan.OpNot:
		return negate(e)
	case plan.OpCase:
		return foldCase(e)
	case plan.OpCoalesce:
		return foldCoalesce(e)
	}
	if slices.ContainsFunc(strictArgs(e), isNull) {
		return plan.Const(e.Type, types.NullValue())
	}
	return e
}

func varies(e *plan.Expr) bool { return e.Op != plan.OpConst }
func isNull(e *plan.Expr) bool { return e.Op == plan.OpConst && e.Value.Null }

func is(e *plan.Expr, b bool) bool { return e.Op == plan.OpConst && e.Value == types.BoolValue(b) }

// Never reports whether a condition is the constant false or NULL.
func Never(e *plan.Expr) bool { return isNull(e) || is(e, false) }

// And returns the conjunction of any number of conditions.
func And(conditions []*plan.Expr) *plan.Expr { return connect(plan.OpAnd, conditions) }

// Or returns the disjunction of any number of conditions.
func Or(conditions []*plan.Expr) *plan.Expr { return connect(plan.OpOr, conditions) }

func connect(op plan.Op, args []*plan.Expr) *plan.Expr {
	neutral := op == plan.OpAnd
	var kept []*plan.Expr
	for _, arg := range args {
		switch {
		case arg.Op == op:
			kept = append(kept, arg.Args...)
		case is(arg, !neutral):
			return arg
		case !is(arg, neutral):
			kept = append(kept, arg)
		}
	}
	switch len(kept) {
	case 0:
		return Bool(neutral)
	case 1:
		return kept[0]
	default:
		return plan.Predicate(op, kept...)
	}
}

func negate(not *plan.Expr) *plan.Expr {
	switch e := not.Args[0]; {
	case e.Op == plan.OpNot:
		return e.Args[0]
	case e.Op.IsComparison():
		negated := *e
		negated.Op = e.Op.Negate()
		return &negated
	default:
		return not
	}
}

func foldCase(e *plan.Expr) *plan.Expr {
	var args []*plan.Expr
	otherwise := e.Args[len(e.Args)-1]
	for pair := range slices.Chunk(e.Args[:len(e.Args)-1], 2) {
		if is(pair[0], true) {
			otherwise = pair[1]
			break
		}
		if !Never(pair[0]) {
			args = append(args, pair...)
		}
	}
	if args == nil {
		return otherwise
	}
	return e.WithArgs(append(args, otherwise))
}

func foldCoalesce(e *plan.Expr) *plan.Expr {
	args := slices.DeleteFunc(slices.Clone(e.Args), isNull)
	if at := slices.IndexFunc(args, func(arg *plan.Expr) bool { return !varies(arg) }); at >= 0 {
		args = args[:at+1]
	}
	if len(args) == 1 {
		return args[0]
	}
	return e.WithArgs(args)
}
