package randomsql

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Joins are trees of up to five tables.
var Joins = Family{
	Name: "joins", Ordered: true,
	// These shortcuts of MySQL's have given wrong answers under outer joins.
	Settings: []string{"SET optimizer_switch = 'semijoin=off,derived_merge=off,derived_condition_pushdown=off'"},
	Tables:   func(r *rand.Rand) []string { return generator{r}.joinedTables() },
	Query:    func(r *rand.Rand) Query { return inBoth((&joinWriter{generator: generator{r}}).query()) },
}

// FullJoins returns a query over the tables of Joins that may have FULL JOINs, which MySQL lacks.
func FullJoins(r *rand.Rand) string {
	return inBoth((&joinWriter{generator: generator{r}, full: true}).query()).Cistern
}

func (g generator) joinedTables() (statements []string) {
	for table, rows := range []int{2, 3, 3, 5} {
		statements = append(statements, fmt.Sprintf("CREATE TABLE o%d (a INT, b BIGINT, d DECIMAL(5,1))", table))
		for range 3 {
			values := make([]string, rows)
			for i := range values {
				values[i] = fmt.Sprintf("(%s, %s, %s)", g.pick("0", "1", "2", "3", "4", "NULL"), g.pick("1", "2", "3", "5", "NULL"), g.pick("1", "1.5", "2", "NULL"))
			}
			statements = append(statements, fmt.Sprintf("INSERT INTO o%d VALUES %s", table, strings.Join(values, ",")))
		}
	}
	return statements
}

// joinWriter writes queries of many joins over the tables o0 to o3.
type joinWriter struct {
	generator
	full    bool
	aliases int
}

func (w *joinWriter) column(aliases []string) string {
	return w.pick(aliases...) + "." + w.pick("a", "a", "b", "b", "d")
}

func (w *joinWriter) table() (text, alias string) {
	w.aliases++
	alias, text = fmt.Sprint("x", w.aliases), fmt.Sprint("o", w.IntN(4))
	if w.IntN(3) == 0 {
		text = strings.ReplaceAll(w.pick(
			"(SELECT a, COUNT(*) b, MAX(d) d FROM $ GROUP BY a)",
			"(SELECT a, b, d FROM $ UNION ALL SELECT b, a, d FROM o1)",
			"(SELECT a, RANK() OVER (PARTITION BY a ORDER BY b) b, d FROM $)",
			"(SELECT a, b, d FROM $ ORDER BY a DESC, b, d LIMIT 4)",
			"(SELECT COALESCE(a, 1) a, b, d FROM $)",
			"shared"), "$", text)
	}
	return text + " " + alias, alias
}

func (w *joinWriter) link(left, right []string) string {
	l, r := w.column(left), w.column(right)
	switch w.IntN(10) {
	case 0:
		return l + " + " + w.column(left) + " = " + r
	case 1:
		return l + w.pick(" < ", " "+nullSafe+" ") + r
	case 2, 3:
		return l + " = " + r + w.pick(" AND ", " AND ", " OR ") + w.link(left, right)
	default:
		return l + " = " + r
	}
}

func (w *joinWriter) from(tables int) (text string, aliases []string) {
	if tables == 1 {
		text, alias := w.table()
		return text, []string{alias}
	}
	n := 1 + w.IntN(tables-1)
	l, left := w.from(n)
	r, right := w.from(tables - n)
	kind := w.pick("JOIN", "JOIN", "JOIN", "LEFT JOIN", "LEFT JOIN", "RIGHT JOIN")
	if w.full && w.IntN(20) == 0 {
		kind = "FULL JOIN"
	}
	return fmt.Sprintf("(%s %s %s ON %s)", l, kind, r, w.link(left, right)), slices.Concat(left, right)
}

func (w *joinWriter) query() string {
	from, aliases := w.from(2 + w.IntN(4))
	where := []string{"TRUE"}
	for range w.IntN(3) {
		table, alias := w.table()
		inner := []string{alias}
		exists := fmt.Sprintf("EXISTS (SELECT 1 FROM %s WHERE %s)", table, w.link(aliases, inner))
		where = append(where, w.pick(exists, "NOT "+exists, "("+w.column(aliases)+" = 1 OR "+exists+")",
			w.column(aliases)+" = "+w.column(aliases), w.column(aliases)+w.pick(" > 1", " IS NULL"),
			fmt.Sprintf("%s IN (SELECT %s FROM %s)", w.column(aliases), w.column(inner), table)))
	}
	return fmt.Sprintf("WITH shared AS (SELECT DISTINCT a, b, d FROM o2) SELECT %s, %s, %s FROM %s WHERE %s ORDER BY 1%s, 2, 3%s",
		w.column(aliases), w.column(aliases), w.column(aliases), from, strings.Join(where, " AND "), w.pick("", " DESC"), w.pick("", "", " LIMIT 5"))
}
