package sql

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/sqlerr"
)

func TestAggregatesAgreeWithMySQL(t *testing.T) {
	p, g := startPeers(t), generator{rand.New(rand.NewPCG(7, 0))}
	_, err := p.mysql.Exec("SET group_concat_max_len = 1000000")
	check(t, err)
	p.exec(t, "CREATE TABLE t "+columns)
	for i := range 8 {
		p.exec(t, g.insert("t", 300*i, 300, true))
	}
	for _, calls := range []string{
		"var_pop(small), variance(price), var_samp(x), std(tiny), stddev(n), stddev_pop(x), stddev_samp(price)",
		"bit_and(tiny), bit_or(small), bit_xor(big), bit_and(flag), bit_xor(price)",
		"count(DISTINCT tag, flag), count(DISTINCT note), sum(DISTINCT tiny), avg(DISTINCT x), count(*), max(note), count(DISTINCT huge)",
		"count(DISTINCT day), count(DISTINCT x)",
		"group_concat(note ORDER BY day DESC, id), group_concat(tag, '=', price ORDER BY id DESC SEPARATOR ' | ')",
		"group_concat(DISTINCT tiny ORDER BY tiny DESC), group_concat(DISTINCT tag ORDER BY 1 SEPARATOR ''), group_concat(id ORDER BY id)",
	} {
		for _, rest := range []string{"", "WHERE id < 0", "GROUP BY flag ORDER BY flag", "GROUP BY id % 700, tag ORDER BY id % 700, tag"} {
			text := "SELECT " + calls + " FROM t " + rest
			want, err := p.expected(text)
			check(t, err)
			for _, m := range modes {
				got, columns, err := p.engine.query(m, text)
				if err == nil {
					err = differ(got, want, columns)
				}
				if err != nil {
					t.Errorf("%s, %s: %.300v", m.name, text, err)
				}
			}
		}
	}
}

// MySQL lacks these. The values are DuckDB's, with NULL for its NaN.
func TestAggregatesThatMySQLLacks(t *testing.T) {
	e := &engine{random: rand.New(rand.NewPCG(1, 1))}
	e.exec(t, "CREATE TABLE s (g INT, x INT, y DOUBLE, n STRING)")
	e.exec(t, "INSERT INTO s VALUES (1,1,2.5,'a'), (1,2,4,'b'), (1,4,3.5,NULL), (4,3,1,'h')")
	e.exec(t, "INSERT INTO s VALUES (1,9,12,'d'), (1,NULL,20,'e'), (1,10,NULL,'f'), (2,5,1,'g'), (3,NULL,NULL,NULL), (4,3,2,'i')")
	var want [][]string
	for row := range strings.Lines(`11.125 14.833333333333334 0.951994173395242 4 2.4 20 a e 9 5 1 a+b+d+e+f
		0 \N \N 5 5 1 g g 5 1 2 g
		\N \N \N \N \N \N \N \N \N 0 3 \N
		0 0 \N 3 3 2 h i 3 1 4 h+i`) {
		want = append(want, strings.Fields(row))
	}
	for _, m := range modes {
		got, columns, err := e.query(m, `SELECT covar_pop(x, y), covar_samp(x, y), corr(x, y), median(x), percentile(x, 0.3),
			percentile_approx(y, 1, 2048), min_by(n, y), max_by(n, y), max_by(x, y), ndv(x), any_value(g), group_concat(n, '+')
			FROM s GROUP BY g ORDER BY g`)
		check(t, err)
		if err := differ(got, want, columns); err != nil {
			t.Errorf("%s: %v", m.name, err)
		}
	}
	rows, _, err := e.query(modes[0], `SELECT median(x) OVER w, percentile(x, 1) OVER w, group_concat(n ORDER BY y DESC) OVER w
		FROM s WINDOW w AS (PARTITION BY g) ORDER BY g LIMIT 1`)
	if err != nil || strings.Join(rows[0], " ") != "4 10 e,d,b,a,f" {
		t.Errorf("over a partition: %q, %v", rows, err)
	}
	for calls, code := range map[string]sqlerr.Code{
		"percentile(x, 1.5)": sqlerr.WrongArguments, "percentile(x, y)": sqlerr.WrongArguments, "percentile(x, NULL)": sqlerr.WrongArguments,
		"corr(x)": sqlerr.ArgumentCount, "group_concat()": sqlerr.ArgumentCount, "std(sum(x))": sqlerr.BadAggregateUse,
		"group_concat(n ORDER BY 2)": sqlerr.UnknownColumn, "group_concat(DISTINCT n ORDER BY x)": sqlerr.NotSupported,
		"group_concat(n ORDER BY max(x))": sqlerr.BadAggregateUse, "variance(y * 1e300)": sqlerr.Overflow,
		"group_concat(repeat(n, 3000000))": sqlerr.DataTooLong,
	} {
		if _, _, err := e.query(modes[0], "SELECT "+calls+" FROM s"); sqlerr.CodeOf(err) != code {
			t.Errorf("%s: got %v, want error %d", calls, err, code)
		}
	}
}

func TestAggregatesOfManyValues(t *testing.T) {
	const n = morsels * morselRows
	e := counted(t)
	for _, c := range []struct {
		call        string
		want, error float64
	}{
		{"var_pop(id + 1e12)", (n*n - 1) / 12.0, 1e-6}, // sums of squares would be 100% off
		{"median(id * 7 % 60000)", (n - 1) / 2.0, 0},
		{"ndv(id % 100)", 100, 0},
		{"ndv(id % 1000)", 1000, 0.03},
		{"approx_count_distinct(name)", n, 0.03},
	} {
		for _, m := range modes {
			rows, _, err := e.query(m, fmt.Sprintf("SELECT %s FROM t", c.call))
			check(t, err)
			if got, _ := strconv.ParseFloat(rows[0][0], 64); math.Abs(got-c.want) > c.error*c.want {
				t.Errorf("%s, %s: got %v, want %v", m.name, c.call, got, c.want)
			}
		}
	}
}
