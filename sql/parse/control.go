package parse

import (
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
)

var (
	unbuiltExplained = constructs("CREATE, FOR CONNECTION")
	unbuiltExplains  = constructs(`ALL PLAN, ANALYZED PLAN, DISTRIBUTED PLAN, EXTENDED, GRAPH, LOGICAL PLAN, MEMO PLAN,
		OPTIMIZED PLAN, PARSED PLAN, PHYSICAL PLAN, PLAN, REWRITTEN PLAN, SHAPE PLAN, VERBOSE`)
)

// explain parses what follows EXPLAIN, DESCRIBE or DESC, which all take a statement or a table.
func (p *parser) explain() ast.Statement {
	// The options are not reserved, so each may be a table.
	option := func(key string) bool {
		next := p.peek()
		return p.is(key) && (next.kind == word || next.key == "(")
	}
	s := &ast.Explain{Analyze: option("ANALYZE") && p.accept("ANALYZE")}
	if p.acceptPair("FORMAT", "=") {
		if format := p.nameOrString(); !strings.EqualFold(format, "TREE") {
			p.unsupported("EXPLAIN FORMAT=" + format)
		}
	}
	if next := p.peek().key; next == "SELECT" || next == "WITH" || next == "PLAN" {
		p.refuse("EXPLAIN ", unbuiltExplains)
	}
	switch {
	case p.atQuery() || p.is("(", "INSERT", "UPDATE", "DELETE") || option("REPLACE"):
		s.Statement = p.statement()
		if _, reads := s.Statement.(*ast.Select); s.Analyze && !reads {
			p.unsupported("EXPLAIN ANALYZE of a write")
		}
	case option(p.tok.key) && unbuiltExplained[p.tok.key] != "":
		p.refuse("EXPLAIN ", unbuiltExplained)
	case s.Analyze:
		p.expected("a query")
	default:
		return p.describe()
	}
	return s
}

func (p *parser) kill() ast.Statement {
	s := &ast.Kill{Query: !p.accept("CONNECTION") && p.accept("QUERY")}
	s.ID = p.expr()
	return s
}

func (p *parser) statementName() string { return strings.ToLower(p.name()) }

func (p *parser) userVariable() *ast.Variable {
	if !p.is("@") {
		p.expected("a user variable")
	}
	return p.variable()
}

func (p *parser) prepare() ast.Statement {
	s := &ast.Prepare{Name: p.statementName()}
	if p.expect("FROM"); p.is("@") {
		s.Text = p.userVariable()
	} else {
		s.Text = stringLiteral(p.string())
	}
	return s
}

func (p *parser) execute() ast.Statement {
	s := &ast.Execute{Name: p.statementName()}
	if p.accept("USING") {
		s.Using = list(p, p.userVariable)
	}
	return s
}
