package parse

import (
	"math"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// TableName parses text that is the name of a table, as a statement spells it.
func TableName(text string) (ast.TableName, error) {
	p := &parser{lex: lexer{src: text}}
	p.advance()
	name := p.tableName()
	if p.err != nil || p.tok.kind != end {
		return name, sqlerr.New(sqlerr.BadTableName, "Incorrect table name '%.200s': expected table or database.table, with backticks where a statement needs them", text)
	}
	return name, nil
}

// asOf parses FOR VERSION AS OF or FOR TIME AS OF, or returns nil.
func (p *parser) asOf() *ast.AsOf {
	byTime := p.acceptPair("FOR", "TIME")
	if !byTime && !p.acceptPair("FOR", "VERSION") {
		return nil
	}
	p.expect("AS", "OF")
	return &ast.AsOf{ByTime: byTime, Value: p.operators(precAdd)}
}

// tableFunction parses what follows the name of a function in FROM.
func (p *parser) tableFunction(name ast.TableName) ast.Relation {
	if name.Database != "" || !strings.EqualFold(name.Name, "changes") {
		p.unsupported("A table function other than changes()")
	}
	p.expect("(")
	c := &ast.Changes{Table: p.expr()}
	p.expect(",")
	if c.From = p.expr(); p.accept(",") {
		c.To = p.expr()
	}
	p.expect(")")
	c.Alias = p.tableAlias()
	return c
}

func (p *parser) showHistory() ast.Statement {
	p.expect("FOR")
	s := &ast.ShowHistory{Table: p.tableName(), Limit: math.MaxInt64}
	if p.accept("WHERE") {
		s.Where = p.expr()
	}
	if p.accept("LIMIT") {
		s.Limit = p.count()
	}
	return s
}

func (p *parser) flashback() ast.Statement {
	p.expect("TABLE")
	table := p.tableName()
	p.expect("TO")
	if p.acceptPair("BEFORE", "DROP") {
		s := &ast.Undrop{Table: table}
		if p.acceptPair("RENAME", "TO") {
			s.Rename = p.name()
		}
		return s
	}
	byTime := p.accept("TIME")
	if !byTime && !p.accept("VERSION") {
		p.expected("VERSION, TIME or BEFORE DROP")
	}
	return &ast.Flashback{Table: table, To: ast.AsOf{ByTime: byTime, Value: p.expr()}}
}

func (p *parser) admin() ast.Statement {
	switch {
	case p.acceptPair("COMPACT", "TABLE"):
		return &ast.Compact{Table: p.tableName()}
	case p.acceptPair("PURGE", "HISTORY"):
		p.expect("FOR")
		return &ast.PurgeHistory{Table: p.tableName()}
	}
	p.unsupported("ADMIN, apart from COMPACT TABLE and PURGE HISTORY,")
	return nil
}
