// Package parse reads MySQL's and Doris's SQL into the nodes of package ast.
//
// It descends recursively in one pass and never backtracks. The first error
// sticks: from then on the input seems to have ended, so every loop stops and
// the rules need not check for errors.
package parse

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// Statement parses the first statement of text. rest is what follows it, or ""
// if that is only blanks, comments and semicolons. Text with no statement is
// sqlerr.EmptyQuery.
func Statement(text string) (stmt ast.Statement, rest string, err error) {
	p := &parser{lex: lexer{src: text}}
	return p.first()
}

func (p *parser) first() (stmt ast.Statement, rest string, err error) {
	p.advance()
	p.skipSemicolons()
	if p.tok.kind == end {
		return nil, "", sqlerr.New(sqlerr.EmptyQuery, "Query was empty")
	}
	stmt = p.statement()
	if p.tok.kind != end && !p.is(";") {
		p.expected("the end of the statement")
	}
	if p.err != nil {
		return nil, "", p.err
	}
	if p.skipSemicolons(); p.tok.kind != end {
		rest = p.lex.src[p.lastEnd:]
	}
	return stmt, rest, nil
}

type parser struct {
	lex     lexer
	tok     token // the next one to use
	lastEnd int   // where the one before it ended
	depth   int
	err     error

	parameters parameters
	secret     bool // the statement has a password, so errors quote none of it
	inUpsert   bool // VALUES(c) is an operand
}

func (p *parser) statement() ast.Statement {
	if p.atQuery() || p.is("(", "UPDATE", "DELETE") {
		return p.queryOrWrite()
	}
	if s := p.accountStatement(); s != nil {
		return s
	}
	switch {
	case p.is("INSERT", "REPLACE"):
		return p.insert()
	case p.accept("TRUNCATE"):
		return p.truncate()
	case p.accept("FLASHBACK"):
		return p.flashback()
	case p.accept("ADMIN"):
		return p.admin()
	case p.accept("CREATE"):
		return p.create()
	case p.accept("DROP"):
		return p.drop()
	case p.accept("USE"):
		return p.use()
	case p.accept("SHOW"):
		return p.show()
	case p.accept("EXPLAIN", "DESC", "DESCRIBE"):
		return p.explain()
	case p.accept("ALTER"):
		return p.alter()
	case p.accept("RENAME"):
		return p.renameTables()
	case p.accept("LOAD"):
		return p.loadData()
	case p.accept("WARM"):
		return p.warmUp()
	case p.acceptPair("CANCEL", "WARM"):
		return p.cancelWarmUp()
	case p.accept("KILL"):
		return p.kill()
	case p.accept("PREPARE"):
		return p.prepare()
	case p.accept("EXECUTE"):
		return p.execute()
	case p.accept("DEALLOCATE"):
		p.expect("PREPARE")
		return &ast.Deallocate{Name: p.statementName()}
	case p.accept("SET"):
		return p.set()
	case p.is("BEGIN", "START", "COMMIT", "ROLLBACK"):
		return p.transaction()
	}
	p.refuse("", unbuiltStatements)
	p.expected("a statement")
	return nil
}

func (p *parser) skipSemicolons() {
	for p.is(";") {
		p.advance()
	}
}

// advance uses up a token and returns it.
func (p *parser) advance() token {
	t := p.tok
	if p.err == nil {
		p.lastEnd, p.tok = t.to, p.lex.next()
	}
	return t
}

// peek returns the token after the next.
func (p *parser) peek() token {
	if p.err != nil {
		return p.tok
	}
	ahead := p.lex
	return ahead.next()
}

// is reports whether the next token is one of keys.
func (p *parser) is(keys ...string) bool { return slices.Contains(keys, p.tok.key) }

// accept uses up the next token if it is one of keys.
func (p *parser) accept(keys ...string) bool {
	ok := p.is(keys...)
	if ok {
		p.advance()
	}
	return ok
}

// acceptPair uses up the next two tokens if both match.
func (p *parser) acceptPair(first, second string) bool {
	ok := p.is(first) && p.peek().key == second
	if ok {
		p.expect(first, second)
	}
	return ok
}

// expect uses up all of keys, in order.
func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.accept(key) {
			p.expected(key)
		}
	}
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err, p.tok = err, token{kind: end, from: p.tok.from, to: p.tok.from}
	}
}

func (p *parser) unsupported(construct string) { p.fail(sqlerr.Unsupported(construct)) }

// refuse fails if the next token starts one of the constructs.
func (p *parser) refuse(prefix string, constructs unbuilt) {
	if name, ok := constructs[p.tok.key]; ok {
		p.unsupported(prefix + name)
	}
}

// expected fails with a syntax error at the next token.
func (p *parser) expected(what string) {
	if p.err != nil {
		return
	}
	if p.tok.kind == broken {
		what = p.tok.value
	}
	before, after := p.lex.src[:p.tok.from], p.lex.src[p.tok.from:]
	line := strings.Count(before, "\n") + 1
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	where := near(after)
	if p.secret && after != "" {
		where = "in a statement that may have a password"
	}
	p.fail(sqlerr.New(sqlerr.Syntax, "You have an error in your SQL syntax at line %d, column %d, %s: expected %s", line, column, where, what))
}

// near quotes the start of text. It stops at a string, which may be a secret, and where a password would follow.
func near(text string) string {
	text, _, _ = strings.Cut(fmt.Sprintf("%.40s", text), "\n")
	if at := beforePassword.FindStringIndex(text); at != nil && at[1] < len(text) {
		text = text[:at[1]] + "..."
	}
	switch i := strings.IndexAny(text, `'"`); {
	case text == "":
		return "at the end of the text"
	case i == 0:
		return "near a string"
	case i > 0:
		text = text[:i] + "..."
	}
	return "near '" + strings.ToValidUTF8(text, "?") + "'"
}

// descend enters one more level of nesting. The caller restores p.depth.
func (p *parser) descend() {
	if p.depth++; p.depth > ast.MaxDepth {
		p.fail(ast.ErrTooDeep)
	}
}

// list parses one or more items with commas between them.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// closeList ends a list in parentheses.
func (p *parser) closeList() {
	if !p.accept(")") {
		p.expected("a comma or )")
	}
}

// string parses a string, joining adjacent ones.
func (p *parser) string() string {
	if p.is("?") {
		return p.stringParameter()
	}
	if p.tok.kind != text {
		p.expected("a string")
	}
	first := p.advance().value
	if p.tok.kind != text {
		return first
	}
	parts := []string{first}
	for p.tok.kind == text {
		parts = append(parts, p.advance().value)
	}
	return strings.Join(parts, "")
}

// count parses a whole number. One beyond an int64 is the greatest int64, as
// MySQL's way to say "no limit" is the greatest uint64.
func (p *parser) count() int64 {
	if p.is("?") {
		return p.countParameter()
	}
	if p.tok.kind != number || p.tok.numeral != ast.Integer {
		p.expected("a whole number")
	}
	n, _ := strconv.ParseInt(p.advance().value, 10, 64)
	return n
}
