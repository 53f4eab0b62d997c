package randomsql

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

var scalarTypes = Family{
	Name: "types", Ordered: true,
	Tables: typedTables,
	Query:  func(r *rand.Rand) Query { return inBoth(typeGrammar.expand(r, "typed", 4+r.IntN(3))) },
}

// typedColumns are named after the rules that write their values.
var typedColumns = [][2]string{
	{"ut", "TINYINT UNSIGNED"}, {"ui", "INT UNSIGNED"}, {"ub", "BIGINT UNSIGNED"}, {"sb", "BIGINT"}, {"fixed", "BINARY(3)"}, {"raw", "VARBINARY(8)"},
	{"span", "TIME"}, {"fine", "TIME(3)"}, {"instant", "TIMESTAMP(3) NULL"}, {"size", "ENUM('small', 'medium', 'large', '')"}, {"rights", "SET('r', 'w', 'x')"}, {"doc", "JSON"},
}

func typedTables(r *rand.Rand) (statements []string) {
	columns := []string{"id INT NOT NULL"}
	for _, c := range typedColumns {
		columns = append(columns, "`"+c[0]+"` "+c[1])
	}
	for i, table := range []string{"no_rows", "full_rows", "t"} {
		statements = append(statements, "CREATE TABLE "+table+" ("+strings.Join(columns, ", ")+")")
		for segment := range 2 * i {
			rows, nullShare := make([]string, 1+r.IntN(30)), (i-1)*[]int{0, 10, 90}[r.IntN(3)]
			for row := range rows {
				rows[row] = fmt.Sprint(30*segment + row)
				for _, c := range typedColumns {
					if r.IntN(100) < nullShare {
						rows[row] += ", NULL"
					} else {
						rows[row] += ", " + typeGrammar.expand(r, c[0], 4)
					}
				}
			}
			statements = append(statements, "INSERT INTO "+table+" VALUES ("+strings.Join(rows, "), (")+")")
		}
	}
	return append(statements, "SET time_zone = "+generator{r}.pick("'+00:00'", "'+05:30'", "'-08:00'"))
}

var typeGrammar = expressionGrammar.with(grammar{
	"ut":      {"0", "1", "2", "7", "128", "255"},
	"ui":      {"{ut}", "65536", "2147483648", "4294967295"},
	"ub":      {"{ui}", "{ui}", "9223372036854775807", "9223372036854775808", "18446744073709551615"},
	"sb":      {"{ui}", "-1", "-7", "9223372036854775807", "-9223372036854775808"},
	"fixed":   {"X''", "X'61'", "X'00'", "X'FF00FE'", "X'6162'", "X'80'"},
	"raw":     {"{fixed}", "X'610000'", "X'E697A5'", "X'6120'", "X'FFFFFFFFFFFFFFFF'"},
	"span":    {"'00:00:00'", "'10:20:30'", "'23:59:59'", "'24:00:00'", "'-00:00:01'", "'838:59:59'", "'-838:59:59'"},
	"fine":    {"'00:00:00'", "'10:20:30'", "'10:20:29.500'", "'-00:00:00.001'", "'100:00:01.234'", "'-12:00:00'"},
	"instant": {"'2024-01-31 23:30:00.5'", "'2024-02-29 00:00:00'", "'1970-01-02 00:00:01'", "'2038-01-18 03:14:07.999'", "'2023-12-31 20:00:00'"},
	"size":    {"'small'", "'medium'", "'large'", "''"},
	"rights":  {"''", "'r'", "'w'", "'r,x'", "'r,w,x'"},
	"doc":     {"'{node}'", `'{ "a": {node}, "n": {number} }'`, `'{ "n": {number}, "bb": [{node}, {node}] }'`},
	"number":  {"1", "0", "-3", "2.5", "9007199254740993", "18446744073709551615"},
	"node":    {"1", "{number}", `"a"`, `"é"`, "null", "true", "[]", "{ }", "[{node}, {node}]", `{ "a": {node} }`},

	"path":     {"'$.a'", "'$.n'", "'$.bb'", "'$.bb[1]'", "'$[0]'", "'$[last]'", "'$.a.a'", "'$.z'"},
	"wildPath": {"{path}", "'$'", "'$.*'", "'$[*]'", "'$**.a'", "'$.bb[0 to 1]'"},
	"json": {
		"doc", "doc", "doc->{wildPath}", "CAST({doc} AS JSON)", "json_extract({json}, {wildPath})", "json_set({json}, {path}, {whole})", "json_insert({json}, {path}, {json})",
		"json_replace({json}, {path}, size)", "json_remove({json}, {path})", "json_array({json}, {whole}, rights)", "json_object('k', {json})", "json_keys({json})",
		"json_merge_preserve({json}, {json})", "json_merge_patch({json}, {json})", "json_array_append({json}, {path}, id)",
	},
	"unsigned": {
		"ut", "ui", "ub", "ub", "{ub}", "(ut + ui)", "(ui * ut)", "(ub DIV {ut})", "(ub % ui)", "(ub & {ub})", "(ui | ub)", "(~ub)", "(ub >> ut)", "coalesce({unsigned}, {unsigned})",
	},
	"whole": {
		"{unsigned}", "{unsigned}", "sb", "id", "(sb % ui)", "greatest({unsigned}, sb)", "if({test}, {unsigned}, sb)", "bit_count(ub)", "length({bytes})", "crc32({bytes})",
		"hour({clock})", "minute({clock})", "microsecond(fine)", "time_to_sec(span)", "hour(instant)", "(size + 0)", "(rights & 5)", "json_length({json})", "json_depth({json})",
	},
	"bytes": {
		"raw", "`fixed`", "raw", "concat({bytes}, {bytes})", "substring({bytes}, 2, 2)", "reverse({bytes})", "left({bytes}, ut)", "replace({bytes}, X'00', X'FF')",
		"coalesce({bytes}, {bytes})", "unhex(hex({bytes}))", "CAST(size AS BINARY)",
	},
	"clock": {"span", "fine", "TIME {span}", "addtime(fine, {fine})", "timediff(fine, TIME {fine})", "time(instant)", "sec_to_time(ut)", "(fine + INTERVAL ut MINUTE)"},
	"label": {
		"size", "rights", "concat(size, rights)", "hex({bytes})", "hex(ub)", "CAST({unsigned} AS CHAR)", "json_type({json})", "doc->>{path}", "time_format(fine, '%H %i %s %f')",
		"to_base64({bytes})", "date_format(instant, '%Y-%m-%d %H')",
	},
	"test": {
		"ub {order} sb", "{whole} {order} {whole}", "{unsigned} {not} IN ({ub}, {sb}, {ut})", "ub {not} BETWEEN {sb} AND {ub}", "{bytes} {order} {bytes}", "raw {order} {raw}",
		"{clock} {order} {clock}", "span {order} TIME {span}", "instant {order} {instant}", "size {order} {size}", "size {order} 2", "rights = {rights}", "find_in_set('x', rights) > 0",
		"doc->'$.n' {order} {number}", "{json} = {json}", "json_contains({json}, {doc})", "json_overlaps({json}, {json})", "json_contains_path({json}, 'one', {wildPath})",
		"{value} IS {not} NULL", "({test} AND {test})", "({test} OR {test})", "(NOT ({test}))",
	},
	"stored":     {"ub", "ut", "ui", "sb", "`fixed`", "raw", "span", "fine", "instant", "size", "rights"},
	"sortable":   {"{stored}", "{stored}", "{whole}", "{bytes}", "{clock}"},
	"value":      {"{stored}", "{sortable}", "{label}", "{json}", "({test})", "unix_timestamp(instant)", "date(instant)"},
	"typedWhere": {"", "WHERE {test}", "WHERE {test}"},
	"typedKeys":  {"l.ub = r.sb", "l.ut = r.ub", "l.raw = r.`fixed`", "l.span = r.fine", "l.instant <=> r.instant", "l.size = r.size", "l.rights = r.rights", "l.ub < r.sb"},
	// In MySQL's windows, a NULL TIME is no peer of another.
	"peer": {"ub", "ut", "ui", "sb", "`fixed`", "raw", "«span¦span + 0»", "«fine¦fine + 0»", "instant", "size", "rights"},
	"typed": {
		"SELECT id, {value}, {value}, {value} FROM {table} {typedWhere} ORDER BY id",
		"SELECT id, {value}, {value} FROM {table} {typedWhere} ORDER BY id",
		"SELECT {sortable} a, id FROM {table} {typedWhere} ORDER BY a {direction}, id {limit}",
		"SELECT {stored} a, count(*), min({sortable}), max({sortable}), sum({whole}) FROM {table} {typedWhere} GROUP BY 1 ORDER BY 1 {direction}",
		"SELECT count(DISTINCT {sortable}), max({sortable}), sum({unsigned}) FROM {table} {typedWhere}",
		"SELECT l.id, r.id FROM {table} l LEFT JOIN (SELECT * FROM {table} {typedWhere}) r ON {typedKeys} ORDER BY 1, 2",
		"SELECT id, rank() OVER (PARTITION BY {peer} ORDER BY {peer} {direction}) FROM {table} {typedWhere} ORDER BY id",
	},
})
