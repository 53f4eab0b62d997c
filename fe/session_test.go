package fe_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cistern-db/cistern/be/api"
)

func TestDefinitions(t *testing.T) {
	c := start(t)
	s := c.connect("")
	s.fails("CREATE DATABASE d", 1007, "'d'")
	s.run("CREATE DATABASE IF NOT EXISTS d")
	s.want("SHOW WARNINGS", "Note|1007|Can't create database 'd'; database exists")
	s.fails("DROP DATABASE nope", 1008, "nope")
	s.fails("CREATE TABLE u (k INT)", 1046, "No database")
	s.fails("SHOW TABLES", 1046, "No database")
	s.fails("CREATE TABLE IF NOT EXISTS nope.u (k INT)", 1049, "nope")
	s.fails("CREATE TABLE d.t (k INT)", 1050, "'t'")
	s.fails("DROP TABLE d.nope", 1051, "d.nope")
	s.fails("SELECT * FROM d.T", 1146, "d.T")
	s.want("SHOW ERRORS", "Error|1146|Table 'd.T' doesn't exist")
	s.want("SHOW WARNINGS", "Error|1146|Table 'd.T' doesn't exist")
	for _, write := range []string{
		"CREATE DATABASE INFORMATION_SCHEMA", "DROP DATABASE information_schema", "CREATE TABLE information_schema.x (k INT)",
		"DROP TABLE information_schema.TABLES", "INSERT INTO information_schema.SCHEMATA (SCHEMA_NAME) VALUES ('x')",
	} {
		s.fails(write, 1044, "Access denied")
	}
	s.run("DROP DATABASE IF EXISTS nope", "DROP TABLE IF EXISTS nope.t", "USE d", "DROP TABLE t", "DROP DATABASE d")
	s.want("SELECT database()", "NULL")
	s.want("SHOW DATABASES", "information_schema")

	var racers sync.WaitGroup
	for range 8 {
		s := c.connect("")
		racers.Go(func() {
			s.want("CREATE DATABASE IF NOT EXISTS r", "")
			s.want("CREATE TABLE IF NOT EXISTS r.t (k INT)", "")
		})
	}
	racers.Wait()
	s.want("SHOW FULL TABLES FROM r", "t|BASE TABLE")
}

func TestInsert(t *testing.T) {
	c := start(t, "main")
	s := c.connect("d")
	if n := must(must(s.ExecContext(t.Context(), "INSERT INTO t WITH LABEL a VALUES (1, 'a'), (2, NULL)")).RowsAffected()); n != 2 {
		t.Errorf("%d rows affected", n)
	}
	s.fails("INSERT INTO t WITH LABEL a VALUES (3, 'c')", 1105, "Label [a] has already been used")
	s.fails("INSERT INTO t WITH LABEL `a b` VALUES (3, 'c')", 1105, "bad label")
	s.fails("INSERT INTO t VALUES (3, 'c'), (NULL, 'd')", 1048, "k")
	s.want("SELECT * FROM t ORDER BY k", "1|a;2|NULL")

	c.wrap(func(string) hooked { return hooked{after: failWith(api.ErrOutcomeUnknown)} })
	s.fails("INSERT INTO t WITH LABEL b VALUES (3, 'c')", 1105, "same label")
}

func TestListings(t *testing.T) {
	s := start(t, "main").connect("d")
	s.run(`CREATE TABLE u (a BIGINT NOT NULL, b DECIMAL(10,2) DEFAULT "10.05" COMMENT "it's", c CHAR(10), d BOOLEAN, e STRING,
		f DATETIME(3) DEFAULT CURRENT_TIMESTAMP(3)) DUPLICATE KEY(a) COMMENT "mine"`, "INSERT INTO u (a) VALUES (1), (2), (3)")
	s.want("SHOW DATABASES", "d;information_schema")
	s.want("SHOW TABLES", "t;u")
	s.want("SHOW TABLES LIKE 'u%'", "u")
	s.want("SHOW TABLES WHERE Tables_in_d < 'u'", "t")
	s.want("SHOW TABLES FROM information_schema LIKE 'TABLE%'", "TABLES;TABLE_CONSTRAINTS;TABLE_PRIVILEGES")
	s.want("DESCRIBE u", "a|bigint|NO|MUL|NULL|;b|decimal(10,2)|YES||10.05|;c|char(10)|YES||NULL|;d|tinyint(1)|YES||NULL|;"+
		"e|text|YES||NULL|;f|datetime(3)|YES||CURRENT_TIMESTAMP(3)|DEFAULT_GENERATED")
	s.want("SHOW FULL COLUMNS FROM d.u LIKE 'b'", "b|decimal(10,2)|NULL|YES||10.05||select,insert|it's")
	s.fails("DESCRIBE nope", 1146, "nope")
	s.fails("SHOW TABLES FROM nope", 1049, "nope")
	if got := must(s.text("SHOW TABLE STATUS LIKE 'u'")); !strings.HasPrefix(got, "u|OLAP|NULL|NULL|3|") || !strings.HasSuffix(got, "|mine") {
		t.Errorf("status: %s", got)
	}

	s.want("SELECT schema_name FROM INFORMATION_SCHEMA.schemata WHERE SCHEMA_NAME = 'd'", "d")
	s.want("SELECT table_name, table_rows, data_length > 0 FROM information_schema.TABLES WHERE table_schema = database() ORDER BY 1 DESC", "u|3|1;t|0|0")
	s.want(`SELECT column_name, data_type, numeric_precision, numeric_scale, character_maximum_length FROM information_schema.columns
		WHERE table_name = 'u' AND ordinal_position <= 3`, "a|bigint|19|0|NULL;b|decimal|10|2|NULL;c|char|NULL|NULL|10")

	_, definition, _ := strings.Cut(must(s.text("SHOW CREATE TABLE u")), "|")
	_, database, _ := strings.Cut(must(s.text("SHOW CREATE DATABASE d")), "|")
	s.run("DROP DATABASE d", database, "USE d", definition)
	s.want("SHOW CREATE TABLE u", "u|"+definition)

	s.want("SHOW COLLATION WHERE Charset = 'utf8mb4' AND `Default` = 'Yes'", "utf8mb4_0900_bin|utf8mb4|309|Yes|Yes|1|NO PAD")
	s.want("SHOW COLLATION WHERE Id = 0", "")
	s.want("SHOW CHARSET LIKE 'utf8mb4'", "utf8mb4|UTF-8 Unicode|utf8mb4_0900_bin|4")
	s.want("SHOW ENGINES", "OLAP|DEFAULT|Parquet in object storage|YES|NO|NO")
	s.want("SHOW GLOBAL STATUS LIKE 'threads_connected'", "Threads_connected|2")
}

func TestComputeGroups(t *testing.T) {
	c := start(t)
	s := c.connect("d")
	s.want("SELECT current_compute_group()", "NULL")
	s.fails("SELECT * FROM t", 1105, "no compute group has a live node")

	leave := c.join("etl")
	s.want("SELECT count(*), current_compute_group() FROM t", "0|etl")
	c.join("bi")
	c.join("bi")
	s.want("SHOW COMPUTE GROUPS", "bi|FALSE||2|||;etl|TRUE||1|||")
	c.connect("").want("SHOW CLUSTERS", "bi|TRUE||2|||;etl|FALSE||1|||")
	backends := strings.Split(must(s.text("SHOW BACKENDS")), ";")
	if last := strings.Split(backends[len(backends)-1], "|"); len(backends) != 3 || len(last) != 28 ||
		last[3] != "9060" || last[9] != "true" || last[15] != "64 MiB" || !strings.Contains(last[19], `"compute_group_name":"etl"`) {
		t.Errorf("backends: %q", backends)
	}

	s.fails("USE information_schema@nope", 1105, "the live groups are: bi, etl")
	s.fails("USE nope@bi", 1049, "nope")
	s.want("SELECT database(), current_compute_group()", "d|etl")
	leave()
	s.fails("SELECT * FROM t", 1105, "'etl' is unknown or has no live node; the live groups are: bi")
	s.run("USE @bi")
	s.want("SELECT count(*), database() FROM t", "0|d")
}

func TestNodeChoice(t *testing.T) {
	c := start(t, "g", "g", "g")
	s := c.connect("d")
	var mu sync.Mutex
	var calls []string
	down := map[string]error{}
	c.wrap(func(addr string) hooked {
		return hooked{before: func(context.Context) error {
			mu.Lock()
			defer mu.Unlock()
			calls = append(calls, addr)
			return down[addr]
		}}
	})
	// took returns the calls so far, and then gives the first node called a fault.
	took := func(fault error) []string {
		mu.Lock()
		defer mu.Unlock()
		all := calls
		calls, down[all[0]] = nil, fault
		return all
	}

	homes := map[string]bool{}
	for i := range 12 {
		name := fmt.Sprint("t", i)
		s.run("CREATE TABLE "+name+" (k INT)", "INSERT INTO "+name+" VALUES (1)", "SELECT * FROM "+name)
		c.load("d/"+name, strings.NewReader("2\n"))
		got := took(nil)
		if homes[got[0]] = true; len(got) != 3 || got[1] != got[0] || got[2] != got[0] {
			t.Errorf("%s went to %q", name, got)
		}
	}
	if len(homes) < 2 {
		t.Errorf("all tables went to %v", homes)
	}

	s.run("SELECT * FROM t")
	took(api.ErrUnreachable)
	s.run("INSERT INTO t VALUES (1, 'a')")
	c.load("d/t", strings.NewReader("2\tb\n"))
	s.want("SELECT * FROM t ORDER BY k", "1|a;2|b")
	took(api.ErrOutcomeUnknown)
	s.fails("INSERT INTO t VALUES (3, 'c')", 1105, "may or may not")
	if got := took(nil); len(got) != 1 {
		t.Errorf("a write in doubt was repeated: %q", got)
	}
	c.wrap(func(string) hooked { return hooked{before: failWith(api.ErrUnreachable)} })
	s.fails("SELECT * FROM t", 1105, "no node of compute group 'g' answers")
}

func TestVariables(t *testing.T) {
	c := start(t, "main")
	s := c.connect("d?charset=utf8mb4&maxAllowedPacket=0")
	// What Connector/J asks on connect.
	s.want(`/* mysql-connector-j */SELECT @@session.auto_increment_increment AS auto_increment_increment, @@character_set_client,
		@@character_set_connection, @@character_set_results, @@character_set_server, @@collation_server, @@collation_connection,
		@@init_connect, @@interactive_timeout, @@license, @@lower_case_table_names, @@max_allowed_packet, @@net_write_timeout,
		@@performance_schema, @@system_time_zone, @@time_zone, @@transaction_isolation, @@wait_timeout, @@sql_mode LIKE '%STRICT_TRANS%'`,
		"1|utf8mb4|utf8mb4|utf8mb4|utf8mb4|utf8mb4_0900_bin|utf8mb4_0900_bin||28800||0|67108864|60|0|UTC|UTC|REPEATABLE-READ|28800|1")
	s.run("SET character_set_results = NULL", "SET autocommit=1", "SET NAMES utf8", "SET sql_mode = concat(@@sql_mode, ',STRICT_TRANS_TABLES')",
		"SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
		"/*!40014 SET @OLD=@@FOREIGN_KEY_CHECKS, FOREIGN_KEY_CHECKS=OFF */")
	s.want("SHOW VARIABLES LIKE 'foreign%'", "foreign_key_checks|OFF")
	s.want("SHOW GLOBAL VARIABLES LIKE 'foreign%'", "foreign_key_checks|ON")
	s.run("SET foreign_key_checks = @old, @b = 1.50, @c = 'x'")
	s.want("SELECT @@foreign_key_checks, @B * 2, @c, @unset", "1|3.00|x|NULL")

	for _, set := range []string{
		"NAMES latin1", "CHARACTER SET gbk", "NAMES utf8mb4 COLLATE latin1_bin", "collation_connection = utf8mb4_nope",
		"collation_connection = NULL", "sql_mode = 'ANSI_QUOTES'", "sql_mode = ANSI",
		"sql_mode = 'strict_trans_tables,no_backslash_escapes'", "sql_mode = 4", "time_zone = 'Mars/Base'", "time_zone = '+15:00'",
		"time_zone = NULL", "autocommit = 2", "autocommit = NULL", "sql_select_limit = -1", "div_precision_increment = 9",
		"wait_timeout = 'soon'", "wait_timeout = 0", "SESSION TRANSACTION ISOLATION LEVEL SERIALIZABLE", "@c = 'y', lc_time_names = 'fr_FR'",
	} {
		s.fails("SET "+set, 1231, "can't be set")
	}
	s.want("SELECT @c", "x")
	s.fails("SET GLOBAL wait_timeout = 5", 1235, "SET GLOBAL")
	s.fails("SET version = 'x'", 1238, "read only")
	s.fails("SET nope = 1", 1193, "nope")
	s.fails("SELECT @@innodb_buffer_pool_size", 1193, "innodb")
	s.run("SET sql_mode = ''")
	s.want("SELECT @@sql_mode = @@global.sql_mode", "1")

	s.run("INSERT INTO t (k) VALUES (1), (2), (3)", "SET sql_select_limit = 2")
	s.want("SELECT k FROM t ORDER BY k", "1;2")
	s.want("SELECT k FROM t ORDER BY k LIMIT 3", "1;2;3")
	s.run("SET sql_select_limit = DEFAULT")
	s.want("SELECT k, @@sql_select_limit FROM t WHERE k = 3", "3|18446744073709551615")

	for zone, offset := range map[string]time.Duration{"-00:30": -30 * time.Minute, "Asia/Tokyo": 9 * time.Hour, "SYSTEM": 0} {
		s.run("SET time_zone = '" + zone + "'")
		now := must(time.Parse(time.DateTime, must(s.text("SELECT now()"))))
		if time.Until(now.Add(-offset)).Abs() > time.Minute {
			t.Errorf("now() in %s is %v", zone, now)
		}
	}
}

func TestSettingsOfDriversWarnAndStay(t *testing.T) {
	s := start(t).connect("d?collation=utf8mb4_unicode_ci&charset=utf8mb4")
	for set, stays := range map[string]string{
		"NAMES utf8mb4 COLLATE utf8mb4_general_ci":           "utf8mb4_0900_bin",
		"NAMES utf8 COLLATE utf8_general_ci":                 "utf8mb4_0900_bin",
		"collation_connection = 'UTF8MB4_0900_AI_CI'":        "utf8mb4_0900_bin",
		"SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED": "REPEATABLE-READ",
		"tx_isolation = 'read-uncommitted'":                  "REPEATABLE-READ",
	} {
		s.run("SET " + set)
		if got := must(s.text("SHOW WARNINGS")); !strings.Contains(got, "stays "+stays) {
			t.Errorf("SET %s warns %q", set, got)
		}
		s.want("SELECT @@collation_connection, @@transaction_isolation, 'a' = 'A'", "utf8mb4_0900_bin|REPEATABLE-READ|0")
	}
}

func TestAccessModeOfOneTransaction(t *testing.T) {
	s := start(t, "main").connect("d")
	const insert = "INSERT INTO t (k) VALUES (1)"
	s.run("SET TRANSACTION READ ONLY", "BEGIN", "SELECT * FROM t")
	s.fails(insert, 1792, "READ ONLY")
	s.fails("SET TRANSACTION READ WRITE", 1568, "in progress")
	s.run("COMMIT", insert, "SET TRANSACTION READ ONLY")
	s.fails(insert, 1792, "READ ONLY")
	s.run("SELECT * FROM t", insert)

	s.run("SET SESSION TRANSACTION READ ONLY", "START TRANSACTION READ WRITE", insert, "COMMIT", "SET TRANSACTION READ WRITE", insert)
	s.fails(insert, 1792, "READ ONLY")
}

func TestHavingOnAGroupedCondition(t *testing.T) {
	s := start(t, "main").connect("d")
	s.run("INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, NULL)")
	s.want("SELECT k BETWEEN 1 AND 2 AS x, count(*) FROM t GROUP BY x HAVING x", "1|2")
	s.want("SELECT k > 1 AND v = 'b' AS x, count(*) FROM t GROUP BY 1 HAVING x", "1|1")
}

func TestColumnNamesFoldAlikeEverywhere(t *testing.T) {
	s := start(t, "main").connect("d")
	s.run("CREATE TABLE u (i INT, İ INT, οδός INT)", "INSERT INTO u (I, İ, ΟΔΌΣ) VALUES (1, 2, 3)")
	s.want("SELECT I, İ, ΟΔΌΣ FROM u", "1|2|3")
}

func TestReadOnlyTransactions(t *testing.T) {
	s := start(t, "main").connect("d")
	const insert = "INSERT INTO t (k) VALUES (1)"
	s.run("START TRANSACTION READ ONLY")
	s.fails(insert, 1792, "READ ONLY")
	s.run("COMMIT", "SET SESSION TRANSACTION READ ONLY")
	s.fails(insert, 1792, "READ ONLY")
	s.fails("DROP TABLE t", 1792, "READ ONLY")
	s.run("SET tx_read_only = 0", insert)
}
