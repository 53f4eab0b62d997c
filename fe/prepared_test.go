package fe_test

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/cistern-db/cistern/fe/variable"
	"github.com/cistern-db/cistern/tests/servers"
)

func TestPreparedStatementsAgreeWithMySQL(t *testing.T) {
	c := start(t, "main")
	ours, theirs := c.connect("d"), client{t, must(servers.MySQL(t).Conn(t.Context()))}
	defer theirs.Close()
	theirs.run("CREATE DATABASE d COLLATE utf8mb4_0900_bin", "USE d")
	same := func(query string, parameters ...any) {
		t.Helper()
		want, err := theirs.text(query, parameters...)
		check(t, err)
		if got, err := ours.text(query, parameters...); err != nil || got != want {
			t.Errorf("%s\n got %.600q, %v\nwant %.600q", query, got, err, want)
		}
	}
	same(`CREATE TABLE a (id INT, a BOOLEAN, b TINYINT, c SMALLINT, d BIGINT, e FLOAT, f DOUBLE, g DECIMAL(38,2), h DATE,
		i DATETIME, j DATETIME(3), k CHAR(3), l VARCHAR(300), m TEXT, n TIME(3), o BIGINT UNSIGNED, p MEDIUMINT, q BLOB)`)
	insert := "INSERT INTO a VALUES (?" + strings.Repeat(", ?", 17) + ")"
	moment := time.Date(2024, 2, 29, 23, 59, 58, 123e6, time.UTC)
	same(insert, 1, true, -128, -32768, math.MinInt64, 1.5, -1e300, "-123456789012345678901234567890123456.78", "1000-01-01",
		"1969-12-31 23:59:59", moment, "é😀", strings.Repeat("x", 300), []byte("it's \\ ? \x00"), "-838:59:58.125", uint64(math.MaxUint64), -5, []byte{0xff, 0})
	same(insert, 2, false, 127, 32767, math.MaxInt64, 0.1, 0.1, 0.25, "9999-12-31", moment.Truncate(time.Hour), "2000-01-01", "", "", "", "00:00:00", 0, 7, []byte{})
	same(insert, append([]any{3}, make([]any, 17)...)...)
	same("SELECT * FROM a WHERE id > ? ORDER BY id", 0)
	same("SELECT ?, ?, ?, ?, ?, ?", 1, -2.5, "x", nil, true, uint64(math.MaxUint64))
	same("SELECT id FROM a ORDER BY id LIMIT ? OFFSET ?", 1, 1)
	same("SELECT id FROM a ORDER BY id LIMIT ?, ?", 1, uint64(math.MaxUint64))
	same("SELECT id FROM a WHERE j = ? OR g IN (?, ?) OR k LIKE ? ORDER BY id", moment, 0.25, 7, "z%")
	same("SELECT h + INTERVAL ? DAY, substring(l, ?, ?), '?' /* ? */ FROM a WHERE id = ?", 40, 2, 3, 1)
	same("SELECT sum(id) OVER (ORDER BY id ROWS ? PRECEDING), ntile(?) OVER (ORDER BY id) FROM a ORDER BY id", 1, 2)
	same("SELECT x.id FROM a x JOIN a y ON x.id = y.id + ? WHERE EXISTS (SELECT 1 FROM a WHERE id = x.id + ?)", 1, 1)
	for _, s := range []string{"SET @a = 1, @b = 'x', @c = 1.50", "PREPARE s FROM 'SELECT id, ?, ? FROM a ORDER BY id LIMIT ?'", "EXECUTE S USING @b, @c, @a"} {
		same(s)
	}
}

func TestPreparedStatements(t *testing.T) {
	c := start(t, "main")
	s := c.connect("d?maxAllowedPacket=4096") // so that the driver sends long values in pieces
	s.run("INSERT INTO t VALUES (2, 'a'), (1, 'b')")
	if got, err := s.text("SELECT length(?), k FROM t ORDER BY ?, v", strings.Repeat("x", 100_000), 2); got != "100000|2;100000|1" {
		t.Errorf("long data, and a parameter that is no position: %q, %v", got, err)
	}
	fails := func(code uint16, words, query string, parameters ...any) {
		t.Helper()
		_, err := s.text(query, parameters...)
		wantError(t, err, code, words)
	}
	fails(1064, "only in a prepared statement", "SELECT ?")
	fails(1064, "several", "SELECT ?; SELECT 1", 1)
	fails(1210, "parameter 2", "SELECT ? LIMIT ?", 1, -1)
	fails(1210, "finite", "SELECT ?", math.NaN())
	fails(1048, "null", "INSERT INTO t VALUES (?, 'a')", nil)
	fails(1351, "parameter", "CREATE VIEW v AS SELECT ?", 1)
	fails(1146, "nope", "PREPARE p FROM 'SELECT ? FROM nope'")
	s.run("PREPARE p FROM 'SELECT count(*) + ? FROM t'", "SET @a = 1", "USE information_schema")
	s.want("EXECUTE p USING @a", "3")
	fails(1210, "0 values for 1", "EXECUTE p")
	s.run("DEALLOCATE PREPARE p")
	fails(1243, "(p)", "EXECUTE p")

	conn := c.raw()
	p := must(conn.Prepare("SELECT k, ? FROM t"))
	if f := must(p.GetColumnFields()); len(f) != 2 || f[0].Type != mysql.MYSQL_TYPE_LONG || string(f[1].Name) != "?" {
		t.Errorf("columns at prepare: %v", f)
	}
	p = must(conn.Prepare("SELECT concat(? + INTERVAL 1 DAY, ' ', ? + INTERVAL 1 DAY, ' ', ? * 2, ' ', ?)"))
	r := must(p.Execute(mysql.TypedBytes{Type: mysql.MYSQL_TYPE_DATE, Bytes: []byte{0xe8, 7, 2, 29}},
		mysql.TypedBytes{Type: mysql.MYSQL_TYPE_DATETIME, Bytes: []byte{0xe8, 7, 2, 29, 1, 2, 3}},
		mysql.TypedBytes{Type: mysql.MYSQL_TYPE_NEWDECIMAL, Bytes: []byte("1.10")}, int8(-3)))
	if got := must(r.GetString(0, 0)); got != "2024-03-01 2024-03-01 01:02:03 2.20 -3" {
		t.Errorf("typed parameters: %s", got)
	}
	clock := must(conn.Prepare("SELECT concat(? + INTERVAL 1 HOUR)"))
	r = must(clock.Execute(mysql.TypedBytes{Type: mysql.MYSQL_TYPE_TIME, Bytes: []byte{0, 1, 0, 0, 0, 2, 3, 4}}))
	if got := must(r.GetString(0, 0)); got != "27:03:04" {
		t.Errorf("a TIME parameter: %s", got)
	}
	check(t, clock.Close())
	for range variable.MaxPrepared - 2 {
		must(conn.Prepare("COMMIT"))
	}
	if _, err := conn.Prepare("COMMIT"); err == nil || !strings.Contains(err.Error(), "1461") {
		t.Errorf("past the limit: %v", err)
	}
	check(t, p.Close())
	p = must(conn.Prepare("COMMIT"))
	command(conn, mysql.COM_RESET_CONNECTION)
	if _, err := p.Execute(); err == nil {
		t.Error("a statement outlived a reset")
	}
	must(conn.Prepare("COMMIT"))
}
