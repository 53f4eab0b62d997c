package parse

import (
	"fmt"

	"github.com/cistern-db/cistern/sql/ast"
)

func (p *parser) atQuery() bool { return p.is("SELECT", "WITH") }

// query parses a query with its ORDER BY and LIMIT.
func (p *parser) query() *ast.Select {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.descend()
	if p.is("WITH") {
		p.unsupported("WITH")
	}
	var s *ast.Select
	if p.accept("(") {
		s = p.query()
		p.expect(")")
		if p.is("ORDER", "LIMIT") && (s.OrderBy != nil || s.Limit != nil) {
			s = &ast.Select{Items: []ast.SelectItem{{Star: &ast.TableName{}}}, From: &ast.Derived{Query: s}}
		}
	} else {
		s = p.selectBlock()
	}
	if p.accept("ORDER") {
		p.expect("BY")
		s.OrderBy = list(p, p.orderItem)
	}
	if p.is("LIMIT") {
		s.Limit = p.limit()
	}
	p.refuse("", unbuiltAfterQuery)
	p.refuseInto()
	if p.is("FOR") {
		p.unsupported("A locking read (FOR UPDATE, FOR SHARE)")
	}
	return s
}

func (p *parser) refuseInto() {
	if p.acceptPair("INTO", "OUTFILE") {
		p.unsupported("INTO OUTFILE")
	} else if p.is("INTO") {
		p.unsupported("SELECT ... INTO")
	}
}

func (p *parser) selectBlock() *ast.Select {
	p.expect("SELECT")
	s := &ast.Select{}
	if !p.accept("ALL") {
		s.Distinct = p.accept("DISTINCT", "DISTINCTROW")
	}
	p.accept("SQL_NO_CACHE") // no result is ever cached
	p.refuse("", unbuiltSelectOptions)
	s.Items = list(p, p.selectItem)
	p.refuseInto()
	if p.accept("FROM") && !p.accept("DUAL") {
		s.From = p.relation()
	}
	if p.accept("WHERE") {
		s.Where = p.expr()
	}
	if p.accept("GROUP") {
		p.expect("BY")
		s.GroupBy = list(p, p.groupItem)
		if p.acceptPair("WITH", "ROLLUP") {
			p.unsupported("WITH ROLLUP")
		}
	}
	if p.accept("HAVING") {
		s.Having = p.expr()
	}
	return s
}

func (p *parser) selectItem() ast.SelectItem {
	if p.accept("*") {
		return ast.SelectItem{Star: &ast.TableName{}}
	}
	first := p.tok
	item := ast.SelectItem{Expr: p.expr()}
	item.Name = p.lex.src[first.from:max(first.from, p.lastEnd)]
	switch e := item.Expr.(type) {
	case *ast.Column:
		if p.acceptPair(".", "*") {
			p.inCatalog([]string{e.Table.Database})
			return ast.SelectItem{Star: &ast.TableName{Database: e.Table.Name, Name: e.Name}}
		}
		item.Name = e.Name
	case *ast.Literal:
		switch {
		case e.Parameter:
		case e.Kind == ast.String:
			item.Name = e.Text
		case e.Kind == ast.Null:
			item.Name = "NULL"
		}
	}
	item.Name = fmt.Sprintf("%.*s", ast.MaxColumnName, item.Name)
	if p.accept("AS") || p.atName() || p.tok.kind == text {
		if p.tok.kind == text {
			item.Name = p.advance().value
		} else {
			item.Name = p.name()
		}
	}
	return item
}

func (p *parser) relation() ast.Relation {
	var r ast.Relation
	if p.accept("(") {
		if p.atName() {
			p.unsupported("A table or JOIN in parentheses")
		}
		d := &ast.Derived{Query: p.query()}
		p.expect(")")
		p.accept("AS")
		if !p.atName() {
			p.expected("an alias for the derived table")
		}
		if d.Alias = p.name(); p.is("(") {
			d.Columns = p.names()
		}
		r = d
	} else {
		t := &ast.Table{TableName: p.tableName()}
		if p.is("(") {
			p.unsupported("A table function")
		}
		if p.acceptPair("FOR", "VERSION") || p.acceptPair("FOR", "TIME") {
			p.unsupported("FOR VERSION AS OF or FOR TIME AS OF")
		}
		if p.accept("AS") || p.atName() && !p.is("FULL", "FETCH") {
			t.Alias = p.name()
		}
		r = t
	}
	if p.is(",") {
		p.unsupported("A JOIN of several tables in FROM")
	}
	p.refuse("", unbuiltAfterTable)
	return r
}

func (p *parser) groupItem() ast.Expr {
	if p.is("ROLLUP", "CUBE") && p.peek().key == "(" {
		p.unsupported(p.tok.key)
	}
	if p.acceptPair("GROUPING", "SETS") {
		p.unsupported("GROUPING SETS")
	}
	if p.is("ALL") {
		p.unsupported("GROUP BY ALL")
	}
	return p.expr()
}

func (p *parser) orderItem() ast.OrderItem {
	item := ast.OrderItem{Expr: p.expr()}
	item.Descending = !p.accept("ASC") && p.accept("DESC")
	item.NullsFirst = !item.Descending
	if p.accept("NULLS") {
		if item.NullsFirst = p.accept("FIRST"); !item.NullsFirst && !p.accept("LAST") {
			p.expected("FIRST or LAST")
		}
	}
	return item
}

func (p *parser) limit() *ast.Limit {
	p.expect("LIMIT")
	l := &ast.Limit{Count: p.count()}
	if p.accept(",") {
		l.Offset, l.Count = l.Count, p.count()
	} else if p.accept("OFFSET") {
		l.Offset = p.count()
	}
	return l
}
