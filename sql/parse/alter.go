package parse

import (
	"strconv"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

var (
	unbuiltAlterations = constructs(`AUTO_INCREMENT, CHARACTER SET, CHARSET, COALESCE PARTITION, COLLATE, CONVERT TO, DEFAULT CHARACTER SET,
		DISCARD, EXCHANGE PARTITION, IMPORT, ORDER BY, PARTITION BY, REMOVE PARTITIONING, REORGANIZE PARTITION`)
	unbuiltParts = constructs("CHECK, CONSTRAINT, FOREIGN KEY, FULLTEXT INDEX, PRIMARY KEY, ROLLUP, SPATIAL INDEX, TEMPORARY PARTITION, UNIQUE")
)

func (p *parser) alterDatabase() ast.Statement {
	s := &ast.AlterDatabase{Name: p.databaseName()}
	if !p.acceptPair("SET", "PROPERTIES") {
		p.unsupported("ALTER DATABASE other than SET PROPERTIES")
	}
	s.Properties = p.properties()
	return s
}

func (p *parser) renameTables() ast.Statement {
	if !p.accept("TABLE", "TABLES") {
		p.refuse("RENAME ", unbuiltObjects)
		p.expected("TABLE")
	}
	return &ast.RenameTables{Pairs: list(p, func() [2]ast.TableName {
		from := p.tableName()
		p.expect("TO")
		return [2]ast.TableName{from, p.tableName()}
	})}
}

func (p *parser) alterTable() ast.Statement {
	s := &ast.AlterTable{Table: p.tableName()}
	switch {
	case p.acceptPair("REPLACE", "WITH"):
		return p.replaceTable(s.Table)
	case p.acceptPair("TRUNCATE", "PARTITION"):
		if p.accept("ALL") {
			return &ast.Truncate{Table: s.Table}
		}
		return &ast.Truncate{Table: s.Table, Partitions: list(p, p.name)}
	case p.acceptPair("DROP", "PARTITION"):
		return p.dropPartitions(s.Table)
	}
	for more := true; more; more = p.accept(",") {
		p.alteration(s)
	}
	return s
}

func (p *parser) replaceTable(table ast.TableName) ast.Statement {
	p.expect("TABLE")
	s := &ast.ReplaceTable{Table: table, With: p.tableName(), Swap: true}
	if p.accept("PROPERTIES") {
		for key, value := range p.properties() {
			var err error
			if s.Swap, err = strconv.ParseBool(value); err != nil || key != "swap" {
				p.fail(sqlerr.New(sqlerr.WrongArguments, "The one property of REPLACE WITH TABLE is swap, which is true or false"))
			}
		}
	}
	s.Force = p.accept("FORCE")
	return s
}

// dropPartitions takes MySQL's p, q and Doris's p, DROP PARTITION q.
func (p *parser) dropPartitions(table ast.TableName) ast.Statement {
	s := &ast.DropPartitions{Table: table}
	for optional := p.ifExists(); ; {
		if optional {
			s.IfExists = append(s.IfExists, p.name())
		} else {
			s.Names = append(s.Names, p.name())
		}
		if p.accept("FORCE"); !p.accept(",") {
			return s
		}
		if p.acceptPair("DROP", "PARTITION") {
			optional = p.ifExists()
		}
	}
}

func (p *parser) alteration(s *ast.AlterTable) {
	add := func(a ast.Alteration) { s.Actions = append(s.Actions, a) }
	switch {
	case p.accept("ADD"):
		p.addition(add)
	case p.accept("DROP"):
		add(p.removal())
	case p.accept("MODIFY"):
		add(p.modification())
	case p.accept("CHANGE"):
		p.accept("COLUMN")
		add(ast.ChangeColumn{Name: p.name(), Column: p.columnDef(), Place: p.place()})
	case p.accept("ALTER"):
		add(p.newDefault())
	case p.acceptPair("RENAME", "COLUMN"):
		name := p.name()
		p.accept("TO")
		add(ast.RenameColumn{Name: name, To: p.name()})
	case p.accept("RENAME"):
		if p.is("INDEX", "KEY", "PARTITION") {
			p.unsupported("RENAME " + p.tok.key)
		}
		inPlace := !p.accept("TO", "AS") // Doris's spelling, which stays in the table's database
		if s.Rename = new(p.tableName()); inPlace && s.Rename.Database == "" {
			s.Rename.Database = s.Table.Database
		}
	case p.accept("SET"):
		p.accept("PROPERTIES")
		add(ast.SetProperties(p.properties()))
	case p.accept("COMMENT"):
		p.accept("=")
		add(ast.SetComment{Comment: p.string()})
	case p.accept("ALGORITHM", "LOCK"): // how MySQL is to go about it
		p.accept("=")
		p.anyName()
	case p.acceptPair("DISABLE", "KEYS") || p.acceptPair("ENABLE", "KEYS") || p.storageOption(): // there is no index to suspend
	default:
		p.refuse("ALTER TABLE ... ", unbuiltAlterations)
		p.expected("ADD, DROP, MODIFY, CHANGE, ALTER, RENAME, SET or COMMENT")
	}
}

func (p *parser) addition(add func(ast.Alteration)) {
	switch {
	case p.accept("PARTITION"):
		a := ast.AddPartitions{IfNotExists: p.ifNotExists()}
		if p.accept("(") {
			a.Partitions = p.partitionDefs()
		} else {
			a.Partitions = []ast.PartitionDef{p.partitionDef()}
		}
		add(a)
		return
	case p.is("PARTITIONS") && p.peek().key == "FROM":
		p.advance()
		add(ast.AddPartitions{Partitions: []ast.PartitionDef{p.partitionRun()}})
		return
	case p.is("INDEX", "KEY"):
		add(p.indexDef())
		return
	case !p.accept("COLUMN") && kinds[p.peek().key] == 0:
		p.refuse("ALTER TABLE ... ADD ", unbuiltParts)
	}
	optional := p.ifNotExists()
	if !p.accept("(") {
		add(ast.AddColumn{Column: p.columnDef(), Place: p.place(), IfNotExists: optional})
		return
	}
	for _, def := range list(p, p.columnDef) {
		add(ast.AddColumn{Column: def, IfNotExists: optional})
	}
	p.closeList()
}

func (p *parser) removal() ast.Alteration {
	switch {
	case p.accept("INDEX", "KEY"):
		return ast.DropIndex{IfExists: p.ifExists(), Name: p.name()}
	case p.is("PARTITION"):
		p.unsupported("DROP PARTITION together with other changes")
	case !p.accept("COLUMN"):
		p.refuse("ALTER TABLE ... DROP ", unbuiltParts)
	}
	return ast.DropColumn{IfExists: p.ifExists(), Name: p.name()}
}

func (p *parser) modification() ast.Alteration {
	if p.is("COMMENT") && p.peek().kind == text {
		return ast.SetComment{Comment: p.comment()}
	}
	if p.is("PARTITION") {
		p.unsupported("MODIFY PARTITION")
	}
	if p.accept("COLUMN"); p.peek().key == "COMMENT" {
		return ast.SetComment{Column: p.name(), Comment: p.comment()}
	}
	def := p.columnDef()
	return ast.ChangeColumn{Name: def.Name, Column: def, Place: p.place()}
}

func (p *parser) newDefault() ast.Alteration {
	p.accept("COLUMN")
	a := ast.SetDefault{Column: p.name()}
	if !p.acceptPair("DROP", "DEFAULT") {
		p.expect("SET", "DEFAULT")
		a.Default = p.expr()
	}
	return a
}

func (p *parser) place() ast.Place {
	if p.accept("AFTER") {
		return ast.Place{After: p.name()}
	}
	return ast.Place{First: p.accept("FIRST")}
}

// createIndex parses what follows CREATE INDEX.
func (p *parser) createIndex() ast.Statement {
	var x ast.IndexDef
	x.Name = p.name()
	p.indexOptions(&x)
	p.expect("ON")
	return &ast.AlterTable{Table: p.tableName(), Actions: []ast.Alteration{p.indexBody(x, false)}}
}

// dropIndex parses what follows DROP INDEX.
func (p *parser) dropIndex() ast.Statement {
	a := ast.DropIndex{IfExists: p.ifExists(), Name: p.name()}
	p.expect("ON")
	return &ast.AlterTable{Table: p.tableName(), Actions: []ast.Alteration{a}}
}
