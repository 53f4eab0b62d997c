package parse

import (
	"strings"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

var kinds = map[string]types.Kind{
	"BOOLEAN": types.Boolean, "BOOL": types.Boolean,
	"TINYINT": types.TinyInt, "SMALLINT": types.SmallInt, "INT": types.Int, "INTEGER": types.Int, "BIGINT": types.BigInt,
	"MEDIUMINT": types.MediumInt, "LARGEINT": types.LargeInt, "YEAR": types.SmallInt, "BIT": types.BigInt,
	"FLOAT": types.Float, "DOUBLE": types.Double, "REAL": types.Double,
	"DECIMAL": types.Decimal, "DECIMALV3": types.Decimal, "NUMERIC": types.Decimal, "DEC": types.Decimal,
	"DATE": types.Date, "DATEV2": types.Date, "DATETIME": types.DateTime, "DATETIMEV2": types.DateTime,
	"CHAR": types.Char, "CHARACTER": types.Char, "VARCHAR": types.Varchar,
	"STRING": types.String, "TEXT": types.String, "TINYTEXT": types.String, "MEDIUMTEXT": types.String, "LONGTEXT": types.String,
	"BINARY": types.Char, "VARBINARY": types.Varchar,
	"BLOB": types.String, "TINYBLOB": types.String, "MEDIUMBLOB": types.String, "LONGBLOB": types.String,
	"TIME": types.Time, "TIMESTAMP": types.DateTime, "JSON": types.JSON, "JSONB": types.JSON, "ENUM": types.Enum, "SET": types.Set,
}

var blobType = types.Type{Kind: types.String, Binary: true}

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
	name := p.advance().key
	switch name {
	case "YEAR":
		p.size("width of YEAR", 4, 4, 4)
		return types.YearType
	case "BIT":
		return types.BitOf(p.size("width of BIT", 1, types.MaxBits, 1))
	}
	t := types.Type{Kind: kind, Binary: strings.HasSuffix(name, "BINARY") || strings.HasSuffix(name, "BLOB"), Zoned: name == "TIMESTAMP"}
	switch kind {
	case types.TinyInt, types.SmallInt, types.MediumInt, types.Int, types.BigInt:
		p.size("display width", 0, maxDisplayWidth, 0)
		t.Unsigned = p.accept("UNSIGNED")
	case types.Float, types.Double:
		if p.accept("PRECISION"); p.is("(") {
			p.unsupported(kind.String() + " with a precision")
		}
	case types.Decimal:
		t = p.decimalType()
	case types.DateTime, types.Time:
		t.Scale = uint8(p.size("precision of "+t.String(), 0, types.MaxTimeScale, 0))
	case types.Enum, types.Set:
		t = p.listType(kind)
	case types.Char:
		t.Length = uint32(p.size("length of CHAR", 1, types.MaxCharLength, 1))
	case types.Varchar:
		t.Length = uint32(p.size("length of VARCHAR", 1, types.MaxVarcharLength, types.MaxVarcharLength))
	}
	if t.IsNumeric() && !t.Unsigned {
		if p.is("UNSIGNED") {
			p.unsupported(kind.String() + " UNSIGNED")
		}
		p.accept("SIGNED")
	}
	p.refuseType()
	return t
}

func (p *parser) listType(kind types.Kind) types.Type {
	p.expect("(")
	members, seen := list(p, p.string), map[string]bool{}
	p.closeList()
	most := types.MaxEnumMembers
	if kind == types.Set {
		most = types.MaxSetMembers
	}
	if len(members) > most {
		p.fail(sqlerr.New(sqlerr.WrongArguments, "%s takes at most %d members", kind, most))
	}
	for i, member := range members {
		switch member = strings.TrimRight(member, " "); {
		case seen[member]:
			p.fail(sqlerr.New(sqlerr.DuplicateMember, "%s has the member %.64q twice", kind, member))
		case !utf8.ValidString(member) || utf8.RuneCountInString(member) > types.MaxCharLength || strings.Contains(member, "\x00"):
			p.fail(sqlerr.New(sqlerr.WrongArguments, "A member must be UTF-8 of up to %d characters with no zero byte, not %.64q", types.MaxCharLength, member))
		case kind == types.Set && (member == "" || strings.Contains(member, ",")):
			p.fail(sqlerr.New(sqlerr.WrongArguments, "A member of a SET cannot be empty or hold a comma, as %.64q does", member))
		}
		members[i], seen[member] = member, true
	}
	return types.ListOf(kind, members)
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
	case p.accept("UNSIGNED"):
		p.accept("INT", "INTEGER")
		return types.UnsignedOf(types.BigInt)
	case p.accept("CHAR", "CHARACTER", "VARCHAR"):
		t := types.Of(types.String)
		if n := p.size("length of text", 1, types.MaxVarcharLength, 0); n > 0 {
			t = types.Type{Kind: types.Varchar, Length: uint32(n)}
		}
		if p.acceptCharset() {
			t.Collation = p.charset()
		}
		return t
	case p.is("BINARY") && p.peek().key != "(":
		p.advance()
		return blobType
	case p.is("ENUM", "SET", "BIT"):
		p.unsupported("A cast to " + p.tok.key)
	}
	t := p.columnType()
	t.Zoned = false
	return t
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
