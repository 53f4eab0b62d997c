package parse

import (
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
)

func (p *parser) set() ast.Statement {
	p.refuse("SET ", unbuiltSettings)
	s := &ast.Set{}
	if p.accept("TRANSACTION") {
		s.Next = p.transactionSettings(s, ast.Session)
		return s
	}
	scope := ast.Session // as in MySQL, a keyword holds for the names after it too
	for more := true; more; more = p.accept(",") {
		if p.accept("GLOBAL") {
			scope = ast.Global
		} else if p.accept("SESSION", "LOCAL") {
			scope = ast.Session
		}
		switch {
		case p.accept("NAMES"):
			assign(s, ast.Session, p.settingName(), "character_set_client", "character_set_connection", "character_set_results")
			if p.accept("COLLATE") {
				assign(s, ast.Session, p.settingName(), "collation_connection")
			}
		case p.acceptCharset():
			assign(s, ast.Session, p.settingName(), "character_set_client", "character_set_results")
		case p.accept("TRANSACTION"):
			if access := p.transactionSettings(s, scope); access != ast.Unstated {
				assign(s, scope, boolLiteral(access == ast.ReadOnly), "transaction_read_only")
			}
		default:
			s.Assignments = append(s.Assignments, p.assignment(scope))
		}
	}
	return s
}

func assign(s *ast.Set, scope ast.VariableScope, value ast.Expr, names ...string) {
	for _, name := range names {
		s.Assignments = append(s.Assignments, ast.Assignment{Variable: &ast.Variable{Scope: scope, Name: name}, Value: value})
	}
}

// settingName parses a character set or collation, and returns nil for DEFAULT.
func (p *parser) settingName() ast.Expr {
	if p.accept("DEFAULT") {
		return nil
	}
	return stringLiteral(strings.ToLower(p.nameOrString()))
}

func (p *parser) assignment(scope ast.VariableScope) ast.Assignment {
	var a ast.Assignment
	if p.is("@", "@@") {
		a.Variable = p.variable()
	} else {
		a.Variable = &ast.Variable{Scope: scope, Name: strings.ToLower(p.name())}
		p.secret = p.secret || p.is("FOR") || beforePassword.MatchString(a.Variable.Name) // a misspelt SET PASSWORD
	}
	if !p.accept("=", ":=") {
		p.expected("=")
	}
	switch {
	case a.Variable.Scope == ast.User:
		a.Value = p.expr()
	case p.accept("DEFAULT"):
	case p.is("ON", "ALL", "BINARY"):
		a.Value = stringLiteral(p.advance().value)
	default:
		a.Value = p.expr()
		if c, ok := a.Value.(*ast.Column); ok && c.Table.Name == "" {
			a.Value = stringLiteral(c.Name)
		}
	}
	return a
}

// transactionSettings assigns the isolation level, and returns the access mode.
func (p *parser) transactionSettings(s *ast.Set, scope ast.VariableScope) (access ast.Access) {
	for more := true; more; more = p.accept(",") {
		if p.acceptPair("ISOLATION", "LEVEL") {
			assign(s, scope, stringLiteral(p.isolationLevel()), "transaction_isolation")
		} else {
			access = p.access()
		}
	}
	return access
}

func (p *parser) isolationLevel() string {
	for _, level := range [...]string{"REPEATABLE-READ", "READ-COMMITTED", "READ-UNCOMMITTED"} {
		if first, second, _ := strings.Cut(level, "-"); p.acceptPair(first, second) {
			return level
		}
	}
	if !p.accept("SERIALIZABLE") {
		p.expected("an isolation level")
	}
	return "SERIALIZABLE"
}

func (p *parser) access() ast.Access {
	if p.acceptPair("READ", "ONLY") {
		return ast.ReadOnly
	}
	if !p.acceptPair("READ", "WRITE") {
		p.expected("READ ONLY or READ WRITE")
	}
	return ast.ReadWrite
}

var unbuiltTransactionOptions = constructs("WITH LABEL, AND CHAIN, RELEASE, TO SAVEPOINT")

func (p *parser) transaction() ast.Statement {
	var stmt ast.Statement
	verb := p.advance().key
	switch verb {
	case "START":
		p.expect("TRANSACTION")
		stmt = p.startOptions()
	case "BEGIN":
		stmt = &ast.Begin{}
	case "COMMIT":
		stmt = &ast.Commit{}
	default:
		stmt = &ast.Rollback{}
	}
	p.accept("WORK")
	p.refuse(verb+" ... ", unbuiltTransactionOptions)
	return stmt
}

func (p *parser) startOptions() *ast.Begin {
	s := &ast.Begin{}
	for more := p.is("READ") || p.peek().key == "CONSISTENT"; more; more = p.accept(",") {
		if p.acceptPair("WITH", "CONSISTENT") {
			p.expect("SNAPSHOT")
			s.Snapshot = true
		} else {
			s.Access = p.access()
		}
	}
	return s
}
