package bind

import (
	"cmp"
	"slices"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

var (
	nullType       = types.Of(types.Null)
	booleanType    = types.Of(types.Boolean)
	bigIntType     = types.Of(types.BigInt)
	unsignedType   = types.UnsignedOf(types.BigInt)
	doubleType     = types.Of(types.Double)
	dateType       = types.Of(types.Date)
	finestTime     = types.DateTimeOf(types.MaxTimeScale)
	finestDuration = types.TimeOf(types.MaxTimeScale)
	blobType       = types.Type{Kind: types.String, Binary: true}
	stringType     = types.Of(types.String)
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
		return held(null(to), coercibility(e))
	case isBits(e) && to.IsNumeric():
		return conversion(op, bitsNumber(e), to, column)
	case e.Op == plan.OpConst && fitsAsIs(e, to):
		return held(plan.Const(to, e.Value), e.Coercibility)
	default:
		return &plan.Expr{Op: op, Type: to, Args: []*plan.Expr{respelled(e, to)}, Name: column}
	}
}

// fitsAsIs reports whether a constant's value is also its value in another type.
func fitsAsIs(e *plan.Expr, to types.Type) bool {
	if to.Class() == types.Text {
		return e.Type.Class() == types.Text && to.IsPlainText() && convert.CheckText(to, []byte(e.Value.Text)) == nil
	}
	return isExactNumber(e.Type) && isExactNumber(to) && !to.Year && e.Type.Scale == to.Scale && e.Value.Int.Within(to.Range())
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
	if e.Type.Bits > 0 {
		return cast(e, blobType)
	}
	return cast(e, stringType)
}

// number returns e as an operand of what, which computes on numbers.
func (b *binder) number(e *plan.Expr, what string) *plan.Expr {
	switch {
	case e.Type.IsNumeric():
		return e
	case isBits(e):
		return bitsNumber(e)
	case e.Type.Kind == types.Time:
		b.failf(sqlerr.WrongArguments, "%s takes numbers, not a TIME; use TIME_TO_SEC, ADDTIME or TIMEDIFF", what)
		return null(doubleType)
	case e.Type.IsTemporal():
		b.failf(sqlerr.WrongArguments, "%s takes numbers, not a %s; for dates, use INTERVAL or DATEDIFF", what, e.Type.Kind)
		return null(doubleType)
	default:
		if load, ok := b.scope.(loadScope); ok && e.Type.IsString() {
			return load.number(e)
		}
		if b.storing != nil && e.Type.IsString() {
			return storedOperand(e, b.storing.Name)
		}
		return cast(e, doubleType)
	}
}

// storedOperand reads text as a number from which a column's value is worked out. Text that
// is no number is an error: the NULL that a query makes of it would wipe the column.
func storedOperand(text *plan.Expr, column string) *plan.Expr {
	return assign(text, &types.Column{Name: column, Type: doubleType})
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

// commonType returns the type that holds the values of both. Texts must agree on their collation.
func commonType(s, t types.Type) types.Type {
	if s.Kind > t.Kind {
		s, t = t, s
	}
	switch {
	case s == t || s.Kind == types.Null:
		return t
	case s.Bits > 0 && t.Bits > 0:
		return types.BitOf(int(max(s.Bits, t.Bits)))
	case s.IsInteger() && t.IsInteger():
		return commonInteger(s, t)
	case isExactNumber(s) && isExactNumber(t):
		return decimalType(max(wholeDigits(s), wholeDigits(t)), int(max(s.Scale, t.Scale)))
	case s.IsNumeric() && t.IsNumeric():
		return doubleType
	case s.IsTemporal() && t.IsTemporal():
		return types.DateTimeOf(int(max(s.Scale, t.Scale)))
	case s.Kind == types.Time && t.Kind == types.Time:
		return types.TimeOf(int(max(s.Scale, t.Scale)))
	case s.Binary || t.Binary || s.Bits > 0 || t.Bits > 0:
		return blobType
	case s.Length > 0 && t.Length > 0:
		return types.Type{Kind: types.Varchar, Length: max(s.Length, t.Length), Collation: cmp.Or(s.Collation, t.Collation)}
	default:
		return types.Type{Kind: types.String, Collation: cmp.Or(s.Collation, t.Collation)}
	}
}

// commonInteger returns the narrowest integer type that holds both.
func commonInteger(s, t types.Type) types.Type {
	for _, kind := range []types.Kind{types.TinyInt, types.SmallInt, types.MediumInt, types.Int, types.BigInt} {
		for _, common := range []types.Type{types.Of(kind), types.UnsignedOf(kind)} {
			if function.KeepsValues(s, common) && function.KeepsValues(t, common) {
				return common
			}
		}
	}
	return types.Of(types.LargeInt)
}

// sortKey returns what sorts as e should, where e's own bytes do not.
func sortKey(e *plan.Expr) *plan.Expr {
	switch e.Type.Kind {
	case types.JSON:
		return jsonKey(e)
	case types.Enum:
		return cast(e, bigIntType)
	case types.Set:
		return cast(e, unsignedType)
	default:
		return collationKey(e)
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
	return b.checked(held(plan.Const(e.Type, v), coercibility(e)), err)
}
