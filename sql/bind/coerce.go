package bind

import (
	"cmp"
	"slices"

	"github.com/cistern-db/cistern/sql/collate"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// This file settles which collation an operation's operands share.

func isCollated(e *plan.Expr) bool { return e.Type.Collation != 0 }

func isText(e *plan.Expr) bool { return e.Type.Class() == types.Text }

// coercibility is what e was given, or else what its form implies.
func coercibility(e *plan.Expr) types.Coercibility {
	switch {
	case e.Type.Kind == types.Null:
		return types.Ignorable
	case !isText(e):
		return types.Numeric
	case e.Coercibility != 0:
		return e.Coercibility
	case e.Op == plan.OpColumn:
		return types.Implicit
	case e.Op == plan.OpCast || e.Op == plan.OpCase || e.Op == plan.OpCoalesce:
		return firmest(e.Args)
	default:
		return types.Coercible
	}
}

// firmest is the coercibility of text that is made of exprs.
func firmest(exprs []*plan.Expr) types.Coercibility {
	c := types.Coercible
	for _, e := range exprs {
		c = min(c, coercibility(e))
	}
	return c
}

// held returns e with a coercibility.
func held(e *plan.Expr, c types.Coercibility) *plan.Expr {
	if !isText(e) || e.Coercibility == c {
		return e
	}
	e = e.WithArgs(e.Args)
	e.Coercibility = c
	return e
}

// variableValue holds a variable's collation as firmly as a column's. Text with none yields like a literal.
func variableValue(e *plan.Expr) *plan.Expr {
	if isCollated(e) {
		return held(e, types.Implicit)
	}
	return held(e, types.Coercible)
}

// columnOf returns a new column for the values of e.
func (b *binder) columnOf(name string, e *plan.Expr) plan.Column {
	c := b.newColumn(name, e.Type)
	if isText(e) {
		c.Coercibility = coercibility(e)
	}
	return c
}

func claimOf(e *plan.Expr) collate.Claim {
	return collate.Claim{Collation: collate.Of(e.Type), Coercibility: coercibility(e)}
}

// claimed returns text under another collation.
func claimed(e *plan.Expr, c collate.Claim) *plan.Expr {
	if t := e.Type; collate.Of(t) != c.Collation {
		if !t.IsString() || t.Binary || c.Collation == collate.Binary {
			t = stringType
		}
		e = cast(e, collate.Apply(t, c.Collation))
	}
	return held(e, c.Coercibility)
}

// agree puts the texts among the operands of an operation that joins or chooses them under one
// collation, in place. It reports whether they have one that could be compared under.
func (b *binder) agree(operation string, operands []*plan.Expr) bool {
	if !slices.ContainsFunc(operands, isCollated) {
		return true
	}
	common := collate.Claim{Collation: collate.Bytes, Coercibility: types.Ignorable}
	for _, e := range operands {
		if !isText(e) {
			continue
		}
		var ok bool
		if common, ok = common.Meet(claimOf(e)); !ok {
			b.illegalMix(operation, operands)
			return true
		}
	}
	for i, e := range operands {
		if isText(e) {
			operands[i] = claimed(e, common)
		}
	}
	return common.Coercibility != types.Unsettled
}

// agreeToCompare is agree for an operation that compares its operands. JSON has an order of its own.
func (b *binder) agreeToCompare(operation string, operands []*plan.Expr) {
	if !slices.ContainsFunc(operands, isCollated) || slices.ContainsFunc(operands, func(e *plan.Expr) bool { return e.Type.Kind == types.JSON }) {
		return
	}
	if given := slices.Clone(operands); !b.agree(operation, operands) {
		b.illegalMix(operation, given)
	}
}

func (b *binder) illegalMix(operation string, operands []*plan.Expr) {
	switch n := len(operands); {
	case n == 2 && operation != "UNION":
		b.failf(sqlerr.CollationMix, "Illegal mix of collations %s and %s for operation '%s'", claimOf(operands[0]), claimOf(operands[1]), operation)
	case n == 3 && operation != "UNION":
		b.failf(sqlerr.CollationMix3, "Illegal mix of collations %s, %s, %s for operation '%s'",
			claimOf(operands[0]), claimOf(operands[1]), claimOf(operands[2]), operation)
	default:
		b.failf(sqlerr.CollationMixMany, "Illegal mix of collations for operation '%s'", operation)
	}
}

// collateAs binds e COLLATE c.
func (b *binder) collateAs(e *plan.Expr, c types.Collation) *plan.Expr {
	if isText(e) {
		if err := collate.CheckCharset(c, collate.Of(e.Type)); err != nil {
			return b.fail(err)
		}
	}
	if e.Type.IsList() { // it now sorts as text, even under its own collation
		e = cast(e, stringType)
	}
	return claimed(asText(e), collate.Claim{Collation: c, Coercibility: types.Explicit})
}

// writtenCast binds CAST and CONVERT. Text keeps its collation unless a character set is named.
func writtenCast(e *plan.Expr, to types.Type) *plan.Expr {
	switch {
	case to.Collation != 0:
		return held(cast(e, collate.Apply(to, to.Collation)), types.Implicit)
	case to.IsPlainText():
		to.Collation = e.Type.Collation
		return held(cast(e, to), min(coercibility(e), types.Coercible))
	default:
		return held(cast(e, to), types.Implicit)
	}
}

// sharedCollation returns the collation of operands that agree.
func sharedCollation(operands []*plan.Expr) (c types.Collation) {
	for _, e := range operands {
		c = cmp.Or(c, e.Type.Collation)
	}
	return c
}

func init() {
	for name, describe := range map[string]func(types.Collation) string{"collation": collate.Name, "charset": collate.Charset} {
		forms[name] = form{1, 1, func(_ *binder, args []*plan.Expr) *plan.Expr {
			c := collate.Binary
			if isText(args[0]) {
				c = collate.Of(args[0].Type)
			}
			return textOf(describe(c))
		}}
	}
	forms["coercibility"] = form{1, 1, func(_ *binder, args []*plan.Expr) *plan.Expr {
		return plan.Const(bigIntType, types.IntValue(int64(coercibility(args[0])-types.Explicit)))
	}}
}
