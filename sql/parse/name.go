package parse

import (
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// catalog is Doris's name for the warehouse's own databases, and the only one here.
const catalog = "internal"

func checkCatalog(name string) error {
	if strings.EqualFold(name, catalog) {
		return nil
	}
	return sqlerr.New(sqlerr.UnknownDatabase, "Unknown catalog '%.64s': the only one is '%s'", name, catalog)
}

func (p *parser) atName() bool {
	return p.tok.kind == quoted && p.tok.value != "" || p.tok.kind == word && !reserved[p.tok.key]
}

func (p *parser) name() string {
	if p.tok.kind == word && reserved[p.tok.key] {
		p.expected("a name (" + p.tok.key + " is reserved, and is a name only in backticks)")
	} else if !p.atName() {
		p.expected("a name")
	}
	return p.advance().value
}

// anyName parses a name where a reserved word cannot be mistaken.
func (p *parser) anyName() string {
	if p.tok.kind == word {
		return p.advance().value
	}
	return p.name()
}

// nameOrString parses a name that may also be written as a string.
func (p *parser) nameOrString() string {
	if p.tok.kind == text {
		return p.advance().value
	}
	return p.anyName()
}

// names parses a list of names in parentheses.
func (p *parser) names() []string {
	p.expect("(")
	names := list(p, p.name)
	p.closeList()
	return names
}

// path parses up to four names joined by points, and aligns them to the right.
// It stops before ".*".
func (p *parser) path() (parts [4]string) {
	parts[3] = p.name()
	for parts[0] == "" && p.is(".") && p.peek().key != "*" {
		p.advance()
		parts = [4]string{parts[1], parts[2], parts[3], p.anyName()}
	}
	return parts
}

// inCatalog checks the parts of a path that come before the database.
func (p *parser) inCatalog(parts []string) {
	if name := strings.TrimLeft(strings.Join(parts, "."), "."); name != "" {
		p.check(checkCatalog(name))
	}
}

func (p *parser) check(err error) {
	if err != nil {
		p.fail(err)
	}
}

func (p *parser) databaseName() string {
	parts := p.path()
	p.inCatalog(parts[:3])
	return parts[3]
}

func (p *parser) tableName() ast.TableName {
	parts := p.path()
	p.inCatalog(parts[:2])
	return ast.TableName{Database: parts[2], Name: parts[3]}
}

func (p *parser) column() *ast.Column {
	parts := p.path()
	p.inCatalog(parts[:1])
	return &ast.Column{Table: ast.TableName{Database: parts[1], Name: parts[2]}, Name: parts[3]}
}

func (p *parser) variable() *ast.Variable {
	v := &ast.Variable{Scope: ast.User}
	if p.advance().key == "@@" {
		v.Scope = ast.Session
		if p.acceptPair("GLOBAL", ".") {
			v.Scope = ast.Global
		} else if !p.acceptPair("SESSION", ".") {
			p.acceptPair("LOCAL", ".")
		}
	}
	v.Name = strings.ToLower(p.nameOrString())
	return v
}

// Target splits what a client names in its handshake or in COM_INIT_DB, which
// is USE's argument without quotes: db, @group, db@group or catalog.db@group.
func Target(target string) (*ast.Use, error) {
	database, group, hasGroup := strings.Cut(target, "@")
	prefix, name, hasCatalog := strings.Cut(database, ".")
	if hasCatalog {
		if err := checkCatalog(prefix); err != nil {
			return nil, err
		}
		database = name
	}
	if hasGroup && group == "" || hasCatalog && database == "" {
		return nil, sqlerr.New(sqlerr.Syntax, "Cannot use '%.200s': expected database, @group or database@group", target)
	}
	return &ast.Use{Database: database, Group: group}, nil
}

// use joins the tokens that touch, since clients put backticks around the
// parts, around the whole or nowhere, and groups have names like etl-1.
func (p *parser) use() ast.Statement {
	var target strings.Builder
	for p.tok.kind != end && p.tok.kind != broken && !p.is(";") &&
		(target.Len() == 0 || p.tok.from == p.lastEnd || p.is("@")) {
		target.WriteString(p.advance().value)
	}
	if target.Len() == 0 {
		p.expected("a database or @group")
	}
	use, err := Target(target.String())
	p.check(err)
	return use
}
