package sql

import (
	"strings"
	"testing"
)

// Each line is expressions whose text must be exactly MySQL's.
const spelledAsInMySQL = `
1 + 2, 7 DIV 2, -7 DIV 2, 7 % -3, -7 % 3, 1 / 0 IS NULL, 1 % 0, 1.0 DIV 0, 7.5 DIV 2, 7.5 % 2, 7.5e0 % 2, 7.5e0 DIV 2
1.00 / 3, 2.00 / 3, -2.00 / 3, 1.5 * 1.25, 1.5 - 0.125, 10.0 / 0.003, 0.1 + 0.2, 0.1e0 + 0.2e0
99999999999999999999999999999999999998 + 1, 999999999999999999.9 * 999999999999999999.9, 12345678901234567890123456789.0 / 12345678901234567890.5
99999999999999999999999999999999999999 > 0.00000000000000000001, 99999999999999999999999999999999999999 % 0.7, 9223372036854775807 - 1
1.00 / 3 * 100, 2.00 / 3 + 1.00 / 3, 100 * (5.0 / 67), CAST(2.0 / 3 AS DECIMAL(9,8))
round(2.5), round(-2.5), round(2.5e0), round(1.255, 2), round(1255, -1), round(1.5, 5), round(123.456e0, 1), round(5, -100), round(1e300, 100) = 1e300
floor(-1.5), ceil(-1.5), ceiling(1.01), floor(1.9e0), abs(-1.50), abs(-128), sign(-0.1), sign(0)
sqrt(16), sqrt(-1), pow(2, 10), power(2, -1), exp(0), ln(1), ln(0), log2(8), log10(100)
length('日本'), octet_length('é'), char_length('日本'), character_length(''), upper('aé'), ucase('z'), lower('AÉ'), lcase('Z')
trim('  a b  '), ltrim(' a '), rtrim(' a '), concat('a', 1, 2.50, DATE '2024-01-02'), concat('a', NULL), repeat('ab', 3), repeat('a', -1)
substring('日本語abc', 2, 3), substr('abc', -2), mid('abc', 0, 1), substring('abc', 4), substring('abc', -4), substring('abc', 1, -1)
left('日本語', 2), left('a', -1), right('日本語', 2), right('a', 5), replace('aXbX', 'X', ''), replace('a', '', 'x'), instr('日本語', '語'), locate('', 'a'), locate('z', 'a')
'abc' LIKE 'a_c', 'a%c' LIKE 'a\\%c', 'abc' LIKE 'a|%c' ESCAPE '|', '日' LIKE '_', 'aab' LIKE '%a_', 'a' LIKE 'a%a', '' LIKE '%_'
year('2024-02-29'), quarter('2024-10-01'), month('1969-12-31'), day('0001-01-01'), dayofmonth('9999-12-31'), dayofyear('2024-12-31'), weekday('1900-01-01'), dayofweek('2024-03-03')
hour('1969-12-31 23:59:58.5'), minute('1969-12-31 23:59:58.5'), second('1969-12-31 23:59:58.5'), microsecond('1969-12-31 23:59:58.5'), date('1969-12-31 23:59:59'), datediff('2024-03-01', '2023-03-01 23:00:00')
DATE '2024-01-31' + INTERVAL 1 MONTH, DATE '2024-02-29' - INTERVAL 1 YEAR, DATE '2024-01-01' - INTERVAL 1 SECOND, DATE '2024-01-01' + INTERVAL 2 WEEK, DATE '2024-01-01' + INTERVAL 36 HOUR
TIMESTAMP '1969-12-31 23:59:59' + INTERVAL 1 MICROSECOND, TIMESTAMP '2024-01-01 00:00:00.25' - INTERVAL 61 MINUTE, DATE '1998-12-01' - INTERVAL '90' DAY
date_format(TIMESTAMP '2024-03-05 00:07:08.000009', '%Y %y %m %c %M %b %d %e %j %W %a %w %H %k %h %I %l %p %i %S %s %f %T %r %% %z%')
date_format(TIMESTAMP '0987-12-25 12:00:00', '%Y %l%p %j')
CAST(2.5 AS SIGNED), CAST(-2.5 AS SIGNED), CAST(2.5e0 AS SIGNED), CAST('3.7' AS SIGNED), CAST(1.005e0 AS DECIMAL(5,2)), CAST('1.005' AS DECIMAL(5,2)), CAST(1e20 AS DECIMAL(30,2))
CAST('abcdef' AS CHAR(3)), CAST(1.50 AS CHAR), CAST(20240102 AS DATE), CAST('nope' AS DATE), CAST(DATE '2024-01-02' AS SIGNED), CAST(0.1 AS DOUBLE)
CAST(TIMESTAMP '1969-12-31 23:59:59.5' AS DATETIME), CAST(TIMESTAMP '2024-01-02 03:04:05.678' AS DATETIME(2)), CAST(TIMESTAMP '2024-01-02 03:04:05' AS SIGNED), CAST(DATE '2024-01-02' AS DATETIME)
NULL AND 0, NULL AND 1, NULL OR 1, NULL OR 0, NOT NULL, 1 IN (2, NULL), 1 IN (1, NULL), 1 NOT IN (2, NULL), NULL IN (1), 1 XOR NULL, 1.5e0 IN (1.5, 2)
`

func TestValues(t *testing.T) {
	p := startPeers(t)
	for line := range strings.Lines(strings.TrimSpace(spelledAsInMySQL)) {
		want, err := p.expected("SELECT " + line)
		check(t, err)
		got, columns, err := p.engine.query(modes[0], "SELECT "+line)
		if err != nil {
			t.Errorf("%s: %v", line, err)
			continue
		}
		for i, c := range columns {
			if got[0][i] != want[0][i] {
				t.Errorf("%s is %q, MySQL has %q", c.Name, got[0][i], want[0][i])
			}
		}
	}
}
