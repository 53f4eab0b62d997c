package sql

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/explain"
	"github.com/cistern-db/cistern/sql/optimize"
	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// newShop returns a small star, with its true statistics.
func newShop(t *testing.T) (*engine, estimate.Tables) {
	r := rand.New(rand.NewPCG(5, 5))
	e := &engine{random: r}
	var tables []*estimate.Table
	fill := func(name, columns string, rows int, row func(i int) string) {
		values := make([]string, rows)
		for i := range values {
			values[i] = "(" + row(i) + ")"
		}
		e.exec(t, "CREATE TABLE "+name+" ("+columns+")")
		e.exec(t, "INSERT INTO "+name+" VALUES "+strings.Join(values, ","))
		m, table := e.morsels[len(tables)][0], &estimate.Table{Rows: int64(rows), Columns: map[int32]estimate.Column{}}
		for i, c := range e.tables[len(tables)].Schema.Columns {
			seen := map[types.Value]bool{types.NullValue(): true}
			for row := range rows {
				seen[m.columns[i].Value(row)] = true
			}
			table.Columns[c.ID] = estimate.Column{Min: m.stats[i].Min, Max: m.stats[i].Max, Nulls: m.stats[i].Nulls, Distinct: int64(len(seen) - 1)}
		}
		tables = append(tables, table)
	}
	fill("days", "id INT, yr INT, dow INT, dt DATE", 7300, func(i int) string {
		day := time.Date(2000, 1, 1+i, 0, 0, 0, 0, time.UTC)
		return fmt.Sprintf("%d, %d, %d, '%s'", i, day.Year(), i%7, day.Format(time.DateOnly))
	})
	fill("items", "id INT, kind VARCHAR(9), price DECIMAL(6,2)", 500, func(i int) string { return fmt.Sprintf("%d, 'kind %d', %d.50", i, i%10, i%100) })
	fill("offers", "item INT, vendor INT", 1000, func(i int) string { return fmt.Sprintf("%d, %d", i/2, i%50) })
	fill("sales", "day_id INT, item INT, vendor INT, coupon INT", 8000, func(i int) string {
		offer, coupon := r.IntN(1000), "NULL"
		if i%5 == 0 {
			coupon = fmt.Sprint(r.IntN(20))
		}
		return fmt.Sprintf("%d, %d, %d, %s", 366+r.IntN(730), offer/2, offer%50, coupon)
	})
	fill("counts", "day_id INT", 1040, func(i int) string { return fmt.Sprint(i / 4 * 7) })
	return e, func(table uint64) *estimate.Table { return tables[table-1] }
}

func optimised(t *testing.T, e *engine, stats estimate.Tables, text string) plan.Node {
	t.Helper()
	root, err := e.bind(text)
	check(t, err)
	return optimize.Plan(root, stats)
}

func TestEstimatesAreNearTheRows(t *testing.T) {
	e, stats := newShop(t)
	for _, text := range []string{
		"SELECT 1 FROM days WHERE dt >= '2003-01-01' AND dt < '2003-04-01'",
		"SELECT 1 FROM days WHERE YEAR(dt) = 2004 AND dow <> 3",
		"SELECT 1 FROM items WHERE kind IN ('kind 1', 'kind 2', 'kind 7')",
		"SELECT 1 FROM items WHERE price < 10 OR price >= 90",
		"SELECT 1 FROM items WHERE kind LIKE '%nd 3'",
		"SELECT 1 FROM items WHERE price > 1000",
		"SELECT 1 FROM sales WHERE coupon IS NULL",
		"SELECT 1 FROM sales WHERE coupon = 3 OR vendor = 4",
		"SELECT 1 FROM sales WHERE coupon IS NOT NULL AND coupon < 10",
		"SELECT vendor, coupon FROM sales GROUP BY vendor, coupon",
		"SELECT 1 FROM sales JOIN days ON day_id = id WHERE yr = 2001",
		"SELECT 1 FROM sales JOIN days ON day_id = id WHERE dow < 2",
		"SELECT 1 FROM counts JOIN days ON day_id = id WHERE yr = 2001",
		"SELECT 1 FROM sales JOIN days ON day_id = id WHERE dt IN (SELECT dt FROM days WHERE id BETWEEN 400 AND 499)",
		"SELECT 1 FROM sales JOIN items ON coupon = id",
		"SELECT 1 FROM sales JOIN offers USING (item, vendor)",
		"SELECT 1 FROM sales s, items, offers o WHERE s.item = id AND o.item = id AND s.vendor = o.vendor AND kind = 'kind 4'",
		"SELECT item FROM sales JOIN items ON item = id WHERE price < 20 GROUP BY item",
		"SELECT dt FROM sales JOIN days ON day_id = id GROUP BY dt",
		"SELECT 1 FROM sales WHERE item IN (SELECT id FROM items WHERE price < 30)",
		"SELECT 1 FROM days WHERE NOT EXISTS (SELECT 1 FROM sales WHERE day_id = id)",
		"SELECT item FROM days LEFT JOIN sales ON day_id = id",
		"SELECT item FROM days FULL JOIN sales ON day_id = id",
		"SELECT item FROM sales UNION SELECT id FROM items",
		"SELECT 1 FROM (SELECT ROW_NUMBER() OVER (PARTITION BY vendor ORDER BY item) n FROM sales) s WHERE n <= 3",
		"WITH v AS (SELECT vendor, COUNT(*) n FROM sales GROUP BY vendor) SELECT a.n + b.n FROM v a JOIN v b USING (vendor)",
	} {
		root := optimised(t, e, stats, text)
		rows, _, err := e.query(mode{stats: stats}, text)
		check(t, err)
		if got, want := estimate.New(root, stats).Of(root).Rows, float64(max(len(rows), 1)); got > want*1.5 || got < want/1.5 {
			t.Errorf("%s: estimated %.0f rows of %d", text, got, len(rows))
		}
	}
}

func TestPlansOfAStar(t *testing.T) {
	e, stats := newShop(t)
	// Each pattern spans the lines of the plan, in which a join's streaming side comes first.
	for text, pattern := range map[string]string{
		"SELECT 1 FROM items i, days d, sales WHERE item = i.id AND day_id = d.id AND kind = 'kind 1'":            `join on [^\n]*day_id.*join on item = items.id \[makes F.\].*Scan d.sales.*F. on item.*Scan d.items`,
		"SELECT item FROM items LEFT JOIN sales ON item = id WHERE price < 5":                                     `Right outer join on item = id \[makes F1\].*Scan d.sales.*F1 on item`,
		"SELECT id FROM items WHERE EXISTS (SELECT 1 FROM sales WHERE item = id)":                                 `Right semi join on item = id  `,
		"SELECT id FROM items WHERE NOT EXISTS (SELECT 1 FROM sales WHERE item = id)":                             `Right anti join`,
		"SELECT day_id FROM sales, items WHERE item = id AND price IN (SELECT dow + 0.5 FROM days WHERE id = 3)":  `Inner join.*Scan d.sales.*Semi join.*Scan d.items`,
		"SELECT dt FROM sales LEFT JOIN days d ON day_id = d.id JOIN items i ON item = i.id AND price < 2":        `outer join.*Inner join`,
		"SELECT n FROM items, (SELECT item, COUNT(*) n FROM sales GROUP BY 1) s WHERE item = id AND price < 5":    `Aggregate.*Scan d.sales.*F1 on item`,
		"SELECT day_id FROM sales JOIN items ON item = id ORDER BY day_id DESC LIMIT 3":                           `Top 3 by day_id DESC \[makes F1\].*F1 on day_id`,
		"SELECT 1 FROM items WHERE NOT kind LIKE 'it''s%' AND (price - (id - 1)) * 2 > 3 AND (id = 1 OR id > 40)": `kind NOT LIKE 'it''s%'.*\(price - \(id - 1\)\) \* 2 > 3.*\(id = 1 OR id > 40\)`,
	} {
		drawn := strings.Join(explain.Lines(optimised(t, e, stats, text), stats, nil), "\n")
		if !regexp.MustCompile("(?s)" + pattern).MatchString(drawn) {
			t.Errorf("%s\nlacks %s:\n%s", text, pattern, drawn)
		}
	}
}

func TestExplainShowsEachOperatorsProfile(t *testing.T) {
	e, stats := newShop(t)
	const text = "SELECT vendor FROM offers JOIN items ON item = id WHERE id < 100"
	root, profile := optimised(t, e, stats, text), new(exec.Profile)
	_, _, err := e.query(mode{stats: stats, options: exec.Options{Profile: profile}}, text)
	check(t, err)
	drawn := strings.Join(explain.Lines(root, stats, profile.Operators()), "\n")
	for _, pattern := range []string{`join .*estimated 200 rows; actual 200 rows, [\d.]+ ms`, `Scan d.items .*actual 100 rows`} {
		if !regexp.MustCompile(pattern).MatchString(drawn) {
			t.Errorf("the plan lacks %s:\n%s", pattern, drawn)
		}
	}
}
