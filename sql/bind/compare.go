package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

func (b *binder) compare(op plan.Op, left, right *plan.Expr) *plan.Expr {
	operands := []*plan.Expr{left, right}
	b.agreeToCompare(comparisons[op], operands)
	left, right = b.align(operands[0], operands[1])
	return plan.Predicate(op, left, right)
}

var comparisons = map[plan.Op]string{
	plan.OpEq: "=", plan.OpNe: "<>", plan.OpLt: "<", plan.OpLe: "<=", plan.OpGt: ">", plan.OpGe: ">=", plan.OpSame: "<=>",
}

func (b *binder) between(operands ...*plan.Expr) *plan.Expr {
	b.agreeToCompare("between", operands)
	return plan.Predicate(plan.OpAnd, b.compare(plan.OpGe, operands[0], operands[1]), b.compare(plan.OpLe, b.repeat(operands[0]), operands[2]))
}

// align converts two operands, which agree on their collation, so that they can be compared. Where it can, it
// converts a constant and not a column, so that statistics still prune.
func (b *binder) align(left, right *plan.Expr) (l, r *plan.Expr) {
	left, right = adoptType(left, right)
	if left.Type.Kind == types.JSON || right.Type.Kind == types.JSON {
		return jsonKey(left), jsonKey(right)
	}
	left, right = b.readAs(left, right.Type), b.readAs(right, left.Type)
	s, t := left.Type, right.Type
	switch {
	case s.Kind == types.Null:
		return null(booleanType), null(booleanType)
	case s.IsTemporal() && t.IsNumeric() || s.IsNumeric() && t.IsTemporal(),
		s.IsTemporal() && t.Kind == types.Time || s.Kind == types.Time && t.IsTemporal():
		failed := b.failf(sqlerr.WrongArguments, "Cannot compare %s with %s", s.Kind, t.Kind)
		return failed, failed
	case (s.Kind == types.Time) != (t.Kind == types.Time):
		return cast(left, finestDuration), cast(right, finestDuration)
	case (s.IsTemporal() || t.IsTemporal()) && s.Kind != t.Kind:
		return asDateTime(left), asDateTime(right)
	case s.Class() == t.Class():
		return collationKey(left), collationKey(right)
	default:
		return approximate(left), approximate(right)
	}
}

// readAs reads a constant as what it is compared with, losing nothing.
func (b *binder) readAs(e *plan.Expr, other types.Type) *plan.Expr {
	if other.Year {
		e = b.asYear(e)
	}
	switch {
	case isBits(e) && other.IsNumeric():
		return bitsNumber(e)
	case other.Kind == types.Time && e.Op == plan.OpConst && !e.Value.Null && (e.Type.IsString() || e.Type.IsNumeric()):
		return b.parse(finestDuration, convert.Format(e.Type, e.Value))
	case other.IsTemporal():
		e = b.moment(e)
		if e.Op == plan.OpConst && e.Type.Kind == types.DateTime && other.Kind == types.Date && !e.Value.Null {
			if days, micros := types.SplitDateTime(e.Value.Int.Int64()); micros == 0 {
				return plan.Const(dateType, types.IntValue(days))
			}
		}
	case other.IsNumeric() && e.Op == plan.OpConst && e.Type.Class() == types.Text && !e.Value.Null:
		if other.Kind == types.Boolean {
			if v, err := convert.Parse(other, []byte(e.Value.Text)); err == nil {
				return plan.Const(other, v)
			}
		}
		return b.numeral(e.Value.Text)
	}
	return e
}

func asDateTime(e *plan.Expr) *plan.Expr {
	switch e.Type.Kind {
	case types.DateTime:
		return e
	case types.Date:
		return cast(e, types.DateTimeOf(0))
	default:
		return cast(e, finestTime)
	}
}

func approximate(e *plan.Expr) *plan.Expr {
	if e.Type.Class() == types.Approximate {
		return e
	}
	return cast(e, doubleType)
}

// in binds IN as a disjunction: one OpIn for the constants that need arg in the
// same form, and an equality for each item that reads a column.
func (b *binder) in(arg *plan.Expr, list []*plan.Expr) *plan.Expr {
	operands := append([]*plan.Expr{arg}, list...)
	b.agreeToCompare(" IN ", operands)
	arg, list = operands[0], operands[1:]
	var sets, equalities []*plan.Expr
	for _, item := range list {
		if readsColumn(item) {
			equalities = append(equalities, b.compare(plan.OpEq, b.repeat(arg), item))
			continue
		}
		left, right := b.align(arg, b.fold(item))
		i := slices.IndexFunc(sets, func(set *plan.Expr) bool { return set.Args[0].Type == left.Type })
		if i < 0 {
			if i = len(sets); i > 0 {
				left = b.repeat(left)
			}
			sets = append(sets, plan.Predicate(plan.OpIn, left))
		}
		sets[i].Args = append(sets[i].Args, b.fold(right))
		if b.err != nil {
			break
		}
	}
	return join(plan.OpOr, append(sets, equalities...))
}

// join returns the AND or the OR of one or more conditions.
func join(op plan.Op, conditions []*plan.Expr) *plan.Expr {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return plan.Predicate(op, conditions...)
}
