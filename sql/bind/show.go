package bind

import (
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// Show binds the LIKE, WHERE and LIMIT of a listing over its rows. LIKE matches
// the first column, and ignores case where the names listed do.
func Show(scope Scope, s *ast.Show, rows *Table) (plan.Node, error) {
	b := &binder{scope: scope}
	q := b.blockOver(b.read(rows, ""))
	node := q.where(s.Where)
	if s.Like != nil {
		name, pattern := q.from.fields[0].Ref(), plan.Const(stringType, types.Value{Text: *s.Like})
		switch s.Listing {
		case ast.ShowColumns, ast.ShowVariables, ast.ShowStatus, ast.ShowCollation, ast.ShowCharset, ast.ShowEngines:
			name, pattern = b.scalar("lower", name), b.scalar("lower", pattern)
		}
		node = filter(node, []*plan.Expr{b.collatedLike(name, pattern, `\`)})
	}
	if columns := q.from.node.Output(); len(node.Output()) > len(columns) { // subqueries and draws add theirs
		node = &plan.Project{Input: node, Columns: columns, Exprs: refs(columns)}
	}
	return b.result(limit(node, s.Limit))
}
