package parse

import (
	"cmp"
	"slices"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// queryOrWrite parses a statement that may start with WITH.
func (p *parser) queryOrWrite() ast.Statement {
	defer func(depth int) { p.depth = depth }(p.depth)
	p.descend()
	with := p.with()
	switch {
	case p.accept("UPDATE"):
		return p.update(with)
	case p.accept("DELETE"):
		return p.delete(with)
	default:
		return p.queryWith(with)
	}
}

// writeOptions passes over hints about table locks, of which there are none.
func (p *parser) writeOptions(verb string) {
	p.accept("LOW_PRIORITY")
	if p.is("IGNORE") {
		p.unsupported(verb + " IGNORE")
	}
}

func (p *parser) update(with *ast.With) ast.Statement {
	p.writeOptions("UPDATE")
	s := &ast.Update{Chosen: ast.Chosen{With: with, From: p.relations()}}
	p.expect("SET")
	s.Set = list(p, p.setColumn)
	if t, single := s.From.(*ast.Table); single && p.accept("FROM") {
		s.Target, s.From = visibleName(t), &ast.Join{Left: t, Right: p.relations()}
	}
	p.choice("UPDATE", &s.Chosen)
	return s
}

func (p *parser) setColumn() ast.SetColumn {
	c := p.column()
	if !p.accept("=", ":=") {
		p.expected("=")
	}
	return ast.SetColumn{Column: c, Value: p.valueOrDefault()}
}

func (p *parser) delete(with *ast.With) ast.Statement {
	p.writeOptions("DELETE")
	s := &ast.Delete{Chosen: ast.Chosen{With: with}}
	if p.accept("FROM") {
		t := &ast.Table{TableName: p.deleteTarget()}
		p.tableTail(t)
		if s.From = t; p.accept("USING") {
			s.Target, s.From = visibleName(t), using(t, p.relations())
		}
	} else {
		s.Target = p.deleteTarget()
		p.expect("FROM")
		s.From = p.relations()
	}
	p.choice("DELETE", &s.Chosen)
	return s
}

func (p *parser) deleteTarget() ast.TableName {
	name := p.tableName()
	if p.acceptPair(".", "*"); p.is(",") {
		p.unsupported("DELETE from several tables at once")
	}
	return name
}

// using returns what DELETE FROM t USING others reads. MySQL repeats t among the others, and Doris does not.
func using(t *ast.Table, others ast.Relation) ast.Relation {
	repeated := slices.ContainsFunc(ast.Tables(others), func(o *ast.Table) bool {
		return visibleName(o).Name == t.Name && (t.Database == "" || o.Database == "" || o.Database == t.Database)
	})
	if repeated && t.Alias == "" && t.Partitions == nil && t.AsOf == nil {
		return others
	}
	return &ast.Join{Left: t, Right: others}
}

func visibleName(t *ast.Table) ast.TableName {
	return ast.TableName{Database: t.Database, Name: cmp.Or(t.Alias, t.Name)}
}

// choice parses WHERE, ORDER BY and LIMIT.
func (p *parser) choice(verb string, c *ast.Chosen) {
	if p.accept("WHERE") {
		c.Where = p.expr()
	}
	if _, joined := c.From.(*ast.Join); joined && p.is("ORDER", "LIMIT") {
		p.fail(sqlerr.New(sqlerr.WrongUsage, "Incorrect usage of %s and ORDER BY or LIMIT: they need a single table", verb))
	}
	if p.accept("ORDER") {
		p.expect("BY")
		c.OrderBy = list(p, p.orderItem)
	}
	if p.accept("LIMIT") {
		c.Limit = &ast.Limit{Count: p.count()}
	}
}

func (p *parser) truncate() ast.Statement {
	p.accept("TABLE")
	return &ast.Truncate{Table: p.tableName(), Partitions: p.partitionNames()}
}
