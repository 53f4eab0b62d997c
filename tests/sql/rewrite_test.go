package sql

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/optimize"
	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/tests/inprocess"
	"github.com/cistern-db/cistern/tests/randomsql"
)

// outline writes a plan without its projections, and with a * for each of a scan's filters.
func outline(n plan.Node) string {
	var inputs []string
	for _, input := range plan.Inputs(n) {
		inputs = append(inputs, outline(input))
	}
	name := strings.TrimPrefix(fmt.Sprintf("%T", n), "*plan.")
	switch n := n.(type) {
	case *plan.Project:
		return inputs[0]
	case *plan.Exchange:
		name = n.Kind.String()
	case *plan.Scan:
		return strings.TrimPrefix(n.Name, "d.") + strings.Repeat("*", len(n.Filters))
	case *plan.Join:
		name = []string{"Inner", "Outer", "Outer", "Full", "Single", "Semi", "Anti", "Semi", "Anti", "Mark"}[n.Kind]
		if n.Kind == plan.RightOuter || n.Kind == plan.RightSemi || n.Kind == plan.RightAnti || n.Kind == plan.Inner && inputs[0] > inputs[1] {
			inputs[0], inputs[1] = inputs[1], inputs[0]
		}
	}
	return name + "(" + strings.Join(inputs, " ") + ")"
}

func outlineEngine(t *testing.T) *engine {
	e := &engine{random: rand.New(rand.NewPCG(1, 1))}
	for _, name := range []string{"p", "q"} {
		e.exec(t, "CREATE TABLE "+name+" (a INT, b INT, c INT NOT NULL)")
	}
	return e
}

func TestRewritesApply(t *testing.T) {
	e := outlineEngine(t)
	for _, c := range [][2]string{
		{"SELECT a FROM p WHERE EXISTS (SELECT 1 FROM q WHERE a = p.a AND b <> p.b AND c > 1)", "Semi(p q*)"},
		{"SELECT a FROM p WHERE EXISTS (SELECT 1 FROM q WHERE b = 1)", "Semi(p Limit(q*))"},
		{"SELECT a FROM p WHERE a NOT IN (SELECT c FROM q)", "Filter(Mark(p q))"},
		{"SELECT a FROM p WHERE c NOT IN (SELECT c FROM q)", "Anti(p q)"},
		{"SELECT a FROM p WHERE a > 0 AND a NOT IN (SELECT a FROM q WHERE a IS NOT NULL)", "Anti(p* q**)"},
		{"SELECT a FROM p WHERE b < (SELECT 0.2 * avg(b) FROM q WHERE a = p.a)", "Inner(Aggregate(q) p)"},
		{"SELECT (SELECT count(*) FROM q WHERE a = p.a) FROM p", "Outer(p Aggregate(q))"},
		{"SELECT (SELECT max(b) FROM q WHERE a < p.a) FROM p WHERE b = 1", "With(p* Outer(Read() Outer(Aggregate(Read()) Aggregate(Inner(Aggregate(Read()) q)))))"},
		{"SELECT 1 FROM p LEFT JOIN q ON p.a = q.a WHERE q.b > 1", "Inner(p q*)"},
		{"SELECT q.b FROM p LEFT JOIN q ON p.a = q.a WHERE p.a > 1", "Outer(p* q*)"},
		{"SELECT q.b FROM p LEFT JOIN q ON p.a = q.a WHERE q.a IS NULL", "Anti(p q)"},
		{"SELECT 1 FROM p, q WHERE p.a = q.a AND p.a BETWEEN 1 AND 5", "Inner(p** q**)"},
		{"SELECT 1 FROM p, q WHERE p.a = q.a AND p.b = 1 AND q.b = 2 OR p.a = q.a AND p.b = 3 AND q.c = 4", "Inner(p* q*)"},
		{"WITH w AS (SELECT a, sum(b) s FROM q GROUP BY a) SELECT 1 FROM w x, w y WHERE x.a = 1 AND x.s > 0 AND y.a = 2", "With(Filter(Aggregate(q*)) Inner(Filter(Read()) Filter(Read())))"},
		{"SELECT * FROM (SELECT a, rank() OVER (PARTITION BY a ORDER BY b) r FROM q) u WHERE a = 1 AND r = 1", "Filter(Window(q*))"},
		{"SELECT * FROM (SELECT a, 1 k FROM p UNION ALL SELECT a, 2 FROM q) u WHERE k = 2 AND a = 1", "q*"},
		{"SELECT a FROM p UNION ALL SELECT a FROM q ORDER BY a LIMIT 1", "Limit(Sort(Union(Limit(Sort(p)) Limit(Sort(q)))))"},
		{"SELECT p.b, count(q.b) FROM p LEFT JOIN q ON p.a = q.a GROUP BY p.b", "Aggregate(Outer(p Aggregate(q)))"},
		{"SELECT a, b, sum(c) FROM q GROUP BY GROUPING SETS ((a), (a, b))", "Aggregate(Expand(Aggregate(q)))"},
	} {
		root, err := e.bind(c[0])
		check(t, err)
		if got := outline(optimize.Plan(root, inprocess.Lopsided)); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}

// Allocations stand in for time, since they do not depend on the machine's load.
func TestOptimisingScales(t *testing.T) {
	e := outlineEngine(t)
	repeat := func(n int, format, separator string) string {
		parts := make([]string, n)
		for i := range parts {
			parts[i] = strings.NewReplacer("#", fmt.Sprint(i+1), "@", fmt.Sprint(i)).Replace(format)
		}
		return strings.Join(parts, separator)
	}
	for name, query := range map[string]func(n int) string{
		"conjuncts": func(n int) string {
			return "SELECT 1 FROM p, q WHERE p.a = q.a AND " + repeat(10*n, "p.a <> #", " AND ")
		},
		"disjuncts": func(n int) string {
			return "SELECT 1 FROM p, q WHERE " + repeat(10*n, "p.a = q.a AND p.b = # AND q.b = #", " OR ")
		},
		"branches": func(n int) string {
			return "SELECT * FROM (" + repeat(n, "SELECT a + # a FROM p", " UNION ALL ") + ") u WHERE a > 1"
		},
		"subqueries": func(n int) string {
			return "SELECT 1 FROM p WHERE " + repeat(n, "EXISTS (SELECT 1 FROM q WHERE a = p.a AND b = #)", " AND ")
		},
		"nested subqueries": func(n int) string {
			return "SELECT 1 FROM p t0 WHERE " + repeat(n/2, "EXISTS (SELECT 1 FROM q t# WHERE a = t@.a AND b < t0.b", " AND ") + strings.Repeat(")", n/2)
		},
		"doubling projections": func(n int) string {
			return "WITH w0 AS (SELECT a FROM p), " + repeat(n, "w# AS (SELECT coalesce(a, a) a FROM w@)", ", ") + fmt.Sprintf(" SELECT a FROM w%d WHERE a > 1", n)
		},
		"doubling readers": func(n int) string {
			return "WITH w0 AS (SELECT a, b FROM p), " + repeat(n, "w# AS (SELECT * FROM w@ WHERE a > # UNION ALL SELECT * FROM w@ WHERE b < #)", ", ") + fmt.Sprintf(" SELECT a FROM w%d", n)
		},
	} {
		cost := func(n int) float64 {
			root, err := e.bind(query(n))
			check(t, err)
			return testing.AllocsPerRun(1, func() { optimize.Plan(root, nil) })
		}
		growth := 25.0
		if name == "nested subqueries" {
			growth = 100 // each level of nesting walks those within it
		}
		if small, large := cost(bind.MaxJoins/10), cost(bind.MaxJoins/10*10); large > growth*small {
			t.Errorf("%s: ten times as many take %.0f allocations, up from %.0f", name, large, small)
		}
	}
}

func TestWhatCannotFailDoesNot(t *testing.T) {
	e, r := &engine{random: rand.New(rand.NewPCG(1, 1))}, rand.New(rand.NewPCG(1, 0))
	pick := func(choices ...string) string { return choices[r.IntN(len(choices))] }
	e.exec(t, "CREATE TABLE t "+randomsql.WideColumns)
	for range 60 {
		huge := strings.Repeat("9", 32) + ".999999"
		e.exec(t, "INSERT INTO t VALUES ("+strings.Join([]string{
			pick("2147483647", "-2147483648"), "1", pick("127", "-128", "-1"), pick("32767", "-32768"), pick("2147483647", "-2147483648"),
			pick("9223372036854775807", "-9223372036854775808"), pick("9999999.99", "-9999999.99", "0.01"), pick(huge, "-"+huge, "0.000001"),
			pick("1.7e308", "-1.7e308", "1e-300"), pick("'9999-12-31'", "'0001-01-01'"), "'9999-12-31 23:59:59.999'", "''", "'é'",
		}, ", ")+")")
	}
	safe := 0
	for range 2000 {
		text := "SELECT " + randomsql.Expression(r) + " FROM t"
		root, err := e.bind(text)
		check(t, err)
		if scalar.CanFail(root.(*plan.Project).Exprs[0]) {
			continue
		}
		safe++
		if _, _, err := e.query(mode{unoptimised: true}, text); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
	if safe < 1000 {
		t.Errorf("only %d expressions were found safe", safe)
	}
}
