package bind

import (
	"cmp"
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/fact"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// guarded binds a CASE, a COALESCE, an AND or an OR. Its subqueries and draws are
// computed beforehand, so it tells each of them which rows reach it.
func (q *block) guarded(bind func() *plan.Expr) *plan.Expr {
	first := len(q.subqueries)
	e := bind()
	if !slices.Contains([]plan.Op{plan.OpCase, plan.OpCoalesce, plan.OpAnd, plan.OpOr}, e.Op) {
		return e
	}
	var open []*subquery
	for _, s := range q.subqueries[first:] {
		if s.needsGuard() {
			open = append(open, s)
		}
	}
	for i := 0; i < len(e.Args) && len(open) > 0 && q.err == nil; i++ {
		e.Args[i].EachColumn(func(id plan.ColumnID) {
			at := slices.IndexFunc(open, func(s *subquery) bool { return s.yields(id) })
			if at < 0 {
				return
			}
			if s := open[at]; i > 0 {
				s.guard = q.reaching(e, i, cmp.Or(s.guard, boolean(true)))
			}
			open = slices.Delete(open, at, at+1)
		})
	}
	return e
}

// needsGuard reports whether computing s for a row in vain can be noticed.
func (s *subquery) needsGuard() bool {
	if s.draw != nil {
		return s.draw.Ordered()
	}
	return s.mayHaveTwoRows() || len(s.risked()) > 0
}

func (s *subquery) mayHaveTwoRows() bool {
	return s.join.Kind == plan.Single && !fact.MatchesOnce(&s.join)
}

// risked returns the outer columns on whose values the expressions of s could fail.
func (s *subquery) risked() scalar.Columns {
	columns := scalar.Columns{}
	note := func(e *plan.Expr) *plan.Expr {
		if e != nil && scalar.CanFail(e) {
			e.EachColumn(columns.Add)
		}
		return e
	}
	note(s.join.Test)
	plan.Walk(s.join.Right, func(n plan.Node) { plan.MapExprs(n, note) })
	plan.Walk(s.join.Right, func(n plan.Node) {
		for _, c := range plan.Defined(n) {
			delete(columns, c.ID)
		}
	})
	return columns
}

// shielded makes s read NULL for the values that it could fail on, in the rows of
// input that do not reach it. It returns input with those columns.
func (b *binder) shielded(s *subquery, input plan.Node) plan.Node {
	if s.guard == nil || s.draw != nil {
		return input
	}
	p, risked, safe := passThrough(input), s.risked(), scalar.Bindings{}
	for _, c := range p.Columns {
		if risked[c.ID] {
			safe[c.ID] = b.addOutput(p, c.Name, plan.Apply(plan.OpCase, c.Type, b.repeat(s.guard), c.Ref(), null(c.Type))).Ref()
		}
	}
	if len(safe) == 0 {
		return input
	}
	if s.join.Right = rewrite(s.join.Right, safe.Apply); s.join.Test != nil {
		s.join.Test = safe.Apply(s.join.Test)
	}
	return p
}

func boolean(b bool) *plan.Expr { return plan.Const(booleanType, types.BoolValue(b)) }

// reaching returns a condition that is inner in the rows for which e computes an
// argument, and false in the others. It computes only what e would.
func (b *binder) reaching(e *plan.Expr, arg int, inner *plan.Expr) *plan.Expr {
	var conditions, results []*plan.Expr
	for i, before := range e.Args[:arg] {
		switch e.Op {
		case plan.OpCase:
			if i%2 != 0 {
				continue
			}
		case plan.OpCoalesce:
			before = plan.Predicate(plan.OpNot, isNull(before))
		case plan.OpAnd:
			before = plan.Predicate(plan.OpNot, before)
		}
		conditions, results = append(conditions, b.repeat(before)), append(results, boolean(false))
	}
	if e.Op == plan.OpCase && arg%2 != 0 { // the result of the last condition
		results[len(results)-1], inner = inner, boolean(false)
	}
	return choose(conditions, append(results, inner))
}
