package parse

import (
	"strings"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/types"
)

func stringLiteral(s string) *ast.Literal { return &ast.Literal{Kind: ast.String, Text: s} }

func boolLiteral(b bool) *ast.Literal {
	if b {
		return &ast.Literal{Kind: ast.Bool, Text: "1"}
	}
	return &ast.Literal{Kind: ast.Bool, Text: "0"}
}

func (p *parser) operand() ast.Expr {
	switch {
	case p.tok.kind == number:
		t := p.advance()
		return &ast.Literal{Kind: t.numeral, Text: t.value}
	case p.tok.kind == text:
		return stringLiteral(p.string())
	case p.is("?"):
		value, _ := p.parameter()
		return value
	case p.accept("NULL"):
		return &ast.Literal{Kind: ast.Null}
	case p.is("TRUE", "FALSE"):
		return boolLiteral(p.advance().key == "TRUE")
	case p.accept("(") || p.acceptPair("ROW", "("):
		return p.nested()
	case p.accept("EXISTS"):
		return &ast.Exists{Query: p.subquery()}
	case p.is("@", "@@"):
		return p.variable()
	case p.accept("CASE"):
		return p.caseExpr()
	case p.accept("INTERVAL"):
		return p.interval()
	case p.accept("{"):
		return p.escaped()
	case p.tok.kind == bits:
		return p.bitsLiteral()
	case p.inUpsert && p.accept("VALUES"):
		return p.offered()
	case p.atName() || reservedCalls[p.tok.key] || bareCalls[p.tok.key]:
		return p.named()
	}
	p.refuse("", unbuiltOperands)
	p.expected("an expression")
	return nil
}

// named parses an operand that starts with a name.
func (p *parser) named() ast.Expr {
	next := p.peek()
	if next.kind == text {
		if e := p.prefixedString(next); e != nil {
			return e
		}
	}
	switch {
	case next.kind == bits && p.accept("_BINARY"):
		return &ast.Literal{Kind: ast.Bytes, Text: p.bitsLiteral().Text}
	case next.key == "(":
		return p.call()
	case bareCalls[p.tok.key]:
		return &ast.Call{Name: strings.ToLower(p.advance().value)}
	default:
		return p.column()
	}
}

// prefixedString parses a string after a type or a character set. It returns
// nil if the word is neither, so that the string is its alias.
func (p *parser) prefixedString(s token) ast.Expr {
	kind := ast.String
	switch p.tok.key {
	case "DATE":
		kind = ast.Date
	case "TIMESTAMP", "DATETIME":
		kind = ast.Timestamp
	case "TIME":
		kind = ast.Time
	case "_BINARY":
		kind = ast.Bytes
	case "_UTF8", "_UTF8MB3", "_UTF8MB4":
	case "_ASCII", "_LATIN1":
		if strings.ContainsFunc(s.value, func(r rune) bool { return r >= utf8.RuneSelf }) {
			p.unsupported("The character set " + p.tok.value[1:] + " beyond ASCII")
		}
	case "_UTF16", "_UTF16LE", "_UTF32", "_UCS2", "_GBK", "_GB2312", "_GB18030", "_BIG5", "_SJIS", "_LATIN2", "_CP1250", "_CP1251":
		p.unsupported("The character set " + p.tok.value[1:])
	default:
		if !p.is("N") || s.from != p.tok.to {
			return nil
		}
	}
	return &ast.Literal{Kind: kind, Collation: introduced[p.advance().key], Text: p.string()}
}

func (p *parser) caseExpr() ast.Expr {
	e := &ast.Case{}
	if !p.is("WHEN") {
		e.Operand = p.expr()
	}
	for more := true; more; more = p.is("WHEN") {
		p.expect("WHEN")
		match := p.expr()
		p.expect("THEN")
		e.Whens = append(e.Whens, ast.When{Match: match, Result: p.expr()})
	}
	if p.accept("ELSE") {
		e.Else = p.expr()
	}
	p.expect("END")
	return e
}

func (p *parser) call() ast.Expr {
	c := &ast.Call{Name: strings.ToLower(p.advance().value)}
	p.expect("(")
	switch c.Name {
	case "cast", "convert":
		return p.cast(c.Name)
	case "extract":
		p.extract(c)
	case "get_format":
		p.getFormat(c)
	case "char":
		if c.Args = list(p, p.expr); p.accept("USING") {
			p.charset()
			p.closeList()
			return &ast.Cast{Arg: c, Type: types.Of(types.String)}
		}
	case "json_value":
		if c.Args = list(p, p.expr); p.accept("RETURNING") {
			cast := &ast.Cast{Arg: c, Type: p.castType()}
			p.endJSONValue()
			return cast
		}
		p.endJSONValue()
		return c
	case "position":
		needle := p.operators(precAdd)
		p.expect("IN")
		c.Name, c.Args = "instr", []ast.Expr{p.expr(), needle}
	case "substring", "substr", "mid":
		if c.Args = list(p, p.expr); len(c.Args) == 1 && p.accept("FROM") {
			if c.Args = append(c.Args, p.expr()); p.accept("FOR") {
				c.Args = append(c.Args, p.expr())
			}
		}
	case "trim":
		p.trim(c)
	case "timestampdiff":
		p.timestampDiff(c)
	case "timestampadd":
		interval := &ast.Interval{Unit: p.unit()}
		p.expect(",")
		interval.Count = p.expr()
		p.expect(",")
		c.Name, c.Args = "date_add", []ast.Expr{p.expr(), interval}
	case "match": // their arguments are not a list of expressions
		p.unsupported(strings.ToUpper(c.Name))
	case "group_concat":
		if p.arguments(c); p.acceptPair("ORDER", "BY") {
			c.OrderBy = list(p, p.orderItem)
		}
		if p.accept("SEPARATOR") {
			c.Separator = new(p.string())
		}
	default:
		p.arguments(c)
	}
	p.closeList()
	if p.acceptPair("IGNORE", "NULLS") {
		p.unsupported("IGNORE NULLS")
	}
	if p.acceptPair("RESPECT", "NULLS"); p.accept("OVER") {
		return p.over(c)
	}
	if p.acceptPair("FILTER", "(") {
		p.unsupported("FILTER")
	}
	return c
}

func (p *parser) arguments(c *ast.Call) {
	if p.is(")") {
		return
	}
	c.Distinct = !p.accept("ALL") && p.accept("DISTINCT")
	if c.Star = c.Name == "count" && !c.Distinct && p.accept("*"); !c.Star {
		c.Args = list(p, p.expr)
	}
}

func (p *parser) cast(function string) ast.Expr {
	e := &ast.Cast{Arg: p.expr(), Type: types.Of(types.String)}
	switch {
	case function == "cast":
		p.expect("AS")
		e.Type = p.castType()
	case p.accept("USING"):
		e.Type.Collation = p.charset()
	default:
		p.expect(",")
		e.Type = p.castType()
	}
	p.expect(")")
	return e
}
