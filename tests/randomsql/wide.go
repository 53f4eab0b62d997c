package randomsql

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// WideColumns define the tables of Expressions.
const WideColumns = "(id INT NOT NULL, flag BOOLEAN, tiny TINYINT, small SMALLINT, n INT, big BIGINT, " +
	"price DECIMAL(9,2), huge DECIMAL(38,6), x DOUBLE, day DATE, moment DATETIME(3), tag VARCHAR(8), note VARCHAR(40))"

// wideTables makes t, full_rows, which has no NULLs, and no_rows. The first two have a segment of each size.
func wideTables(sizes ...int) func(*rand.Rand) []string {
	return func(r *rand.Rand) []string {
		statements := []string{"CREATE TABLE no_rows " + WideColumns}
		for _, table := range []string{"t", "full_rows"} {
			statements = append(statements, "CREATE TABLE "+table+" "+WideColumns)
			id := 0
			for _, rows := range sizes {
				statements = append(statements, generator{r}.insert(table, id, rows, table == "t"))
				id += rows
			}
		}
		return statements
	}
}

// insert writes one segment. Segments differ in the spread of their values and in
// their share of NULLs, so that they get different layouts and statistics.
func (g generator) insert(table string, firstID, rows int, nulls bool) string {
	spread := []int64{3, 200, 60000, 1 << 31}[g.IntN(4)]
	number := func(limit int64) int64 { return g.Int64N(min(spread, limit)) - g.Int64N(min(spread, limit))/2 }
	extreme := g.IntN(8) == 0 && nulls
	orExtreme := func(usual string, extremes ...string) string {
		if extreme && g.IntN(10) == 0 {
			return g.pick(extremes...)
		}
		return usual
	}
	nullShare := []int{0, 0, 10, 90}[g.IntN(4)]
	values := make([]string, rows)
	for i := range values {
		var note strings.Builder
		for range g.IntN(6) {
			note.WriteString(g.pick("a", "b", "ab", " ", "é", "日本", "%", "B"))
		}
		day := fmt.Sprintf("%d-%02d-%02d", 2024-g.Int64N(min(spread, 60)), 1+g.IntN(12), 1+g.IntN(28))
		cells := []string{
			fmt.Sprint(g.IntN(2)), fmt.Sprint(number(128)), fmt.Sprint(number(32768)), orExtreme(fmt.Sprint(number(1<<31)), "-2147483648"),
			orExtreme(fmt.Sprint(number(1<<31)*3), "9223372036854775807", "-9223372036854775807"),
			fmt.Sprintf("%d.%02d", number(9999999), g.IntN(4)*25), orExtreme(fmt.Sprintf("%d.5", number(1<<31)), "123456789012345678901234.000001", "-9300000000000.25"),
			fmt.Sprint(float64(number(1<<20)) / 8), "'" + g.pick(day, day, "2024-02-29", "2024-01-31") + "'",
			fmt.Sprintf("'%s %02d:30:59.%03d'", day, g.IntN(24), g.IntN(2)*999), g.pick("'a'", "'ab'", "'B'", "''"), "'" + note.String() + "'",
		}
		for j := range cells {
			if nulls && g.IntN(100) < nullShare {
				cells[j] = "NULL"
			}
		}
		values[i] = fmt.Sprintf("(%d, %s)", firstID+i, strings.Join(cells, ", "))
	}
	return "INSERT INTO " + table + " VALUES " + strings.Join(values, ", ")
}
