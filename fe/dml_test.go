package fe_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/cistern-db/cistern/tests/servers"
)

// twins runs each statement on MySQL and on Cistern, which must agree.
type twins struct {
	peer, ours client
}

// outcome spells a query's rows, another statement's counts, or the number of an error.
func (c client) outcome(statement string) (spelled string, err error) {
	if strings.HasPrefix(statement, "SELECT") {
		spelled, err = c.text(statement)
	} else if result, failure := c.ExecContext(c.t.Context(), statement); failure == nil {
		spelled = fmt.Sprint(must(result.RowsAffected()), " affected")
	} else {
		err = failure
	}
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		spelled = fmt.Sprint("error ", e.Number)
	}
	return spelled, err
}

func (w twins) agree(statement string) bool {
	w.ours.t.Helper()
	want, wantErr := w.peer.outcome(statement)
	got, err := w.ours.outcome(statement)
	if got != want {
		w.ours.t.Errorf("%s\n  got %s (%v)\nMySQL %s (%v)", statement, got, err, want, wantErr)
	}
	return got == want
}

func TestWritesAgreeWithMySQL(t *testing.T) {
	c, peer := start(t, "main"), servers.MySQL(t)
	connect := func(t *testing.T, database string) twins {
		conn := must(peer.Conn(t.Context()))
		t.Cleanup(func() { conn.Close() })
		w := twins{client{t, conn}, client{t, c.connect("").Conn}}
		w.peer.run("ROLLBACK", "SET autocommit = 1, time_zone = '+00:00'", "CREATE DATABASE "+database+" COLLATE utf8mb4_0900_bin", "USE "+database)
		w.ours.run("CREATE DATABASE "+database, "USE "+database)
		return w
	}
	t.Run("script", func(t *testing.T) {
		w := connect(t, "script")
		for line := range strings.Lines(string(must(os.ReadFile("testdata/writes.sql")))) {
			if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "--") {
				w.agree(line)
			}
		}
	})
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w, g := connect(t, fmt.Sprint("random", seed)), &dml{Rand: rand.New(rand.NewPCG(seed, 4))}
			for table, key := range map[string]string{"p": ", PRIMARY KEY (k)", "q": ", PRIMARY KEY (k)", "heap": ""} {
				w.agree("CREATE TABLE " + table + " (k INT NOT NULL, a INT, b INT NOT NULL DEFAULT 7, s VARCHAR(8)" + key + ")")
			}
			for range 200 {
				table := g.pick("p", "q", "heap")
				if !w.agree(g.statement(table)) || !w.agree("SELECT * FROM "+table+" ORDER BY k, a, b, s") {
					return
				}
			}
		})
	}
}

// dml makes statements whose outcome does not depend on the order in which rows are visited.
type dml struct {
	*rand.Rand
	stamp int
}

func (g *dml) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// fill puts a key in place of each #, and the table and another in place of $t and $o.
func (g *dml) fill(text, table string) string {
	for strings.Contains(text, "#") {
		text = strings.Replace(text, "#", fmt.Sprint(g.IntN(16)), 1)
	}
	return strings.NewReplacer("$t", table, "$o", map[string]string{"p": "q", "q": "p", "heap": "p"}[table]).Replace(text)
}

// rows never repeats a row, as MySQL counts a REPLACE by an equal row as 1 or 2 as its indexes allow.
func (g *dml) rows() string {
	rows := make([]string, 1+g.IntN(4))
	for i := range rows {
		g.stamp++
		rows[i] = fmt.Sprintf("(#, %s, %s, 's%d')", g.pick("#", "#", "NULL"), g.pick("#", "DEFAULT"), g.stamp)
	}
	return strings.Join(rows, ", ")
}

func (g *dml) condition() string {
	return g.pick("$t.k = #", "$t.k BETWEEN # AND #", "$t.a > #", "$t.a IS NULL", "$t.k % 3 = 1 OR $t.b < #", "$t.s LIKE '%1'",
		"$t.k IN (SELECT a FROM $o x)", "$t.k NOT IN (SELECT a FROM $o x WHERE x.k < #)", "EXISTS (SELECT 1 FROM $o x WHERE x.b = $t.a)",
		"$t.a < (SELECT max(x.a) FROM $o x WHERE x.k < $t.k)")
}

func (g *dml) assignments() string {
	return g.pick("a = #", "a = a + 1", "b = DEFAULT", "a = NULL, s = 'n'", "a = b, b = a", "b = (b + #) % 20, a = b, b = b + 1", "a = a",
		"s = concat('k', k)", "b = coalesce(a, #)")
}

func (g *dml) statement(table string) string {
	const ordered = " ORDER BY a DESC, k, b, s LIMIT 2"
	return g.fill(g.pick(
		"INSERT INTO $t VALUES "+g.rows(),
		"INSERT INTO $t SET k = #, a = #",
		"INSERT IGNORE INTO $t VALUES "+g.rows(),
		"INSERT IGNORE INTO $t SELECT k, b, b, s FROM $o WHERE k > # ORDER BY k LIMIT 3",
		"REPLACE INTO $t VALUES "+g.rows(),
		"INSERT INTO $t VALUES "+g.rows()+" ON DUPLICATE KEY UPDATE "+g.assignments(),
		"INSERT INTO $t VALUES "+g.rows()+g.pick(" ON DUPLICATE KEY UPDATE a = VALUES(b), b = a + b", " AS n ON DUPLICATE KEY UPDATE a = n.a + $t.a"),
		"UPDATE $t SET "+g.assignments()+" WHERE "+g.condition()+g.pick("", ordered),
		"UPDATE $t SET "+g.assignments()+" WHERE "+g.condition(),
		"UPDATE $t SET a = #, b = (SELECT count(*) FROM $o x WHERE x.k < $t.k) WHERE "+g.condition(),
		g.pick("UPDATE $t SET k = # WHERE k = #", "UPDATE $t SET k = k + 1 WHERE k BETWEEN # AND 14 ORDER BY k DESC"),
		"UPDATE $t "+g.pick("JOIN", "LEFT JOIN", "RIGHT JOIN")+" $o ON $t.b = $o.k SET $t.a = $o.a WHERE "+g.condition(),
		"DELETE FROM $t WHERE "+g.condition()+g.pick("", ordered),
		g.pick("DELETE $t FROM", "DELETE FROM $t USING")+" $t "+g.pick("JOIN", "LEFT JOIN", "RIGHT JOIN")+" $o ON $t.a = $o.b WHERE $o.k > # OR $t.k = #",
		g.pick("UPDATE $t SET b = a", "UPDATE $t SET s = concat(s, 'xx')", "UPDATE $t SET a = a * 400000000 WHERE a > 5", "INSERT INTO $t (a) VALUES (1)"),
		g.pick("BEGIN", "BEGIN", "SET autocommit = 0", "SET autocommit = 1"),
		g.pick("COMMIT", "ROLLBACK"),
	), table)
}
