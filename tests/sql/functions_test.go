package sql

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cistern-db/cistern/sql/sqlerr"
)

// Each call is tried with every combination of these arguments: $s and $t are
// text, $n and $m small integers, $x a number, $d and $e times.
var arguments = map[string][]string{
	"$s": {"''", "'a'", "'a,b,,日本,a'", "'  aab ab '", "NULL"},
	"$t": {"''", "'a'", "','", "'ab'", "'日'"},
	"$n": {"0", "1", "2", "-1", "-2", "4", "12"},
	"$m": {"0", "1", "3", "-1"},
	"$x": {"0", "0.5", "-1.256", "2.5e0", "1234.5678"},
	"$d": {"DATE '2024-02-29'", "DATE '2023-01-01'", "TIMESTAMP '2024-12-30 23:59:59'", "TIMESTAMP '2021-03-31 01:02:03.25'"},
	"$e": {"DATE '2024-03-31'", "TIMESTAMP '2023-02-28 12:00:00'", "TIMESTAMP '2021-04-30 01:02:03.25'"},
}

const calls = `
substring_index($s, $t, $n); lpad($s, $n, $t); rpad($s, $n, $t); reverse($s); insert($s, $n, $m, 'é'); strcmp($s, $t); find_in_set($t, $s)
locate($t, $s, $n); trim(BOTH $t FROM $s); trim(LEADING $t FROM $s); trim(TRAILING FROM $s); trim($t FROM $s); concat_ws($s, $t, NULL, $s); space($n)
elt($n, 'a', $s, 3); field($s, 'b', 'a', NULL, ''); bit_length($s); char_length(repeat($s, 3)); ascii($s); hex($s); hex($n); oct($n); bin($n)
sha2($s, 256); sha2($s, 512); sha2($s, $n); crc32($s); to_base64(repeat($s, 9))
$s REGEXP 'a.*b'; $s NOT RLIKE '^a|日.,'; regexp_like($s, 'A', 'i'); regexp_instr($s, '本|b'); regexp_substr($s, '[b-z日]+'); regexp_replace($s, '(a+)(b)', '$2-$1')
truncate($x, $m); log($x); log($n, $x); sin($x); cos($x); tan($x); asin($x); acos($x); atan($x); atan2($x, $n); degrees($x); radians($x); pi() * 1e0
abs($n) & 6; abs($n) | abs($m); abs($n) ^ 5; abs($n) << 3; 1000 >> abs($n); bit_count($n); ~$n & 255; 1 | 2 & 4 << 1 + 1; 2 * 3 ^ 1
dayname($d); monthname($d); last_day($d); to_days($d); from_days(738000 + $n); makedate(2024, $n * 40); makedate($n, 1); date_format($d, '%D %U %u %V %v %X %x')
timestampdiff(YEAR, $d, $e); timestampdiff(QUARTER, $d, $e); timestampdiff(MONTH, $d, $e); timestampdiff(WEEK, $d, $e); timestampdiff(DAY, $d, $e)
timestampdiff(HOUR, $d, $e); timestampdiff(MINUTE, $d, $e); timestampdiff(SECOND, $d, $e); timestampdiff(MICROSECOND, $d, $e); extract(WEEK FROM $d)
unix_timestamp($d); from_unixtime(1700000000 * $m); from_unixtime(1700000000.25); from_unixtime(86400 * $n, '%Y %j'); convert_tz($d, '+02:00', '-05:30')
str_to_date(date_format($d, '%d/%m/%Y'), '%d/%m/%Y'); str_to_date(date_format($d, '%b %e, %y %r'), '%b %e, %y %r'); str_to_date('2024-1-2 3:04:05.25', '%Y-%m-%d %T.%f')
str_to_date('13/13/2024', '%d/%m/%Y'); str_to_date('x2024-01-02', '%Y-%m-%d'); str_to_date('2 march 2024', '%e %M %Y %H')
`

func combinations(call string) []string {
	for name, values := range arguments {
		if strings.Contains(call, name) {
			var all []string
			for _, value := range values {
				all = append(all, combinations(strings.ReplaceAll(call, name, value))...)
			}
			return all
		}
	}
	return []string{call}
}

func TestFunctions(t *testing.T) {
	p := startPeers(t)
	_, err := p.mysql.Exec("SET time_zone = '+00:00'")
	check(t, err)
	compare := func(exprs []string) {
		t.Helper()
		text := "SELECT " + strings.Join(exprs, ", ")
		want, err := p.expected(text)
		check(t, err)
		got, columns, err := p.engine.query(modes[0], text)
		if err != nil {
			t.Errorf("%s: %v", exprs[0], err)
		}
		for i := 0; i < len(exprs) && err == nil; i++ {
			if !same(got[0][i], want[0][i], columns[i].Type) {
				t.Errorf("%s is %q, MySQL has %q", exprs[i], got[0][i], want[0][i])
			}
		}
	}
	for call := range strings.SplitSeq(strings.ReplaceAll(strings.TrimSpace(calls), "\n", ";"), ";") {
		compare(combinations(call))
	}
	// Every way that a year can begin, in every mode of counting weeks.
	for year := 2000; year < 2028; year++ {
		var exprs []string
		for day := -7; day <= 8; day++ {
			date := time.Date(year, 1, day, 0, 0, 0, 0, time.UTC).Format("DATE '2006-01-02'")
			for mode := range 8 {
				exprs = append(exprs, fmt.Sprintf("week(%s, %d)", date, mode), fmt.Sprintf("yearweek(%s, %d)", date, mode))
			}
			exprs = append(exprs, "weekofyear("+date+")")
		}
		compare(exprs)
	}
}

// MySQL lacks these, or lacks the zone tables for them. The digests are those
// of RFC 1321 and RFC 3174, and the rest follows Doris's manual.
func TestFunctionsBeyondMySQL(t *testing.T) {
	e := counted(t)
	for call, want := range map[string]string{
		"md5('abc')":  "900150983cd24fb0d6963f7d28e17f72",
		"sha1('abc')": "a9993e364706816aba3e25717850c26c9cd0d89d",
		"concat_ws('|', split_part('a,b,c', ',', 1), split_part('a,b,c', ',', 3), split_part('a,b,c', ',', -2), split_part('a,b', ',', 3))": "a|c|b",
		"concat(regexp_extract('k=12&v=x', 'v=([a-z])', 1), regexp_extract('a', 'b', 0), regexp_replace('ab', '(b)', '<\\\\1>'))":           "xa<b>",
		"convert_tz(TIMESTAMP '2024-07-01 12:00:00', 'Europe/Paris', 'America/New_York')":                                                   "2024-07-01 06:00:00",
		"concat(date_trunc('month', DATE '2024-02-29'), ' ', date_format(DATE '2024-02-29', 'yyyyMMdd'))":                                   "2024-02-01 20240229",
		"concat(months_sub(DATE '2024-03-31', 1), ' ', hours_diff(DATE '2024-01-02', DATE '2024-01-01'), ' ', cbrt(27), ' ', ~0)":           "2024-02-29 24 3 -1",
		"NULL IS DISTINCT FROM 1": "1",
	} {
		if rows, _, err := e.query(modes[0], "SELECT "+call); err != nil || rows[0][0] != want {
			t.Errorf("%s is %q, %v; want %q", call, rows, err, want)
		}
	}
	for call, want := range map[string]sqlerr.Code{
		"name REGEXP '('": sqlerr.BadRegex, "convert_tz(day, 'Mars', 'UTC')": sqlerr.WrongArguments,
		"lpad(name, 1000000000000, 'x')": sqlerr.DataTooLong, "regexp_replace(name, 'k', '$1')": sqlerr.WrongArguments,
	} {
		if _, _, err := e.query(modes[0], "SELECT "+call+" FROM t"); sqlerr.CodeOf(err) != want {
			t.Errorf("%s gives %v, want error %d", call, err, want)
		}
	}
	// Only the one row is computed, not its whole dictionary at a megabyte an entry.
	if rows, _, err := e.query(modes[0], "SELECT length(repeat(name, 1000000)) FROM t WHERE id % 60000 = 1"); err != nil || rows[0][0] != "6000000" {
		t.Errorf("got %q, %v", rows, err)
	}
}
