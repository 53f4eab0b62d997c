package bind_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

func TestTypes(t *testing.T) {
	s := newSession(t)
	for e, want := range map[string]string{
		"127": "TINYINT", "-128": "TINYINT", "128": "SMALLINT", "32768": "INT", "2147483648": "BIGINT",
		"9223372036854775808": "BIGINT UNSIGNED", "18446744073709551616": "DECIMAL(20,0)", "1.50": "DECIMAL(3,2)", "1e3": "DOUBLE", "null": "NULL",
		strings.Repeat("9", 39): "DOUBLE", "true": "BOOLEAN", "'né'": "VARCHAR(2)",
		"a + a": "BIGINT", "a div 1.5": "BIGINT", "a % 2": "BIGINT", "-a": "BIGINT", "a / a": "DOUBLE",
		"m + 0.001": "DECIMAL(12,3)", "m * m": "DECIMAL(20,4)", "m / 0.5": "DECIMAL(15,6)", "-m": "DECIMAL(10,2)",
		"m * b * b": "DECIMAL(38,2)", "f + 1": "DOUBLE", "s + 1": "DOUBLE", "m + null": "DECIMAL(11,2)",
		"sum(a)": "DECIMAL(38,0)", "sum(m)": "DECIMAL(38,2)", "sum(f)": "DOUBLE", "min(f)": "FLOAT",
		"avg(a)": "DOUBLE", "avg(m)": "DECIMAL(14,6)", "count(s)": "BIGINT",
		"if(ok, a, b)": "BIGINT", "if(ok, a, m)": "DECIMAL(12,2)", "if(ok, f, 1)": "DOUBLE", "if(ok, d, ts)": "DATETIME(3)",
		"if(ok, s, 'a')": "VARCHAR(10)", "if(ok, s, 1)": "STRING", "if(ok, null, d)": "DATE",
		"d + interval 1 day": "DATE", "d + interval 1 hour": "DATETIME", "cast(a as decimal)": "DECIMAL(38,9)",
	} {
		if got := s.mustBind(t, "select "+e+" from t").Output()[0].Type.String(); got != want {
			t.Errorf("%s is %s, want %s", e, got, want)
		}
	}
}

func TestConversions(t *testing.T) {
	s := newSession(t)
	for e, want := range map[string]string{
		"d = '2024-01-02'":                 "eq(d 2024-01-02:DATE)",
		"d < '2024-01-02 00:00:00'":        "lt(d 2024-01-02:DATE)",
		"d < '2024-01-02 10:00:00'":        "lt(d::DATETIME 2024-01-02 10:00:00:DATETIME)",
		"ts < '2024-01-02 10:00:00.00005'": "lt(ts 2024-01-02 10:00:00.00005:DATETIME(5))",
		"ts < '2024-01-02T10:00:00Z'":      "lt(ts 2024-01-02 12:00:00:DATETIME)",
		"d = s":                            "eq(d::DATETIME s::DATETIME(6))",
		"'1.005' < m":                      "lt(1.005:DECIMAL(4,3) m)",
		"ok = 'true'":                      "eq(ok 1:BOOLEAN)",
		"f = 0.1":                          "eq(f 0.1:DECIMAL(1,1)::DOUBLE)",
		"s = 1":                            "eq(s::DOUBLE 1:TINYINT::DOUBLE)",
		"s = null":                         "eq(s NULL:VARCHAR(10))",
		"a in (1, '2', 1 + 2, b, 4e0)":     "or(in(a 1:TINYINT 2:TINYINT 3:BIGINT) in(a::DOUBLE 4:DOUBLE) eq(a b))",
		"now()":                            "2024-03-04 01:06:07:DATETIME",
		"current_timestamp(2)":             "2024-03-04 01:06:07.89:DATETIME(2)",
		"current_date":                     "2024-03-04:DATE",
		"utc_date()":                       "2024-03-03:DATE",
		"concat(database(), @@Session.X)":  "concat(db:STRING x:STRING)",
	} {
		if got := spellAll(s.mustBind(t, "select "+e+" from t").(*plan.Project).Exprs); got != want {
			t.Errorf("%s\n got %s\nwant %s", e, got, want)
		}
	}
}

func TestResultNames(t *testing.T) {
	var got []string
	for _, c := range newSession(t).mustBind(t, "select A, t.b, (s), a  +  1, 'x', null, 1 one, 2 as 'the two', Abs( a ) from t order by m").Output() {
		got = append(got, c.Name)
	}
	if want := []string{"A", "b", "s", "a  +  1", "x", "NULL", "one", "the two", "Abs( a )"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEqualAggregatesAreComputedOnce(t *testing.T) {
	node := newSession(t).mustBind(t, "select sum(m), avg(m), count(m), count(*), count(1) from stored having SUM(stored.m) > 0 order by avg(m)")
	for {
		if a, ok := node.(*plan.Aggregate); ok {
			if len(a.Calls) != 3 {
				t.Errorf("%d calls, want SUM(m), COUNT(m) and COUNT(*)", len(a.Calls))
			}
			return
		}
		node = plan.Inputs(node)[0]
	}
}

func TestInsert(t *testing.T) {
	const now = " 2024-03-04 01:06:07:DATETIME"
	s := newSession(t)
	for text, want := range map[string]string{
		"(k) value (1)": "1:TINYINT 10.05:DECIMAL(5,2) NULL:CHAR(3)" + now,
		"(c, K, n) values ('été', '-7', default)":  "-7:TINYINT 10.05:DECIMAL(5,2) été:CHAR(3)" + now,
		"values (1.5, 1.005, 007, '2024-01-02')":   "2:TINYINT 1.01:DECIMAL(5,2) 7:CHAR(3) 2024-01-02 00:00:00:DATETIME",
		"values (true, null, 1 + 1, now())":        "1:TINYINT NULL:DECIMAL(5,2) 2:CHAR(3)" + now,
		"with label l (c, k) select s, a from t":   "a::TINYINT 10.05:DECIMAL(5,2) s::CHAR(3)" + now,
		"(select a, null n, s, ts from db.stored)": "a::TINYINT NULL:DECIMAL(5,2) s::CHAR(3) ts::DATETIME",
	} {
		var got string
		switch node := s.mustBind(t, "insert into w "+text).(type) {
		case *plan.Values:
			got = spellAll(node.Rows[0])
		case *plan.Project:
			exprs := slices.Clone(node.Exprs)
			if values, ok := node.Input.(*plan.Values); ok && strings.Contains(text, "value") {
				for i, e := range exprs {
					if e.Op == plan.OpColumn {
						exprs[i] = values.Rows[0][plan.Position(values.Columns, e.Column)]
					}
				}
			}
			got = spellAll(exprs)
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

// nest wraps x in a pattern n times.
func nest(pattern string, n int) string {
	before, after, _ := strings.Cut(pattern, "X")
	return strings.Repeat(before, n) + "a" + strings.Repeat(after, n)
}

func TestErrors(t *testing.T) {
	s := newSession(t)
	check := func(text string, code sqlerr.Code, parts ...string) {
		t.Helper()
		_, err := s.bind(text)
		if err == nil || sqlerr.CodeOf(err) != code {
			t.Errorf("%.100s: got %d %v, want %d", text, sqlerr.CodeOf(err), err, code)
			return
		}
		for _, part := range parts {
			if !strings.Contains(err.Error(), part) {
				t.Errorf("%.100s: %q lacks %q", text, err, part)
			}
		}
	}
	check("select z from t", 1054, "'z' in 'field list'")
	check("select a z from t where z", 1054, "where clause")
	check("select t.a from t x", 1054, "'t.a'")
	check("select a from t order by 2", 1054, "'2' in 'order clause'")
	check("select a, b as a from t order by a", 1052)
	check("select x.* from t", 1051)
	check("select *", 1096)
	check("select * from nope", 1146)
	check("select a, count(*) from t", 1055, "'a'")
	check("select a from t group by a + 1", 1055)
	check("select a from t group by a having b > 1", 1055, "'b'")
	check("select a from t group by a order by b", 1055, "'b'")
	check("select sum(a) z from t group by z", 1056)
	check("select a from t where sum(a) > 1", 1111)
	check("select sum(max(a)) from t", 1111)
	check("select sum(a) z from t having max(z)", 1111)
	check("select distinct a from t order by b", 3065, "'b'")
	check("select * from (select 1 a, 2 A) x", 1060)
	check("select * from (select 1) x (a, b)", 1353)
	check("select d = '2024-02-30' from t", 1292, "2024-02-30")
	check("select a = 'one' from t", 1366, "'one'")
	check("select d + 1 from t", 1210, "INTERVAL")
	check("select d = a from t", 1210, "DATE with INT")
	check("select '\xff'", 1366, "UTF-8")
	check("select interval 1 day", 1064)
	check("select nope(1)", 1305)
	check("select if(1, 2)", 1582)
	check("select now(7)", 1210)
	check("select array_agg(a) from t", 1235, "ARRAY_AGG")
	check("show tables where z = 1", 1054)

	check("insert into w (k) values (1), (128)", 1264, "'k'", "row 2", "128")
	check("insert into w (k) values (100 + 28)", 1264, "'k'", "row 1")
	check("insert into w (k) values ('x')", 1366, "'k'", "row 1", "'x'")
	check("insert into w (k, c) values (1, 'four')", 1406, "'c'")
	check("insert into w (k, at) values (1, '2024-13-01')", 1292, "'at'")
	check("insert into w (k) values (null)", 1048, "'k'")
	check("insert into w (k) values (1 / 0)", 1048, "'k'")
	check("insert into w (n) values (1)", 1364, "'k'")
	check("insert into w values ()", 1364, "'k'")
	check("insert into w (k) values (1), (1, 2)", 1136, "row 2")
	check("insert into w select 1", 1136)
	check("insert into w (k, K) values (1, 1)", 1110)
	check("insert into w (z) values (1)", 1054)
	check("insert into t (a) values (1)", 1044)

	check("create table x (a int, A int)", 1060)
	check("create table x (a tinyint default '300')", 1067, "'a'")
	check("create table x (a int not null default null)", 1067)
	check("create table x (a int default current_timestamp)", 1067)
	check("create table x (a datetime(3) default current_timestamp(6))", 1067)
	check("create table x (a int default (1 + 1))", 1235)
	check("create table x (a int) duplicate key(b)", 1072)
	check("create table x (a int) duplicate key(a, a)", 1060)
	check("create table x (a int) distributed by hash(b)", 1072)
	check("create table x (a int, b int) duplicate key(b)", 1210, "first columns")
	check("create table x (a int, b int key) duplicate key(a)", 1210, "'b'")
	check("create table x (a double) duplicate key(a)", 1210, "DOUBLE")
	check(`create table x (a int) properties ("replicas" = "1")`, 1210, "replicas")
	check(`create table x (a int) properties ("binlog.enable" = "true")`, 1235, "binlog.enable")
	check("create table "+strings.Repeat("x", 65)+" (a int)", 1059)
	check("create table x (`a ` int)", 1166)
	check("create table x (a int comment '"+strings.Repeat("c", 2049)+"')", 1629)
	check("create database `a@b`", 1102)

	check("create table x (a int"+strings.Repeat(", a int", 4096)+")", 1117)
	check("select *"+strings.Repeat(", *", 512)+" from t", 1117)
	check("select "+nest("(X"+strings.Repeat("+a", 400)+")", 3)+" from t", 1436, "levels")
	for _, pattern := range []string{
		"(X between 1 and 2)", "nullif(X, 1)", "(X in (a, b))", "(X in (1, 1e0))",
		"case X when 1 then 1 when 2 then 2 end", "greatest(X, 1)",
	} {
		s.mustBind(t, "select "+nest(pattern, 6)+" from t")
		check("select "+nest(pattern, 60)+" from t", 1436, "grows")
	}
	check("select "+nest("nullif(X, 1)", 15)+" z from t having z"+strings.Repeat(" or z", 100), 1436, "grows")
	check("select greatest(a"+strings.Repeat(", a", 50_000)+") from t", 1436, "grows")
}

// Work that is quadratic in these would take minutes.
func TestLongStatements(t *testing.T) {
	const n = 100_000
	s := newSession(t)
	joined := func(format, separator string) string {
		parts := make([]string, n)
		for i := range parts {
			parts[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(parts, separator)
	}
	if rows := s.mustBind(t, "insert into stored (a, s, d) values "+joined("(%d, 'x', '2024-01-01')", ",")).(*plan.Project).Input.(*plan.Values).Rows; len(rows) != n || len(rows[0]) != 3 {
		t.Errorf("%d rows", len(rows))
	}
	for condition, args := range map[string]int{"a in (" + joined("%d", ",") + ")": n + 1, joined("a between 0 and %d", " or "): n} {
		e := s.mustBind(t, "select "+condition+" from t").(*plan.Project).Exprs[0]
		if len(e.Args) != args {
			t.Errorf("%.30s has %d operands, want %d", condition, len(e.Args), args)
		}
	}
	s.mustBind(t, "select a"+strings.Repeat(" + a", 990)+" from t")
}
