package randomsql

import (
	"math/rand/v2"
	"strings"
)

var analytic = Family{
	Name: "windows, set operations and CTEs", Ordered: true,
	Tables: wideTables(1, 20, 30, 5, 12, 9, 25),
	Query: func(r *rand.Rand) Query {
		q := inBoth(analyticGrammar.expand(r, "analytic", 5))
		return Query{q.Cistern, withoutCTE(q.MySQL)}
	},
}

// Each window that depends on the order of rows ends its order with id, and each query sorts by all that it selects.
var analyticGrammar = expressionGrammar.with(grammar{
	"wKey":       {"tag", "flag", "tiny", "note", "price", "huge", "n", "x", "day", "moment", "id % 3", "big"},
	"wNumber":    {"n", "tiny", "price", "huge", "x", "id", "small + 1"},
	"wPartition": {"", "PARTITION BY {wKey}", "PARTITION BY flag", "PARTITION BY {wKey}, {wKey}"},
	"wTies":      {"", "ORDER BY {wKey} {direction}", "ORDER BY {wKey} {direction}", "ORDER BY {wKey} {direction}, {wKey} {direction}"},
	"wUnique":    {"ORDER BY id {direction}", "ORDER BY {wKey} {direction}, id"},
	"wCount":     {"1", "0", "2", "5", "1000"},
	"wRows": {
		"", "ROWS UNBOUNDED PRECEDING", "ROWS {wCount} PRECEDING", "ROWS BETWEEN {wCount} PRECEDING AND {wCount} FOLLOWING", "ROWS BETWEEN 5 PRECEDING AND 2 PRECEDING",
		"ROWS BETWEEN 1 FOLLOWING AND 3 FOLLOWING", "ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", "ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
		"ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING", "ROWS CURRENT ROW",
	},
	"wPeers": {
		"{wTies}", "{wTies} RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", "{wTies} RANGE CURRENT ROW",
		"ORDER BY {wNumber} {direction} RANGE BETWEEN {wCount} PRECEDING AND {wCount} FOLLOWING", "ORDER BY price {direction} RANGE 0.25 PRECEDING",
		"ORDER BY {wNumber} {direction} RANGE BETWEEN 100 PRECEDING AND 1 PRECEDING", "ORDER BY {wNumber} {direction} RANGE BETWEEN UNBOUNDED PRECEDING AND {wCount} FOLLOWING",
		"ORDER BY day {direction} RANGE BETWEEN INTERVAL {wCount} {unit} PRECEDING AND CURRENT ROW", "ORDER BY moment {direction} RANGE INTERVAL 36 HOUR PRECEDING",
	},
	"wAggregate": {"count(*)", "count({wKey})", "sum({wNumber})", "sum({wNumber})", "min({wKey})", "max({wKey})", "avg(x)"},
	"wCall": {
		"{wAggregate} OVER ({wPartition} {wPeers})", "{wAggregate} OVER ({wPartition} {wPeers})", "{wAggregate} OVER ({wPartition} {wUnique} {wRows})",
		"{wAggregate} OVER ({wPartition} {wUnique} {wRows})", "{wAggregate} OVER ({wPartition})", "round(stddev_samp(tiny) OVER ({wPartition} {wUnique} {wRows}), 5)",
		"row_number() OVER ({wPartition} {wUnique})", "rank() OVER ({wPartition} {wTies})", "dense_rank() OVER ({wPartition} {wTies})",
		"percent_rank() OVER ({wPartition} {wTies})", "cume_dist() OVER ({wPartition} {wTies})", "ntile(7) OVER ({wPartition} {wUnique})",
		"lag({wKey}) OVER ({wPartition} {wUnique})", "lead(n, {wCount}, tiny) OVER ({wPartition} {wUnique})", "lag(tag, {wCount}, 'none') OVER ({wPartition} {wUnique})",
		"first_value({wKey}) OVER ({wPartition} {wUnique} {wRows})", "last_value({wKey}) OVER ({wPartition} {wUnique} {wRows})",
		"nth_value({wKey}, 3) OVER ({wPartition} {wUnique} {wRows})",
	},
	"wWhere": {"", "", "WHERE tiny {order} 1", "WHERE id % 5 {order} 2", "WHERE tag IS {not} NULL"},
	"wPair":  {"SELECT tiny a, tag b FROM {table} {wWhere}", "SELECT flag a, note b FROM {table} {wWhere}", "SELECT price a, tag b FROM {table} {wWhere}", "SELECT {wOne}"},
	// MySQL lets a NULL match the value of a NOT NULL column in INTERSECT and EXCEPT, so it gets nullable ones.
	"wOne":      {"«1 a, 'a' b¦nullif(1, 0) a, nullif('a', '') b»"},
	"wOperator": {"UNION", "UNION ALL", "UNION ALL", "INTERSECT", "EXCEPT", "INTERSECT ALL", "EXCEPT ALL"},
	"wSet":      {"{wPair}", "{wPair}", "{wPair} {wOperator} {wPair}", "{wPair} {wOperator} ({wPair} {wOperator} {wPair})", "({wPair} ORDER BY 1, 2 LIMIT 9) {wOperator} {wPair}"},
	"wUnion":    {"UNION", "UNION ALL"},
	"analytic": {
		"SELECT id, {wCall} FROM {table} {wWhere} ORDER BY id",
		"SELECT id, {wCall}, {wCall} FROM {table} {wWhere} ORDER BY id {limit}",
		"SELECT id, {wCall}, {wCall} FROM {table} {wWhere} ORDER BY id",
		"SELECT * FROM (SELECT id, tag, rank() OVER (PARTITION BY tag {wTies}) r FROM {table}) s WHERE r <= 3 AND tag {order} 'a' ORDER BY id",
		"SELECT tag, flag, sum(count(*)) OVER (PARTITION BY tag), rank() OVER (ORDER BY sum(tiny) {direction}) FROM {table} {wWhere} GROUP BY tag, flag ORDER BY 1, 2",
		"SELECT count(*) OVER () c, row_number() OVER () r FROM {table} {wWhere} ORDER BY r {limit}",
		"{wSet} {wOperator} {wSet} ORDER BY 1, 2 {direction} {limit}",
		"WITH w AS ({wSet})\nSELECT a, b FROM w l WHERE a {order} 1 {wOperator} SELECT «count(*)¦nullif(count(*), -1)», b FROM w r GROUP BY b ORDER BY 1, 2",
		"WITH w AS ({wSet})\nSELECT l.a, count(*) FROM w l JOIN w r ON l.a = r.a AND r.b = 'a' GROUP BY 1 ORDER BY 1",
		"SELECT * FROM (SELECT tag, tiny, grouping(tag, tiny) g, {wAggregate} v FROM full_rows GROUP BY tag, tiny WITH ROLLUP) s ORDER BY g, 1, 2",
		"SELECT * FROM (SELECT flag, day, grouping(flag) g, grouping(day) h, {wAggregate} v FROM t GROUP BY flag, day WITH ROLLUP) s WHERE g {order} 0 ORDER BY g, h, 1, 2",
		"WITH RECURSIVE r (a, b) AS (SELECT id % 9, tag FROM {table} {wWhere} {wUnion} SELECT a + 2, b FROM r WHERE a < {wCount} % 13) SELECT a, b, count(*) FROM r GROUP BY 1, 2 ORDER BY 1, 2",
		"WITH RECURSIVE r (a) AS (SELECT id FROM t WHERE id < {wCount} UNION SELECT abs(tiny) FROM r JOIN {table} s ON s.id = r.a) SELECT a FROM r ORDER BY 1",
		"WITH RECURSIVE r (a) AS (SELECT 1 UNION ALL SELECT a + 1 FROM r WHERE a < 999 + {wCount}) SELECT count(*), sum(a) FROM r",
	},
})

// withoutCTE writes w out at each use. MySQL is wrong when it reads an INTERSECT
// or EXCEPT twice: it even finds rows in an intersection with an empty table.
func withoutCTE(text string) string {
	with, body, ok := strings.Cut(text, "\n")
	if !ok {
		return text
	}
	return strings.ReplaceAll(body, " w ", strings.TrimPrefix(with, "WITH w AS")+" ")
}
