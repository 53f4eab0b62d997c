package randomsql

import "math/rand/v2"

// Expressions are nested operators and functions, filtered, grouped and sorted.
var Expressions = Family{
	Name: "expressions", Ordered: true,
	Tables: wideTables(1, 64, 130, 5, 2200, 63, 200, 65, 90, 128, 3, 150),
	Query:  func(r *rand.Rand) Query { return inBoth(expressionGrammar.expand(r, "query", 3+r.IntN(4))) },
}

// Expression returns a value or a condition over WideColumns.
func Expression(r *rand.Rand) string {
	return inBoth(expressionGrammar.expand(r, generator{r}.pick("any", "bool"), 2+r.IntN(4))).Cistern
}

var expressionGrammar = grammar{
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

	// MySQL gives REPLACE too narrow a type for a replacement of two characters, and cuts the result to fit.
	"xy": {"«'xy'¦CAST('xy' AS CHAR(3))»"},

	"intColumn": {"n", "id", "flag", "tiny", "small", "big"},
	"int": {
		"{intColumn}", "{intColumn}", "{intColumn}", "{intLiteral}", "({int} + {int})", "({int} - {int})", "({int} * {int})", "({int} % {int})",
		"({int} DIV {int})", "(- {int})", "abs({int})", "length({text})", "char_length({text})", "instr({text}, {text})", "«¦CAST(»year({time})«¦ AS SIGNED)»", "month({time})",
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
		"right({text}, tiny % 4)", "replace({text}, 'a', {xy})", "CASE {int} WHEN 1 THEN {text} ELSE {text} END", "coalesce({text}, {text})", "concat(n, '')",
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
