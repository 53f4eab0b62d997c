package parse

import (
	"strings"

	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

var kinds = map[string]types.Kind{
	"BOOLEAN": types.Boolean, "BOOL": types.Boolean,
	"TINYINT": types.TinyInt, "SMALLINT": types.SmallInt, "INT": types.Int, "INTEGER": types.Int, "BIGINT": types.BigInt,
	"FLOAT": types.Float, "DOUBLE": types.Double, "REAL": types.Double,
	"DECIMAL": types.Decimal, "DECIMALV3": types.Decimal, "NUMERIC": types.Decimal, "DEC": types.Decimal,
	"DATE": types.Date, "DATEV2": types.Date, "DATETIME": types.DateTime, "DATETIMEV2": types.DateTime,
	"CHAR": types.Char, "CHARACTER": types.Char, "VARCHAR": types.Varchar,
	"STRING": types.String, "TEXT": types.String, "TINYTEXT": types.String, "MEDIUMTEXT": types.String, "LONGTEXT": types.String,
}

const (
	bareDecimalScale = 9
	maxDisplayWidth  = 255
)

func (p *parser) columnType() types.Type {
	p.refuseType()
	kind, ok := kinds[p.tok.key]
	if !ok {
		p.expected("a type")
	}
	p.advance()
	t := types.Of(kind)
	switch kind {
	case types.TinyInt, types.SmallInt, types.Int, types.BigInt:
		p.size("display width", 0, maxDisplayWidth, 0)
	case types.Float, types.Double:
		if p.accept("PRECISION"); p.is("(") {
			p.unsupported(kind.String() + " with a precision")
		}
	case types.Decimal:
		t = p.decimalType()
	case types.DateTime:
		t = types.DateTimeOf(p.size("precision of DATETIME", 0, types.MaxTimeScale, 0))
	case types.Char:
		t.Length = uint32(p.size("length of CHAR", 1, types.MaxCharLength, 1))
	case types.Varchar:
		t.Length = uint32(p.size("length of VARCHAR", 1, types.MaxVarcharLength, types.MaxVarcharLength))
	}
	if t.IsNumeric() {
		p.accept("SIGNED")
	}
	p.refuseType()
	return t
}

func (p *parser) refuseType() {
	if unbuiltTypes[p.tok.key] {
		p.unsupported("The type " + p.tok.key)
	}
}

// castType parses the target of a cast, where text with no length is not cut.
func (p *parser) castType() types.Type {
	switch {
	case p.accept("SIGNED"):
		p.accept("INT", "INTEGER")
		return types.Of(types.BigInt)
	case p.accept("CHAR", "CHARACTER", "VARCHAR"):
		t := types.Of(types.String)
		if n := p.size("length of text", 1, types.MaxVarcharLength, 0); n > 0 {
			t = types.Type{Kind: types.Varchar, Length: uint32(n)}
		}
		p.textOption()
		return t
	default:
		return p.columnType()
	}
}

func (p *parser) decimalType() types.Type {
	if !p.accept("(") {
		return types.DecimalOf(types.MaxPrecision, bareDecimalScale)
	}
	precision, scale := p.countIn("precision of DECIMAL", 1, types.MaxPrecision), 0
	if p.accept(",") {
		scale = p.countIn("scale of this DECIMAL", 0, precision)
	}
	p.expect(")")
	return types.DecimalOf(precision, scale)
}

// size parses a number in parentheses, if there is one.
func (p *parser) size(what string, lo, hi, otherwise int) int {
	if !p.accept("(") {
		return otherwise
	}
	n := p.countIn(what, lo, hi)
	p.expect(")")
	return n
}

func (p *parser) countIn(what string, lo, hi int) int {
	n := p.count()
	if n < int64(lo) || n > int64(hi) {
		p.fail(sqlerr.New(sqlerr.WrongArguments, "The %s must be from %d to %d, not %d", what, lo, hi, n))
	}
	return int(n)
}

// textOption parses a CHARACTER SET or COLLATE clause, if there is one. It may
// only state what holds anyway: text is UTF-8 and compares by bytes.
func (p *parser) textOption() bool {
	switch {
	case p.acceptCharset():
		p.accept("=")
		p.charset()
	case p.accept("COLLATE"):
		p.accept("=")
		if name := strings.ToLower(p.nameOrString()); name != "utf8mb4_0900_bin" && name != "utf8mb4_bin" {
			p.unsupported("The collation " + name)
		}
	default:
		return false
	}
	return true
}

func (p *parser) acceptCharset() bool {
	return p.accept("CHARSET") || p.acceptPair("CHARACTER", "SET") || p.acceptPair("CHAR", "SET")
}

func (p *parser) charset() {
	if name := strings.ToLower(p.nameOrString()); name != "utf8mb4" && name != "utf8mb3" && name != "utf8" {
		p.unsupported("The character set " + name)
	}
}
