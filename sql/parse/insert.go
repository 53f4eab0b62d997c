package parse

import "github.com/cistern-db/cistern/sql/ast"

var (
	unbuiltInserts       = constructs("IGNORE, OVERWRITE")
	unbuiltInsertTargets = constructs("PARTITION, SET")
)

func (p *parser) insert() ast.Statement {
	p.refuse("INSERT ", unbuiltInserts)
	p.accept("INTO")
	s := &ast.Insert{Table: p.tableName()}
	p.refuse("INSERT ... ", unbuiltInsertTargets)
	if p.acceptPair("WITH", "LABEL") {
		if s.Label = p.nameOrString(); s.Label == "" {
			p.expected("a label that is not empty")
		}
	}
	if p.is("(") && !p.acceptPair("(", ")") {
		if next := p.peek().key; next != "SELECT" && next != "WITH" && next != "(" {
			s.Columns = p.names()
		}
	}
	switch {
	case p.accept("VALUES", "VALUE"):
		width := len(s.Columns)
		s.Rows = list(p, func() []ast.Expr {
			row := p.row(width)
			width = len(row)
			return row
		})
	case p.atQuery() || p.is("("):
		s.Query = p.query()
	default:
		p.expected("VALUES or SELECT")
	}
	if p.is("ON", "AS") {
		p.unsupported("ON DUPLICATE KEY UPDATE")
	}
	return s
}

// row parses one row of VALUES, which is likely to have width values.
func (p *parser) row(width int) []ast.Expr {
	p.expect("(")
	if p.accept(")") {
		return nil
	}
	row := make([]ast.Expr, 0, width)
	for more := true; more; more = p.accept(",") {
		if p.is("DEFAULT") && p.peek().key != "(" {
			p.advance()
			row = append(row, nil)
		} else {
			row = append(row, p.expr())
		}
	}
	p.closeList()
	return row
}
