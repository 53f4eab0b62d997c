package fe_test

import (
	"strings"
	"testing"
)

func TestDorisFormsOfWrites(t *testing.T) {
	s := start(t, "main").connect("d")
	s.run(`CREATE TABLE u (k INT NOT NULL, n INT) UNIQUE KEY(k) PARTITION BY RANGE(k)
		(PARTITION lo VALUES LESS THAN ("10"), PARTITION hi VALUES LESS THAN ("20"))`,
		"INSERT INTO u VALUES (1, 0), (2, 0), (11, 0), (12, 0)", "INSERT INTO u VALUES (1, 1)", "INSERT INTO t VALUES (2, 'x'), (2, 'x'), (11, 'y')")
	const all = "SELECT * FROM u ORDER BY k"
	s.run("UPDATE u x SET n = x.n + t.k FROM t WHERE x.k = t.k")
	s.want(all, "1|1;2|2;11|11;12|0")
	s.run("DELETE FROM u USING t WHERE u.k = t.k AND v = 'x'", "DELETE FROM u PARTITION hi WHERE n <= 1")
	s.want(all, "1|1;11|11")
	s.run("INSERT OVERWRITE TABLE u PARTITION (lo) SELECT k + 1, n FROM u PARTITIONS (lo)")
	s.want(all, "2|1;11|11")
	s.run("INSERT OVERWRITE u (k) VALUES (3), (13)")
	s.want(all, "3|NULL;13|NULL")
	s.run("TRUNCATE TABLE u PARTITION (hi)")
	s.want(all, "3|NULL")
}

func TestWritesToAnAggregateTable(t *testing.T) {
	s := start(t, "main").connect("d")
	s.run("CREATE TABLE a (k INT, n INT SUM, m INT MAX) AGGREGATE KEY(k)", "INSERT INTO a VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3), (4, 4, 4), (5, 5, 5), (6, 6, 6)",
		"INSERT INTO a VALUES (1, 10, 0)", "REPLACE INTO a VALUES (2, 10, 0)", "INSERT IGNORE INTO a VALUES (3, 10, 0)",
		"INSERT INTO a VALUES (4, 10, 0) ON DUPLICATE KEY UPDATE n = n * VALUES(n), m = 1", "UPDATE a SET n = n + 1, m = 0 WHERE n = 5", "DELETE FROM a WHERE m = 6")
	s.want("SELECT * FROM a ORDER BY k", "1|11|1;2|10|0;3|3|3;4|40|1;5|6|0")
}

func TestWhatCannotBeWritten(t *testing.T) {
	s := start(t, "main").connect("d")
	s.run("CREATE VIEW w AS SELECT * FROM t", "CREATE TABLE p (k INT PRIMARY KEY, n INT)")
	s.fails("UPDATE w SET k = 1", 1288, "not updatable")
	s.fails("DELETE FROM information_schema.tables", 1288, "not updatable")
	s.fails("DELETE FROM t FOR VERSION AS OF 1", 1288, "as it is now")
	s.fails("TRUNCATE w", 1347, "not BASE TABLE")
	s.fails("UPDATE t, p SET v = 'a', n = 1", 1235, "several tables")
	s.fails("INSERT INTO p VALUES (1, 1) ON DUPLICATE KEY UPDATE k = 2", 1235, "Changing the key")
	s.fails("INSERT INTO p VALUES (1, 1) ON DUPLICATE KEY UPDATE n = (SELECT 1)", 1235, "subquery")
	s.fails("INSERT IGNORE INTO p VALUES (1, 'x')", 1366, "'n'")
	s.fails("UPDATE p SET n = 1"+strings.Repeat(", n = n + n + k", 40), 1436, "grows")
}

func TestPreparedWritesAndTheirCounts(t *testing.T) {
	c := start(t, "main")
	s, jdbc := c.connect("d"), c.connect("d?clientFoundRows=true")
	s.run("CREATE TABLE p (k INT AUTO_INCREMENT PRIMARY KEY, n INT)")
	affects := func(s client, rows, id int64, statement string, values ...any) {
		t.Helper()
		r, err := s.ExecContext(t.Context(), statement, values...)
		check(t, err)
		if got, gotID := must(r.RowsAffected()), must(r.LastInsertId()); got != rows || gotID != id {
			t.Errorf("%s: %d rows and id %d, want %d and %d", statement, got, gotID, rows, id)
		}
	}
	affects(s, 3, 1, "INSERT INTO p (n) VALUES (?), (?), (?)", 1, 2, 3)
	affects(s, 1, 0, "UPDATE p SET n = ? ORDER BY k LIMIT ?", 2, 2)
	affects(jdbc, 3, 0, "UPDATE p SET n = ?", 2)
	affects(s, 0, 0, "INSERT INTO p VALUES (?, 0) ON DUPLICATE KEY UPDATE n = ?", 1, 2)
	affects(jdbc, 1, 0, "INSERT INTO p VALUES (?, 0) ON DUPLICATE KEY UPDATE n = ?", 1, 2)
	affects(s, 2, 0, "DELETE FROM p WHERE k > ?", 1)
	if got, err := s.text("SELECT row_count() + ?, last_insert_id()", 0); got != "2|1" {
		t.Errorf("%q, %v", got, err)
	}
	_, err := s.PrepareContext(t.Context(), "UPDATE p SET nope = ?")
	wantError(t, err, 1054, "nope")
}

// 01:30 comes twice in New York on that day.
func TestAnUpdateKeepsAnAmbiguousTimestamp(t *testing.T) {
	s := start(t, "main").connect("d")
	s.run("CREATE TABLE z (n INT, at TIMESTAMP)", "INSERT INTO z VALUES (1, '2024-11-03 05:30:00'), (2, '2024-11-03 06:30:00')",
		"SET time_zone = 'America/New_York'", "UPDATE z SET n = n + 1 WHERE at = '2024-11-03 01:30:00' ORDER BY n", "SET time_zone = 'UTC'")
	s.want("SELECT * FROM z ORDER BY n", "2|2024-11-03 05:30:00;3|2024-11-03 06:30:00")
}

func TestHiddenColumnsAreReachedOnlyByName(t *testing.T) {
	s := start(t, "main").connect("d")
	s.run(`CREATE TABLE u (k INT, n INT) UNIQUE KEY(k) PROPERTIES ("function_column.sequence_type" = "int")`,
		"INSERT INTO u (k, n, __DORIS_SEQUENCE_COL__) VALUES (1, 1, 5)", "UPDATE u SET n = 2")
	s.want("SELECT * FROM u NATURAL JOIN u x", "1|2")
	s.want("SELECT u.*, __DORIS_SEQUENCE_COL__ FROM u", "1|2|5")
	s.fails("INSERT INTO u VALUES (1, 1, 9)", 1136, "2 columns")
	s.fails("INSERT INTO u VALUES (1, 3)", 1364, "sequence column")
	s.fails("REPLACE INTO u (k, n) SELECT 1, 3", 1364, "sequence column")
}

func TestExplainOfWritesAndSlices(t *testing.T) {
	s := start(t, "main").connect("d")
	s.run("CREATE TABLE p (k INT PRIMARY KEY, n INT) PARTITION BY RANGE (k) (PARTITION lo VALUES LESS THAN (10))", "INSERT INTO p VALUES (1, 1)")
	for statement, parts := range map[string][]string{
		"DELETE FROM p PARTITION (lo) WHERE n = 1":                  {"Delete from d.p in partitions lo", "Scan d.p in partitions lo", "columns: address;"},
		"WITH c AS (SELECT 1) UPDATE p SET n = 2":                   {"Update d.p", "Scan d.p"},
		"REPLACE p SELECT * FROM p FOR VERSION AS OF 2":             {"Replace into d.p", "Scan d.p at version 2"},
		"INSERT INTO p VALUES (1, 1) ON DUPLICATE KEY UPDATE n = 2": {"or update", "sets: n"},
		"SELECT _op FROM changes('p', 1)":                           {"changes after version 1 up to 2"},
	} {
		got, err := s.text("EXPLAIN " + statement)
		for _, part := range parts {
			if !strings.Contains(got, part) {
				t.Errorf("%s: %q lacks %q (%v)", statement, got, part, err)
			}
		}
	}
	s.want("SELECT * FROM p", "1|1")
}

func TestNoRowIsGivenANumberThatALaterRowBrings(t *testing.T) {
	s := start(t, "main").connect("d")
	s.run("CREATE TABLE n (k INT AUTO_INCREMENT, v TEXT) UNIQUE KEY (k)", "INSERT INTO n VALUES (NULL, 'a'), (1, 'b'), (NULL, 'c'), (4, 'd'), (NULL, 'e')")
	s.want("SELECT group_concat(k, v ORDER BY k SEPARATOR ' ') FROM n", "1b 2a 3c 4d 5e")
}
