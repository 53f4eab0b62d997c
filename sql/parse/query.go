package parse

import (
	"fmt"

	"github.com/cistern-db/cistern/sql/ast"
)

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
	p.accept("STRAIGHT_JOIN") // only a hint
	p.accept("SQL_NO_CACHE")  // no result is ever cached
	p.refuse("", unbuiltSelectOptions)
	s.Items = list(p, p.selectItem)
	p.refuseInto()
	if p.accept("FROM") && !p.accept("DUAL") {
		s.From = p.relations()
	}
	if p.accept("WHERE") {
		s.Where = p.expr()
	}
	if p.accept("GROUP") {
		p.expect("BY")
		s.GroupBy = p.groupBy()
	}
	if p.accept("HAVING") {
		s.Having = p.expr()
	}
	if p.accept("WINDOW") {
		s.Windows = list(p, p.namedWindow)
	}
	if p.accept("QUALIFY") {
		s.Qualify = p.expr()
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
	if p.accept("AS") || p.atName() && !p.is("MINUS") || p.tok.kind == text {
		if p.tok.kind == text {
			item.Name = p.advance().value
		} else {
			item.Name = p.name()
		}
	}
	return item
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
