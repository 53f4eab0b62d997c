package bind_test

import (
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/define"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

func TestEveryClauseParsesBack(t *testing.T) {
	for _, text := range []string{
		`(k int, s int sum default "0", lo date min, hi text max, r json replace, n double replace_if_not_null)`,
		`(k int, j char(2), v bigint auto_increment(100), at datetime(3) on update now(3)) unique key(k, j) distributed by hash(j)
			properties ("function_column.sequence_col" = "AT")`,
		`(k int, v int) unique key(k) properties ("function_column.sequence_type" = "datetime")`,
		`(a int, b text, c int as (a /* twice */ * 2 -- so
			) stored not null, key (a), key date (a, b(9) desc) comment 'x', index i (b) using inverted properties ("parser" = "english"),
			constraint pk primary key (b, a) using btree) engine=InnoDB row_format=dynamic`,
		`(a int, b date) partition by range(a, b) (partition x values less than (1), partition y values [(2, "2020-01-01"), (2, maxvalue)),
			partition z values less than maxvalue)`,
		`(a varchar(9), b bool) auto partition by list(a, b) (partition x values in (("it's \"", true), (null, null)))`,
		`(a date not null) auto partition by range(date_trunc(a, 'MONTH')) () properties ("partition.retention_count" = "3")`,
		`(a int) /*!50500 partition by list columns(a) (partition p values in (1, -2, null) engine = InnoDB) */`,
	} {
		checkRoundTrip(t, "create table x "+text)
	}
}

func TestBadDefinitions(t *testing.T) {
	const day = `(d date) partition by range(d) () properties ("dynamic_partition.time_unit" = "DAY"`
	for text, words := range map[string]string{
		"(k double, v int) unique key(k)":                                     "cannot be a key",
		"(k json primary key)":                                                "cannot be a key",
		"(v int, k int) unique key(k)":                                        "first columns",
		"(k int, v int) unique key(k) distributed by hash(v)":                 "must be a key",
		"(k int, v int) aggregate key(k)":                                     "must be a key, or have SUM",
		"(k int, v int sum) unique key(k)":                                    "cannot have SUM",
		"(k int, v date sum)":                                                 "has no SUM",
		"(v int sum)":                                                         "first column",
		"(k int auto_increment, v int sum)":                                   "AUTO_INCREMENT",
		"(k tinyint auto_increment(128))":                                     "cannot hold",
		"(k int primary key) unique key(k)":                                   "another key clause",
		"(k int) unique key(k) duplicate key(k)":                              "another KEY clause",
		"(__doris_delete_sign__ int)":                                         "hidden columns",
		"(a int, b datetime as (now()))":                                      "clock",
		"(a int, b datetime as (from_unixtime(a)))":                           "time zone",
		"(a timestamp, b date as (date(a)))":                                  "time zone",
		"(a int, b text as (database()))":                                     "nothing but its row",
		"(a int, b double as (if(a, rand(), 0)))":                             "nothing but its row",
		"(a char(1) collate utf8mb4_0900_ai_ci) auto partition by list(a) ()": "compare bytes",
		"(a int, b int as (@x))":                                              "nothing but its row",
		"(a int, b int as ((select 1)))":                                      "subquery",
		"(a int, b int as (sum(a)))":                                          "group function",
		"(a int, b int as (row_number() over ()))":                            "window function",
		"(a int, b int as (b))":                                               "prior to it",
		"(a int, b int) unique key(a) partition by list(b) ()":                "must be a key",
		"(a double) partition by list(a) ()":                                  "partitions take",
		"(a varbinary(9)) auto partition by list(a) ()":                       "partitions take",

		`(a int) properties ("function_column.sequence_type" = "int")`:                           "Only a UNIQUE KEY",
		`(a int, b text) unique key(a) properties ("function_column.sequence_col" = "b")`:        "must be an integer",
		`(a int) unique key(a) properties ("function_column.sequence_col" = "b")`:                "no column",
		`(a int) properties ("history_retention_seconds" = "1")`:                                 "Unknown property",
		`(a int) properties ("partition.retention_count" = "1")`:                                 "AUTO PARTITION BY RANGE",
		`(a date) auto partition by range(date_trunc(a, 'day')) ()`:                              "NOT NULL",
		`(a date not null) auto partition by range(date_trunc(a, 'hour')) ()`:                    "for a DATETIME",
		`(a date not null) auto partition by range(a) ()`:                                        "date_trunc",
		`(a date) partition by range(year(a)) ()`:                                                "an expression",
		`(a int) partition by range(a) (partition p values less than ("x"))`:                     "does not suit",
		`(a int) partition by range(a) (partition p values less than (1, 2))`:                    "no more values",
		`(a int) partition by range(a) (partition p values [(2), (2)))`:                          "does not end",
		`(a int) partition by range(a) (from (0) to (2000000000) interval 1)`:                    "Too many partitions",
		`(a int) partition by range(a) (from (0) to (9) interval 1 day)`:                         "cannot be divided",
		`(a int) partition by range(a) (from (0) to (9) interval 5, from (8) to (9) interval 1)`: "overlap",

		day + `)`:                                "end is missing",
		day + `, "dynamic_partition.end" = "x")`: "whole number",
		day + `, "dynamic_partition.end" = "1", "dynamic_partition.ends" = "1")`:                        "Unknown property",
		day + `, "dynamic_partition.end" = "1", "dynamic_partition.start" = "0")`:                       "to -1",
		day + `, "dynamic_partition.end" = "1", "dynamic_partition.create_history_partition" = "true")`: "needs a start",
	} {
		if _, err := (session{}).bind("create table x " + text); err == nil || !strings.Contains(err.Error(), words) || sqlerr.CodeOf(err) == sqlerr.Unknown {
			t.Errorf("%s: got %v, want %q", text, err, words)
		}
	}
}

func TestGeneratedColumnsAreWrittenOut(t *testing.T) {
	schema := schemaOf(t, "create table x (b bigint as (a), a int, c text as (b), d date as (cast(c as date)))")
	_, values, err := bind.Generated(&schema)
	if got, want := spellAll(values), "a::BIGINT a a::BIGINT::STRING a::BIGINT::STRING::DATE"; err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func alter(schema *types.Schema, actions string) (*define.Altered, error) {
	stmt, _, err := parse.Statement("alter table x " + actions)
	if err != nil {
		return nil, err
	}
	return bind.AlterTable(session{}, schema, false, stmt.(*ast.AlterTable).Actions)
}

func TestWhichChangesRewrite(t *testing.T) {
	for change, want := range map[string]bool{
		"tinyint > bigint": false, "int unsigned > bigint": false, "int > int unsigned": true, "bigint > int": true,
		"float > double": false, "double > float": true, "int > double": true,
		"decimal(9,2) > decimal(20,2)": false, "decimal(9,2) > decimal(20,3)": true,
		"char(3) > varchar(4)": false, "varchar(4) > text": false, "varchar(4) > varchar(3)": true, "binary(2) > binary(3)": true,
		"datetime > datetime(6)": false, "datetime(6) > datetime": true, "date > datetime": true, "datetime > timestamp": true,
		"int not null > int": false, "int > int not null": true, "text > json": true,
		"bit(3) > bit(64)": false, "bit(3) > smallint": true, "year > int": true, "text > text collate utf8mb4_0900_ai_ci": true,
		"enum('a') > enum('a','b')": false, "enum('a') > enum('ab')": true, "set('a','b') > set('b','a')": true,
	} {
		from, to, _ := strings.Cut(change, " > ")
		schema := schemaOf(t, "create table x (k int primary key, v "+from+")")
		got, err := alter(&schema, "modify v "+to)
		if err != nil || got.Rewrite != want || (got.Schema.Columns[1].ID == 3) != want || (got.Schema.Columns[1].Former != nil) != want {
			t.Errorf("%s: %+v, %v", change, got, err)
		}
	}
}

func TestAlterFollowsColumns(t *testing.T) {
	const text = `create table x (k int, s int, a int, g int as (a + 1), v int, key i (v, s)) unique key(k)
		partition by list(k) () distributed by hash(k) properties ("function_column.sequence_col" = "s")`
	schema := schemaOf(t, text)
	for actions, words := range map[string]string{
		"drop k": "PARTITION BY", "modify k smallint": "only be widened", "drop s": "sequence", "modify s date": "sequence",
		"drop a": "generated", "rename column a b": "generated", "modify a text": "generated", "modify g int as (a)": "expression",
		"add z int first": "first columns", "add z int key": "key column", "add z date not null": "DEFAULT", "modify v int auto_increment": "AUTO_INCREMENT",
		`set ("function_column.sequence_col" = "v")`: "not supported", "add z int, drop partition p": "together",
	} {
		if _, err := alter(&schema, actions); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("%s: got %v, want %q", actions, err, words)
		}
	}
	got, err := alter(&schema, "change k id bigint, rename column s seq, drop a, drop g, modify v text, add a int")
	want := schemaOf(t, `create table x (id bigint, seq int, v text, a int, key i (v, seq)) unique key(id)
		partition by list(id) () distributed by hash(id) properties ("function_column.sequence_col" = "seq")`)
	if err != nil || bind.ShowCreate("x", &got.Schema) != bind.ShowCreate("x", &want) || got.Schema.Columns[3].ID != 6 || got.Schema.LastID != 7 {
		t.Errorf("got %+v, %v", got, err)
	}
	if same := schemaOf(t, text); bind.ShowCreate("x", &schema) != bind.ShowCreate("x", &same) {
		t.Error("the old schema was changed")
	}
}
