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
)

// rewritten has the forms that the random queries lack.
var rewritten = []string{
	// A subquery with two rows is an error only for an outer row that reaches it.
	"SELECT (SELECT b FROM whole) FROM p",
	"SELECT (SELECT b FROM whole) FROM nothing",
	"SELECT (SELECT b FROM whole WHERE a <> p.a) FROM p",
	"SELECT a FROM p WHERE a > 9 AND b = (SELECT b FROM whole WHERE a <> p.a)",
	"SELECT a, (SELECT b FROM one WHERE a = p.a) FROM p",
	"SELECT a FROM p WHERE a = (SELECT a FROM one)",
	"SELECT a, (SELECT p.a + 1), p.b IN (SELECT p.c), EXISTS (SELECT count(*) FROM nothing WHERE a = p.a) FROM p",
	"SELECT a, b IN (SELECT count(*) FROM q WHERE a = p.a) FROM p",
	"SELECT a, (SELECT max(x) FROM (SELECT p.a x UNION ALL SELECT p.b) u) FROM p",
	"SELECT a, (SELECT sum(x) FROM ((SELECT b x FROM q WHERE a >= p.a ORDER BY b DESC LIMIT 3 OFFSET 1) LIMIT 1 OFFSET 1) u) FROM p",
	// Both sides are nullable: here MySQL lets a NULL match the 0 of a NOT NULL column.
	"SELECT a, (SELECT count(*) FROM (SELECT b FROM q WHERE a = p.a INTERSECT SELECT a FROM r WHERE c <> p.c) u) FROM p",
	"SELECT a, (SELECT count(*) FROM (SELECT b FROM q EXCEPT ALL SELECT a FROM r WHERE c <> p.c) u) FROM p",
	"SELECT a, (SELECT max(s) FROM (SELECT sum(q.c + p.b) OVER (PARTITION BY q.b) s FROM q WHERE a <> p.a) u) FROM p",
	"SELECT p.a, l.* FROM p, LATERAL (SELECT b, count(*) n FROM q WHERE a < p.a GROUP BY b WITH ROLLUP) l WHERE p.a > 3",
	"SELECT p.a, l.b FROM p LEFT JOIN LATERAL (SELECT b FROM q WHERE a = p.a ORDER BY b LIMIT 2) l ON l.b > 0",
	"SELECT p.a, l.n FROM p JOIN LATERAL (SELECT count(*) n FROM q WHERE a = p.a) l ON l.n < p.b",
	"SELECT a, (WITH w AS (SELECT b FROM q WHERE a <= p.a) SELECT count(*) FROM w x JOIN w y ON x.b = y.b) FROM p",
	"SELECT a, (WITH RECURSIVE w(n) AS (SELECT p.a UNION ALL SELECT n + 1 FROM w WHERE n < 4) SELECT sum(n) FROM w) FROM p",
	"WITH RECURSIVE w(n, m, k) AS (SELECT 1, 2, 3 UNION ALL SELECT n + 1, m + n, k FROM w WHERE n < 5) SELECT m FROM w",
	"WITH RECURSIVE w(n, m) AS (SELECT a, b FROM whole UNION SELECT n, (m + 1) % 3 FROM w) SELECT n FROM w",
	"WITH w AS (SELECT a, sum(b) s FROM p GROUP BY a) SELECT * FROM w x, w y WHERE x.a = 1 AND y.a > 1 AND y.s > 0",
	"SELECT a, b, count(*), count(c), sum(c), min(c), avg(c * 1e0) FROM p GROUP BY a, b WITH ROLLUP",
	"SELECT * FROM (SELECT a, b, sum(a) s FROM whole GROUP BY a, b WITH ROLLUP) u WHERE a IS NULL OR b = 1",
	"SELECT * FROM (SELECT a, b FROM p UNION ALL SELECT b, c FROM whole) u ORDER BY b DESC, a LIMIT 3 OFFSET 1",
	"SELECT * FROM (SELECT a, 1 k FROM p UNION ALL SELECT a, 2 FROM q) u WHERE k = 2",
	"SELECT p.b, count(*), count(q.b), sum(q.c), max(q.c) FROM p LEFT JOIN q ON p.a = q.a GROUP BY p.b",
	"SELECT * FROM p LEFT JOIN q ON p.a = q.a WHERE q.a IS NULL AND (q.b = 1 OR p.b > 0)",
	"SELECT count(*), count(q.b) FROM nothing n LEFT JOIN q ON n.a = q.a",
	// Each of these overflows on the rows that its guard removes. MySQL does not heed all these guards.
	"SELECT e.a FROM extreme e JOIN one ON e.a = one.a WHERE «e.b¦least(e.b, 9)» * 2 > 0",
	"SELECT a FROM (SELECT e.* FROM one JOIN extreme e ON e.a = one.a) u WHERE «b¦least(b, 9)» * 2 > 0",
	"SELECT a FROM extreme WHERE a IN (SELECT a FROM one) AND «b¦least(b, 9)» * 2 > 0",
	"SELECT a FROM one WHERE EXISTS (SELECT 1 FROM extreme e WHERE e.a = one.a AND «e.b¦least(e.b, 9)» * 2 > 0)",
	"SELECT (SELECT count(*) FROM extreme e WHERE e.a = one.a AND «e.b¦least(e.b, 9)» * 2 > 0) FROM one",
	"SELECT (SELECT sum(«e.b¦least(e.b, 9)» * 2) FROM extreme e WHERE e.a = one.a) FROM one",
	"SELECT (SELECT «e.b¦least(e.b, 9)» * 2 FROM extreme e WHERE e.a = one.a) FROM one",
	"SELECT a FROM extreme WHERE a = 1 AND «b¦least(b, 9)» * 2 > 0 OR a = 7 AND «b¦least(b, 9)» * 2 > 0",
	"SELECT b FROM extreme GROUP BY b HAVING min(a) = 1 AND «b¦least(b, 9)» * 2 > 0",
	"SELECT CASE WHEN a > 9 THEN 9223372036854775807 * 2 ELSE a END FROM p",
}

func checkRewritten(t *testing.T, p peers) {
	p.exec(t, "CREATE TABLE extreme (a INT, b BIGINT)")
	p.exec(t, "INSERT INTO extreme VALUES (1, 5), (2, 9223372036854775807)")
	for _, text := range rewritten {
		if err := p.agreeInAnyOrder(text); err != nil {
			t.Error(err)
		}
	}
}

// outline writes a plan without its projections and exchanges, and with a * for each of a scan's filters.
func outline(n plan.Node) string {
	var inputs []string
	for _, input := range plan.Inputs(n) {
		inputs = append(inputs, outline(input))
	}
	name := strings.TrimPrefix(fmt.Sprintf("%T", n), "*plan.")
	switch n := n.(type) {
	case *plan.Project, *plan.Exchange:
		return inputs[0]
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
		if got := outline(optimize.Plan(root, lopsided)); got != c[1] {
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
	e, g := &engine{random: rand.New(rand.NewPCG(1, 1))}, generator{rand.New(rand.NewPCG(1, 0))}
	e.exec(t, "CREATE TABLE t "+columns)
	for range 60 {
		huge := strings.Repeat("9", 32) + ".999999"
		e.exec(t, "INSERT INTO t VALUES ("+strings.Join([]string{
			g.pick("2147483647", "-2147483648"), "1", g.pick("127", "-128", "-1"), g.pick("32767", "-32768"), g.pick("2147483647", "-2147483648"),
			g.pick("9223372036854775807", "-9223372036854775808"), g.pick("9999999.99", "-9999999.99", "0.01"), g.pick(huge, "-"+huge, "0.000001"),
			g.pick("1.7e308", "-1.7e308", "1e-300"), g.pick("'9999-12-31'", "'0001-01-01'"), "'9999-12-31 23:59:59.999'", "''", "'é'",
		}, ", ")+")")
	}
	safe := 0
	for range 2000 {
		text := "SELECT " + g.expand(g.pick("any", "bool"), 2+g.IntN(4)) + " FROM t"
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
