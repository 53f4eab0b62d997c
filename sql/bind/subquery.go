package bind

import (
	"slices"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// A subquery stands in its expression as a column. The join that yields that
// column gets its left side when the rows that the expression reads are known.
type subquery struct {
	join     plan.Join
	result   plan.Column
	attached bool
}

func (s *subquery) readsAny(columns []plan.Column) bool {
	return readsAny(s.join.Right, columns) || s.join.Test != nil && readsAny(filter(&plan.Values{}, []*plan.Expr{s.join.Test}), columns)
}

// inner binds a query that sees q's columns, and has the given number of its own; 0 is any.
func (q *block) inner(s *ast.Select, width int) plan.Node {
	if q.clause == valueList {
		q.fail(sqlerr.Unsupported("A subquery outside a query"))
	}
	q.outer = append(q.outer, q.from)
	node := q.query(s)
	q.outer = q.outer[:len(q.outer)-1]
	if width > 0 && len(node.Output()) != width {
		q.wrongWidth(width)
	}
	return node
}

func (b *binder) wrongWidth(want int) *plan.Expr {
	return b.failf(sqlerr.OperandColumns, "Operand should contain %d column(s)", want)
}

func (q *block) addSubquery(j plan.Join, result plan.Column) *plan.Expr {
	q.subqueries = append(q.subqueries, &subquery{join: j, result: result})
	if len(q.subqueries) > MaxJoins {
		return q.failf(sqlerr.TooManyTables, "Too many subqueries in one query: the limit is %d", MaxJoins)
	}
	return result.Ref()
}

// values returns a subquery's one row.
func (q *block) values(s *ast.Select, width int) []*plan.Expr {
	node := q.inner(s, width)
	if q.err != nil {
		return slices.Repeat([]*plan.Expr{null(nullType)}, max(width, 1))
	}
	q.addSubquery(plan.Join{Kind: plan.Single, Right: node}, node.Output()[0])
	return refs(node.Output())
}

func (q *block) mark(right plan.Node, test *plan.Expr) *plan.Expr {
	result := q.newColumn("subquery", booleanType)
	return q.addSubquery(plan.Join{Kind: plan.Mark, Right: right, Test: test, Mark: result}, result)
}

// quantified binds ALL as NOT ANY of the opposite.
func (q *block) quantified(e *ast.Quantified) *plan.Expr {
	left, op := q.row(e.Arg, 0), operators[e.Op]
	right := q.inner(e.Query, len(left))
	if q.err != nil {
		return null(booleanType)
	}
	if !e.All {
		return q.mark(right, q.compareRows(op, left, refs(right.Output())))
	}
	return plan.Predicate(plan.OpNot, q.mark(right, q.compareRows(op.Negate(), left, refs(right.Output()))))
}

func refs(columns []plan.Column) (exprs []*plan.Expr) {
	for _, c := range columns {
		exprs = append(exprs, c.Ref())
	}
	return exprs
}

// pending returns the subquery that yields a column, unless it has been joined.
func (q *block) pending(id plan.ColumnID) *subquery {
	for _, s := range q.subqueries {
		if !s.attached && (s.result.ID == id || s.join.Kind == plan.Single && plan.Position(s.join.Right.Output(), id) >= 0) {
			return s
		}
	}
	return nil
}

// attach joins to node the subqueries that exprs read.
func (q *block) attach(node plan.Node, exprs ...*plan.Expr) plan.Node {
	for _, e := range exprs {
		if e == nil || len(q.subqueries) == 0 {
			continue
		}
		e.EachColumn(func(id plan.ColumnID) {
			if s := q.pending(id); s != nil {
				s.attached = true
				j := s.join
				j.Left = q.attach(node, j.Test)
				j.Dependent, node = readsAny(j.Right, j.Left.Output()), &j
			}
		})
	}
	return node
}

// filter tests the leading conditions without a subquery first, so that the others see fewer rows.
func (q *block) filter(node plan.Node, conditions []*plan.Expr) plan.Node {
	var plain, later []*plan.Expr
	for _, e := range conditions {
		waits := later != nil // an earlier condition may be its guard
		e.EachColumn(func(id plan.ColumnID) { waits = waits || q.pending(id) != nil })
		if waits {
			later = append(later, e)
		} else {
			plain = append(plain, e)
		}
	}
	node = filter(node, plain)
	for _, e := range later {
		node = filter(q.attach(node, e), []*plan.Expr{e})
	}
	return node
}

// rewrite returns n with f of every expression within it.
func rewrite(n plan.Node, f func(*plan.Expr) *plan.Expr) plan.Node {
	return plan.MapExprs(plan.MapInputs(n, func(input plan.Node) plan.Node { return rewrite(input, f) }), f)
}
