package parse

import "github.com/cistern-db/cistern/sql/ast"

// insert parses INSERT or REPLACE.
func (p *parser) insert() ast.Statement {
	s := &ast.Insert{Mode: p.insertMode(), Table: p.tableName(), Partitions: p.partitionNames()}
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
	case s.Columns == nil && p.accept("SET"):
		s.Rows = [][]ast.Expr{nil}
		for _, set := range list(p, p.setColumn) {
			s.Columns, s.Rows[0] = append(s.Columns, set.Column.Name), append(s.Rows[0], set.Value)
		}
	case p.atQuery() || p.is("("):
		s.Query = p.query()
	default:
		p.expected("VALUES, SET or SELECT")
	}
	if s.Mode == ast.InsertInto || s.Mode == ast.InsertIgnore {
		s.Upsert = p.upsert(s.Query == nil)
	}
	return s
}

func (p *parser) insertMode() (mode ast.InsertMode) {
	replace := p.advance().key == "REPLACE"
	p.accept("LOW_PRIORITY", "HIGH_PRIORITY", "DELAYED") // hints about table locks, of which there are none
	switch {
	case replace:
		mode = ast.ReplaceInto
	case p.accept("IGNORE"):
		mode = ast.InsertIgnore
	case p.accept("OVERWRITE"):
		p.accept("TABLE")
		return ast.InsertOverwrite
	}
	p.accept("INTO")
	return mode
}

// upsert parses a row alias and ON DUPLICATE KEY UPDATE. It returns nil without the second.
func (p *parser) upsert(mayAlias bool) *ast.Upsert {
	u := &ast.Upsert{}
	if mayAlias && p.accept("AS") {
		if u.Alias = p.name(); p.is("(") {
			u.Columns = p.names()
		}
	}
	if !p.accept("ON") {
		return nil
	}
	p.expect("DUPLICATE", "KEY", "UPDATE")
	p.inUpsert = true
	u.Set = list(p, p.setColumn)
	return u
}

// offered parses the argument of VALUES(c).
func (p *parser) offered() ast.Expr {
	p.expect("(")
	c := &ast.Column{Table: ast.TableName{Name: ast.Offered}, Name: p.column().Name}
	p.expect(")")
	return c
}

// row parses one row of VALUES, which is likely to have width values.
func (p *parser) row(width int) []ast.Expr {
	p.expect("(")
	if p.accept(")") {
		return nil
	}
	row := make([]ast.Expr, 0, width)
	for more := true; more; more = p.accept(",") {
		row = append(row, p.valueOrDefault())
	}
	p.closeList()
	return row
}

// valueOrDefault returns nil for DEFAULT.
func (p *parser) valueOrDefault() ast.Expr {
	if p.is("DEFAULT") && p.peek().key != "(" {
		p.advance()
		return nil
	}
	return p.expr()
}
