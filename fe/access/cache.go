package access

import "github.com/cistern-db/cistern/sql/ast"

// showCache checks what the statement names. The listing leaves out the rest that the account may not see.
func (c checker) showCache(s *ast.Show) error {
	if s.Group != "" && !c.SeesGroup(s.Group) {
		return c.MayUse(s.Group)
	}
	if s.Table != "" {
		return c.seeTable(ast.TableName{Database: s.Database, Name: s.Table})
	}
	return nil
}
