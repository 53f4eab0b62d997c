package sql

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// Each gives MySQL's rows, in any order, or fails with MySQL's code.
const namesAndScopes = `
SELECT * FROM a JOIN b USING (k)
SELECT * FROM a RIGHT JOIN b USING (k)
SELECT * FROM a NATURAL LEFT JOIN b
SELECT * FROM b JOIN c USING (y, k)
SELECT k, a.k, b.k, b.* FROM a LEFT JOIN b USING (k)
SELECT * FROM a JOIN b USING (k) JOIN c USING (k)
SELECT * FROM a LEFT JOIN b JOIN c ON b.y = c.y ON a.k = b.k
SELECT * FROM a LEFT JOIN (b, c) ON a.k = b.k AND b.y = c.y
SELECT * FROM ((SELECT 1 n) UNION (SELECT 2)) s, ((SELECT 3 m) t JOIN a)
SELECT k FROM a, b
SELECT a.k FROM a, b ORDER BY k
SELECT * FROM a, a
SELECT * FROM a, b JOIN c ON a.k = c.k
SELECT * FROM a JOIN b USING (x)
SELECT * FROM a, (SELECT k) s
SELECT * FROM a, LATERAL (SELECT y FROM b WHERE b.k = a.k ORDER BY y LIMIT 1) s
SELECT * FROM a LEFT JOIN LATERAL (SELECT count(*) n FROM b WHERE b.k > a.k) s ON n > 1
SELECT * FROM a LEFT JOIN b ON a.k = b.k AND y IN (SELECT y FROM c) AND EXISTS (SELECT 1 FROM c WHERE c.k = a.k)
SELECT * FROM a JOIN b ON y = (SELECT max(y) FROM c WHERE c.k = a.k AND c.y <= b.y)
SELECT k, (SELECT max(y) FROM b WHERE b.k = a.k), count(*) FROM a GROUP BY k
SELECT k, sum((SELECT count(*) FROM b WHERE y > x)) FROM a GROUP BY k HAVING max(x) IN (SELECT k FROM c) OR k IS NULL
SELECT (SELECT count(*) FROM b WHERE b.k = a.k) n, count(*) FROM a GROUP BY n
SELECT DISTINCT (SELECT min(y) FROM b WHERE b.k >= a.k) FROM a
SELECT k, rank() OVER (ORDER BY (SELECT count(*) FROM b WHERE b.k = a.k)), sum(sum(x)) OVER () FROM a GROUP BY k
SELECT (SELECT (SELECT x + y + k FROM c LIMIT 1) IS NULL FROM b WHERE y = 10) FROM a WHERE x > 100
SELECT (SELECT y FROM b) FROM a
SELECT (SELECT k, y FROM b) FROM a
SELECT (k, x) IN (SELECT k, k FROM b), (k, x) < (2, 3), (k, x) <> (1, 1), (k, x) IN ((1, 1), (2, NULL)), (k, x) <=> (NULL, 4) FROM a
SELECT (k, x) = (SELECT 1, 1), x > ALL (SELECT k FROM b), x <= ANY (SELECT k FROM b), x IN ((SELECT 1) UNION SELECT 2) FROM a
SELECT (1, 2) = (1, 2, 3)
SELECT 1 UNION SELECT 1, 2
SELECT 1, 1 UNION SELECT 2.5, 'a' UNION ALL SELECT 1, 1
SELECT k FROM a UNION SELECT k FROM b INTERSECT SELECT k FROM c
(SELECT k FROM a ORDER BY k DESC LIMIT 2) UNION ALL (SELECT y FROM b ORDER BY y LIMIT 1) ORDER BY k DESC LIMIT 2
SELECT k FROM b EXCEPT ALL SELECT k FROM c
WITH a AS (SELECT k + 10 k FROM a), unused AS (SELECT * FROM a) SELECT * FROM a, d.a real_a
WITH s (n) AS (SELECT k FROM a) SELECT * FROM s, (WITH s AS (SELECT n + 1 n FROM s) SELECT max(n) m FROM s) t
WITH s AS (SELECT 1), s AS (SELECT 2) SELECT 1
WITH s (m, n) AS (SELECT 1) SELECT * FROM s
SELECT (WITH s AS (SELECT y FROM b WHERE b.k = a.k) SELECT count(*) FROM s, s t) FROM a
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300), m AS (SELECT 1 UNION SELECT 2) SELECT sum(i) FROM n, m
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n
SELECT k, x, grouping(k, x), count(*) FROM a GROUP BY k, x WITH ROLLUP HAVING grouping(k) = 0 OR count(*) > 1
SELECT * FROM a JOIN b USING (k, k)
SELECT 'c' g, 'c', count(*) FROM a GROUP BY g WITH ROLLUP
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT 2.5 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT * FROM n
WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT 'abc' UNION ALL SELECT i FROM n WHERE 0) SELECT * FROM n
SELECT k FROM a WHERE rank() OVER () = 1
SELECT x, sum(x) OVER (w ROWS 1 PRECEDING), lag(x, 1, 0.5) OVER w FROM a WINDOW v AS (PARTITION BY k), w AS (v ORDER BY x)
`

func TestNamesAndScopes(t *testing.T) {
	p := startPeers(t)
	for _, s := range []string{
		"CREATE TABLE a (x INT, k INT)", "INSERT INTO a VALUES (1, 1), (2, 2), (3, 2), (4, NULL), (5, 7)",
		"CREATE TABLE b (k INT, y INT)", "INSERT INTO b VALUES (1, 10), (2, 20), (2, 21), (NULL, 30), (9, 2)",
		"CREATE TABLE c (y INT, k INT)", "INSERT INTO c VALUES (10, 1), (20, 2), (5, 3)",
	} {
		p.exec(t, s)
	}
	for text := range strings.Lines(strings.TrimSpace(namesAndScopes)) {
		want, refusal := p.expected(text)
		slices.SortFunc(want, slices.Compare)
		for _, m := range modes {
			got, columns, err := p.engine.query(m, text)
			if e, ok := errors.AsType[*mysql.MySQLError](refusal); ok {
				if sqlerr.CodeOf(err) != sqlerr.Code(e.Number) {
					t.Errorf("%s%s: got %d %v, MySQL has %v", text, m.name, sqlerr.CodeOf(err), err, e)
					break
				}
				continue
			}
			if slices.SortFunc(got, slices.Compare); err == nil {
				err = differ(got, want, columns)
			}
			if err != nil {
				t.Errorf("%s%s: %v", text, m.name, err)
				break
			}
		}
	}
}

// MySQL lacks these forms, so each is compared with a spelling that it has.
func TestFormsBeyondMySQL(t *testing.T) {
	p := startPeers(t)
	for _, s := range []string{
		"CREATE TABLE a (k INT, x INT)", "INSERT INTO a VALUES (1, 1), (2, 2), (2, 3), (NULL, 4)",
		"CREATE TABLE b (k INT, y INT)", "INSERT INTO b VALUES (2, 20), (NULL, 30), (9, 2)",
	} {
		p.exec(t, s)
	}
	for ours, theirs := range map[string]string{
		"SELECT * FROM a FULL JOIN b USING (k)":                                             "SELECT * FROM a LEFT JOIN b USING (k) UNION ALL SELECT k, NULL, y FROM b WHERE NOT EXISTS (SELECT 1 FROM a WHERE a.k = b.k)",
		"SELECT * FROM a LEFT SEMI JOIN b ON a.k = b.k":                                     "SELECT * FROM a WHERE k IN (SELECT k FROM b)",
		"SELECT * FROM a RIGHT ANTI JOIN b USING (k)":                                       "SELECT * FROM b WHERE NOT EXISTS (SELECT 1 FROM a WHERE a.k = b.k)",
		"SELECT k, x FROM a QUALIFY row_number() OVER (PARTITION BY k ORDER BY x DESC) = 1": "SELECT k, max(x) FROM a GROUP BY k",
		"SELECT k, x, count(*) FROM a GROUP BY CUBE(k, x)":                                  "SELECT k, x, count(*) FROM a GROUP BY k, x WITH ROLLUP UNION ALL SELECT NULL, x, count(*) FROM a GROUP BY x",
		"SELECT k, sum(k), grouping_id(k) FROM a GROUP BY GROUPING SETS ((k), (), ())":      "SELECT k, sum(k), 0 FROM a GROUP BY k UNION ALL SELECT NULL, sum(k), 1 FROM a UNION ALL SELECT NULL, sum(k), 1 FROM a",
		"SELECT k, count(*), sum(x), grouping(k) FROM a WHERE x > 9 GROUP BY ROLLUP(k)":     "SELECT NULL, 0, NULL, 1",
	} {
		want, err := p.expected(theirs)
		check(t, err)
		slices.SortFunc(want, slices.Compare)
		for _, m := range modes {
			got, columns, err := p.engine.query(m, ours)
			if slices.SortFunc(got, slices.Compare); err == nil {
				err = differ(got, want, columns)
			}
			if err != nil {
				t.Errorf("%s, %s: %v", ours, m.name, err)
			}
		}
	}
}

func TestJoinLimits(t *testing.T) {
	e := &engine{random: rand.New(rand.NewPCG(1, 1))}
	e.exec(t, "CREATE TABLE a (k INT)")
	e.exec(t, "INSERT INTO a VALUES (1), (2)")
	for head, each := range map[string]string{"SELECT k FROM a": " JOIN a a%d USING (k)", "SELECT (SELECT 1)": ", (SELECT max(k) + %d FROM a)"} {
		text := head
		for i := 1; i < bind.MaxJoins; i++ {
			text += fmt.Sprintf(each, i)
		}
		if rows, _, err := e.query(modes[0], text); err != nil || rows[0][0] != "1" {
			t.Errorf("%s at the limit: got %q, %v", head, rows, err)
		}
		if _, _, err := e.query(modes[0], text+fmt.Sprintf(each, 0)); sqlerr.CodeOf(err) != sqlerr.TooManyTables {
			t.Errorf("%s past the limit: got %v", head, err)
		}
	}
}
