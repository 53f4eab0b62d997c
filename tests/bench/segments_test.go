package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
)

// Each column is filled from i, the row number, and h, a hash of it.
var everyType = []struct{ name, ours, theirs, values string }{
	{"yes", "BOOLEAN", "BOOLEAN", "h % 2 = 0"},
	{"i8", "TINYINT", "TINYINT", "h % 256 - 128"},
	{"i16", "SMALLINT", "SMALLINT", "h % 65536 - 32768"},
	{"i32", "INT", "INTEGER", "[-2147483648, 2147483647, h % 1000000][i % 3 + 1]"},
	{"i64", "BIGINT", "BIGINT", "[-9223372036854775808, 9223372036854775807, h // 2][i % 3 + 1]"},
	{"i24", "MEDIUMINT", "INTEGER", "h % 16777216 - 8388608"},
	{"u8", "TINYINT UNSIGNED", "INTEGER", "h % 256"},
	{"u32", "INT UNSIGNED", "BIGINT", "h % 4294967296"},
	{"u64", "BIGINT UNSIGNED", "DECIMAL(20,0)", "[0, 18446744073709551615, h][i % 3 + 1]"},
	{"i128", "LARGEINT", "DECIMAL(38,0)", "-h * 1000000000000000000"},
	{"serial", "BIGINT", "BIGINT", "i"},
	{"f32", "FLOAT", "FLOAT", "(h % 100000) / 8 - 1000"},
	{"f64", "DOUBLE", "DOUBLE", "h / 7e9 - 1e9"},
	{"d9", "DECIMAL(9,2)", "DECIMAL(9,2)", "(h % 1999999 - 999999) || '.25'"},
	{"d18", "DECIMAL(18,4)", "DECIMAL(18,4)", "(h % 99999999999999) || '.0001'"},
	{"d25", "DECIMAL(25,0)", "DECIMAL(25,0)", "-h * 1000"},
	{"d38", "DECIMAL(38,10)", "DECIMAL(38,10)", "['-' || repeat('9', 28) || '.' || repeat('9', 10), h || '.5', '0'][i % 3 + 1]"},
	{"day", "DATE", "DATE", "DATE '0001-01-01' + (h % 3652059)::INTEGER"},
	{"moment", "DATETIME(6)", "TIMESTAMP", "make_timestamp((h % 4000000000000000 - 2000000000000000)::BIGINT)"},
	{"flag", "CHAR(3)", "VARCHAR", "['é', '', '日本語'][i % 3 + 1]"},
	{"Odd Name", "VARCHAR(60)", "VARCHAR", `'a "b", c' || chr(10) || h`},
	{"body", "STRING", "VARCHAR", "repeat('x', (h % 200)::INTEGER) || i"},
	{"instant", "TIMESTAMP(6)", "TIMESTAMP WITH TIME ZONE", "make_timestamptz((h % 2000000000000000)::BIGINT)"},
	{"size", "ENUM('s','m')", "VARCHAR", "['s', 'm'][i % 2 + 1]"},
	{"doc", "JSON", "VARCHAR", `'{"n": ' || h || '}'`},
	{"raw", "BLOB", "BLOB", "'b' || i"},
	{"nothing", "INT", "INTEGER", "NULL"},
}

func TestDuckDBReadsSegments(t *testing.T) {
	p, err := startPeers(t.TempDir())
	check(t, err)
	defer func() { check(t, p.close()) }()

	var ours, theirs []string
	for n, c := range everyType {
		ours = append(ours, "`"+c.name+"` "+c.ours)
		theirs = append(theirs, fmt.Sprintf(`CASE WHEN i %% %d > 0 THEN (%s)::%s END "%s"`, 31+n, c.values, c.theirs, c.name))
	}
	csv := p.path("rows.csv")
	check(t, execAll(p.duck,
		"CREATE TABLE t AS SELECT "+strings.Join(theirs, ", ")+" FROM (SELECT i, hash(i)::HUGEINT h FROM range(300000) r(i))",
		"COPY t TO "+quote(csv)+` (HEADER false, NULLSTR '\N')`,
		`INSERT INTO t (i8, d38, flag) VALUES (1, -0.5, 'x')`))
	check(t, execAll(p.cistern, "CREATE TABLE t ("+strings.Join(ours, ", ")+")", `INSERT INTO t (i8, d38, flag) VALUES (1, -0.5, 'x')`))
	check(t, p.loadFile("t", csv))

	segments, err := p.segments()
	check(t, err)
	files := slices.Collect(maps.Keys(segments))
	check(t, p.sameRows("t", slices.Clone(files)))

	for _, file := range files {
		described, err := fetch(p.duck, "SELECT column_name, column_type FROM (DESCRIBE FROM read_parquet("+quote(file)+"))")
		check(t, err)
		for i, c := range everyType {
			// Iceberg has no integer narrower than 32 bits.
			widened := c.theirs == "TINYINT" || c.theirs == "SMALLINT"
			if got := described[i]; got[0] != c.name || got[1] != c.theirs && (!widened || got[1] != "INTEGER") {
				t.Errorf("DuckDB sees %q, want %s %s", got, c.name, c.theirs)
			}
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
