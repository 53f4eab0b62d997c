package access

import (
	"cmp"
	"slices"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/ast"
)

// warmUp needs ADMIN to copy another group's cache, which may hold any table.
func (c checker) warmUp(s *ast.WarmUp) error {
	return cmp.Or(c.MayUse(s.Group), needs(s.From == "" || c.IsAdmin(), "ADMIN"),
		each(s.Tables, func(t ast.WarmTable) error { return c.table(catalog.MaySelect, t.Table) }))
}

// MayCancel returns an error unless the account could have made a warm-up job.
func (r Rights) MayCancel(j *catalog.Job) error {
	s := &ast.WarmUp{Group: j.Group, From: j.WarmUp.From}
	for _, t := range j.WarmUp.Tables {
		s.Tables = append(s.Tables, ast.WarmTable{Table: ast.TableName{Database: t.Name.Database, Name: t.Name.Name}})
	}
	return checker{Rights: r}.warmUp(s)
}

// SeesWarmUp reports whether the account may see all that a warm-up job names.
func (r Rights) SeesWarmUp(j *catalog.Job) bool {
	w := j.WarmUp
	return r.SeesGroup(j.Group) && (w.From == "" || r.IsOperator()) &&
		!slices.ContainsFunc(w.Tables, func(t catalog.WarmTable) bool { return !r.SeesTable(t.Name.Database, t.Name.Name) })
}
