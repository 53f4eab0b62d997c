package randomsql

import "math/rand/v2"

var aggregates = Family{
	Name: "aggregates", Ordered: true,
	Tables: wideTables(300, 1, 300, 40, 120, 7),
	Query:  func(r *rand.Rand) Query { return inBoth(aggregateGrammar.expand(r, "summary", 4+r.IntN(2))) },
}

var aggregateGrammar = expressionGrammar.with(grammar{
	"measure":   {"small", "price", "x", "tiny", "n", "flag"},
	"statistic": {"var_pop", "variance", "var_samp", "std", "stddev", "stddev_pop", "stddev_samp"},
	"bits":      {"bit_and", "bit_or", "bit_xor"},
	// In GROUP_CONCAT's order, MySQL ties NULL with 0 and '', and gives the direction of a constant key to the next one.
	"concatKey": {
		"«tag¦tag IS NOT NULL, ifnull(tag, '')»", "«note DESC¦note IS NULL, ifnull(note, '') DESC»", "«n DESC¦n IS NULL, ifnull(n, 0) DESC»", "«price¦price IS NOT NULL, ifnull(price, 0)»",
		"«huge DESC¦huge IS NULL, ifnull(huge, 0) DESC»", "«x¦x IS NOT NULL, ifnull(x, 0)»", "day {direction}",
		"ifnull(«¦if(id < 0, NULL, »{exact}«¦)», 1) {direction}", "ifnull(«¦if(id < 0, NULL, »{text}«¦)», 'a') {direction}",
	},
	"call": {
		"{aggregate}", "{statistic}({measure})", "{statistic}({measure})", "{bits}({intColumn})", "{bits}(price)", "count(DISTINCT {key}, {key})", "count(DISTINCT {key})",
		"sum(DISTINCT {measure})", "avg(DISTINCT x)", "avg(DISTINCT price)", "sum(if({bool}, {measure}, NULL))", "count(CASE WHEN {bool} THEN 1 END)",
		"group_concat({text} ORDER BY {concatKey}, id)", "group_concat(tag, '=', price ORDER BY id {direction} SEPARATOR ' | ')",
		"group_concat(DISTINCT tiny ORDER BY tiny {direction})", "group_concat(DISTINCT tag ORDER BY 1 SEPARATOR '')", "group_concat(id ORDER BY id)",
	},
	"summary": {
		"SELECT {call}, {call}, {call} FROM {table} {where}",
		"SELECT {key} a, {call}, {call} FROM {table} {where} GROUP BY 1 ORDER BY 1 {direction} {limit}",
		"SELECT id % 300, tag, {call}, {call} FROM {table} {where} GROUP BY 1, 2 ORDER BY 1, 2",
		"SELECT flag, {call} FROM {table} {where} GROUP BY flag HAVING count(DISTINCT {key}) {order} {intLiteral} ORDER BY flag",
	},
})
