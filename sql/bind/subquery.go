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
	draw     *plan.Draw // if set, it yields the column instead
	guard    *plan.Expr // if set, only the rows in which it is true read the column
	result   plan.Column
	attached bool
}

// over returns the operator that adds s to the rows of input.
func (s *subquery) over(input plan.Node) plan.Node {
	if s.draw != nil {
		d := *s.draw
		d.Input, d.When = input, s.guard
		return &d
	}
	j := s.join
	j.Left, j.Dependent = input, readsAny(j.Right, input.Output())
	if s.guard != nil && s.mayHaveTwoRows() {
		if j.Conditions = []*plan.Expr{s.guard}; !j.Dependent {
			j.Right = &plan.Limit{Input: j.Right, Count: 2} // enough to fail on
		}
	}
	return &j
}

// uses returns a plan that reads all the columns that s does.
func (s *subquery) uses() plan.Node {
	return &plan.Filter{Input: s.over(&plan.Values{}), Conditions: []*plan.Expr{s.guard}}
}

func (s *subquery) readsAny(columns []plan.Column) bool { return readsAny(s.uses(), columns) }

func (s *subquery) yields(id plan.ColumnID) bool {
	return s.result.ID == id || s.join.Kind == plan.Single && plan.Position(s.join.Right.Output(), id) >= 0
}

// rewrite changes every expression within s.
func (s *subquery) rewrite(f func(*plan.Expr) *plan.Expr) {
	if s.guard = f(s.guard); s.draw != nil {
		s.draw.Arg = f(s.draw.Arg)
	} else {
		s.join.Right, s.join.Test = rewrite(s.join.Right, f), f(s.join.Test)
	}
}

// inner binds a query that sees q's columns, and has the given number of its own; 0 is any.
func (q *block) inner(s *ast.Select, width int) plan.Node {
	q.outer, q.from.owner = append(q.outer, q.from), q
	node := q.query(s)
	q.outer, q.from.owner = q.outer[:len(q.outer)-1], nil
	if width > 0 && len(node.Output()) != width {
		q.wrongWidth(width)
	}
	return node
}

func (b *binder) wrongWidth(want int) *plan.Expr {
	return b.failf(sqlerr.OperandColumns, "Operand should contain %d column(s)", want)
}

func (q *block) addPending(s *subquery) *plan.Expr {
	q.subqueries = append(q.subqueries, s)
	if len(q.subqueries) > MaxJoins {
		return q.failf(sqlerr.TooManyTables, "Too many subqueries and calls of RAND, UUID or SLEEP in one query: the limit is %d", MaxJoins)
	}
	return s.result.Ref()
}

// values returns a subquery's one row.
func (q *block) values(s *ast.Select, width int) []*plan.Expr {
	node := q.inner(s, width)
	if q.err != nil {
		return slices.Repeat([]*plan.Expr{null(nullType)}, max(width, 1))
	}
	q.addPending(&subquery{join: plan.Join{Kind: plan.Single, Right: node}, result: node.Output()[0]})
	return refs(node.Output())
}

func (q *block) mark(right plan.Node, test *plan.Expr) *plan.Expr {
	result := q.newColumn("subquery", booleanType)
	return q.addPending(&subquery{join: plan.Join{Kind: plan.Mark, Right: right, Test: test, Mark: result}, result: result})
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
		if !s.attached && s.yields(id) {
			return s
		}
	}
	return nil
}

// attach joins to node the subqueries that exprs read.
func (q *block) attach(node plan.Node, exprs ...*plan.Expr) plan.Node {
	var visit func(plan.ColumnID)
	visit = func(id plan.ColumnID) {
		if s := q.pending(id); s != nil {
			s.attached = true
			// Its test, its guard, or an alias within it may read another.
			plan.Walk(s.uses(), func(n plan.Node) { plan.EachUse(n, visit) })
			node = s.over(q.shielded(s, node))
		}
	}
	for _, e := range exprs {
		if e != nil && len(q.subqueries) > 0 {
			e.EachColumn(visit)
		}
	}
	return node
}

// filter tests the leading conditions without a subquery first, so that the others
// see fewer rows. Those that only draw go last, or they would hold up the joins' keys.
func (q *block) filter(node plan.Node, conditions []*plan.Expr) plan.Node {
	var plain, later, last []*plan.Expr
	for _, e := range conditions {
		var joins, draws bool
		e.EachColumn(func(id plan.ColumnID) {
			if s := q.pending(id); s != nil {
				joins, draws = joins || s.draw == nil, draws || s.draw != nil
			}
		})
		switch {
		case draws && !joins:
			last = append(last, e)
		case joins || later != nil: // an earlier condition may be its guard
			later = append(later, e)
		default:
			plain = append(plain, e)
		}
	}
	node = filter(node, plain)
	for _, e := range append(later, last...) {
		node = filter(q.attach(node, e), []*plan.Expr{e})
	}
	return node
}

// rewrite returns n with f of every expression within it.
func rewrite(n plan.Node, f func(*plan.Expr) *plan.Expr) plan.Node {
	return plan.MapExprs(plan.MapInputs(n, func(input plan.Node) plan.Node { return rewrite(input, f) }), f)
}
