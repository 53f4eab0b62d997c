package parse

import (
	"math"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

var (
	folds = map[string]types.Fold{
		"SUM": types.Sum, "MIN": types.Min, "MAX": types.Max, "REPLACE": types.Replace, "REPLACE_IF_NOT_NULL": types.ReplaceIfNotNull,
	}
	models = map[string]types.Model{"DUPLICATE": types.Duplicate, "UNIQUE": types.Unique, "AGGREGATE": types.Aggregate}

	// engines keep the rows that they are given, so the choice changes no result.
	engines = setOf("OLAP INNODB MYISAM")
	// storageOptions steer parts of MySQL that Cistern does not have, and change no result.
	storageOptions = setOf(`AVG_ROW_LENGTH CHECKSUM COMPRESSION DELAY_KEY_WRITE KEY_BLOCK_SIZE MAX_ROWS MIN_ROWS PACK_KEYS ROW_FORMAT
		STATS_AUTO_RECALC STATS_PERSISTENT STATS_SAMPLE_PAGES`)
)

// elements parses the columns of CREATE TABLE with its keys, or names alone.
func (p *parser) elements(s *ast.CreateTable) {
	p.expect("(")
	next := p.peek().key
	for more := true; more; more = p.accept(",") {
		switch {
		case next == "," || next == ")":
			s.Columns = append(s.Columns, ast.ColumnDef{Name: p.name()})
		case p.atIndex():
			s.Indexes = append(s.Indexes, p.indexDef())
		case p.atConstraint():
			if s.Primary != nil && p.is("PRIMARY") {
				p.fail(sqlerr.New(sqlerr.TwoPrimaryKeys, "Multiple primary key defined"))
			}
			s.Primary = append(s.Primary, p.constraint()...)
		default:
			s.Columns = append(s.Columns, p.columnDef())
		}
	}
	p.closeList()
}

// atIndex tells KEY date (d) from a column with a reserved name, as in KEY char(3).
func (p *parser) atIndex() bool {
	if !p.is("KEY", "INDEX") {
		return false
	}
	ahead := p.lex
	return kinds[ahead.next().key] == 0 || ahead.next().key == "(" && ahead.next().kind != number
}

func (p *parser) atConstraint() bool {
	_, unbuilt := unbuiltTableElements[p.tok.key]
	return (unbuilt || p.is("PRIMARY", "CONSTRAINT")) && !unbuiltTypes[p.peek().key] && kinds[p.peek().key] == 0
}

// constraint parses a PRIMARY KEY, the one constraint that writes enforce.
func (p *parser) constraint() []string {
	if p.accept("CONSTRAINT") && p.atName() {
		p.name()
	}
	p.refuse("", unbuiltTableElements)
	p.expect("PRIMARY", "KEY")
	return p.indexBody(ast.IndexDef{}, true).Names
}

func (p *parser) indexDef() (x ast.IndexDef) {
	if p.advance(); p.atName() {
		x.Name = p.name()
	}
	return p.indexBody(x, false)
}

func (p *parser) indexBody(x ast.IndexDef, unique bool) ast.IndexDef {
	p.indexOptions(&x)
	p.expect("(")
	x.Names = list(p, func() string {
		if p.is("(") {
			p.unsupported("An index on an expression")
		}
		name := p.name()
		if p.size("length of a prefix", 1, math.MaxInt32, 0) > 0 && unique {
			p.unsupported("A PRIMARY KEY on the prefix of a column")
		}
		p.accept("ASC", "DESC")
		return name
	})
	p.closeList()
	p.indexOptions(&x)
	return x
}

func (p *parser) indexOptions(x *ast.IndexDef) {
	for {
		switch {
		case p.accept("USING"):
			if !p.is("BTREE", "HASH", "INVERTED", "NGRAM_BF", "BITMAP") {
				p.expected("BTREE, HASH, INVERTED, NGRAM_BF or BITMAP")
			}
			x.Using = p.advance().key
		case p.accept("PROPERTIES"):
			x.Properties = p.properties()
		case p.accept("COMMENT"):
			x.Comment = p.string()
		case !p.accept("VISIBLE", "INVISIBLE"):
			return
		}
	}
}

// columnRule parses one clause of a column, if there is one.
func (p *parser) columnRule(c *ast.ColumnRules) bool {
	switch {
	case folds[p.tok.key] != types.NoFold && c.Fold == types.NoFold:
		c.Fold = folds[p.advance().key]
	case p.acceptPair("PRIMARY", "KEY"):
		c.Primary = true
	case p.accept("AUTO_INCREMENT"):
		c.AutoIncrement = int64(p.size("start of AUTO_INCREMENT", 1, math.MaxInt, 1))
	case p.acceptPair("GENERATED", "ALWAYS") || p.is("AS"):
		p.expect("AS", "(")
		c.Generated = p.formula()
		p.expect(")")
		p.accept("STORED", "VIRTUAL") // only their cost differs
	case p.acceptPair("ON", "UPDATE"):
		p.descend()
		c.OnUpdate = p.prefix()
		p.depth--
	default:
		return false
	}
	return true
}

// formula parses the expression of a generated column, and spells it without comments.
func (p *parser) formula() string {
	t, ahead := p.tok, p.lex
	p.expr()
	var spelled strings.Builder
	for last := t.from; p.err == nil && t.from < p.lastEnd; last, t = t.to, ahead.next() {
		if t.key == "SELECT" || t.key == "?" {
			p.fail(sqlerr.New(sqlerr.GeneratedFunction, "The expression of a generated column cannot hold a subquery or a parameter"))
		}
		if t.from > last {
			spelled.WriteByte(' ')
		}
		spelled.WriteString(p.lex.src[t.from:t.to])
	}
	return spelled.String()
}

// Generated parses the stored expression of a generated column.
func Generated(text string) (ast.Expr, error) {
	p := &parser{lex: lexer{src: text}}
	p.advance()
	e := p.expr()
	if p.tok.kind != end {
		p.expected("the end of the expression")
	}
	return e, p.err
}

// tableRule parses one clause after the columns, if there is one.
func (p *parser) tableRule(s *ast.CreateTable) bool {
	switch model, isKey := models[p.tok.key]; {
	case isKey:
		if s.Keys != nil {
			p.fail(sqlerr.New(sqlerr.Syntax, "CREATE TABLE has two %s clauses or another KEY clause", p.tok.key))
		}
		p.advance()
		p.expect("KEY")
		s.Model, s.Keys = model, p.names()
	case p.is("AUTO", "PARTITION") && s.Partitioning == nil:
		s.Partitioning = p.partitioning()
	case p.accept("AUTO_INCREMENT"):
		p.accept("=")
		s.AutoIncrement = p.count()
	default:
		return p.storageOption()
	}
	return true
}

// noEncryption parses the clause that mysqldump writes for every database.
func (p *parser) noEncryption() bool {
	if !p.acceptPair("DEFAULT", "ENCRYPTION") && !p.accept("ENCRYPTION") {
		return false
	}
	if p.accept("="); !strings.EqualFold(p.string(), "N") {
		p.unsupported("ENCRYPTION")
	}
	return true
}

func (p *parser) storageOption() bool {
	switch {
	case p.noEncryption():
	case p.accept("ENGINE"):
		p.accept("=")
		if engine := p.nameOrString(); !engines[strings.ToUpper(engine)] {
			p.unsupported("ENGINE=" + engine)
		}
	case storageOptions[p.tok.key]:
		p.advance()
		if p.accept("="); p.tok.kind == number {
			p.count()
		} else {
			p.nameOrString()
		}
	default:
		return false
	}
	return true
}
