package fe_test

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/tests/servers"
)

const newTypes = `(id INT, a TINYINT UNSIGNED, b SMALLINT UNSIGNED, m MEDIUMINT, n MEDIUMINT UNSIGNED, i INT UNSIGNED, u BIGINT UNSIGNED,
	j JSON, f BINARY(3), v VARBINARY(5), t TIME, t3 TIME(3) DEFAULT '-01:00:00.5', z TIMESTAMP(6) NULL,
	e ENUM('Small', 'it''s', 'a\\b') DEFAULT 'Small', s SET('r', 'Wé'))`

type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// seenByDriver spells a result with its types. Arguments make the driver use the binary protocol.
func seenByDriver(t *testing.T, db querier, withTypes bool, query string, args ...any) string {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), query, args...)
	check(t, err)
	defer rows.Close()
	var out strings.Builder
	var cells []any
	for _, c := range must(rows.ColumnTypes()) {
		if cells = append(cells, new(sql.RawBytes)); withTypes {
			fmt.Fprint(&out, c.DatabaseTypeName(), ",")
		}
	}
	for rows.Next() {
		check(t, rows.Scan(cells...))
		out.WriteByte('\n')
		for _, cell := range cells {
			raw := *cell.(*sql.RawBytes)
			fmt.Fprintf(&out, "%q%s ", raw, map[bool]string{true: "NULL"}[raw == nil])
		}
	}
	check(t, rows.Err())
	return out.String()
}

func TestDriversSeeTypesAsInMySQL(t *testing.T) {
	ours, theirs := start(t, "main").connect("d"), must(servers.MySQL(t).Conn(t.Context()))
	defer theirs.Close()
	must(theirs.ExecContext(t.Context(), "CREATE DATABASE d"))
	both := func(statement string, args ...any) {
		must(theirs.ExecContext(t.Context(), statement, args...))
		must(ours.ExecContext(t.Context(), statement, args...))
	}
	agree := func(withTypes bool, query string, args ...any) {
		t.Helper()
		if got, want := seenByDriver(t, ours, withTypes, query, args...), seenByDriver(t, theirs, withTypes, query, args...); got != want {
			t.Errorf("%s\n got %s\nwant %s", query, got, want)
		}
	}
	both("USE d")
	both("SET time_zone = '+02:00'")
	both("CREATE TABLE x " + newTypes)
	both(`INSERT INTO x VALUES (1, 255, 65535, -8388608, 16777215, 4294967295, 18446744073709551615, '{"b":1,"a":[]}', 0xFF, 0x00FE,
		'-838:59:59', '49:00:01.25', '2024-01-31 01:02:03.000004', 'it''s', 'Wé,r')`)
	both("INSERT INTO x (id, u, v, t, z, j) VALUES (?, ?, ?, ?, ?, ?)", 2, uint64(1<<63), []byte{0xff, 0}, "00:00:00", "2024-01-01", "[1]")
	both("SET time_zone = '-03:30'")
	agree(true, "SELECT * FROM x ORDER BY id")
	agree(true, "SELECT * FROM x WHERE id > ? ORDER BY id", 0)
	agree(true, "SELECT id FROM x WHERE v = ? AND u = ?", []byte{0xff, 0}, uint64(1<<63))
	both("CREATE TABLE y AS SELECT * FROM x")
	both("SET time_zone = '+00:00'")
	agree(true, "SELECT * FROM y ORDER BY id")
	agree(false, `SELECT COLUMN_NAME, COLUMN_TYPE, DATA_TYPE, COLUMN_DEFAULT, CHARACTER_MAXIMUM_LENGTH, CHARACTER_OCTET_LENGTH,
		NUMERIC_PRECISION, NUMERIC_SCALE, DATETIME_PRECISION, CHARACTER_SET_NAME, IF(IS_NULLABLE = 'yes', 1, 0), COLUMN_NAME LIKE 'T%'
		FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = 'd' AND TABLE_NAME = 'x' ORDER BY ORDINAL_POSITION`)

	_, definition, _ := strings.Cut(must(ours.text("SHOW CREATE TABLE x")), "|")
	ours.run("DROP TABLE x", definition)
	ours.want("SHOW CREATE TABLE x", "x|"+definition)
	agree(false, "SELECT COLUMN_TYPE FROM information_schema.COLUMNS WHERE TABLE_NAME = 'x' ORDER BY ORDINAL_POSITION")
}

func TestLoadsEveryType(t *testing.T) {
	c := start(t, "main")
	db := c.connect("d")
	db.run("CREATE TABLE x (id INT, u BIGINT UNSIGNED, l LARGEINT, j JSON, b BLOB, f BINARY(2), t TIME(1), z TIMESTAMP, e ENUM('a', 'b'), s SET('r', 'w'))")
	load := func(body string) reply {
		return c.load("d/x", strings.NewReader(body), "column_separator", ",", "timezone", "Europe/Paris")
	}
	nines := strings.Repeat("9", 38)
	load("1,18446744073709551615,-"+nines+`,"{""b"":1,""a"":2}",`+"\xff\xfe,x"+`,3:04 PM,2024-07-01 12:00:00,B,"w,r"`+"\n"+
		"2,0,7,,,,,2024-10-27 02:30:00+02:00,,\n"+
		`3,\N,\N,\N,\N,\N,-100:00:00.25,2024-10-27T02:30:00+01:00,\N,\N`+"\n").has(t, "Status", "Success")
	db.want("SELECT id, u, l, j, HEX(b), HEX(f), t, z, e, s FROM x ORDER BY id",
		"1|18446744073709551615|-"+nines+`|{"a": 2, "b": 1}|FFFE|7800|15:04:00.0|2024-07-01 10:00:00|b|r,w;`+
			"2|0|7|NULL||0000|NULL|2024-10-27 00:30:00|NULL|;"+
			"3|NULL|NULL|NULL|NULL|NULL|-100:00:00.3|2024-10-27 01:30:00|NULL|NULL")
	db.want("SELECT id, l + 1, l DIV 2 < 0 FROM x WHERE l < 8 AND b < 0xFFFF ORDER BY l", "1|-"+nines[1:]+"8|1;2|8|0")
	db.fails("SELECT l - 1 FROM x", 1690, "LARGEINT")
	db.fails("SELECT CAST(-1 AS UNSIGNED)", 1690, "BIGINT UNSIGNED")
	db.run("SET time_zone = 'America/New_York'")
	db.want("SELECT z FROM x WHERE z < '2024-07-01 07:00:00'", "2024-07-01 06:00:00")
	for row, words := range map[string]string{
		"4,-1,,,,,,,,": "out of range", "4,,1" + nines + ",,,,,,,": "out of range", "4,,,{a},,,,,,": "not valid JSON", "4,,,,,abc,,,,": "3 bytes",
		"4,,,,,,1:60,,,": "not a time", "4,,,,,,,,c,": "members", "4,,,,,,,,,x": "members",
	} {
		if r := load(row + "\n"); !strings.Contains(fmt.Sprint(r), words) {
			t.Errorf("%s: %v, want %q", row, r, words)
		}
	}
	db.want("SELECT COUNT(*) FROM x", "3")
}

func TestQuotientsLeaveRoomForTheWholePart(t *testing.T) {
	db := start(t, "main").connect("d")
	const large = "12345678901234567890.123456789012345678"
	db.run("CREATE TABLE x (a DECIMAL(38,18), b DECIMAL(20,18))", "INSERT INTO x VALUES ("+large+", 1), ("+large+", 2)")
	db.want("SELECT AVG(a), MAX(a / 2), AVG(b) FROM x", large+"|6172839450617283945.061728394506172839|1.5000000000000000000000")
}
