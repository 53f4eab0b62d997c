package bind_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// queryForms seed the fuzzer with each way to combine queries.
var queryForms = []string{
	"select * from t join stored s on t.a = s.b and t.m < s.f left join w on k = t.a right join t u on u.d = s.ts",
	"select * from t full join stored using (a, s) natural join w cross join (t u, w v)",
	"select a from t left semi join w on k = a left anti join stored s on s.b = t.b",
	"select * from t, lateral (select max(k) x from w where n > m) l left join lateral (select x + a y) r on y > 1",
	"select (select max(n) from w where k = a), exists (select 1 from w where c = s) from t where (a, m) not in (select k, n from w)",
	"select a from t where b > all (select k from w) or m = any (select n from w where k in (select a from stored where b < t.b))",
	"select a, sum((select count(*) from w where k < b)) from t group by a having a in (select k from w)",
	"with x (p, q) as (select a, s from t), y as (select * from x) select * from x join y using (p)",
	"with recursive r (i, s) as (select a, s from t union select i + 1, concat(s, i) from r where i < 5) select * from r",
	"select rank() over v, lag(m, 2, 0) over v, ntile(3) over (), sum(b) over (v rows between 1 preceding and unbounded following) from t window v as (partition by s order by a)",
	"select nth_value(s, 2) over (order by d desc range interval 1 month preceding), avg(sum(m)) over (order by a range 1 preceding) from t group by a, s, d",
	"select a from t qualify row_number() over (partition by s order by ts nulls last) = 1",
	"select a, s from t union all select n, c from w intersect select f, d from stored except all (select 1, null limit 1) order by 1 limit 2",
	"select a, s, grouping(a, s), count(distinct b, d) from t group by grouping sets ((a), ()), cube(s), rollup(d)",
	"select a, stddev(m), percentile(b, 0.5), group_concat(s order by d separator '|') from t group by a with rollup",
}

// A seed that is refused would teach the fuzzer little.
func TestQueryFormsBind(t *testing.T) {
	s := newSession(t)
	for _, text := range queryForms {
		s.mustBind(t, text)
	}
}

// FuzzStatement checks that any text gives a user's error or a sound plan.
func FuzzStatement(f *testing.F) {
	for _, c := range recordedQueries(f) {
		f.Add(c.query)
	}
	for _, text := range slices.Concat([]string{
		"insert into stored values " + rowsOfT, "insert into w with label l (k, c) select a, s from t",
		"show full columns from t in db like 'a%' limit 1", "set names utf8mb4, @@global.x = on, @y := 1", "use internal.`db`@g-1",
	}, definitions, queryForms) {
		f.Add(text)
	}
	s := newSession(f)
	f.Fuzz(func(t *testing.T, text string) {
		node, err := s.bind(text)
		if _, ok := errors.AsType[*sqlerr.Error](err); err != nil && !ok {
			t.Fatalf("an error with no code: %v", err)
		}
		if node != nil {
			checkNode(t, node, nil)
		}
		if stmt, _, _ := parse.Statement(text); err == nil {
			if _, ok := stmt.(*ast.CreateTable); ok {
				checkRoundTrip(t, text)
			}
		}
	})
}

// checkNode checks the expressions of a tree that may read the columns of outer.
func checkNode(t *testing.T, node plan.Node, outer []plan.Column) {
	visible := slices.Clone(outer)
	for _, input := range plan.Inputs(node) {
		if join, ok := node.(*plan.Join); ok && join.Dependent {
			outer = visible
		}
		checkNode(t, input, outer)
		visible = append(visible, input.Output()...)
	}
	plan.MapExprs(node, func(e *plan.Expr) *plan.Expr {
		checkExpr(t, e, visible)
		return e
	})
}

// checkExpr checks what the comments on plan.Op promise the engine.
func checkExpr(t *testing.T, e *plan.Expr, visible []plan.Column) {
	if e.Op == plan.OpColumn {
		if i := plan.Position(visible, e.Column); i < 0 || visible[i].Type != e.Type {
			t.Fatalf("column %s is not in the input with type %s", e.Name, e.Type)
		}
	}
	for i, arg := range e.Args {
		checkExpr(t, arg, visible)
		first, this, ok := e.Args[0].Type, arg.Type, true
		switch {
		case e.Op >= plan.OpAdd && e.Op <= plan.OpMod:
			ok = this.IsNumeric() && this.Kind != types.Float && this.Class() == first.Class()
		case e.Op.IsComparison() || e.Op == plan.OpIn:
			ok = this.Class() == first.Class() && (this.Kind == first.Kind || !this.IsTemporal() && !first.IsTemporal()) &&
				(e.Op != plan.OpIn || i == 0 || arg.Op == plan.OpConst)
		case e.Op == plan.OpAnd || e.Op == plan.OpOr || e.Op == plan.OpNot || e.Op == plan.OpCase && i%2 == 0 && i < len(e.Args)-1:
			ok = this.Kind == types.Boolean
		case e.Op == plan.OpCase || e.Op == plan.OpCoalesce:
			ok = this == e.Type
		case e.Op == plan.OpLike:
			ok = this.Class() == types.Text
		}
		if !ok {
			t.Fatalf("operation %d has a bad operand %d: %s", e.Op, i, spell(e))
		}
	}
}
