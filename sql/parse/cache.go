package parse

import (
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// cacheListing parses what follows SHOW CACHE, up to its LIKE or WHERE.
func (p *parser) cacheListing(s *ast.Show) {
	if p.accept("HOTSPOT") {
		if s.Listing = ast.ShowHotspots; p.tok.kind == text {
			p.hotspotPath(s)
			return
		}
	}
	if p.accept("FOR") {
		p.acceptGroup()
		s.Group = p.groupName()
	}
}

func (p *parser) hotspotPath(s *ast.Show) {
	path := p.string()
	rest, valid := strings.CutPrefix(path, "/")
	group, table, deep := strings.Cut(strings.TrimSuffix(rest, "/"), "/")
	if s.Group = group; deep {
		s.Database, s.Table, _ = strings.Cut(table, ".")
		valid = valid && group != "" && s.Database != "" && s.Table != ""
	}
	if !valid {
		p.fail(sqlerr.New(sqlerr.WrongArguments, "The path of SHOW CACHE HOTSPOT is '/', '/group' or '/group/database.table', not '%.64s'", path))
	}
}
