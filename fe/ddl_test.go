package fe_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/cistern-db/cistern/be/rotate"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/tests/servers"
)

// verdict is a statement's rows, or the number of its error.
func (c client) verdict(statement string) (string, error) {
	rows, err := c.text(statement)
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return fmt.Sprint("error ", e.Number), err
	}
	return rows, err
}

const (
	dumped = "CREATE TABLE `m` (`name` varchar(20) DEFAULT NULL COMMENT 'who', `id` int NOT NULL AUTO_INCREMENT, `n` smallint NOT NULL DEFAULT '7'," +
		"`twice` int GENERATED ALWAYS AS ((`n` * 2)) STORED, `at` datetime(3) NULL DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3)," +
		"PRIMARY KEY (`id`), KEY `by_name` (`name`, `n`)) ENGINE=InnoDB AUTO_INCREMENT=5 DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci"
	keysOfM = `SELECT constraint_name, column_name, ordinal_position FROM information_schema.key_column_usage WHERE table_name = 'm'
		SELECT constraint_name, constraint_type FROM information_schema.table_constraints WHERE table_name = 'm'
		SELECT index_name, non_unique, seq_in_index, column_name, nullable FROM information_schema.statistics WHERE table_name = 'm' ORDER BY 2, 1, 3
		DESCRIBE m`
)

// Each line of a script is a statement.
var ddlScripts = map[string]string{
	"definitions": dumped + "\n" + keysOfM + `
		CREATE TABLE e (a int primary key, b int primary key)
		CREATE TABLE e (a int null, primary key (a))
		CREATE TABLE e (a int, primary key (b))
		CREATE TABLE e (a int, primary key (a, a))
		CREATE TABLE e (primary key (a))
		CREATE TABLE e (a int, key i (a), key I (a))
		CREATE TABLE e (a int auto_increment primary key, b int auto_increment)
		CREATE TABLE e (a date auto_increment primary key)
		CREATE TABLE e (a int auto_increment default 1 primary key)
		CREATE TABLE e (a int on update current_timestamp)
		CREATE TABLE e (a datetime on update current_timestamp(3))
		CREATE TABLE e (a int, b int as (c), c int as (a))
		CREATE TABLE e (a int, b int as (z))
		CREATE TABLE e (a int, b int as (a) default 1)
		CREATE TABLE e (a int auto_increment primary key, b int as (a))
		CREATE TABLE e (a int primary key, b int) partition by list (b) (partition p values in (1))
		CREATE TABLE e (a int) partition by list (a) (partition p values in (1), partition q values in (1))
		CREATE TABLE e (a int) partition by list (a) (partition p values in (1), partition p values in (2))
		CREATE TABLE e (a int) partition by range (a) (partition p values in (1))
		CREATE TABLE e (a int) partition by range (a) (partition p values less than (2), partition q values less than (2))
		ALTER TABLE m DROP n
		ALTER TABLE m RENAME COLUMN n TO z
		ALTER TABLE m DROP nothing
		ALTER TABLE m DROP INDEX nothing
		ALTER TABLE m MODIFY nothing int
		ALTER TABLE m ADD z int AFTER nothing
		ALTER TABLE m ADD NAME int
		ALTER TABLE m RENAME COLUMN at TO name
		ALTER TABLE m MODIFY id int NULL
		ALTER TABLE m DROP PARTITION p
		ALTER TABLE nothing ADD a int
		/*!40000 ALTER TABLE m DISABLE KEYS */
		ALTER TABLE m DROP name, MODIFY id bigint AUTO_INCREMENT, ALTER n SET DEFAULT 9, ADD INDEX (at), ALGORITHM = COPY
		CREATE INDEX i ON m (twice)
		DROP INDEX at ON m
		` + keysOfM + `
		CREATE TABLE copy LIKE m
		DESCRIBE copy
		ALTER TABLE copy ADD s varchar(9), ADD e enum('a','A') COLLATE utf8mb4_0900_bin
		ALTER TABLE copy ALTER e SET DEFAULT 'A'
		INSERT INTO copy (n, s) VALUES (4, 'É')
		SELECT id, twice, e FROM copy WHERE s = 'e'
		INSERT INTO m (n) VALUES (2)
		SELECT id, twice FROM m`,
	"columns": `CREATE TABLE c (k int primary key, i tinyint, f float, d decimal(5,2), s varchar(2) not null, at datetime, e enum('b','a'))
		INSERT INTO c VALUES (1, -128, 0.5, -999.99, 'ab', '2024-01-02 03:04:05', 'a'), (2, NULL, NULL, NULL, '', NULL, NULL)
		SELECT * FROM c ORDER BY k
		ALTER TABLE c MODIFY k bigint, MODIFY i bigint, MODIFY f double, MODIFY d decimal(30,2), MODIFY s varchar(9), MODIFY at datetime(6), MODIFY e enum('b','a','c')
		INSERT INTO c VALUES (5000000000, 5000000000, 0.1, 123456789012345678901.23, NULL, '2024-01-02 03:04:05.678', 'c')
		INSERT INTO c (k) VALUES (1)
		SELECT * FROM c ORDER BY k
		SELECT k FROM c WHERE i < 0 AND f = 0.5 AND d < -999
		ALTER TABLE c DROP i, DROP COLUMN f, ADD i int DEFAULT 4 FIRST, ADD (x int NOT NULL, y varchar(3) NOT NULL, z enum('p','q') NOT NULL, j json NOT NULL, u date)
		ALTER TABLE c ADD w date NOT NULL
		ALTER TABLE c RENAME COLUMN x TO y, RENAME COLUMN y TO x, CHANGE s note text AFTER i, ALTER i SET DEFAULT 5
		INSERT INTO c (k, x, y, j) VALUES (3, 'new', 3, '1')
		SELECT * FROM c ORDER BY k
		SELECT k FROM c WHERE i = 4 AND u IS NULL ORDER BY k
		DESCRIBE c
		CREATE TABLE heap (a int, b int)
		INSERT INTO heap VALUES (1, 2)
		ALTER TABLE heap ADD c double FIRST, DROP a
		ALTER TABLE heap DROP b, DROP c
		SELECT * FROM heap`,
	"rewrites": `CREATE TABLE r (k int primary key, a int, b varchar(9), c int)
		INSERT INTO r VALUES (1, 300, '12', 1), (2, 5, 'x', NULL)
		ALTER TABLE r MODIFY a tinyint
		ALTER TABLE r MODIFY b int
		DELETE FROM r WHERE k = 2
		ALTER TABLE r MODIFY a varchar(5), CHANGE b n decimal(5,1), MODIFY c int NOT NULL, ADD e int DEFAULT 3
		INSERT INTO r VALUES (3, 'x', 1, NULL, 1)
		SELECT * FROM r
		DESCRIBE r`,
	"renames": `CREATE TABLE a (x int)
		CREATE TABLE b (y int)
		CREATE DATABASE /*!32312 IF NOT EXISTS*/ other /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */
		INSERT INTO a VALUES (1)
		RENAME TABLE a TO tmp, b TO a, tmp TO b
		RENAME TABLE a TO z, b TO z
		RENAME TABLE a TO z, nothing TO y
		RENAME TABLE a TO nowhere.a
		SELECT x FROM b
		ALTER TABLE b ADD n int DEFAULT 2, RENAME TO other.b
		ALTER TABLE a RENAME z
		SELECT * FROM other.b
		SELECT y FROM z
		SELECT * FROM b`,
	"partitions": `CREATE TABLE p (k int) PARTITION BY RANGE (k) (PARTITION p0 VALUES LESS THAN (0), PARTITION p1 VALUES LESS THAN (10))
		ALTER TABLE p ADD PARTITION (PARTITION p3 VALUES LESS THAN (5))
		ALTER TABLE p ADD PARTITION (PARTITION p2 VALUES LESS THAN MAXVALUE)
		INSERT INTO p VALUES (NULL), (-1), (0), (9), (10)
		SELECT k FROM p PARTITION (p0, p2) ORDER BY k
		SELECT partition_name, partition_ordinal_position, partition_method, partition_expression FROM information_schema.partitions WHERE table_name = 'p' ORDER BY 2
		ALTER TABLE p DROP PARTITION nothing`,
	"dropped partitions": `CREATE TABLE l (k int) PARTITION BY LIST (k) (PARTITION a VALUES IN (1, NULL), PARTITION b VALUES IN (2), PARTITION c VALUES IN (3), PARTITION d VALUES IN (4))
		INSERT INTO l VALUES (NULL), (1), (2), (3), (4)
		ALTER TABLE l DROP PARTITION a, B
		ALTER TABLE l TRUNCATE PARTITION c
		ALTER TABLE l ADD PARTITION (PARTITION a VALUES IN (1))
		SELECT k FROM l`,
}

func TestDefinitionsAgreeWithMySQL(t *testing.T) {
	c, peer := start(t, "main"), servers.MySQL(t)
	for name, script := range ddlScripts {
		t.Run(name, func(t *testing.T) {
			ours, theirs := client{t, c.connect("").Conn}, client{t, must(peer.Conn(t.Context()))}
			defer theirs.Close()
			for statement := range strings.Lines("DROP DATABASE IF EXISTS x\nCREATE DATABASE x\nUSE x\n" + script) {
				got, err := ours.verdict(statement)
				if want, theirErr := theirs.verdict(statement); got != want {
					t.Errorf("%s\n got %s (%v)\nwant %s (%v)", strings.TrimSpace(statement), got, err, want, theirErr)
				}
			}
		})
	}
}

func TestDorisDefinitions(t *testing.T) {
	s := start(t, "main").connect("d")
	s.run(`CREATE TABLE u (k INT, v INT) UNIQUE KEY(k) PROPERTIES ("function_column.sequence_type" = "int")`,
		"ALTER TABLE u ADD COLUMN c INT DEFAULT '1' COMMENT 'new'", "ALTER TABLE u RENAME COLUMN c n", "ALTER TABLE u MODIFY COLUMN v COMMENT 'old'",
		`ALTER TABLE u SET ("replication_num" = "1"), MODIFY COMMENT "users"`, "ALTER TABLE u ADD COLUMN IF NOT EXISTS n INT")
	s.want("DESCRIBE u", "k|int|YES|UNI|NULL|;v|int|YES||NULL|;n|int|YES||1|")
	s.want("SELECT column_comment FROM information_schema.columns WHERE table_name = 'u' ORDER BY ordinal_position", ";old;new")
	s.want("SELECT table_comment FROM information_schema.tables WHERE table_name = 'u'", "users")
	s.fails("ALTER TABLE u DROP COLUMN __DORIS_SEQUENCE_COL__", 1091, "DROP")
	s.fails("ALTER TABLE t DROP COLUMN k", 1210, "a key")
	s.run("CREATE TABLE a (k INT NOT NULL, n BIGINT SUM)", "ALTER TABLE a ADD COLUMN hi INT MAX")
	s.want("DESCRIBE a", "k|int|NO|PRI|NULL|;n|bigint|YES||NULL|SUM;hi|int|YES||NULL|MAX")
	s.run(`ALTER DATABASE d SET PROPERTIES ("history_retention_seconds" = "60")`, `ALTER DATABASE d SET PROPERTIES ("replication_num" = "1")`)
	s.want("SHOW CREATE DATABASE d", "d|CREATE DATABASE `d`\nPROPERTIES (\n  \"history_retention_seconds\" = \"60\",\n  \"replication_num\" = \"1\"\n)")
	s.run("CREATE DATABASE ci COLLATE utf8mb4_0900_ai_ci", `ALTER DATABASE ci SET PROPERTIES ("history_retention_seconds" = "0")`,
		"CREATE TABLE ci.t (s TEXT)", "INSERT INTO ci.t VALUES ('A')")
	s.want("SELECT s FROM ci.t WHERE s = 'a'", "A")
	s.fails(`ALTER DATABASE d SET PROPERTIES ("history_retention_seconds" = "-1")`, 1210, "whole number")
}

func TestReplaceTable(t *testing.T) {
	s := start(t, "main").connect("d")
	s.run("CREATE TABLE a AS SELECT 1 x", "CREATE TABLE b AS SELECT 2 y", "ALTER TABLE a REPLACE WITH TABLE b")
	s.want("SELECT a.y, b.x FROM a, b", "2|1")
	s.fails("ALTER TABLE a REPLACE WITH TABLE a PROPERTIES ('swap' = 'false')", 1066, "a")
	s.fails("ALTER TABLE a REPLACE WITH TABLE z PROPERTIES ('swap' = 'false')", 1146, "d.z")
	s.run("ALTER TABLE a REPLACE WITH TABLE b PROPERTIES ('swap' = 'false')")
	s.want("SHOW TABLES", "a;t")
	s.run("FLASHBACK TABLE a TO BEFORE DROP RENAME TO old")
	s.want("SELECT a.x, old.y FROM a, old", "1|2")
}

// partitions returns the name and the rows of each partition that SHOW PARTITIONS lists.
func (c client) partitions(rest string) string {
	var all []string
	for row := range strings.SplitSeq(must(c.text("SHOW PARTITIONS FROM "+rest)), ";") {
		cells := strings.Split(row, "|")
		all = append(all, cells[1]+":"+cells[len(cells)-1])
	}
	return strings.Join(all, " ")
}

func TestAltersBesideAutomaticPartitions(t *testing.T) {
	c := start(t, "main")
	s := c.connect("d")
	s.run("CREATE TABLE p (k INT) AUTO PARTITION BY LIST (k) ()")
	var group sync.WaitGroup
	for n := range 4 {
		own := c.connect("d")
		group.Go(func() {
			for i := range 5 {
				for _, statement := range []string{"INSERT INTO p (k) VALUES (%d)", "ALTER TABLE p ADD c%d INT DEFAULT 1"} {
					if _, err := own.text(fmt.Sprintf(statement, 5*n+i)); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	group.Wait()
	s.want("SELECT count(*), sum(table_rows) FROM information_schema.partitions WHERE table_name = 'p'", "20|20")
	s.want("SELECT count(*) FROM information_schema.columns WHERE table_name = 'p'", "21")
	s.want("SELECT sum(c0), sum(c19) FROM p", "20|20")
	if got := s.partitions("p WHERE PartitionName LIKE 'p_1' ORDER BY PartitionName DESC LIMIT 2"); got != "p91:1 p81:1" {
		t.Error(got)
	}
}

func TestPartitionsArePruned(t *testing.T) {
	s := start(t, "main").connect("d")
	s.run(`CREATE TABLE l (v INT, c VARCHAR(9)) PARTITION BY LIST (c) (PARTITION x VALUES IN ("a", "y"), PARTITION y VALUES IN ("b", "z", NULL))`,
		`INSERT INTO l VALUES (1, "a"), (2, "y"), (3, "b"), (4, "z"), (5, NULL)`,
		`CREATE TABLE r (v INT, d DATE NOT NULL) AUTO PARTITION BY RANGE (date_trunc(d, 'month')) ()`,
		`INSERT INTO r VALUES (1, "2026-01-01"), (2, "2026-02-28"), (3, "2026-01-31")`)
	for from, want := range map[string][2]string{ // the sum, and the chunks that are read
		"l WHERE c = 'b'": {"3", "2 of 2"}, "l WHERE c IS NULL": {"5", "2 of 2"}, "l WHERE c = 'm'": {"NULL", ""},
		"l WHERE c = 'b' OR v = 2": {"5", "4 of 4"}, "r WHERE d >= '2026-02-01'": {"2", "2 of 2"},
	} {
		s.want("SELECT sum(v) FROM "+from, want[0])
		_, after, _ := strings.Cut(must(s.text("EXPLAIN ANALYZE SELECT sum(v) FROM "+from)), "cache hits ")
		if got, _, _ := strings.Cut(after, ")"); got != want[1] {
			t.Errorf("%s read %q, want %q", from, got, want[1])
		}
	}
}

func TestPartitionsRotate(t *testing.T) {
	c := start(t, "main")
	s, year := c.connect("d"), time.Now().UTC().Year()
	want := func(first, last int) {
		t.Helper()
		var names []string
		for y := year + first; y <= year+last; y++ {
			names = append(names, fmt.Sprintf("p%d:0", y))
		}
		if got := s.partitions("p"); got != strings.Join(names, " ") {
			t.Errorf("got %s, want %s", got, names)
		}
	}
	s.run(`CREATE TABLE p (d DATE) PARTITION BY RANGE (d) () PROPERTIES ("dynamic_partition.time_unit" = "YEAR",
		"dynamic_partition.start" = "-3", "dynamic_partition.end" = "1", "dynamic_partition.create_history_partition" = "true")`)
	want(-3, 1)
	s.run(`ALTER TABLE p SET ("dynamic_partition.start" = "-2", "dynamic_partition.end" = "2", "dynamic_partition.create_history_partition" = "false")`)
	want(-2, 2)
	warehouse := must(meta.Open(t.Context(), c.etcd, c.bucket))
	defer warehouse.Close()
	for _, node := range c.nodes {
		check(t, rotate.Rotator{Warehouse: warehouse, Maintain: node.Maintain}.Round(t.Context(), time.Date(year+1, 6, 1, 0, 0, 0, 0, time.UTC)))
	}
	want(-1, 3)
}
