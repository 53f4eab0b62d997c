package sql

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// A generator writes SQL from a grammar. In a rule, {x} is any expansion of x.
// It leaves out what Cistern does differently on purpose, such as 7/2.
type generator struct{ *rand.Rand }

const columns = "(id INT NOT NULL, flag BOOLEAN, tiny TINYINT, small SMALLINT, n INT, big BIGINT, " +
	"price DECIMAL(9,2), huge DECIMAL(38,6), x DOUBLE, day DATE, moment DATETIME(3), tag VARCHAR(8), note VARCHAR(40))"

// The first expansion of each rule is the one that recursion ends with.
var grammar = map[string][]string{
	"intLiteral":     {"1", "0", "2", "3", "-1", "-7", "100", "127", "-128", "32767", "2147483647"},
	"decimalLiteral": {"0.5", "1.25", "-2.50", "0.005", "99.99", "0.00", "1234567.89", "-0.000001"},
	"textLiteral":    {"'a'", "''", "'ab'", "'B'", "'a '", "'é'", "'日本'", "'b%'", "'ba_b'"},
	"pattern":        {"'%a%'", "'a%'", "'%b'", "'_'", "'%ab%a%'", "'%'", "''", "'_b%'", "'%é_%'", `'%\\%%'`, "'%a_b%'", "'%日本%'", "'ab'"},
	"dateLiteral":    {"DATE '2024-02-29'", "DATE '2024-03-31'", "DATE '1969-12-31'", "DATE '2023-12-25'"},
	"order":          {"=", "<>", "<", "<=", ">", ">=", "<=>"},
	"not":            {"", "NOT"},
	"direction":      {"", "DESC"},
	"distinct":       {"", "", "DISTINCT"},
	"unit":           {"DAY", "MONTH", "YEAR", "WEEK"},

	"intColumn": {"n", "id", "flag", "tiny", "small", "big"},
	"int": {
		"{intColumn}", "{intColumn}", "{intColumn}", "{intLiteral}", "({int} + {int})", "({int} - {int})", "({int} * {int})", "({int} % {int})",
		"({int} DIV {int})", "(- {int})", "abs({int})", "length({text})", "char_length({text})", "instr({text}, {text})", "year({time})", "month({time})",
		"dayofweek({time})", "dayofyear({time})", "hour(moment)", "datediff({time}, {time})", "({bool})", "sign({exact})", "round(n, -1)",
		"CASE WHEN {bool} THEN {int} WHEN {bool} THEN {int} END", "coalesce({int}, {int})", "nullif({int}, {int})", "greatest({int}, {int})",
	},
	"decimal": {
		"price", "price", "huge", "{decimalLiteral}", "({decimal} + {exact})", "({exact} - {decimal})", "(price * {exact})", "({decimal} % {exact})",
		"round({decimal}, 1)", "floor({decimal})", "ceil({decimal})", "abs({decimal})", "if({bool}, {decimal}, {exact})", "ifnull({decimal}, {exact})",
		"CAST({exact} AS DECIMAL(38,3))",
	},
	"exact":  {"{int}", "{decimal}"},
	"double": {"x", "x", "(x + small)", "(x * 0.5)", "(x - 2.5e0)", "abs({double})", "floor({double})", "round({double})", "if({bool}, {double}, x)", "(x / 4)"},
	"text": {
		"tag", "note", "note", "{textLiteral}", "concat({text}, {text})", "upper({text})", "trim({text})", "substring({text}, tiny % 5, 2)", "left({text}, 2)",
		"right({text}, tiny % 4)", "replace({text}, 'a', 'xy')", "CASE {int} WHEN 1 THEN {text} ELSE {text} END", "coalesce({text}, {text})", "concat(n, '')",
		"date_format({time}, '%Y-%m %a %j')",
	},
	"date": {"day", "day", "{dateLiteral}", "date(moment)", "({date} + INTERVAL tiny {unit})", "coalesce({date}, {date})"},
	"time": {"{date}", "moment", "(moment - INTERVAL small MINUTE)"},
	"bool": {
		"{intColumn} {order} {intLiteral}", "{exact} {order} {exact}", "{exact} {order} {decimalLiteral}", "{double} {order} {double}", "x {order} {decimalLiteral}",
		"{text} {order} {text}", "tag {order} {textLiteral}", "{time} {order} {time}", "day {order} '2024-02-29'", "moment {order} '2024-03-01 12:00:00'",
		"id {not} BETWEEN {intLiteral} AND 900", "year(day) {order} 2024", "{int} {not} IN ({intLiteral}, {intLiteral}, {decimalLiteral})", "{decimal} {not} IN (0.5, 1, NULL)",
		"{text} {not} IN ({textLiteral}, {textLiteral}, {textLiteral})", "{text} {not} LIKE {pattern}", "note {not} LIKE tag", "{any} IS {not} NULL", "flag",
		"({bool} AND {bool})", "({bool} AND {bool})", "({bool} OR {bool})", "({bool} OR {bool} OR {bool})", "(NOT ({bool}))", "(({bool}) IS {not} TRUE)",
	},
	"any": {"{int}", "{decimal}", "{double}", "{text}", "{date}", "moment"},
	"key": {"tag", "flag", "tiny", "tag", "flag", "note", "price", "huge", "n", "id % 7", "{any}", "{any}"},
	"aggregate": {
		"count(*)", "count({distinct} {any})", "sum({distinct} {exact})", "sum({exact})", "sum({double})", "avg(price)", "min({any})", "max({any})", "avg(x)",
	},
	"where": {"", "WHERE {bool}", "WHERE {bool}", "WHERE {bool} AND {bool}"},
	"limit": {"", "LIMIT 5", "LIMIT 1", "LIMIT 30 OFFSET 20", "LIMIT 300"},
	"table": {"t", "t", "t", "t", "full_rows", "full_rows", "full_rows", "no_rows"},
	"query": {
		"SELECT id, {any}, {any} FROM {table} {where} ORDER BY id",
		"SELECT {any} a, {any} b, id FROM {table} {where} ORDER BY a {direction}, b {direction}, id {limit}",
		"SELECT {aggregate}, {aggregate}, {aggregate} FROM {table} {where}",
		"SELECT {key} a, {aggregate}, {aggregate} FROM {table} {where} GROUP BY 1 ORDER BY 1 {direction} {limit}",
		"SELECT {key} a, {key} b, {aggregate}, {aggregate} FROM {table} {where} GROUP BY 1, 2 ORDER BY 1, 2 {direction}",
		"SELECT tag, flag, {aggregate}, sum(price), count(n) FROM {table} {where} GROUP BY 1, 2 HAVING count(*) > 2 ORDER BY 1, 2",
		"SELECT DISTINCT {key} a, {key} b FROM {table} {where} ORDER BY 1 {direction}, 2 {limit}",
		"SELECT count(*), max(c) FROM (SELECT tiny, tag, count(*) c FROM {table} {where} GROUP BY 1, 2) s WHERE tiny {order} 1 AND c > 1",
		"SELECT id, v FROM (SELECT id, n, {any} v FROM {table} ORDER BY id DESC {limit}) s WHERE n {order} 2 ORDER BY id LIMIT 40",
	},
}

var symbol = regexp.MustCompile(`\{\w+\}`)

func (g generator) expand(rule string, depth int) string {
	choices := grammar[rule]
	if depth <= 0 {
		choices = choices[:1]
	}
	return symbol.ReplaceAllStringFunc(choices[g.IntN(len(choices))], func(name string) string {
		return g.expand(strings.Trim(name, "{}"), depth-1)
	})
}

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// insert writes one morsel. Morsels differ in the spread of their values and in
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
		var note string
		for range g.IntN(6) {
			note += g.pick("a", "b", "ab", " ", "é", "日本", "%", "B")
		}
		day := fmt.Sprintf("%d-%02d-%02d", 2024-g.Int64N(min(spread, 60)), 1+g.IntN(12), 1+g.IntN(28))
		cells := []string{
			fmt.Sprint(g.IntN(2)), fmt.Sprint(number(128)), fmt.Sprint(number(32768)), orExtreme(fmt.Sprint(number(1<<31)), "-2147483648"),
			orExtreme(fmt.Sprint(number(1<<31)*3), "9223372036854775807", "-9223372036854775807"),
			fmt.Sprintf("%d.%02d", number(9999999), g.IntN(4)*25), orExtreme(fmt.Sprintf("%d.5", number(1<<31)), "123456789012345678901234.000001", "-9300000000000.25"),
			fmt.Sprint(float64(number(1<<20)) / 8), "'" + g.pick(day, day, "2024-02-29", "2024-01-31") + "'",
			fmt.Sprintf("'%s %02d:30:59.%03d'", day, g.IntN(24), g.IntN(2)*999), g.pick("'a'", "'ab'", "'B'", "''"), "'" + note + "'",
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
