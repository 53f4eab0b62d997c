package bind

import (
	"slices"
	"strings"
	"time"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// LoadRow is all that an expression of a load can see.
type LoadRow struct {
	// Columns have different names, or none. One whose name starts with @ is read as a variable.
	Columns   []plan.Column
	Variables map[ast.Variable]*plan.Expr
	Time      time.Time
}

// Value binds e. If into is set, the result is what that column is to hold.
func (r *LoadRow) Value(e ast.Expr, into *types.Column) (*plan.Expr, error) {
	return r.bind(func(q *block) *plan.Expr {
		value := r.localised(q.binder, q.expr(e))
		if into == nil {
			return value
		}
		return q.store(value, into)
	})
}

// Condition binds e as a BOOLEAN.
func (r *LoadRow) Condition(e ast.Expr) (*plan.Expr, error) {
	return r.bind(func(q *block) *plan.Expr { return r.localised(q.binder, q.condition(e)) })
}

var errLoadSubquery = sqlerr.Unsupported("A subquery, RAND(), UUID() or SLEEP() in a load")

func (r *LoadRow) bind(work func(*block) *plan.Expr) (*plan.Expr, error) {
	b := &binder{scope: loadScope{r}}
	for _, c := range r.Columns {
		b.lastID = max(b.lastID, c.ID)
	}
	q := b.blockOver(b.relationOf(noTable().node, r.Columns, ast.TableName{}))
	e := work(q)
	if len(q.subqueries) > 0 {
		b.fail(errLoadSubquery)
	}
	return e, b.err
}

// localised makes e read each TIMESTAMP on the load's clock.
func (r *LoadRow) localised(b *binder, e *plan.Expr) *plan.Expr {
	switch {
	case b.inUTC():
		return e
	case e.Op == plan.OpColumn && e.Type.Zoned:
		return apply("convert_tz", e.Type, e, textOf("UTC"), textOf(b.zoneName()))
	}
	args := slices.Clone(e.Args)
	for i, arg := range args {
		args[i] = r.localised(b, arg)
	}
	return e.WithArgs(args)
}

// number reads text as an operand. As in a field for a numeric column, empty text is NULL.
func (r *LoadRow) number(text *plan.Expr) *plan.Expr {
	name := "operand"
	if text.Op == plan.OpColumn {
		name = r.Columns[plan.Position(r.Columns, text.Column)].Name
	}
	empty := plan.Predicate(plan.OpEq, text, plan.Const(text.Type, types.Value{}))
	return storedOperand(plan.Apply(plan.OpCase, text.Type, empty, null(text.Type), text), name)
}

type loadScope struct{ *LoadRow }

func (loadScope) Database() string                          { return "load" }
func (loadScope) Table(_, _ string) (*Table, error)         { return nil, errLoadSubquery }
func (loadScope) Function(string) (*plan.Expr, bool, error) { return nil, false, nil }
func (s loadScope) Now() time.Time                          { return s.Time }

func (s loadScope) Variable(v *ast.Variable) (*plan.Expr, error) {
	for _, c := range s.Columns {
		if v.Scope == ast.User && strings.EqualFold(c.Name, "@"+v.Name) {
			return c.Ref(), nil
		}
	}
	if e, ok := s.Variables[*v]; ok {
		return e, nil
	}
	return nil, sqlerr.New(sqlerr.UnknownVariable, "Unknown variable '%.100s'", v.Name)
}
