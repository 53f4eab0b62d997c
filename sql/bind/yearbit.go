package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// YEAR and BIT are unsigned integers, except in how they are spelled.

func isSpelledInteger(e *plan.Expr) bool { return e.Type.Year || e.Type.Bits > 0 }

func plainInteger(e *plan.Expr) *plan.Expr {
	return cast(e, types.UnsignedOf(e.Type.Kind))
}

// respelled returns what a conversion of e should start from.
func respelled(e *plan.Expr, to types.Type) *plan.Expr {
	switch {
	case isSpelledInteger(e) && (to.Kind == types.JSON || to.IsTemporal() || to.Kind == types.Time):
		return plainInteger(e)
	case to.Bits > 0 && isText(e):
		return apply("$bits_of", unsignedType, e)
	default:
		return e
	}
}

// respellArguments makes a BIT a binary string where a function takes text, and either type a number elsewhere.
func respellArguments(name string, args []*plan.Expr) {
	if !slices.ContainsFunc(args, isSpelledInteger) {
		return
	}
	params, _, _ := function.Resolve(name, args) // the caller meets its error again
	for i, param := range params {
		switch arg := args[i]; {
		case !isSpelledInteger(arg):
		case !param.IsString():
			args[i] = plainInteger(arg)
		case arg.Type.Bits > 0:
			args[i] = asText(arg)
		}
	}
}

// asYear returns a constant as the YEAR that it means, if it means one.
func (b *binder) asYear(e *plan.Expr) *plan.Expr {
	if e.Op != plan.OpConst || !e.Type.IsInteger() && !e.Type.IsString() && !e.Type.IsTemporal() {
		return e
	}
	if year := b.fold(cast(e, types.YearType)); !year.Value.Null {
		return year
	}
	return e
}
