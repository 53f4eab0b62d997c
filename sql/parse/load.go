package parse

import (
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// LoadExpression parses an expression of a load. Unless it is the whole of
// text, a comma follows it, and rest starts with that.
func LoadExpression(text string) (e ast.Expr, rest string, err error) {
	p := &parser{lex: lexer{src: text}}
	p.advance()
	if e = p.expr(); p.tok.kind != end && !p.is(",") {
		p.expected("the end of the expression")
	}
	return e, text[p.tok.from:], p.err
}

// loadData parses what follows LOAD.
func (p *parser) loadData() ast.Statement {
	p.refuse("LOAD ", constructs("LABEL, XML, INDEX"))
	p.expect("DATA")
	p.accept("LOW_PRIORITY", "CONCURRENT") // a load takes no lock
	if p.is("INFILE") {
		p.fail(sqlerr.New(sqlerr.NotSupported, "LOAD DATA does not read the server's files; write LOAD DATA LOCAL INFILE to send the client's"))
	}
	p.expect("LOCAL", "INFILE")
	s := &ast.LoadData{File: p.string(), Separator: "\t", Escape: `\`, Delimiter: "\n"}
	if !p.accept("REPLACE") {
		s.Ignore = p.accept("IGNORE")
	}
	p.expect("INTO", "TABLE")
	s.Table = p.tableName()
	if p.accept("PARTITION", "PARTITIONS") {
		s.Partitions = p.names()
	}
	if p.acceptPair("CHARACTER", "SET") || p.accept("CHARSET") {
		name := "binary"
		if !p.accept("BINARY") {
			name = strings.ToLower(p.nameOrString())
		}
		if !slices.Contains([]string{"utf8", "utf8mb3", "utf8mb4", "ascii", "binary"}, name) {
			p.unsupported("LOAD DATA of a file in a character set other than UTF-8")
		}
	}
	p.loadPunctuation(s)
	if p.accept("IGNORE") {
		if s.SkipLines = p.count(); !p.accept("LINES", "ROWS") {
			p.expected("LINES")
		}
	}
	if !p.acceptPair("(", ")") && p.accept("(") {
		s.Fields = list(p, func() string {
			if p.is("@") {
				return "@" + p.variable().Name
			}
			return p.name()
		})
		p.closeList()
	}
	if p.accept("SET") {
		enclosed := p.accept("(") // as in Doris
		s.Set = list(p, func() ast.LoadAssignment { return p.loadAssignment(s) })
		if enclosed {
			p.closeList()
		}
	}
	if p.accept("PROPERTIES") {
		s.Properties = p.properties()
	}
	return s
}

func (p *parser) loadPunctuation(s *ast.LoadData) {
	by := func() string {
		if p.expect("BY"); p.tok.kind == bits {
			return p.bitsLiteral().Text
		}
		return p.string()
	}
	for more := p.accept("FIELDS", "COLUMNS"); more; {
		switch {
		case p.accept("TERMINATED"):
			s.Separator = by()
		case p.acceptPair("OPTIONALLY", "ENCLOSED"), p.accept("ENCLOSED"):
			s.Enclose = by()
		case p.accept("ESCAPED"):
			s.Escape = by()
		default:
			more = false
		}
	}
	for more := p.accept("LINES"); more; {
		switch {
		case p.accept("TERMINATED"):
			s.Delimiter = by()
		case p.accept("STARTING"):
			if by() != "" {
				p.unsupported("LINES STARTING BY")
			}
		default:
			more = false
		}
	}
}

func (p *parser) loadAssignment(s *ast.LoadData) ast.LoadAssignment {
	a := ast.LoadAssignment{Column: p.name()}
	if !p.accept("=", ":=") {
		p.expected("=")
	}
	if p.accept("DEFAULT") {
		return a
	}
	from := p.tok.from
	if p.expr(); p.err != nil {
		return a
	}
	a.Expr = p.lex.src[from:p.lastEnd]
	again := &parser{lex: lexer{src: a.Expr}}
	for again.advance(); again.tok.kind != end; {
		if again.is("@", "@@") {
			s.Variables = append(s.Variables, again.variable())
		} else {
			again.advance()
		}
	}
	return a
}
