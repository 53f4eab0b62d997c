package parse

import (
	"cmp"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/collate"
	"github.com/cistern-db/cistern/sql/types"
)

// textOptions is what the CHARACTER SET and COLLATE clauses of one definition say.
type textOptions struct {
	charset, named types.Collation // charset is the set's default
}

func (o textOptions) collation() types.Collation { return cmp.Or(o.named, o.charset) }

// textOption parses a CHARACTER SET or COLLATE clause, if there is one.
func (p *parser) textOption(o *textOptions) bool {
	switch {
	case p.acceptCharset():
		p.accept("=")
		o.charset = p.charset()
	case p.accept("COLLATE"):
		p.accept("=")
		o.named = p.collation()
	default:
		return false
	}
	p.checkTextOptions(*o)
	return true
}

func (p *parser) checkTextOptions(o textOptions) {
	if o.charset != 0 && o.named != 0 {
		if err := collate.CheckCharset(o.named, o.charset); err != nil {
			p.fail(err)
		}
	}
}

// defaultTextOption is textOption for a database or a table.
func (p *parser) defaultTextOption(o *textOptions) bool {
	if !p.accept("DEFAULT") {
		return p.textOption(o)
	}
	if !p.textOption(o) {
		p.expected("CHARACTER SET or COLLATE")
	}
	return true
}

func (p *parser) acceptCharset() bool {
	return p.accept("CHARSET") || p.acceptPair("CHARACTER", "SET") || p.acceptPair("CHAR", "SET")
}

// charset parses the name of a character set, and returns its default collation.
func (p *parser) charset() types.Collation { return p.collationBy(collate.Default) }

func (p *parser) collation() types.Collation { return p.collationBy(collate.Lookup) }

func (p *parser) collationBy(find func(name string) (types.Collation, error)) types.Collation {
	if p.accept("BINARY") {
		return collate.Binary
	}
	c, err := find(p.nameOrString())
	if err != nil {
		p.fail(err)
	}
	return c
}

// collated parses the COLLATE clauses after an operand.
func (p *parser) collated(e ast.Expr) ast.Expr {
	for p.accept("COLLATE") {
		e = &ast.Collate{Arg: e, Collation: p.collation()}
	}
	return e
}

// introduced is the collation of a string that follows the name of a character set.
var introduced = map[string]types.Collation{
	"_UTF8": collate.General3, "_UTF8MB3": collate.General3, "_ASCII": collate.GeneralASCII, "_LATIN1": collate.Swedish,
}
