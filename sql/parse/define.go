package parse

import (
	"math"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

func (p *parser) create() ast.Statement {
	switch {
	case p.accept("DATABASE", "SCHEMA"):
		return p.createDatabase()
	case p.accept("TABLE"):
		return p.createTable()
	case p.accept("INDEX"):
		return p.createIndex()
	case p.acceptGroup():
		return p.createGroup()
	case p.accept("VIEW"):
		return p.view(ast.Fail)
	case p.acceptPair("OR", "REPLACE"):
		if p.accept("VIEW") {
			return p.view(ast.Replace)
		}
		p.refuse("", unbuiltViewOptions)
		p.unsupported("CREATE OR REPLACE of anything but a view")
	}
	p.refuse("", unbuiltViewOptions)
	p.refuse("CREATE ", unbuiltObjects)
	p.expected("DATABASE, TABLE or VIEW")
	return nil
}

func (p *parser) drop() ast.Statement {
	switch {
	case p.accept("DATABASE", "SCHEMA"):
		return &ast.DropDatabase{IfExists: p.ifExists(), Name: p.databaseName(), Force: p.accept("FORCE")}
	case p.is("TABLE", "TABLES", "VIEW"):
		s := &ast.DropTable{Views: p.advance().key == "VIEW", IfExists: p.ifExists(), Tables: list(p, p.tableName)}
		p.accept("CASCADE", "RESTRICT") // MySQL too gives them no meaning
		s.Force = p.accept("FORCE")
		return s
	case p.accept("INDEX"):
		return p.dropIndex()
	case p.acceptGroup():
		return p.dropGroup()
	case p.accept("PREPARE"):
		return &ast.Deallocate{Name: p.statementName()}
	default:
		p.refuse("DROP ", unbuiltObjects)
		p.expected("DATABASE, TABLE or VIEW")
	}
	return nil
}

func (p *parser) ifExists() bool {
	ok := p.accept("IF")
	if ok {
		p.expect("EXISTS")
	}
	return ok
}

func (p *parser) ifNotExists() bool {
	ok := p.accept("IF")
	if ok {
		p.expect("NOT", "EXISTS")
	}
	return ok
}

func (p *parser) createDatabase() ast.Statement {
	s := &ast.CreateDatabase{IfNotExists: p.ifNotExists(), Name: p.databaseName()}
	var text textOptions
	for p.noEncryption() || p.defaultTextOption(&text) {
		s.Collation = text.collation()
	}
	if p.accept("PROPERTIES") {
		s.Properties = p.properties()
	}
	return s
}

func (p *parser) createTable() ast.Statement {
	s := &ast.CreateTable{IfNotExists: p.ifNotExists(), Table: p.tableName()}
	switch {
	case p.accept("LIKE"):
		s.Like = new(p.tableName())
		return s
	case p.acceptPair("(", "LIKE"):
		s.Like = new(p.tableName())
		p.expect(")")
		return s
	case p.is("(") && !p.atSource():
		p.elements(s)
	}
	seen := map[string]bool{}
	var text textOptions
	for option := p.tok.key; p.tableOption(s) || p.defaultTextOption(&text); option = p.tok.key {
		if seen[option] && option != "DEFAULT" {
			p.fail(sqlerr.New(sqlerr.Syntax, "CREATE TABLE has two %s clauses", option))
		}
		seen[option] = true
	}
	s.Collation = text.collation()
	typed := s.Columns != nil && s.Columns[0].Type.Kind != types.Null
	switch {
	case p.accept("AS") || p.atSource():
		if typed {
			p.unsupported("CREATE TABLE ... AS SELECT with the columns' types")
		}
		s.Query = p.query()
	case !typed && s.Primary == nil && s.Indexes == nil:
		p.expected("a list of columns with their types, or AS and a query")
	}
	return s
}

// atSource reports whether the query of CREATE TABLE comes next, and not its columns.
func (p *parser) atSource() bool {
	next := p.peek().key
	return p.atQuery() || p.is("(") && (next == "SELECT" || next == "WITH" || next == "(")
}

func (p *parser) columnDef() ast.ColumnDef {
	c := ast.ColumnDef{Name: p.name(), Type: p.columnType()}
	var text textOptions
	for {
		switch {
		case p.columnRule(&c.ColumnRules):
		case p.accept("KEY"):
			c.Key = true
		case p.accept("NULL"):
			c.NotNull, c.Null = false, true
		case p.accept("NOT"):
			p.expect("NULL")
			c.NotNull, c.Null = true, false
		case p.accept("DEFAULT"):
			p.descend()
			c.Default = p.prefix()
			p.depth--
			if e, ok := c.Default.(*ast.Collate); ok { // the clause is the column's
				c.Default, text.named = e.Arg, e.Collation
				p.checkTextOptions(text)
			}
		case p.accept("BINARY"):
			c.BinOrder = true
		case p.accept("COMMENT"):
			c.Comment = p.string()
		case !p.textOption(&text):
			p.refuse("", unbuiltColumnOptions)
			c.Type.Collation = text.collation()
			return c
		}
	}
}

// tableOption parses one clause after the columns, if there is one.
func (p *parser) tableOption(s *ast.CreateTable) bool {
	switch {
	case p.tableRule(s):
	case p.accept("COMMENT"):
		p.accept("=")
		s.Comment = p.string()
	case p.accept("DISTRIBUTED"):
		p.expect("BY")
		if p.accept("HASH") {
			s.HashColumns = p.names()
		} else if !p.accept("RANDOM") {
			p.expected("HASH or RANDOM")
		}
		if p.accept("BUCKETS") && !p.accept("AUTO") {
			s.Buckets = p.countIn("number of BUCKETS", 1, math.MaxInt32)
		}
	case p.accept("PROPERTIES"):
		s.Properties = p.properties()
	default:
		p.refuse("", unbuiltTableOptions)
		return false
	}
	return true
}

func (p *parser) properties() map[string]string {
	p.expect("(")
	properties := map[string]string{}
	for more := true; more; more = p.accept(",") {
		if p.tok.kind != text {
			p.expected("a property's name in quotes")
		}
		key := p.advance().value
		if _, twice := properties[key]; twice {
			p.fail(sqlerr.New(sqlerr.WrongArguments, "Property '%.64s' is given twice", key))
		}
		p.expect("=")
		if p.tok.kind != text {
			p.expected("a property's value in quotes")
		}
		properties[key] = p.advance().value
	}
	p.closeList()
	return properties
}
