package model

import (
	"fmt"
	"strings"
	"testing"
)

// A statement is held up after it has worked out its rows, while others alter its table.
func TestWriteOvertakenByAlter(t *testing.T) {
	t.Parallel()
	s := newSite(t, "g1", "g2")
	g1, g2 := s.connect(s.Client, "d@g1"), s.connect(s.Client, "d@g2")
	const create = "CREATE TABLE @ (k INT, a INT DEFAULT 7, b INT) UNIQUE KEY (k); INSERT INTO @ VALUES (1, 10, 100); "
	for i, c := range []struct{ name, before, held, meanwhile, want string }{
		{
			"assignments are bound again", create, "INSERT INTO @ (k, a, b) VALUES (1, 2, 3) ON DUPLICATE KEY UPDATE b = b + VALUES(b)",
			"ALTER TABLE @ ADD COLUMN c INT DEFAULT 5 AFTER k; UPDATE @ SET a = 11", "1 5 11 103\n",
		},
		{
			"an update keeps a column that comes back", create + "ALTER TABLE @ DROP COLUMN a", "UPDATE @ SET b = b + 1",
			"FLASHBACK TABLE @ TO VERSION 2", "1 10 101\n",
		},
		{
			"a column that comes back takes its default", create + "ALTER TABLE @ DROP COLUMN a", "INSERT INTO @ (k, b) VALUES (2, 200)",
			"FLASHBACK TABLE @ TO VERSION 2", "1 10 100\n2 7 200\n",
		},
		{
			"a column is known after a flashback and a second rewrite", create + "ALTER TABLE @ MODIFY COLUMN b VARCHAR(9)", "INSERT INTO @ VALUES (2, 20, 200)",
			"FLASHBACK TABLE @ TO VERSION 2; ALTER TABLE @ MODIFY COLUMN b SMALLINT", "1 10 100\n2 20 200\n",
		},
		{
			"a wider key is searched", create, "INSERT INTO @ VALUES (2, 20, 200)",
			"ALTER TABLE @ MODIFY COLUMN k BIGINT; INSERT INTO @ VALUES (2, 0, 0), (5000000000, 5, 5)", "1 10 100\n2 20 200\n5000000000 5 5\n",
		},
		{
			"a new sum counts every row", "CREATE TABLE @ (k INT, a INT SUM) AGGREGATE KEY (k); INSERT INTO @ VALUES (1, 10)", "INSERT INTO @ (k, a) VALUES (1, 1)",
			"ALTER TABLE @ ADD COLUMN n INT SUM DEFAULT 1", "1 11 2\n",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			table := fmt.Sprint("t", i)
			check(t, g2.script(table, c.before))
			resume := s.hold(t, table, func() error { return g1.script(table, c.held) })
			check(t, g2.script(table, c.meanwhile))
			check(t, resume())
			if got, err := g2.text("SELECT * FROM %s ORDER BY k", table); err != nil || got != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestPartialUpdateKeepsTheSequenceOfADelete(t *testing.T) {
	t.Parallel()
	s := newSite(t, "g1")
	c := s.connect(s.Client, "d")
	check(t, c.script("t", `CREATE TABLE @ (k INT, a INT, b INT, s INT) UNIQUE KEY (k) PROPERTIES ("function_column.sequence_col" = "s");
		INSERT INTO @ VALUES (1, 10, 100, 5)`))
	check(t, s.load("t", map[string]string{"merge_type": "DELETE"}, "1,0,0,9\n"))
	check(t, s.load("t", map[string]string{"partial_columns": "true", "columns": "k,a"}, "1,11\n"))
	check(t, s.load("t", map[string]string{}, "1,10,100,5\n")) // the deleted row again
	if got, err := c.text("SELECT k, a, b IS NULL, s FROM t"); err != nil || got != "1 11 1 9\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestPreparedUpdateOfKeysThatAreDeletedMeanwhile(t *testing.T) {
	t.Parallel()
	s := newSite(t, "g1")
	c := s.connect(s.Client, "d")
	for newKeys, b := range map[string]string{"APPEND": "INT NOT NULL", "ERROR": "INT"} {
		table := "t_" + newKeys
		check(t, c.script(table, "CREATE TABLE @ (k INT, a INT, b "+b+") UNIQUE KEY (k); INSERT INTO @ VALUES (1, 10, 100), (2, 20, 200)"))
		check(t, s.load(table, map[string]string{
			"two_phase_commit": "true", "label": table, "partial_columns": "true", "columns": "k,a", "partial_update_new_key_behavior": newKeys,
		}, "1,11\n2,21\n"))
		check(t, c.script(table, "DELETE FROM @ WHERE k = 1"))
		check(t, s.EndLoad(t.Context(), "d", "commit", map[string]string{"label": table}))
		if got, err := c.text("SELECT * FROM %s", table); err != nil || got != "2 21 200\n" {
			t.Errorf("%s: got %q, %v", newKeys, got, err)
		}
	}
}

func TestKeyThatATransactionInsertsAndDeletesConflicts(t *testing.T) {
	t.Parallel()
	s := newSite(t, "g1")
	first, second := s.connect(s.Client, "d"), s.connect(s.Client, "d")
	check(t, second.script("t", "CREATE TABLE @ (k INT, a INT) UNIQUE KEY (k); BEGIN; INSERT INTO @ VALUES (1, 1); DELETE FROM @ WHERE k = 1"))
	check(t, first.exec("INSERT INTO t VALUES (1, 2)"))
	if err := second.exec("COMMIT"); err == nil || excuse(err) != "conflicts" {
		t.Errorf("the second to commit got %v", err)
	}
}

// script runs statements between semicolons, in which @ stands for a table.
func (c conn) script(table, text string) error {
	for statement := range strings.SplitSeq(strings.ReplaceAll(text, "@", table), ";") {
		if statement = strings.TrimSpace(statement); statement != "" {
			if err := c.exec(statement); err != nil {
				return fmt.Errorf("%s: %w", statement, err)
			}
		}
	}
	return nil
}
