package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

var (
	nullType    = types.Of(types.Null)
	booleanType = types.Of(types.Boolean)
	bigIntType  = types.Of(types.BigInt)
	doubleType  = types.Of(types.Double)
	dateType    = types.Of(types.Date)
	finestTime  = types.DateTimeOf(types.MaxTimeScale)
	stringType  = types.Of(types.String)
)

func cast(e *plan.Expr, to types.Type) *plan.Expr { return conversion(plan.OpCast, e, to, "") }

// assign converts e for storing in a column.
func assign(e *plan.Expr, c *types.Column) *plan.Expr {
	return conversion(plan.OpAssign, e, c.Type, c.Name)
}

func conversion(op plan.Op, e *plan.Expr, to types.Type, column string) *plan.Expr {
	switch {
	case e.Type == to:
		return e
	case e.Type.Kind == types.Null || e.Op == plan.OpConst && e.Value.Null:
		return null(to)
	case e.Op == plan.OpConst && fitsAsIs(e, to):
		return plan.Const(to, e.Value)
	default:
		return &plan.Expr{Op: op, Type: to, Args: []*plan.Expr{e}, Name: column}
	}
}

// fitsAsIs reports whether a constant's value is also its value in another type.
func fitsAsIs(e *plan.Expr, to types.Type) bool {
	if to.Class() == types.Text {
		return e.Type.Class() == types.Text && convert.CheckText(to, []byte(e.Value.Text)) == nil
	}
	return isExactNumber(e.Type) && isExactNumber(to) && e.Type.Scale == to.Scale && e.Value.Int.Within(to.Range())
}

func isExactNumber(t types.Type) bool { return t.IsInteger() || t.Kind == types.Decimal }

// truth returns e as a condition: whether it is a number other than zero.
func truth(e *plan.Expr) *plan.Expr {
	if e.Type.Class() == types.Text {
		e = cast(e, doubleType)
	}
	return cast(e, booleanType)
}

func asText(e *plan.Expr) *plan.Expr {
	if e.Type.Class() == types.Text {
		return e
	}
	return cast(e, stringType)
}

// number returns e as an operand of what, which computes on numbers.
func (b *binder) number(e *plan.Expr, what string) *plan.Expr {
	switch {
	case e.Type.IsNumeric():
		return e
	case e.Type.IsTemporal():
		b.failf(sqlerr.WrongArguments, "%s takes numbers, not a %s; for dates, use INTERVAL or DATEDIFF", what, e.Type.Kind)
		return null(doubleType)
	default:
		return cast(e, doubleType)
	}
}

// unify casts alternatives to their common type, in place, and returns it.
func unify(exprs []*plan.Expr) types.Type {
	t := nullType
	for _, e := range exprs {
		t = commonType(t, e.Type)
	}
	for i, e := range exprs {
		exprs[i] = cast(e, t)
	}
	return t
}

// commonType returns the type that holds the values of both.
func commonType(s, t types.Type) types.Type {
	if s.Kind > t.Kind {
		s, t = t, s
	}
	switch {
	case s == t || s.Kind == types.Null || s.IsInteger() && t.IsInteger():
		return t
	case isExactNumber(s) && isExactNumber(t):
		return decimalType(max(wholeDigits(s), wholeDigits(t)), int(max(s.Scale, t.Scale)))
	case t.IsNumeric():
		return doubleType
	case s.IsTemporal() && t.IsTemporal():
		return types.DateTimeOf(int(max(s.Scale, t.Scale)))
	case s.Class() == types.Text && t.Kind != types.String:
		return types.Type{Kind: types.Varchar, Length: max(s.Length, t.Length)}
	default:
		return stringType
	}
}

func readsColumn(e *plan.Expr) bool {
	return e.Op == plan.OpColumn || slices.ContainsFunc(e.Args, readsColumn)
}

// fold evaluates an expression that reads no column.
func (b *binder) fold(e *plan.Expr) *plan.Expr {
	if e.Op == plan.OpConst || b.err != nil {
		return e
	}
	v, err := expr.Eval(e)
	return b.checked(plan.Const(e.Type, v), err)
}
