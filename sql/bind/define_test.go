package bind_test

import (
	"reflect"
	"testing"

	"github.com/cistern-db/cistern/sql/bind"
)

func TestShowCreate(t *testing.T) {
	schema := schemaOf(t, `CREATE TABLE test_table (k1 TINYINT, k2 DECIMAL(10, 2) DEFAULT "10.05",
		k3 CHAR(10) COMMENT "string column", k4 INT NOT NULL DEFAULT "1" COMMENT "int column")
		COMMENT "my first table" DISTRIBUTED BY HASH(K1) BUCKETS 16 PROPERTIES ("replication_num" = "1")`)
	const want = "CREATE TABLE `test_table` (\n" +
		"  `k1` tinyint NULL,\n" +
		"  `k2` decimal(10,2) NULL DEFAULT '10.05',\n" +
		"  `k3` char(10) NULL COMMENT 'string column',\n" +
		"  `k4` int NOT NULL DEFAULT '1' COMMENT 'int column'\n" +
		") ENGINE=OLAP\nDUPLICATE KEY(`k1`, `k2`, `k3`)\nCOMMENT \"my first table\"\n" +
		"DISTRIBUTED BY HASH(`k1`) BUCKETS 16\nPROPERTIES (\n  \"replication_num\" = \"1\"\n)"
	if got := bind.ShowCreate("test_table", &schema); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

var definitions = []string{
	"create table x (f float default 1.2345678, g double default -1e300, b bool default true, s text default '')",
	"create table x (`a``b` varchar default 'it''s \\\\ \"\\n\\0 \\%' comment '\\\\', `select` numeric) comment '\"'",
	"create table x (d datev2 default current_date, t datetimev2(3) default now(), u datetime default '2024-01-02') duplicate key(d)",
	"create table x (i int(11) key, n decimalv3(38,38) default -.5) engine = olap distributed by random buckets auto",
}

func checkRoundTrip(t *testing.T, text string) {
	t.Helper()
	schema := schemaOf(t, text)
	shown := bind.ShowCreate("x", &schema)
	schema.Inferred = schema.Inferred && schema.Key == nil // as in Doris, the key is shown as a clause
	if again := schemaOf(t, shown); !reflect.DeepEqual(schema, again) {
		t.Errorf("%s\nis shown as\n%s\nwhich gives\n%s", text, shown, bind.ShowCreate("x", &again))
	}
}

func TestShowCreateParsesBack(t *testing.T) {
	for _, text := range definitions {
		checkRoundTrip(t, text)
	}
}

func TestInferredKeys(t *testing.T) {
	for columns, want := range map[string]int{
		"a int":                                          1,
		"a int, b int, c int, d int":                     3,
		"a int, b varchar(5), c int":                     2,
		"a int, b double, c int":                         1,
		"a string, b int":                                0,
		"a decimal(38), b decimal(38), c bigint":         2,
		"a decimal(38), b decimal(38), c int, d boolean": 3,
	} {
		if got := len(schemaOf(t, "create table x ("+columns+")").Key); got != want {
			t.Errorf("%s: %d keys, want %d", columns, got, want)
		}
	}
}
