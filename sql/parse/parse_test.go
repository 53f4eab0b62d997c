package parse_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

func set(scope ast.VariableScope, name string, value ast.Expr) ast.Assignment {
	return ast.Assignment{Variable: &ast.Variable{Scope: scope, Name: name}, Value: value}
}

func text(s string) ast.Expr { return &ast.Literal{Kind: ast.String, Text: s} }

func TestStatements(t *testing.T) {
	check := func(want ast.Statement, spellings ...string) {
		t.Helper()
		for _, s := range spellings {
			if got, rest, err := parse.Statement(s); err != nil || rest != "" || !reflect.DeepEqual(got, want) {
				shown, _ := json.Marshal(got)
				t.Errorf("%s: got %s, rest %q, error %v", s, shown, rest, err)
			}
		}
	}
	check(&ast.Use{Database: "db"}, "use db", "USE `db`;", "use internal.db", "; use db # c", "/*!40101 use */ db /*+ hint */")
	check(&ast.Use{Group: "etl-1"}, "use @etl-1", "use `@etl-1`", "use @`etl-1`", "use @'etl-1'")
	check(&ast.Use{Database: "db", Group: "g"}, "use db@g", "use `db@g`", "use `db`@`g`", "use internal.db@g", "use db @g")
	check(&ast.CreateDatabase{Name: "d", IfNotExists: true}, "create schema if not exists d")
	check(&ast.CreateDatabase{Name: "d", IfNotExists: true, Collation: 309},
		"CREATE DATABASE /*!32312 IF NOT EXISTS*/ `d` /*!40100 DEFAULT CHARACTER SET utf8mb4 */")
	check(&ast.DropDatabase{Name: "d", IfExists: true, Force: true}, "drop database if exists d force")
	check(&ast.DropTable{Tables: []ast.TableName{{Database: "1d", Name: "order"}}}, "drop table 1d.order", "drop table internal.`1d`.`order`")
	check(&ast.DropTable{Tables: []ast.TableName{{Database: "d", Name: "1e5"}}}, "drop table d.1e5")
	check(&ast.Show{Listing: ast.ShowColumns, Describe: true, Database: "d", Table: "t"}, "desc d.t", "describe d . t")
	check(&ast.Show{Listing: ast.ShowColumns, Full: true, Database: "d", Table: "t", Like: new("a%")},
		"show full columns from t from d like 'a%'", "show full fields in d.t like 'a%'")
	check(&ast.Show{Listing: ast.ShowTables, Database: "d", Where: &ast.Column{Name: "x"}}, "show tables in d where x")
	check(&ast.Show{Listing: ast.ShowVariables, Global: true}, "show global variables")
	check(&ast.Show{Listing: ast.ShowTableStatus}, "show table status")
	check(&ast.Show{Listing: ast.ShowCharset}, "show charset", "show character set")
	check(&ast.Show{Listing: ast.ShowComputeGroups}, "show compute groups")
	check(&ast.Show{Listing: ast.ShowWarnings, Limit: &ast.Limit{Count: 1}}, "show warnings limit 1")
	check(&ast.ShowCreateTable{Table: ast.TableName{Name: "t"}}, "show create table t")
	check(&ast.Begin{}, "begin", "begin work", "start transaction")
	check(&ast.Begin{Access: ast.ReadWrite}, "start transaction read write")
	check(&ast.Set{Next: ast.ReadOnly}, "set transaction read only")
	check(&ast.Begin{Access: ast.ReadOnly}, "start transaction read only")
	check(&ast.Rollback{}, "rollback work")
	check(&ast.Set{Assignments: []ast.Assignment{set(ast.Session, "a", text("ON")), set(ast.Global, "b", nil), set(ast.User, "c", text("x"))}},
		"set A = ON, global b = default, @c := 'x'", "set @@local.a = 'ON', @@GLOBAL.b = default, @`C` = \"x\"")
	check(&ast.Set{Assignments: []ast.Assignment{
		set(ast.Session, "character_set_client", text("utf8")), set(ast.Session, "character_set_connection", text("utf8")),
		set(ast.Session, "character_set_results", text("utf8")), set(ast.Session, "collation_connection", text("utf8_bin")),
	}}, "set names UTF8 collate 'utf8_bin'")
	check(&ast.Set{Assignments: []ast.Assignment{
		set(ast.Session, "transaction_isolation", text("READ-COMMITTED")),
		set(ast.Session, "transaction_read_only", &ast.Literal{Kind: ast.Bool, Text: "1"}),
	}}, "set session transaction isolation level read committed, read only")
	check(&ast.Insert{Table: ast.TableName{Name: "t"}, Label: "l", Columns: []string{"value", "date"}, Rows: [][]ast.Expr{{nil, text("\x00\n\\_")}}},
		`insert into t with label l (value, date) value (default, '\0\n\_')`)
}

func TestSeveralStatements(t *testing.T) {
	_, rest, err := parse.Statement("select ';' -- ;\n;; select 'open")
	if err != nil || rest != " select 'open" {
		t.Errorf("rest %q, error %v", rest, err)
	}
	if _, rest, err = parse.Statement("select 1; /* c */ ; -- d"); err != nil || rest != "" {
		t.Errorf("rest %q, error %v", rest, err)
	}
}

func checkErrors(t *testing.T, code sqlerr.Code, cases map[string]string) {
	t.Helper()
	for s, want := range cases {
		if _, _, err := parse.Statement(s); sqlerr.CodeOf(err) != code || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %d %v, want %d with %q", s, sqlerr.CodeOf(err), err, code, want)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	checkErrors(t, sqlerr.Syntax, map[string]string{
		"select $$":                   "line 1, column 8, near '$$': expected an expression",
		"select 1,\n 'é', from t":     "line 2, column 7, near 'from t': expected an expression",
		"select (1":                   "at the end of the text: expected a comma or )",
		"select 'open":                "expected a closing '",
		"select 1 /* open":            "expected */",
		"select 1 /*! + 1":            "expected */",
		"selec 1":                     "near 'selec 1': expected a statement",
		"select 1 2":                  "expected the end of the statement",
		"select \xff":                 "expected UTF-8",
		"select ``":                   "expected an expression",
		"select 1 limit -1":           "expected a whole number",
		"select * from a left join b": "expected ON or USING",
		"create table t (key int)":    "KEY is reserved",
		"create table t (a integr)":   "near 'integr)': expected a type",
		"create table t":              "expected a list of columns",
		"insert into t values (1 2)":  "expected a comma or )",
		"use db@":                     "expected database, @group",
		`create table t (a int) properties (password = "secret")`: "near 'password = ...':",
		`create table t (a int) properties ("password" "secret")`: "near a string: expected =",
		`create table t (a int) comment "a" comment "b"`:          "two COMMENT clauses",
	})
	checkErrors(t, sqlerr.EmptyQuery, map[string]string{"": "empty", " ; -- c": "empty"})
	checkErrors(t, sqlerr.UnknownDatabase, map[string]string{"use hive.db": "catalog 'hive'", "select 1 from hive.d.t": "catalog 'hive'"})
	checkErrors(t, sqlerr.WrongArguments, map[string]string{
		"create table t (a decimal(39))": "from 1 to 38", "create table t (a decimal(5, 6))": "from 0 to 5",
		"create table t (a char(256))": "from 1 to 255", "select 'a' like 'b' escape 'cd'": "one character",
	})
}

func TestUnbuiltConstructsAreNamed(t *testing.T) {
	checkErrors(t, sqlerr.NotSupported, map[string]string{
		"select a collate utf8_czech_ci":            "utf8mb3_czech_ci",
		"select lag(a) ignore nulls over () from t": "IGNORE NULLS", "select 1 from t group by all": "GROUP BY ALL",
		"select sum(a) over (rows 1 preceding exclude ties) from t": "EXCLUDE",
		"select 1 from t into outfile 'f'":                          "INTO OUTFILE", "select 1 from t for update": "FOR UPDATE",
		"select 1 from numbers(1)":      "table function",
		"create table t (a int unique)": "UNIQUE", "create table t (a int, constraint c foreign key (a) references u (a))": "FOREIGN KEY",
		"create table t (a int, check (a > 0))": "CHECK", "create table t (a text, primary key (a(9)))": "prefix",
		"create table t (a int) partition by hash(a)": "PARTITION BY", "create table t (a int, b int bitmap_union)": "BITMAP_UNION",
		"select json_value(a, '$' error on empty)": "ON EMPTY",
		"create table t (a geometry)":              "GEOMETRY", "create table t (a double unsigned)": "UNSIGNED", "create table t (a array<int>)": "ARRAY",
		"create table t (a int) engine=Blackhole": "ENGINE=Blackhole", "create table t (a int) as select 1": "AS SELECT",
		"create table t (a text collate utf8mb4_turkish_ci)": "utf8mb4_turkish_ci", "create unique index i on t (a)": "CREATE UNIQUE INDEX",
		"update ignore t set a = 1": "UPDATE IGNORE", "select values(a) from t": "ON DUPLICATE KEY",
		"savepoint s": "SAVEPOINT", "delete t, u from t, u": "several tables", "alter table t add primary key (a)": "ADD PRIMARY KEY",
		"grant select (a) on t to u": "on columns", "show plugins": "SHOW PLUGINS", "set role r": "SET ROLE",
		"rollback to savepoint s": "SAVEPOINT",
	})
}

func TestNestingIsBounded(t *testing.T) {
	cases := map[string]string{"select 1" + strings.Repeat("+1", 2*ast.MaxDepth): "1000 levels"}
	for _, level := range []string{"(", "not ", "- ", "f(", "case when ", "1 between 1 and ", "interval ", "* from (select "} {
		cases["select "+strings.Repeat(level, 2*ast.MaxDepth)+"1"] = "1000 levels"
	}
	checkErrors(t, sqlerr.TooDeep, cases)
}
