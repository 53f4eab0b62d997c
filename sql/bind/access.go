package bind

import (
	"cmp"
	"math"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// Guard is a Scope in which not every table may be read.
type Guard interface {
	// MayRead is called before a table that will be read is looked up. through is the view whose text names it, or nil.
	// lent means that the statement may read it only by way of that view.
	MayRead(table ast.TableName, through *Table) (lent bool, _ error)
}

// readable is table for one whose rows the statement reads.
func (b *binder) readable(name ast.TableName) *Table {
	name.Database = cmp.Or(name.Database, b.database, b.scope.Database())
	if guard, ok := b.scope.(Guard); ok && name.Database != "" {
		switch lent, err := guard.MayRead(name, b.through); {
		case err != nil:
			b.fail(err)
			return nil
		case lent:
			b.lent++
		}
	}
	return b.table(name)
}

// viewQuery binds the query of a view. If that reads what the statement may not,
// no error tells the statement what that is, nor, behind a fence, of rows that the view leaves out.
func (b *binder) viewQuery(query *ast.Select) plan.Node {
	before := b.lent
	node := b.query(query)
	if b.lent == before {
		return node
	}
	if code := sqlerr.CodeOf(b.err); code != sqlerr.Unknown && code != sqlerr.TooManyTables { // those quote nothing of it
		b.err = sqlerr.New(sqlerr.InvalidView, "View '%s.%s' no longer fits what it reads, or a definer lacks SELECT or GRANT on that",
			b.through.Database, b.through.Name)
	}
	return &plan.Limit{Input: node, Count: math.MaxInt64 / 2, Fence: true}
}
