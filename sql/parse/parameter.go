package parse

import (
	"errors"
	"strconv"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// MaxParameters is the most ? in a statement: the protocol counts them in 16 bits.
const MaxParameters = 1<<16 - 1

// parameters are what a prepared statement's ? stand for. Each execution parses
// the text anew and reads a ? as the literal that it was given, so nothing
// after the parser has a second kind of constant.
type parameters struct {
	allowed bool
	values  []ast.Literal // nil until they are known
	seen    int
}

// Prepared parses text that is one statement, with a value for each ? in it.
// If values is nil they are all NULL. count is the number of ?.
func Prepared(text string, values []ast.Literal) (stmt ast.Statement, count int, err error) {
	p := &parser{lex: lexer{src: text}, parameters: parameters{allowed: true, values: values}}
	stmt, rest, err := p.first()
	if rest != "" {
		return nil, 0, sqlerr.New(sqlerr.Syntax, "A prepared statement is one statement, and the text has several")
	}
	return stmt, p.parameters.seen, err
}

// parameter parses a ?. known is false if its value is yet to come.
func (p *parser) parameter() (_ *ast.Literal, known bool) {
	ps := &p.parameters
	value := ast.Literal{Kind: ast.Null}
	switch {
	case !ps.allowed:
		p.expected("a value, as ? stands for one only in a prepared statement")
	case ps.seen == MaxParameters:
		p.fail(sqlerr.New(sqlerr.TooManyParameters, "Prepared statement contains too many placeholders: the limit is %d", MaxParameters))
	case ps.seen < len(ps.values):
		value, known = ps.values[ps.seen], true
	}
	p.advance()
	ps.seen++
	value.Parameter = true
	return &value, known
}

// countParameter parses a ? where only a whole number may stand. Some drivers send all values as text.
func (p *parser) countParameter() int64 {
	value, known := p.parameter()
	if !known {
		return 1
	}
	n, err := strconv.ParseUint(value.Text, 10, 63)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		p.wrongParameter("a whole number, not negative")
	}
	return int64(n)
}

// stringParameter parses a ? where only a string may stand.
func (p *parser) stringParameter() string {
	value, known := p.parameter()
	if known && value.Kind == ast.Null {
		p.wrongParameter("a string")
	}
	return value.Text
}

func (p *parser) wrongParameter(want string) {
	p.fail(sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to EXECUTE: parameter %d must be %s", p.parameters.seen, want))
}
