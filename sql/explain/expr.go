package explain

import (
	"fmt"
	"strings"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// Longer lists and texts are cut.
const (
	maxItems = 20
	maxText  = 100
)

// How tightly an expression binds.
const (
	bindsOr = iota
	bindsAnd
	bindsNot
	bindsComparison
	bindsSum
	bindsProduct
	bindsOperand
)

var infixes = map[plan.Op]struct {
	word  string
	binds int
}{
	plan.OpOr: {"OR", bindsOr}, plan.OpAnd: {"AND", bindsAnd},
	plan.OpEq: {"=", bindsComparison}, plan.OpNe: {"<>", bindsComparison}, plan.OpSame: {"<=>", bindsComparison},
	plan.OpLt: {"<", bindsComparison}, plan.OpLe: {"<=", bindsComparison},
	plan.OpGt: {">", bindsComparison}, plan.OpGe: {">=", bindsComparison},
	plan.OpAdd: {"+", bindsSum}, plan.OpSub: {"-", bindsSum},
	plan.OpMul: {"*", bindsProduct}, plan.OpDiv: {"/", bindsProduct}, plan.OpIntDiv: {"DIV", bindsProduct}, plan.OpMod: {"%", bindsProduct},
}

func (s names) expr(e *plan.Expr) string { return s.operand(e, bindsOr) }

// operand spells e, in parentheses if it binds less tightly than least.
func (s names) operand(e *plan.Expr, least int) string {
	text, binds := s.spell(e)
	if binds < least {
		return "(" + text + ")"
	}
	return text
}

func (s names) spell(e *plan.Expr) (text string, binds int) {
	if infix, ok := infixes[e.Op]; ok {
		parts := make([]string, len(e.Args))
		for i, arg := range e.Args {
			if i == 0 && infix.binds != bindsComparison {
				parts[i] = s.operand(arg, infix.binds)
			} else {
				parts[i] = s.operand(arg, infix.binds+1)
			}
		}
		return strings.Join(parts, " "+infix.word+" "), infix.binds
	}
	switch e.Op {
	case plan.OpConst:
		return literal(e.Type, e.Value), bindsOperand
	case plan.OpColumn:
		return s[e.Column], bindsOperand
	case plan.OpCast, plan.OpAssign:
		return fmt.Sprintf("CAST(%s AS %s)", s.expr(e.Args[0]), e.Type), bindsOperand
	case plan.OpIn, plan.OpIsNull, plan.OpLike:
		return s.test(e, ""), bindsComparison
	case plan.OpNot:
		if arg := e.Args[0]; arg.Op == plan.OpIn || arg.Op == plan.OpIsNull || arg.Op == plan.OpLike {
			return s.test(arg, "NOT "), bindsComparison
		}
		return "NOT " + s.operand(e.Args[0], bindsOperand), bindsNot
	case plan.OpCase:
		var b strings.Builder
		args := e.Args
		for ; len(args) > 1; args = args[2:] {
			fmt.Fprintf(&b, " WHEN %s THEN %s", s.expr(args[0]), s.expr(args[1]))
		}
		return fmt.Sprintf("CASE%s ELSE %s END", b.String(), s.expr(args[0])), bindsOperand
	case plan.OpCoalesce:
		return "COALESCE(" + list(e.Args, s.expr) + ")", bindsOperand
	default:
		return strings.ToUpper(e.Name) + "(" + list(e.Args, s.expr) + ")", bindsOperand
	}
}

// test spells a predicate that has a place for NOT within it.
func (s names) test(e *plan.Expr, not string) string {
	subject := s.operand(e.Args[0], bindsSum)
	switch e.Op {
	case plan.OpIn:
		return fmt.Sprintf("%s %sIN (%s)", subject, not, list(e.Args[1:], s.expr))
	case plan.OpIsNull:
		return fmt.Sprintf("%s IS %sNULL", subject, not)
	default:
		text := fmt.Sprintf("%s %sLIKE %s", subject, not, s.operand(e.Args[1], bindsSum))
		if e.Value.Text != `\` {
			text += " ESCAPE " + quote(e.Value.Text)
		}
		return text
	}
}

func literal(t types.Type, v types.Value) string {
	switch {
	case v.Null:
		return "NULL"
	case t.Kind == types.Boolean && v.Int.IsZero():
		return "FALSE"
	case t.Kind == types.Boolean:
		return "TRUE"
	case t.IsNumeric():
		return convert.Format(t, v)
	case t.Binary:
		return "X" + quote(fmt.Sprintf("%.*X", maxText, v.Text))
	default:
		return quote(convert.Format(t, v))
	}
}

var escapes = strings.NewReplacer(`'`, `''`, `\`, `\\`, "\n", `\n`, "\r", `\r`, "\t", `\t`, "\x00", `\0`)

func quote(text string) string {
	shown := fmt.Sprintf("%.*s", maxText, text)
	if len(shown) < len(text) {
		shown += "..."
	}
	return "'" + escapes.Replace(strings.ToValidUTF8(shown, "?")) + "'"
}

func list[T any](items []T, spell func(T) string) string {
	return numbered(len(items), func(i int) string { return spell(items[i]) })
}

// numbered lists n items, or the first few of them.
func numbered(n int, spell func(int) string) string {
	var parts []string
	for i := range min(n, maxItems) {
		parts = append(parts, spell(i))
	}
	if n > maxItems {
		parts = append(parts, fmt.Sprintf("and %d more", n-maxItems))
	}
	return strings.Join(parts, ", ")
}
