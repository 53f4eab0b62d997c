package bind

import (
	"strings"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

func null(t types.Type) *plan.Expr { return plan.Const(t, types.NullValue()) }

// integer returns n as the smallest type that holds it.
func integer(n int64) *plan.Expr {
	t := types.Of(types.TinyInt)
	for !types.Wide(n).Within(t.Range()) {
		t.Kind++
	}
	return plan.Const(t, types.IntValue(n))
}

func (b *binder) literal(l *ast.Literal) *plan.Expr {
	switch l.Kind {
	case ast.Null:
		return null(nullType)
	case ast.Bool:
		return b.parse(booleanType, l.Text)
	case ast.Bytes, ast.Bits:
		return b.binaryLiteral(l)
	case ast.Time:
		return fewestDigits(b.parse(finestDuration, l.Text))
	case ast.String:
		if l.Parameter && !utf8.ValidString(l.Text) { // drivers send bytes as text
			return b.binaryLiteral(l)
		}
		t := stringType
		if n := utf8.RuneCountInString(l.Text); n <= types.MaxVarcharLength {
			t = types.Type{Kind: types.Varchar, Length: uint32(max(n, 1))}
		}
		t.Collation = l.Collation
		return b.parse(t, l.Text)
	case ast.Date:
		return b.parse(dateType, l.Text)
	case ast.Timestamp:
		return b.dateTime(l.Text)
	default:
		return b.numeral(l.Text)
	}
}

// bitsName marks a hexadecimal or bit literal, which is a number wherever one is wanted.
const bitsName = "bits"

func (b *binder) binaryLiteral(l *ast.Literal) *plan.Expr {
	t := blobType
	if len(l.Text) <= types.MaxVarcharLength {
		t.Kind, t.Length = types.Varchar, uint32(max(len(l.Text), 1))
	}
	e := b.parse(t, l.Text)
	if l.Kind == ast.Bits && len(l.Text) <= 8 {
		e.Name = bitsName
	}
	return e
}

func isBits(e *plan.Expr) bool { return e.Op == plan.OpConst && e.Name == bitsName }

func bitsNumber(e *plan.Expr) *plan.Expr {
	var n types.Int128
	for _, c := range []byte(e.Value.Text) {
		n.Lo = n.Lo<<8 | uint64(c)
	}
	return plan.Const(unsignedType, types.Value{Int: n})
}

// parse returns the constant that text spells, or fails.
func (b *binder) parse(t types.Type, text string) *plan.Expr {
	v, err := b.parseValue(t, text)
	if err == nil {
		return plan.Const(t, v)
	}
	if t.IsTemporal() || t.Kind == types.Time {
		return b.failf(sqlerr.BadTime, "Incorrect %s value %s: %v", t.Kind, excerpt(text), err)
	}
	return b.failf(sqlerr.BadValue, "Incorrect %s value %s: %v", t.Kind, excerpt(text), err)
}

// parseValue reads a time with an offset into the session's zone.
func (b *binder) parseValue(t types.Type, text string) (types.Value, error) {
	if (t.IsTemporal() || t.Kind == types.Time) && b.scope != nil {
		return convert.ParseIn(t, []byte(text), b.scope.Now().Location())
	}
	return convert.Parse(t, []byte(text))
}

// excerpt quotes a value for a message.
func excerpt(text string) string {
	const most = 64
	if cut := convert.Cut([]byte(text), most); len(cut) < len(text) {
		text = string(cut) + "..."
	}
	return "'" + strings.ToValidUTF8(text, "?") + "'"
}

// numeral gives a number the type that its spelling implies. With an exponent,
// or with more digits than a DECIMAL holds, that is DOUBLE.
func (b *binder) numeral(text string) *plan.Expr {
	whole, fraction, pointed := strings.Cut(strings.TrimLeft(strings.TrimSpace(text), "+-0"), ".")
	precision := len(whole) + len(fraction)
	if precision > types.MaxPrecision || strings.ContainsAny(text, "eE") {
		return b.parse(doubleType, text)
	}
	e := b.parse(types.DecimalOf(max(precision, 1), len(fraction)), text)
	if !pointed && e.Value.Int.IsInt64() {
		return integer(e.Value.Int.Int64())
	}
	if !pointed && e.Value.Int.Hi == 0 {
		e.Type = unsignedType
	}
	return e
}

// dateTime returns the DATETIME that text spells, with the digits that it needs.
func (b *binder) dateTime(text string) *plan.Expr { return fewestDigits(b.parse(finestTime, text)) }

func fewestDigits(e *plan.Expr) *plan.Expr {
	for micros := e.Value.Int.Int64(); e.Type.Scale > 0 && micros%10 == 0; micros /= 10 {
		e.Type.Scale--
	}
	return e
}

// moment returns a constant that spells a time as a DATE, or as a DATETIME if it
// has a time of day. An integer is read like 20240131. Anything else is unchanged.
func (b *binder) moment(e *plan.Expr) *plan.Expr {
	if e.Op != plan.OpConst || e.Value.Null || e.Type.Class() != types.Text && !e.Type.IsInteger() {
		return e
	}
	text := convert.Format(e.Type, e.Value)
	e = b.dateTime(text)
	if days, micros := types.SplitDateTime(e.Value.Int.Int64()); micros == 0 && !strings.Contains(text, ":") {
		return plan.Const(dateType, types.IntValue(days))
	}
	return e
}
