package parse

import "github.com/cistern-db/cistern/sql/ast"

// relations parses a FROM clause. A comma binds less tightly than JOIN.
func (p *parser) relations() ast.Relation { return p.relationsAfter(p.relation()) }

func (p *parser) relationsAfter(first ast.Relation) ast.Relation {
	defer func(depth int) { p.depth = depth }(p.depth)
	left := p.joins(first)
	for p.accept(",") {
		p.descend()
		left = &ast.Join{Left: left, Right: p.joins(p.relation())}
	}
	return left
}

func (p *parser) atJoin() bool {
	return p.is("JOIN", "INNER", "CROSS", "STRAIGHT_JOIN", "NATURAL", "LEFT", "RIGHT", "FULL")
}

func (p *parser) joins(left ast.Relation) ast.Relation {
	defer func(depth int) { p.depth = depth }(p.depth)
	for p.atJoin() {
		p.descend()
		j := &ast.Join{Left: left, Natural: p.accept("NATURAL")}
		j.Kind = p.joinKind()
		j.Right = p.relation()
		if j.Kind != ast.InnerJoin && !j.Natural { // its ON must come, so what precedes that is nested
			j.Right = p.joins(j.Right)
		}
		switch {
		case j.Natural:
		case p.accept("ON"):
			j.On = p.expr()
		case p.accept("USING"):
			j.Using = p.names()
		case j.Kind != ast.InnerJoin:
			p.expected("ON or USING")
		}
		left = j
	}
	return left
}

func (p *parser) joinKind() ast.JoinKind {
	var kinds [3]ast.JoinKind // outer, semi, anti
	switch {
	case p.accept("STRAIGHT_JOIN"):
		return ast.InnerJoin
	case p.accept("LEFT"):
		kinds = [...]ast.JoinKind{ast.LeftJoin, ast.LeftSemiJoin, ast.LeftAntiJoin}
	case p.accept("RIGHT"):
		kinds = [...]ast.JoinKind{ast.RightJoin, ast.RightSemiJoin, ast.RightAntiJoin}
	case p.accept("FULL"):
		kinds[0] = ast.FullJoin
	default:
		p.accept("INNER", "CROSS")
		p.expect("JOIN")
		return ast.InnerJoin
	}
	kind := kinds[0]
	switch {
	case kind != ast.FullJoin && p.accept("SEMI"):
		kind = kinds[1]
	case kind != ast.FullJoin && p.accept("ANTI"):
		kind = kinds[2]
	default:
		p.accept("OUTER")
	}
	p.expect("JOIN")
	return kind
}

func (p *parser) relation() ast.Relation {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.descend()
	var r ast.Relation
	switch {
	case p.accept("LATERAL"):
		r = p.derived(&ast.Derived{Query: p.subquery(), Lateral: true})
	case p.accept("("):
		r = p.inParentheses()
	default:
		t := &ast.Table{TableName: p.tableName()}
		if p.is("(") {
			return p.tableFunction(t.TableName)
		}
		p.tableTail(t)
		r = t
	}
	p.refuse("", unbuiltAfterTable)
	return r
}

// tableTail parses what follows a table's name. DELETE has its partitions after the alias.
func (p *parser) tableTail(t *ast.Table) {
	t.Partitions, t.AsOf, t.Alias = p.partitionNames(), p.asOf(), p.tableAlias()
	if t.Partitions == nil {
		t.Partitions = p.partitionNames()
	}
	if t.AsOf == nil {
		t.AsOf = p.asOf()
	}
}

// partitionNames parses PARTITION p or PARTITION[S] (p, ...), or returns nil.
func (p *parser) partitionNames() []string {
	switch {
	case p.is("PARTITION", "PARTITIONS") && p.peek().key == "(":
		if p.advance(); p.peek().key == "*" {
			p.unsupported("PARTITION (*)")
		}
		return p.names()
	case p.accept("PARTITION"):
		return []string{p.name()}
	default:
		return nil
	}
}

// inParentheses parses what follows a ( in FROM. After a second ( it cannot
// yet tell a query from a join, so it reads a relation and looks at what follows.
func (p *parser) inParentheses() ast.Relation {
	var query *ast.Select
	if p.atQuery() {
		query = p.query()
	} else {
		first := p.relation()
		d, ok := first.(*ast.Derived)
		if !ok || d.Alias != "" || d.Lateral || p.atJoin() || p.is(",") {
			r := p.relationsAfter(first)
			p.expect(")")
			return r
		}
		query = p.queryAfter(d.Query)
	}
	p.expect(")")
	return p.derived(&ast.Derived{Query: query})
}

func (p *parser) derived(d *ast.Derived) *ast.Derived {
	if d.Alias = p.tableAlias(); d.Alias != "" && p.is("(") {
		d.Columns = p.names()
	}
	return d
}

func (p *parser) tableAlias() string {
	if p.accept("AS") || p.atName() && !p.is("FULL", "FETCH", "MINUS") {
		return p.name()
	}
	return ""
}
