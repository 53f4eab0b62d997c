package sql

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/sqlerr"
)

// These are not MySQL's to judge. The right values follow from docs/sql.md.
func TestBeyondMySQL(t *testing.T) {
	e := &engine{random: rand.New(rand.NewPCG(1, 1))}
	const most = "99999999999999999999999999999999999999"
	e.exec(t, "CREATE TABLE t (id INT, big BIGINT, d DECIMAL(38,0), s STRING)")
	e.exec(t, "INSERT INTO t VALUES (1, 9223372036854775807, "+most+", '1'), (2, 9223372036854775807, "+most+", '1e30')")
	e.exec(t, "INSERT INTO t VALUES (3, 1, -"+most+", 'a\\0'), (4, NULL, -"+most+", 'a'), (5, -9223372036854775808, 7, 'a\\0b')")
	answer := func(text, want string) {
		t.Helper()
		for _, m := range modes {
			rows, _, err := e.query(m, text)
			var lines []string
			for _, row := range rows {
				lines = append(lines, strings.Join(row, " "))
			}
			if got := strings.Join(lines, ";"); err != nil || got != want {
				t.Errorf("%s, %s: got %q, %v; want %q", text, m.name, got, err, want)
			}
		}
	}
	answer("SELECT 7 / 2, avg(id) FROM t WHERE id < 3", "3.5 1.5")
	answer("SELECT sum(big) FROM t WHERE id < 3", "18446744073709551614")
	answer("SELECT sum(d) FROM t", "7")
	answer("SELECT big + 1 FROM t WHERE id > 2", `2;\N;-9223372036854775807`)
	answer("SELECT CASE WHEN id = 3 THEN big * 2 END FROM t WHERE id IN (1, 3)", `\N;2`)
	answer("SELECT id FROM t WHERE id > 2 AND id < 5 AND big + big > 0", "3")
	answer("SELECT CAST(s AS INT) FROM t WHERE id <> 2 LIMIT 2", `1;\N`)
	answer("SELECT id FROM t ORDER BY s DESC", "5;3;4;2;1")
	answer("SELECT id FROM t ORDER BY big NULLS LAST", "5;3;1;2;4")
	answer("SELECT id FROM t ORDER BY d DESC", "1;2;5;3;4")
	answer("SELECT id FROM t LIMIT 2 OFFSET 1", "2;3")
	answer("SELECT count(*) OVER (ORDER BY CAST(id AS UNSIGNED) RANGE 2 PRECEDING) FROM t ORDER BY id", "1;2;3;3;3")
	answer("SELECT count(*) OVER (ORDER BY big RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING) FROM t ORDER BY id", "2;2;1;1;1")
	answer("SELECT starts_with('abc', 'ab'), ends_with('abc', 'b'), to_date('2024-01-02 03:04:05')", "1 0 2024-01-02")
	answer("SELECT date_trunc(DATE '2024-08-15', 'quarter'), date_trunc(DATE '2024-08-15', 'WEEK'), date_trunc('1969-12-31 23:59:59.5', 'hour')",
		"2024-07-01 2024-08-12 1969-12-31 23:00:00")
	answer("SELECT date_trunc(TIMESTAMP '1969-12-31 22:59:59' + INTERVAL sign(big) * id * 20 MINUTE, 'hour') FROM t",
		`1969-12-31 23:00:00;1969-12-31 23:00:00;1969-12-31 23:00:00;\N;1969-12-31 21:00:00`)

	for _, text := range []string{
		"SELECT big + 1 FROM t", "SELECT -big FROM t", "SELECT abs(big) FROM t", "SELECT big DIV -1 FROM t", "SELECT big * id FROM t",
		"SELECT d + 1 FROM t", "SELECT d * d FROM t", "SELECT sum(d) FROM t WHERE id < 3", "SELECT id, d / 0.1 FROM t",
		"SELECT CAST(big AS INT) FROM t", "SELECT CAST(s AS INT) FROM t", "SELECT 1e308 * 10", "SELECT CAST(1e39 AS FLOAT)",
		"SELECT DATE '9999-12-31' + INTERVAL 1 DAY", "SELECT DATE '2024-01-01' + INTERVAL big MONTH FROM t", "SELECT round(big, -1) FROM t",
	} {
		for _, m := range modes {
			if rows, _, err := e.query(m, text); sqlerr.CodeOf(err) != sqlerr.Overflow {
				t.Errorf("%s, %s: got %q, %v; want an overflow", text, m.name, rows, err)
			}
		}
	}
}
