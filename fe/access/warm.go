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

// MayCancel returns an error unless the account could have made a warm-up job, or
// is an operator, whom the job would keep from suspending or dropping its group.
func (r Rights) MayCancel(j *catalog.Job) error {
	if r.IsOperator() {
		return nil
	}
	s := &ast.WarmUp{Group: j.Group, From: j.WarmUp.From}
	for _, t := range j.WarmUp.Tables {
		s.Tables = append(s.Tables, ast.WarmTable{Table: ast.TableName{Database: t.Name.Database, Name: t.Name.Name}})
	}
	return checker{Rights: r}.warmUp(s)
}

// SeesWarmUp reports whether the account is an operator, or may see all that a warm-up job names.
func (r Rights) SeesWarmUp(j *catalog.Job) bool {
	w := j.WarmUp
	return r.IsOperator() || r.SeesGroup(j.Group) && w.From == "" &&
		!slices.ContainsFunc(w.Tables, func(t catalog.WarmTable) bool { return !r.SeesTable(t.Name.Database, t.Name.Name) })
}
