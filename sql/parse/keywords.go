package parse

import "github.com/cistern-db/cistern/sql/ast"

// bitOperators are other spellings of functions.
var bitOperators = map[string]struct {
	function string
	prec     precedence
}{
	"|": {"bitor", precBitOr}, "&": {"bitand", precBitAnd}, "^": {"bitxor", precBitXor},
	"<<": {"bit_shift_left", precShift}, ">>": {"bit_shift_right", precShift},
}

func callOf(name string, args ...ast.Expr) *ast.Call { return &ast.Call{Name: name, Args: args} }

// trim parses the arguments of TRIM([[side] [unwanted] FROM] text).
func (p *parser) trim(c *ast.Call) {
	side, sided := map[string]string{"LEADING": "ltrim", "TRAILING": "rtrim", "BOTH": "trim"}[p.tok.key]
	if sided {
		p.advance()
		c.Name = side
	}
	if !sided || !p.is("FROM") {
		c.Args = list(p, p.expr)
	}
	if sided || p.is("FROM") {
		p.expect("FROM")
		c.Args = append([]ast.Expr{p.expr()}, c.Args...)
	}
}

// timestampDiff parses (unit, from, to).
func (p *parser) timestampDiff(c *ast.Call) {
	c.Name = p.unit() + "s_diff"
	p.expect(",")
	from := p.expr()
	p.expect(",")
	c.Args = []ast.Expr{p.expr(), from}
}

func (p *parser) endJSONValue() {
	if p.is("NULL", "DEFAULT", "ERROR") {
		p.unsupported("JSON_VALUE with ON EMPTY or ON ERROR")
	}
	p.closeList()
}

// escaped parses ODBC's {d '...'}, {t '...'}, {ts '...'} or {fn ...} after its brace.
func (p *parser) escaped() (e ast.Expr) {
	if kind, ok := map[string]ast.LiteralKind{"D": ast.Date, "T": ast.Time, "TS": ast.Timestamp}[p.tok.key]; ok {
		p.advance()
		e = &ast.Literal{Kind: kind, Text: p.string()}
	} else if p.accept("FN") {
		e = p.expr()
	} else {
		p.unsupported("A literal in braces")
	}
	p.expect("}")
	return e
}
