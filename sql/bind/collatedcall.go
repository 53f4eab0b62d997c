package bind

import (
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/collate"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// A textUse is what a function does with the collations of its arguments from one place to another.
type textUse struct {
	from, to int  // to is zero for all the rest
	compares bool // them
	inherits bool // its result has their collation
}

var textUses = func() map[string]textUse {
	all := map[string]textUse{}
	for names, use := range map[string]textUse{
		"concat concat_ws coalesce ifnull": {inherits: true},
		"if elt make_set":                  {from: 1, inherits: true},
		"export_set":                       {from: 1, to: 4, inherits: true},
		"greatest least nullif field strcmp find_in_set starts_with ends_with": {compares: true},
		"regexp_like regexp_instr":                    {to: 2, compares: true},
		"instr locate":                                {to: 2, compares: true},
		"regexp_substr regexp_replace regexp_extract": {to: 2, compares: true, inherits: true},
		"upper ucase lower lcase trim ltrim rtrim substring substr mid left right": {to: 1, inherits: true},
		"replace repeat reverse lpad rpad insert substring_index split_part":       {to: 1, inherits: true},
		"quote soundex initcap": {to: 1, inherits: true},
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = use
		}
	}
	return all
}()

func (u textUse) of(args []*plan.Expr) []*plan.Expr {
	if u.to > 0 {
		args = args[:min(u.to, len(args))]
	}
	return args[min(u.from, len(args)):]
}

// agreeInCall settles the collations of a function's arguments, in place, and returns them.
func (b *binder) agreeInCall(name string, args []*plan.Expr) []*plan.Expr {
	switch use := textUses[name]; {
	case (name == "instr" || name == "locate") && len(args) >= 2 && slices.ContainsFunc(args[:2], isCollated):
		haystack := 0 // alone decides
		if name == "locate" {
			haystack = 1
		}
		args[1-haystack] = claimed(asText(args[1-haystack]), claimOf(args[haystack]))
	case use.compares:
		b.agreeToCompare(name, use.of(args))
	case use.inherits:
		b.agree(name, use.of(args))
	}
	return args
}

// matchTypeAt is the place of the flags of a regular expression.
var matchTypeAt = map[string]int{"regexp_like": 2, "regexp_substr": 4, "regexp_instr": 5, "regexp_replace": 5}

// collatedCall makes a new call, whose arguments agree, honour their collation.
func (b *binder) collatedCall(e *plan.Expr) *plan.Expr {
	use, args := textUses[e.Name], e.Args
	c := sharedCollation(use.of(args))
	if use.inherits && e.Type.IsPlainText() {
		e.Type.Collation, e.Coercibility = c, firmest(use.of(args))
	}
	if !use.compares || c == 0 {
		return e
	}
	switch e.Name {
	case "strcmp":
		e.Args = []*plan.Expr{keyUnder(args[0], c), keyUnder(args[1], c)}
	case "starts_with", "ends_with":
		e.Args = []*plan.Expr{folded(args[0], c), folded(args[1], c)}
	case "find_in_set":
		return under(c, "$find_in_set", e.Type, args...)
	case "instr":
		return under(c, "$locate", e.Type, args[1], args[0], integer(1))
	case "locate":
		return under(c, "$locate", e.Type, append(args, integer(1))[:3]...)
	default:
		at, flag := matchTypeAt[e.Name], "i" // a later flag overrides it
		if at == 0 || at >= len(args) {
			at, flag = 1, "(?i)"
		}
		if collate.IgnoresCase(c) {
			args[at] = b.foldIfConstant(apply("concat", stringType, textOf(flag), args[at]))
		}
	}
	return e
}

func (b *binder) foldIfConstant(e *plan.Expr) *plan.Expr {
	if slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return arg.Op != plan.OpConst }) {
		return e
	}
	return b.fold(e)
}

// under calls a function whose last argument is a collation.
func under(c types.Collation, name string, result types.Type, args ...*plan.Expr) *plan.Expr {
	return apply(name, result, append(slices.Clip(args), integer(int64(c)))...)
}

func keyUnder(e *plan.Expr, c types.Collation) *plan.Expr {
	return under(c, "$collation_key", blobType, e)
}

func folded(e *plan.Expr, c types.Collation) *plan.Expr {
	return under(c, "$collation_fold", stringType, e)
}

// collationKey returns what compares by bytes as e does under its collation.
func collationKey(e *plan.Expr) *plan.Expr {
	if !isCollated(e) {
		return e
	}
	return keyUnder(e, e.Type.Collation)
}

// collatedLike binds LIKE under the collation of its operands.
func (b *binder) collatedLike(arg, pattern *plan.Expr, escape string) *plan.Expr {
	operands := []*plan.Expr{arg, pattern}
	if slices.ContainsFunc(operands, isCollated) {
		operands = mapExprs(operands, func(e *plan.Expr) *plan.Expr { return cast(e, collate.Apply(stringType, collate.Of(e.Type))) })
		b.agreeToCompare("like", operands)
	}
	c := sharedCollation(operands)
	if c == 0 {
		return like(operands[0], operands[1], escape)
	}
	return like(folded(operands[0], c), b.foldIfConstant(under(c, "$collation_like", stringType, operands[1], textOf(escape))), `\`)
}
