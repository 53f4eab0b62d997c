package parse

import (
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

var unbuiltViewOptions = constructs("ALGORITHM of a view, DEFINER, SQL SECURITY")

// view parses what follows CREATE [OR REPLACE] VIEW or ALTER VIEW.
func (p *parser) view(ifExists ast.Conflict) ast.Statement {
	if ifExists == ast.Fail && p.ifNotExists() {
		ifExists = ast.Keep
	}
	s := &ast.CreateView{IfExists: ifExists, View: p.tableName()}
	if p.accept("(") {
		s.Columns = list(p, func() ast.ViewColumn { return ast.ViewColumn{Name: p.name(), Comment: p.comment()} })
		p.closeList()
	}
	s.Comment = p.comment()
	p.expect("AS")
	from, parameters := p.tok.from, p.parameters.seen
	p.query()
	s.Text = p.lex.src[from:max(from, p.lastEnd)]
	if p.parameters.seen > parameters {
		p.fail(sqlerr.New(sqlerr.ViewVariable, "View's SELECT contains a variable or parameter"))
	}
	if p.is("WITH") {
		p.unsupported("WITH CHECK OPTION")
	}
	return s
}

func (p *parser) comment() string {
	if p.accept("COMMENT") {
		return p.string()
	}
	return ""
}

func (p *parser) alter() ast.Statement {
	switch {
	case p.accept("VIEW"):
		return p.view(ast.Alter)
	case p.accept("TABLE"):
		return p.alterTable()
	case p.accept("DATABASE", "SCHEMA"):
		return p.alterDatabase()
	case p.acceptGroup():
		return p.alterGroup()
	case p.accept("SYSTEM"):
		return p.alterSystem()
	}
	p.refuse("", unbuiltViewOptions)
	p.unsupported("This kind of ALTER")
	return nil
}
