package parse

import "github.com/cistern-db/cistern/sql/ast"

func (p *parser) atQuery() bool { return p.is("SELECT", "WITH") }

// query parses a query with its WITH, ORDER BY and LIMIT.
func (p *parser) query() *ast.Select {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.descend()
	return p.queryWith(p.with())
}

// with parses a WITH clause, or returns nil.
func (p *parser) with() *ast.With {
	if !p.accept("WITH") {
		return nil
	}
	return &ast.With{Recursive: p.accept("RECURSIVE"), Tables: list(p, p.commonTable)}
}

func (p *parser) queryWith(with *ast.With) *ast.Select {
	s := p.queryAfter(p.term())
	if with == nil {
		return s
	}
	if s.With != nil {
		s = selectAll(s)
	}
	s.With = with
	return s
}

func (p *parser) commonTable() ast.Derived {
	d := ast.Derived{Alias: p.name()}
	if p.is("(") {
		d.Columns = p.names()
	}
	p.expect("AS")
	d.Query = p.subquery()
	return d
}

func (p *parser) subquery() *ast.Select {
	p.expect("(")
	s := p.query()
	p.expect(")")
	return s
}

func (p *parser) term() *ast.Select {
	if p.is("(") {
		return p.subquery()
	}
	return p.selectBlock()
}

// selectAll returns a query of s's rows, which has no other clause yet.
func selectAll(s *ast.Select) *ast.Select {
	return &ast.Select{Set: &ast.SetOperation{All: true, Operands: []*ast.Select{s}}}
}

func (p *parser) atQueryTail() bool {
	return p.is("UNION", "EXCEPT", "MINUS", "INTERSECT", "ORDER", "LIMIT")
}

// queryAfter parses the rest of a query that starts with first.
func (p *parser) queryAfter(first *ast.Select) *ast.Select {
	defer func(depth int) { p.depth = depth }(p.depth)
	s := p.intersections(first)
	for chain := (*ast.SetOperation)(nil); p.is("UNION", "EXCEPT", "MINUS"); {
		op := ast.Except
		if p.advance().key == "UNION" {
			op = ast.Union
		}
		all := p.quantifier()
		if chain == nil || op != ast.Union || chain.Op != op || chain.All != all {
			p.descend()
			chain = &ast.SetOperation{Op: op, All: all, Operands: []*ast.Select{s}}
			s = &ast.Select{Set: chain}
		}
		chain.Operands = append(chain.Operands, p.intersections(p.term()))
	}
	if p.is("ORDER", "LIMIT") && (s.OrderBy != nil || s.Limit != nil) {
		s = selectAll(s)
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

func (p *parser) intersections(s *ast.Select) *ast.Select {
	defer func(depth int) { p.depth = depth }(p.depth)
	for p.accept("INTERSECT") {
		p.descend()
		s = &ast.Select{Set: &ast.SetOperation{Op: ast.Intersect, All: p.quantifier(), Operands: []*ast.Select{s, p.term()}}}
	}
	return s
}

// quantifier reports whether a set operation says ALL.
func (p *parser) quantifier() bool { return !p.accept("DISTINCT") && p.accept("ALL") }

// parenthesised parses what follows a ( in an expression: a query, or one or more values.
func (p *parser) parenthesised() (query *ast.Select, values []ast.Expr) {
	if p.atQuery() {
		query = p.query()
	} else if values = list(p, p.expr); len(values) == 1 {
		if first, ok := values[0].(*ast.Subquery); ok && (p.atQueryTail() || p.is(")")) {
			query, values = p.queryAfter(first.Query), nil
		}
	}
	p.closeList()
	return query, values
}

func (p *parser) nested() ast.Expr {
	switch query, values := p.parenthesised(); {
	case query != nil:
		return &ast.Subquery{Query: query}
	case len(values) > 1:
		return &ast.Row{Items: values}
	default:
		return values[0]
	}
}
