package fe_test

import (
	"fmt"
	"strings"
	"testing"
)

// versions returns a client of a table p whose versions 2, 3 and 4 insert, update and delete.
func versions(t *testing.T) client {
	s := start(t, "main").connect("d")
	s.run("CREATE TABLE p (k INT PRIMARY KEY, n INT)", "INSERT INTO p WITH LABEL first VALUES (1, 1), (2, 2)",
		"UPDATE p SET n = 5 WHERE k = 1", "DELETE FROM p WHERE k = 2")
	return s
}

// history returns the rows of SHOW HISTORY without their times, and the times.
func (c client) history(rest string) (rows string, times []string) {
	c.t.Helper()
	text, err := c.text("SHOW HISTORY FOR " + rest)
	check(c.t, err)
	var lines []string
	for line := range strings.SplitSeq(text, ";") {
		if cells := strings.SplitN(line, "|", 3); len(cells) == 3 {
			lines, times = append(lines, cells[0]+"|"+cells[2]), append(times, cells[1])
		}
	}
	return strings.Join(lines, ";"), times
}

func TestShowHistory(t *testing.T) {
	s := versions(t)
	const deleted, updated, inserted = "4|admin|main||0|1|data", "3|admin|main||1|1|data", "2|admin|main|first|2|0|data"
	for rest, want := range map[string]string{
		"p":                                 deleted + ";" + updated + ";" + inserted + ";1|admin|||0|0|schema",
		"d.p LIMIT 2":                       deleted + ";" + updated,
		"p LIMIT 0":                         "",
		"p WHERE Label = 'first'":           inserted,
		"p WHERE RowsAdded > 0 LIMIT 1":     updated,
		"p WHERE Kind = 'no such' LIMIT 10": "",
	} {
		if got, _ := s.history(rest); got != want {
			t.Errorf("%s\n got %s\nwant %s", rest, got, want)
		}
	}
	s.fails("SHOW HISTORY FOR information_schema.tables", 1347, "not BASE TABLE")
}

func TestShowHistoryCrossesItsPages(t *testing.T) {
	s := start(t, "main").connect("d")
	for i := range 1030 {
		s.run(fmt.Sprintf("ALTER TABLE t MODIFY COMMENT '%d'", i))
	}
	rows, _ := s.history("t")
	lines := strings.Split(rows, ";")
	for i, line := range lines {
		if len(lines) != 1031 || !strings.HasPrefix(line, fmt.Sprint(1031-i, "|")) {
			t.Fatalf("row %d of %d is %s", i, len(lines), line)
		}
	}
	if got, _ := s.history("t WHERE Version <= 8 LIMIT 2"); got != "8|admin|||0|0|schema;7|admin|||0|0|schema" {
		t.Error(got)
	}
}

func TestTimeTravel(t *testing.T) {
	s := versions(t)
	s.run("ALTER TABLE p RENAME COLUMN n TO m", "CREATE VIEW was AS SELECT * FROM p FOR VERSION AS OF 2", "SET @v = 3, time_zone = '+05:00'")
	s.want("SELECT count(*) FROM p FOR VERSION AS OF 1", "0")
	s.want("SELECT k, n FROM was ORDER BY k", "1|1;2|2")
	s.want("SELECT old.k, n, m FROM p FOR VERSION AS OF @v old LEFT JOIN p USING (k) ORDER BY 1", "1|5|5;2|2|NULL")
	_, times := s.history("p WHERE Version = 3")
	s.want("SELECT sum(n) FROM p FOR TIME AS OF '"+times[0]+"'", "7")
	s.fails("SELECT m FROM p FOR VERSION AS OF 2", 1054, "'m'")
	s.fails("SELECT * FROM p FOR VERSION AS OF 6", 1210, "does not exist: its versions are 1 to 5")
	s.fails("SELECT * FROM p FOR VERSION AS OF NULL", 1210, "NULL")
	s.fails("SELECT * FROM p FOR TIME AS OF now() + INTERVAL 1 HOUR", 1210, "future")
	s.fails("SELECT * FROM p FOR TIME AS OF '2001-01-01'", 1210, "did not exist")
	s.fails("SELECT * FROM p FOR TIME AS OF 'noon'", 1292, "noon")
	s.fails("SELECT * FROM was FOR VERSION AS OF 1", 1347, "no history")

	s.run("BEGIN", "INSERT IGNORE INTO p SELECT * FROM p FOR VERSION AS OF 2")
	s.want("SELECT count(*) FROM p FOR VERSION AS OF 5", "1")
	s.want("SELECT * FROM p ORDER BY k", "1|5;2|2")
}

func TestChanges(t *testing.T) {
	s := versions(t)
	s.want("SELECT _op, _version, k, n FROM changes('d.p', 2) ORDER BY _version, _op", "delete|3|1|1;insert|3|1|5;delete|4|2|2")
	s.want("SELECT c._op, count(*) FROM changes('p', 0, 3) c WHERE k = 1 GROUP BY 1 ORDER BY 1", "delete|1;insert|2")
	s.want("SELECT count(*) FROM changes('p', 4)", "0")
	s.run("SET time_zone = '+05:00'")
	_, times := s.history("p LIMIT 1")
	s.want("SELECT * FROM changes('p', 3)", "delete|4|"+times[0]+"|2|2")
	s.fails("SELECT * FROM changes('p', 3, 2)", 1210, "cannot be the greater")
	s.fails("SELECT * FROM changes('p', 5)", 1210, "does not exist")
	s.fails("SELECT * FROM changes('p; x', 1)", 1103, "table name")
	s.fails("SELECT * FROM changes('nope', 1)", 1146, "nope")
}

func TestFlashback(t *testing.T) {
	s := versions(t)
	const all = "SELECT * FROM p ORDER BY k"
	_, times := s.history("p WHERE Version = 3")
	s.run("FLASHBACK TABLE p TO VERSION 2")
	s.want(all, "1|1;2|2")
	s.want("SELECT count(*) FROM p FOR VERSION AS OF 4", "1")
	s.run("FLASHBACK TABLE p TO TIME '" + times[0] + "'")
	s.want(all, "1|5;2|2")
	s.fails("FLASHBACK TABLE p TO VERSION 99", 1210, "does not exist")
}

func TestFlashbackToBeforeDrop(t *testing.T) {
	s := versions(t)
	s.fails("FLASHBACK TABLE nope TO BEFORE DROP", 1146, "No dropped table")
	s.run("CREATE TABLE gone (a INT)", "DROP TABLE gone FORCE")
	s.fails("FLASHBACK TABLE gone TO BEFORE DROP", 1146, "No dropped table")
	s.run("DROP TABLE p", "FLASHBACK TABLE p TO BEFORE DROP", "DROP TABLE p", "CREATE TABLE p (other INT)")
	s.fails("FLASHBACK TABLE p TO BEFORE DROP", 1050, "RENAME TO")
	s.run("FLASHBACK TABLE p TO BEFORE DROP RENAME TO back")
	s.want("SELECT * FROM back", "1|5")
}

func TestCompactAndPurge(t *testing.T) {
	s := versions(t)
	s.run("ADMIN COMPACT TABLE p")
	s.want("SELECT sum(n) FROM p FOR VERSION AS OF 2", "3")
	s.run("ADMIN PURGE HISTORY FOR p")
	s.want("SELECT * FROM p", "1|5")
	s.fails("SELECT * FROM p FOR VERSION AS OF 2", 1210, "expired")
	s.fails("SELECT * FROM changes('p', 0)", 1210, "expired")
	s.fails("FLASHBACK TABLE p TO VERSION 2", 1210, "expired")
	if rows, _ := s.history("p WHERE Label = 'first'"); rows != "" {
		t.Errorf("history after a purge: %s", rows)
	}
}
