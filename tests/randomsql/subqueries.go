package randomsql

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

var subqueries = Family{
	Name: "subqueries",
	// MySQL's own rewrites of subqueries give wrong answers to a few of these queries.
	Settings: []string{"SET optimizer_switch = 'semijoin=off,materialization=off,derived_merge=off,derived_condition_pushdown=off'"},
	Tables:   func(r *rand.Rand) []string { return generator{r}.narrowTables() },
	Query:    func(r *rand.Rand) Query { return inBoth((&nester{generator: generator{r}}).query()) },
}

// A nester writes queries of several tables, with subqueries that may read any
// enclosing one. Every table and derived table has the columns a, b and c.
type nester struct {
	generator
	names int
	ctes  []string // in sight
}

var nestedTables = []string{"p", "p", "q", "q", "r", "r", "whole", "whole", "one", "nothing"}

func (g *nester) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

func (g *nester) column(tables []string) string {
	return g.pick(tables...) + "." + g.pick("a", "a", "b", "c")
}

// A sight is the tables whose columns an expression may read.
type sight struct{ own, outer []string }

func (s sight) all() []string { return slices.Concat(s.own, s.outer) }

func (g *nester) value(s sight, depth int) string {
	switch n := g.IntN(16); {
	case n == 0:
		return g.pick("0", "1", "2")
	case n == 1:
		return "(" + g.column(s.own) + " + " + g.column(s.all()) + ")"
	case n == 2:
		return "coalesce(" + g.column(s.own) + ", 1)"
	case n == 3:
		return g.column(s.all())
	case n < 7 && depth > 0:
		return "(" + g.scalar(s.all(), depth-1) + ")"
	default:
		return g.column(s.own)
	}
}

// nullSafe hides its right side from MySQL, which drops a = b once it looks rows up by a <=> b.
const nullSafe = "<=>«¦ 0 +»"

func (g *nester) order() string { return g.pick("=", "=", "=", "<", ">=", "<>", nullSafe) }

func (g *nester) condition(s sight, depth int) string {
	not := g.pick("", "NOT ")
	switch n := g.IntN(20); {
	case n < 3:
		return g.column(s.own) + " " + g.order() + " " + g.pick("0", "1", "2", "3")
	case n == 3:
		return g.column(s.all()) + " IS " + not + "NULL"
	case n == 4:
		return g.column(s.all()) + " " + not + g.pick("IN (1, 2)", "BETWEEN 1 AND 3")
	case n == 5:
		return not + "(" + g.condition(s, depth) + " OR " + g.condition(s, 0) + ")"
	case n == 6:
		shared := g.condition(s, 0)
		return fmt.Sprintf("(%s AND %s OR %s AND %s)", shared, g.condition(s, 0), g.column(s.own)+" > 1", g.pick(shared, g.column(s.all())+" = 1"))
	case n < 10 && depth > 0:
		return not + "EXISTS (" + g.rows(s.all(), 1, depth-1) + ")"
	case n < 13 && depth > 0:
		test := g.pick("IN", "IN", "NOT IN", "NOT IN", "< ANY", ">= ALL", "= ALL")
		return fmt.Sprintf("%s %s (%s)", g.column(s.own), test, g.unlimited(s.all(), 1, depth-1))
	default:
		return g.value(s, depth) + " " + g.order() + " " + g.column(s.all())
	}
}

func (g *nester) where(s sight, depth int) string {
	var conditions []string
	if len(s.outer) > 0 && g.IntN(4) > 0 {
		conditions = append(conditions, g.column(s.own)+" "+g.order()+" "+g.column(s.outer))
	}
	for range g.IntN(3 - len(conditions)) {
		conditions = append(conditions, g.condition(s, depth))
	}
	if conditions == nil {
		return ""
	}
	return " WHERE " + strings.Join(conditions, " AND ")
}

func (g *nester) table(outer []string, depth int) (text, alias string) {
	alias = g.name("t")
	switch {
	case depth > 0 && g.IntN(4) == 0:
		return "(" + g.rows(outer, 3, depth-1) + ") " + alias, alias
	case g.IntN(12) == 0:
		return "(" + g.fullJoin(outer) + ") " + alias, alias
	case len(g.ctes) > 0 && g.IntN(2) == 0:
		return g.pick(g.ctes...) + " " + alias, alias
	default:
		return g.pick(nestedTables...) + " " + alias, alias
	}
}

func (g *nester) fullJoin(outer []string) string {
	l, r := g.name("t"), g.name("t")
	left, right := g.pick(nestedTables...)+" "+l, g.pick(nestedTables...)+" "+r
	on := l + ".a " + g.order() + " " + r + ".a AND " + g.condition(sight{[]string{l, r}, outer}, 0)
	both := fmt.Sprintf("SELECT %s.a, %s.b, %s.c FROM %s", l, r, r, left)
	return fmt.Sprintf("«%[1]s FULL JOIN %[2]s ON %[3]s¦%[1]s LEFT JOIN %[2]s ON %[3]s UNION ALL "+
		"SELECT NULL, b, c FROM %[2]s WHERE NOT EXISTS (SELECT 1 FROM %[4]s WHERE %[3]s)»", both, right, on, left)
}

// from returns the FROM and WHERE clauses.
func (g *nester) from(outer []string, depth int) (string, sight) {
	text, alias := g.table(outer, depth)
	s := sight{own: []string{alias}, outer: outer}
	for range []int{0, 0, 0, 1, 1, 2}[g.IntN(6)] {
		next, alias := g.table(outer, depth)
		on := g.column(s.own) + " " + g.order() + " " + g.column([]string{alias})
		if s.own = append(s.own, alias); g.IntN(3) == 0 {
			on += " AND " + g.condition(s, 0)
		}
		text += " " + g.pick("JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN") + " " + next + " ON " + on
	}
	return " FROM " + text + g.where(s, depth), s
}

// aggregate reads a column of its own query, or else it would belong to an outer one.
func (g *nester) aggregate(s sight) string {
	return strings.ReplaceAll(g.pick("count(*)", "count(*) + 1", "count(_)", "count(DISTINCT _)", "sum(_)", "min(_)", "max(_)", "coalesce(max(_), 2)"), "_", g.column(s.own))
}

func (g *nester) scalar(outer []string, depth int) string {
	from, s := g.from(outer, depth)
	switch g.IntN(8) {
	case 0:
		return "SELECT " + g.column(s.own) + from + " ORDER BY 1 " + g.pick("LIMIT 1", "DESC LIMIT 1", "LIMIT 1 OFFSET 1")
	case 1:
		// MySQL carries the values of a DISTINCT aggregate that it did not need over to the next outer row.
		call, test := g.aggregate(s), "count(*) "+g.pick("= 0", "> 1", "< 2")
		return fmt.Sprintf("SELECT %[1]s«¦ + if(%[2]s, 0, NULL)»%[3]s« HAVING %[2]s¦»", call, test, from)
	case 2:
		return "SELECT " + g.aggregate(s) + " + " + g.column(outer) + from
	default:
		return "SELECT " + g.aggregate(s) + from
	}
}

func named(items []string) string {
	for i := range items {
		items[i] += " AS " + "abc"[i:i+1]
	}
	return strings.Join(items, ", ")
}

func (g *nester) block(outer []string, width, depth int) string {
	from, s := g.from(outer, depth)
	items := []string{g.value(s, depth), g.value(s, 0), g.column(s.own)}
	switch key := g.column(s.own); g.IntN(10) {
	case 0:
		return "SELECT DISTINCT " + named(items[:width]) + from
	case 1, 2:
		items = []string{g.aggregate(s), key, g.aggregate(s)}
		return "SELECT " + named(items[:width]) + from + " GROUP BY " + key + g.pick("", "", " HAVING count(*) > 1")
	case 3:
		items = []string{g.aggregate(s), g.aggregate(s), g.aggregate(s)}
		return "SELECT " + named(items[:width]) + from
	case 4:
		if width == 1 { // MySQL has no windows under IN or ANY
			break
		}
		function := g.pick("rank()", "count(*)", "sum("+g.column(s.own)+")")
		items[0], items[1] = fmt.Sprintf("%s OVER (PARTITION BY %s ORDER BY %s)", function, key, g.column(s.own)), key
	}
	return "SELECT " + named(items[:width]) + from
}

func (g *nester) unlimited(outer []string, width, depth int) string {
	if g.IntN(7) > 0 {
		return g.block(outer, width, depth)
	}
	return g.block(outer, width, depth) + g.pick(" UNION ALL ", " UNION ALL ", " UNION ") + g.block(outer, width, 0)
}

func (g *nester) rows(outer []string, width, depth int) string {
	text := g.unlimited(outer, width, depth)
	if width > 1 && g.IntN(6) == 0 {
		text += " ORDER BY 1 " + g.pick("", "DESC") + ", 2, 3 " + g.pick("LIMIT 2", "LIMIT 3 OFFSET 1")
	}
	return text
}

func (g *nester) query() (text string) {
	if g.ctes = nil; g.IntN(4) == 0 {
		text, g.ctes = "WITH w AS ("+g.rows(nil, 3, 1)+") ", []string{"w"}
	}
	return text + g.rows(nil, 3, 1+g.IntN(2))
}

func (g generator) narrowTables() (statements []string) {
	for _, table := range []struct {
		name, columns string
		rows          int
	}{
		{"p", "a INT, b INT, c INT", 4}, {"q", "a INT, b BIGINT, c SMALLINT", 3}, {"r", "a INT, b DECIMAL(5,1), c INT", 4},
		{"whole", "a INT NOT NULL, b INT NOT NULL, c INT NOT NULL", 3}, {"nothing", "a INT, b INT, c INT", 0}, {"one", "a INT, b INT, c INT", 0},
	} {
		statements = append(statements, "CREATE TABLE "+table.name+" ("+table.columns+")")
		cells := []string{"0", "1", "1", "2", "3", "4"}
		if table.name != "whole" {
			cells = append(cells, "NULL", "NULL")
		}
		for range min(table.rows, 2) {
			var rows []string
			for range table.rows {
				rows = append(rows, "("+g.pick(cells...)+", "+g.pick(cells...)+", "+g.pick(cells...)+")")
			}
			statements = append(statements, "INSERT INTO "+table.name+" VALUES "+strings.Join(rows, ", "))
		}
	}
	return append(statements, "INSERT INTO one VALUES (1, NULL, 2)")
}
