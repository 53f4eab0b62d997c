package parse

import "github.com/cistern-db/cistern/sql/ast"

func (p *parser) describe() ast.Statement {
	t := p.tableName()
	s := &ast.Show{Listing: ast.ShowColumns, Describe: true, Database: t.Database, Table: t.Name}
	if p.is("ALL") {
		p.unsupported("DESCRIBE ... ALL")
	}
	if p.atName() || p.tok.kind == text {
		s.Like = new(p.nameOrString())
	}
	return s
}

func (p *parser) show() ast.Statement {
	if p.accept("CREATE") {
		return p.showCreate()
	}
	if p.accept("HISTORY") {
		return p.showHistory()
	}
	if p.accept("PARTITIONS") {
		return p.showPartitions()
	}
	if p.accept("WARM") {
		return p.showWarmUpJobs()
	}
	s := &ast.Show{}
	switch {
	case p.accept("FULL"):
		if s.Full = true; !p.is("TABLES", "COLUMNS", "FIELDS", "PROCESSLIST", "TRIGGERS") {
			p.refuse("SHOW ", unbuiltListings)
			p.expected("TABLES, COLUMNS or PROCESSLIST")
		}
	case p.is("GLOBAL", "SESSION", "LOCAL"):
		if s.Global = p.advance().key == "GLOBAL"; !p.is("VARIABLES", "STATUS") {
			p.expected("VARIABLES or STATUS")
		}
	}
	s.Listing = p.listing()
	switch s.Listing {
	case ast.ShowCache:
		p.cacheListing(s)
	case ast.ShowDatabases:
		if p.accept("FROM", "IN") {
			p.inCatalog([]string{p.name()})
		}
	case ast.ShowColumns, ast.ShowIndex:
		if !p.accept("FROM", "IN") {
			p.expected("FROM")
		}
		t := p.tableName()
		s.Database, s.Table = t.Database, t.Name
		fallthrough
	case ast.ShowTables, ast.ShowTableStatus, ast.ShowTriggers:
		if p.accept("FROM", "IN") {
			s.Database = p.databaseName()
		}
	}
	if p.accept("LIKE") {
		s.Like = new(p.string())
	} else if p.accept("WHERE") {
		s.Where = p.expr()
	}
	if p.is("LIMIT") {
		s.Limit = p.limit()
	}
	return s
}

var listings = map[string]ast.Listing{
	"DATABASES": ast.ShowDatabases, "SCHEMAS": ast.ShowDatabases, "TABLES": ast.ShowTables,
	"COLUMNS": ast.ShowColumns, "FIELDS": ast.ShowColumns, "VARIABLES": ast.ShowVariables,
	"STATUS": ast.ShowStatus, "COLLATION": ast.ShowCollation, "ENGINES": ast.ShowEngines,
	"WARNINGS": ast.ShowWarnings, "ERRORS": ast.ShowErrors, "CLUSTERS": ast.ShowClusters,
	"BACKENDS": ast.ShowBackends, "PROCESSLIST": ast.ShowProcesses, "TRIGGERS": ast.ShowTriggers,
	"INDEX": ast.ShowIndex, "INDEXES": ast.ShowIndex, "KEYS": ast.ShowIndex, "FRONTENDS": ast.ShowFrontends,
	"ZONES": ast.ShowZones, "CACHE": ast.ShowCache,
}

func (p *parser) listing() ast.Listing {
	switch {
	case p.acceptPair("TABLE", "STATUS"):
		return ast.ShowTableStatus
	case p.acceptPair("COMPUTE", "GROUPS"):
		return ast.ShowComputeGroups
	case p.acceptPair("STORAGE", "ENGINES"):
		return ast.ShowEngines
	case p.acceptPair("PROCEDURE", "STATUS") || p.acceptPair("FUNCTION", "STATUS"):
		return ast.ShowRoutines
	case p.acceptCharset():
		return ast.ShowCharset
	}
	listing, ok := listings[p.tok.key]
	if !ok {
		p.refuse("SHOW ", unbuiltListings)
		p.expected("what to show, such as DATABASES, TABLES or COMPUTE GROUPS")
	}
	p.advance()
	return listing
}

func (p *parser) showCreate() ast.Statement {
	switch {
	case p.is("TABLE", "VIEW"):
		return &ast.ShowCreateTable{View: p.advance().key == "VIEW", Table: p.tableName()}
	case p.accept("DATABASE", "SCHEMA"):
		if p.is("IF") {
			p.unsupported("SHOW CREATE DATABASE IF NOT EXISTS")
		}
		return &ast.ShowCreateDatabase{Name: p.databaseName()}
	}
	p.refuse("SHOW CREATE ", unbuiltObjects)
	p.expected("DATABASE, TABLE or VIEW")
	return nil
}
