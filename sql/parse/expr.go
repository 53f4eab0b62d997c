package parse

import (
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// precedence is how tightly an operator binds, as in MySQL's grammar.
type precedence uint8

const (
	noOperator precedence = iota
	precOr
	precXor
	precAnd
	precNot
	precCompare   // and IS
	precPredicate // IN, BETWEEN and LIKE
	precBitOr
	precBitAnd
	precShift
	precAdd
	precMul
	precBitXor
	precUnary
)

// infix classifies the token after an operand. Only the operators of ast.Binary
// and ast.Logic have an Op.
func infix(key string) (ast.Op, precedence) {
	switch key {
	case "OR", "||":
		return ast.Or, precOr
	case "XOR":
		return ast.Xor, precXor
	case "AND", "&&":
		return ast.And, precAnd
	case "=":
		return ast.Eq, precCompare
	case "<>", "!=":
		return ast.Ne, precCompare
	case "<":
		return ast.Lt, precCompare
	case "<=":
		return ast.Le, precCompare
	case ">":
		return ast.Gt, precCompare
	case ">=":
		return ast.Ge, precCompare
	case "<=>":
		return ast.NullSafeEq, precCompare
	case "IS":
		return 0, precCompare
	case "NOT", "IN", "BETWEEN", "LIKE", "REGEXP", "RLIKE":
		return 0, precPredicate
	case "+":
		return ast.Add, precAdd
	case "-":
		return ast.Sub, precAdd
	case "*":
		return ast.Mul, precMul
	case "/":
		return ast.Div, precMul
	case "DIV":
		return ast.IntDiv, precMul
	case "%", "MOD":
		return ast.Mod, precMul
	default:
		return 0, bitOperators[key].prec
	}
}

func (p *parser) expr() ast.Expr { return p.operators(precOr) }

// operators parses an expression whose operators bind at least as tightly as floor.
func (p *parser) operators(floor precedence) ast.Expr {
	depth := p.depth
	p.descend()
	left := p.operatorsAfter(p.prefix(), floor)
	p.depth = depth
	return left
}

// operatorsAfter parses the rest of an expression that starts with left.
func (p *parser) operatorsAfter(left ast.Expr, floor precedence) ast.Expr {
	for !p.is(",", ")") {
		p.refuse("The operator ", unbuiltOperators)
		op, prec := infix(p.tok.key)
		if p.is("SOUNDS") && p.peek().key == "LIKE" || p.is("MEMBER") && p.peek().key == "OF" { // else they are aliases
			prec = precPredicate
		}
		if prec < floor {
			break
		}
		switch {
		case op == ast.And || op == ast.Or:
			left = p.chain(op, prec, left)
		case prec == precPredicate:
			left = p.predicate(left)
		case bitOperators[p.tok.key].prec != noOperator:
			left = callOf(bitOperators[p.advance().key].function, left, p.operators(prec+1))
		case p.accept("IS"):
			left = p.test(left)
		default:
			p.advance()
			if prec == precCompare && p.is("ANY", "SOME", "ALL") && p.peek().key == "(" {
				if op == ast.NullSafeEq {
					p.expected("a value")
				}
				left = &ast.Quantified{Arg: left, Op: op, All: p.advance().key == "ALL", Query: p.subquery()}
			} else {
				left = &ast.Binary{Op: op, Left: left, Right: p.operators(prec + 1)}
			}
		}
		p.descend() // a+b+c is as deep as (a+b)+c
	}
	return left
}

func (p *parser) chain(op ast.Op, prec precedence, first ast.Expr) ast.Expr {
	chain := &ast.Logic{Op: op, Args: []ast.Expr{first}}
	for next := op; next == op; next, _ = infix(p.tok.key) {
		p.advance()
		chain.Args = append(chain.Args, p.operators(prec+1))
	}
	return chain
}

func (p *parser) prefix() ast.Expr {
	switch {
	case p.accept("NOT"):
		return &ast.Unary{Op: ast.Not, Arg: p.operators(precNot)}
	case p.accept("!"):
		return &ast.Unary{Op: ast.Not, Arg: p.operators(precUnary)}
	case p.accept("~"):
		return callOf("bitxor", p.operators(precUnary), &ast.Literal{Kind: ast.Integer, Text: "-1"})
	case p.accept("+"):
		return p.operators(precUnary)
	case p.accept("-"):
		if p.tok.kind == number { // part of the literal, so that the least BIGINT is one
			t := p.advance()
			return &ast.Literal{Kind: t.numeral, Text: "-" + t.value}
		}
		return &ast.Unary{Op: ast.Neg, Arg: p.operators(precUnary)}
	case p.accept("BINARY"):
		return &ast.Cast{Arg: p.operators(precUnary), Type: blobType}
	default:
		return p.collated(p.extraction(p.operand()))
	}
}

// extraction parses -> or ->> after an operand, if one follows.
func (p *parser) extraction(doc ast.Expr) ast.Expr {
	switch {
	case p.accept("->"):
		return callOf("json_extract", doc, stringLiteral(p.string()))
	case p.accept("->>"):
		return callOf("json_unquote", callOf("json_extract", doc, stringLiteral(p.string())))
	}
	return doc
}

func negateIf(negated bool, e ast.Expr) ast.Expr {
	if negated {
		return &ast.Unary{Op: ast.Not, Arg: e}
	}
	return e
}

// test parses what follows IS.
func (p *parser) test(arg ast.Expr) ast.Expr {
	negated := p.accept("NOT")
	e := &ast.Unary{Op: ast.IsNull, Arg: arg}
	switch {
	case p.accept("TRUE"):
		e.Op = ast.IsTrue
	case p.accept("FALSE"):
		e.Op = ast.IsFalse
	case p.accept("DISTINCT"):
		p.expect("FROM")
		return negateIf(!negated, &ast.Binary{Op: ast.NullSafeEq, Left: arg, Right: p.operators(precPredicate)})
	case !p.accept("NULL", "UNKNOWN"):
		p.expected("NULL, TRUE or FALSE")
	}
	return negateIf(negated, e)
}

func (p *parser) predicate(arg ast.Expr) ast.Expr {
	negated := p.accept("NOT")
	switch {
	case p.accept("IN"):
		p.expect("(")
		query, values := p.parenthesised()
		if query != nil {
			return negateIf(negated, &ast.Quantified{Arg: arg, Op: ast.Eq, Query: query})
		}
		return negateIf(negated, &ast.In{Arg: arg, List: values})
	case !negated && p.acceptPair("SOUNDS", "LIKE"):
		return &ast.Binary{Op: ast.Eq, Left: callOf("soundex", arg), Right: callOf("soundex", p.operators(precBitOr))}
	case !negated && p.acceptPair("MEMBER", "OF"):
		p.expect("(")
		defer p.expect(")")
		return callOf("member of", arg, p.expr())
	case p.accept("BETWEEN"):
		e := &ast.Between{Arg: arg, Low: p.operators(precBitOr)}
		p.expect("AND")
		e.High = p.operators(precPredicate)
		return negateIf(negated, e)
	case p.accept("REGEXP", "RLIKE"):
		return negateIf(negated, callOf("regexp_like", arg, p.operators(precBitOr)))
	case p.accept("LIKE"):
		e := &ast.Like{Arg: arg, Pattern: p.operators(precBitOr), Escape: `\`}
		if p.accept("ESCAPE") {
			if e.Escape = p.string(); utf8.RuneCountInString(e.Escape) > 1 || !utf8.ValidString(e.Escape) {
				p.fail(sqlerr.New(sqlerr.WrongArguments, "ESCAPE takes one character"))
			}
		}
		return negateIf(negated, e)
	}
	p.refuse("The operator ", unbuiltOperators)
	p.expected("IN, BETWEEN or LIKE")
	return nil
}
