package sql

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/explain"
	"github.com/cistern-db/cistern/sql/optimize"
	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/types"
)

// joinWriter writes queries of many joins over the tables o0 to o3.
type joinWriter struct {
	*rand.Rand
	aliases int
}

func (w *joinWriter) pick(choices ...string) string { return choices[w.IntN(len(choices))] }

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
		return l + w.pick(" < ", " <=> ") + r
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
	if w.IntN(20) == 0 {
		kind = "FULL JOIN"
	}
	return fmt.Sprintf("(%s %s %s ON %s)", l, kind, r, w.link(left, right)), slices.Concat(left, right)
}

func (w *joinWriter) query() string {
	from, aliases := w.from(2 + w.IntN(4))
	where := "TRUE"
	for range w.IntN(3) {
		table, alias := w.table()
		inner := []string{alias}
		exists := fmt.Sprintf("EXISTS (SELECT 1 FROM %s WHERE %s)", table, w.link(aliases, inner))
		where += " AND " + w.pick(exists, "NOT "+exists, "("+w.column(aliases)+" = 1 OR "+exists+")",
			w.column(aliases)+" = "+w.column(aliases), w.column(aliases)+w.pick(" > 1", " IS NULL"),
			fmt.Sprintf("%s IN (SELECT %s FROM %s)", w.column(aliases), w.column(inner), table))
	}
	return fmt.Sprintf("WITH shared AS (SELECT DISTINCT a, b, d FROM o2) SELECT %s, %s, %s FROM %s WHERE %s ORDER BY 1%s, 2, 3%s",
		w.column(aliases), w.column(aliases), w.column(aliases), from, where, w.pick("", " DESC"), w.pick("", "", " LIMIT 5"))
}

// Whatever the statistics claim, and so whichever order and filters they lead to, the answer is MySQL's.
func TestAnyJoinOrderGivesTheSameAnswer(t *testing.T) { anyJoinOrder(t, 7, 160) }

func anyJoinOrder(t *testing.T, seed uint64, count int) {
	p, w := startPeers(t), joinWriter{Rand: rand.New(rand.NewPCG(seed, 0))}
	// These shortcuts of MySQL's have given wrong answers under outer joins.
	_, err := p.mysql.Exec("SET optimizer_switch = 'semijoin=off,derived_merge=off,derived_condition_pushdown=off'")
	check(t, err)
	for table, rows := range []int{2, 3, 3, 5} {
		p.exec(t, fmt.Sprintf("CREATE TABLE o%d (a INT, b BIGINT, d DECIMAL(5,1))", table))
		for range 3 {
			values := make([]string, rows)
			for i := range values {
				values[i] = fmt.Sprintf("(%s, %s, %s)", w.pick("0", "1", "2", "3", "4", "NULL"), w.pick("1", "2", "3", "5", "NULL"), w.pick("1", "1.5", "2", "NULL"))
			}
			p.exec(t, fmt.Sprintf("INSERT INTO o%d VALUES %s", table, strings.Join(values, ",")))
		}
	}
	answered, filtered := 0, 0
	for range count {
		text := w.query()
		want, err := p.expected(text)
		if strings.Contains(text, "FULL") { // which MySQL lacks
			want, _, err = p.engine.query(mode{unoptimised: true}, text)
		}
		check(t, err)
		answered += min(len(want), 1)
		bound, err := p.engine.bind(text)
		check(t, err)
		for range 3 {
			stats := falseStatistics(w.Rand)
			root := optimize.Plan(bound, stats)
			got, _, err := p.engine.query(mode{stats: stats, options: exec.Options{Workers: 2}}, text)
			if err == nil {
				err = differ(got, want, root.Output())
			}
			drawn := strings.Join(explain.Lines(root, stats, nil), "\n")
			if err != nil {
				t.Fatalf("%s\n%v\n%s", text, err, drawn)
			}
			if strings.Contains(drawn, "dynamic filters") {
				filtered++
			}
		}
	}
	if answered < count/3 || filtered < count {
		t.Errorf("only %d queries had rows, and %d plans a dynamic filter", answered, filtered)
	}
}

func falseStatistics(r *rand.Rand) estimate.Tables {
	var tables [4]estimate.Table
	for i := range tables {
		t := estimate.Table{Rows: 1 << r.IntN(20) >> 1, Columns: map[int32]estimate.Column{}}
		for id := range int32(4) {
			t.Columns[id] = estimate.Column{Max: types.IntValue(r.Int64N(1 << 20)), Nulls: r.Int64N(t.Rows/4 + 1), Distinct: r.Int64N(t.Rows + 1)}
		}
		tables[i] = t
	}
	return func(table uint64) *estimate.Table { return &tables[table-1] }
}

func TestKeysOfDifferentScalesDoNotOverflow(t *testing.T) {
	e, big := &engine{random: rand.New(rand.NewPCG(1, 1))}, strings.Repeat("9", 38)
	e.exec(t, "CREATE TABLE whole (n DECIMAL(38,0))")
	e.exec(t, "CREATE TABLE fine (n DECIMAL(38,30))")
	e.exec(t, "INSERT INTO whole VALUES (99999999), (100000000), ("+big+"), (-"+big+"), (NULL), (1)")
	e.exec(t, "INSERT INTO fine VALUES (99999999), (NULL), (1.5)")
	for op, want := range map[string]string{"=": "[[99999999]]", "<=>": `[[\N] [99999999]]`} {
		for _, m := range modes {
			got, _, err := e.query(m, "SELECT whole.n FROM whole JOIN fine ON whole.n "+op+" fine.n ORDER BY 1")
			if err != nil || fmt.Sprint(got) != want {
				t.Errorf("%s, %s: got %v, %v; want %s", op, m.name, got, err, want)
			}
		}
	}
}
