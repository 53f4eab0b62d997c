package fe_test

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/be/rpc"
	"github.com/cistern-db/cistern/meta/member"
)

func TestViews(t *testing.T) {
	c := start(t, "main")
	s := c.connect("d")
	const definition = "CREATE VIEW `w` (`a` COMMENT \"first\", `b`) COMMENT \"it\" AS SELECT k + 1, v FROM v"
	s.run("INSERT INTO t VALUES (1, 'a'), (2, 'b')", "CREATE VIEW v AS SELECT * FROM t WHERE k > 1", definition,
		"CREATE VIEW IF NOT EXISTS v AS SELECT 1", "CREATE VIEW own AS SELECT column_name c FROM information_schema.columns WHERE table_name = 'own'")
	c.connect("").want("SELECT * FROM d.w", "3|b")
	s.want("SELECT * FROM own", "c")
	s.want("SHOW CREATE VIEW w", "w|"+definition+"|utf8mb4|utf8mb4_0900_bin")
	s.want("SHOW FULL TABLES", "own|VIEW;t|BASE TABLE;v|VIEW;w|VIEW")
	s.want("DESCRIBE w", "a|bigint|YES||NULL|;b|varchar(20)|YES||NULL|")
	s.want("SELECT view_definition FROM information_schema.views WHERE table_name = 'w'", "SELECT k + 1, v FROM v")
	s.fails("CREATE VIEW v AS SELECT 1", 1050, "exists")
	s.fails("CREATE TABLE v (a INT)", 1050, "exists")
	s.fails("CREATE OR REPLACE VIEW t AS SELECT 1", 1347, "not VIEW")
	s.fails("ALTER VIEW x AS SELECT 1", 1146, "d.x")
	s.fails("ALTER VIEW v AS SELECT * FROM v", 1462, "recursion")
	s.fails("CREATE VIEW x AS SELECT * FROM nope", 1146, "nope")
	s.fails("CREATE VIEW x AS SELECT k, k FROM t", 1060, "k")
	s.fails("CREATE VIEW x (a) AS SELECT * FROM t", 1353, "names")
	s.fails("CREATE VIEW x AS SELECT @a", 1351, "variable")
	s.fails("INSERT INTO v VALUES (1, 'a')", 1471, "is a view")
	if r := c.load("d/v", strings.NewReader("1\ta\n")); !strings.Contains(r["Message"], "is a view") {
		t.Errorf("a load into a view: %+v", r)
	}
	s.fails("DROP TABLE v", 1051, "DROP VIEW")
	s.fails("DROP VIEW t", 1347, "not VIEW")
	s.run("ALTER VIEW v AS SELECT * FROM t WHERE k = 1")
	s.want("SELECT * FROM w", "2|a")
	s.run("DROP VIEW v")
	s.fails("SELECT * FROM w", 1356, "w")
	s.want("SELECT count(*) FROM information_schema.columns WHERE table_name = 'w'", "0")
}

func TestTablesFromTables(t *testing.T) {
	c := start(t, "main")
	s := c.connect("d")
	s.run("INSERT INTO t VALUES (1, 'a'), (2, 'b')", "CREATE TABLE l LIKE t", "CREATE TABLE a (x, y, z) AS SELECT k * 2, v, NULL FROM t",
		"CREATE TABLE IF NOT EXISTS a SELECT 1", "CREATE TABLE e AS SELECT * FROM t WHERE k > 5")
	s.want("DESC l", must(s.text("DESC t")))
	s.want("SELECT x, y, z FROM a", "2|a|NULL;4|b|NULL")
	s.fails("CREATE TABLE a AS SELECT 1", 1050, "exists")
	s.fails("CREATE TABLE x AS SELECT k * 9223372036854775807 AS y FROM t", 1690, "")
	other := c.connect("d")
	c.wrap(func(string) hooked {
		return hooked{before: func(context.Context) error {
			other.run("CREATE TABLE raced (a INT)") // fails if the other statement has made anything
			return nil
		}}
	})
	s.fails("CREATE TABLE raced AS SELECT * FROM t", 1050, "exists")
	s.fails("DROP TABLE a, x, l, y", 1051, "'d.x,d.y'")
	s.want("SHOW TABLES", "a;e;l;raced;t")
	s.run("DROP TABLE IF EXISTS a, x, l", "DROP TABLE e, raced")
	s.want("SHOW TABLES", "t")
}

func TestInformationSchema(t *testing.T) {
	s := start(t, "main").connect("d")
	for name := range strings.SplitSeq(must(s.text("SHOW TABLES FROM information_schema")), ";") {
		s.run("SELECT * FROM information_schema." + name)
	}
	s.run("INSERT INTO t VALUES (1, 'utf8mb4')")
	s.want("SELECT k, maxlen FROM t JOIN information_schema.character_sets ON v = character_set_name", "1|4")
	s.want(`SELECT column_name, table_rows, constraint_name FROM information_schema.columns
		JOIN information_schema.partitions USING (table_schema, table_name)
		LEFT JOIN information_schema.key_column_usage USING (table_schema, table_name, column_name) ORDER BY 1`, "k|1|NULL;v|1|NULL")
	s.run("SHOW INDEX FROM t", "SHOW TRIGGERS LIKE 't'", "SHOW FUNCTION STATUS WHERE Db = 'd'")
	s.fails("SHOW KEYS FROM nope", 1146, "nope")
}

func TestExplain(t *testing.T) {
	c := start(t, "main")
	s := c.connect("d")
	s.run("INSERT INTO t VALUES (1, 'a'), (2, 'b'), (3, 'c')")
	has := func(query, words string) {
		t.Helper()
		if got, err := s.text(query); !strings.Contains(got, words) {
			t.Errorf("%s: %s, %v", query, got, err)
		}
	}
	has("DESC SELECT * FROM t", "d.t")
	has("EXPLAIN INSERT INTO t SELECT * FROM t", "d.t")
	has("EXPLAIN t", "k|int")
	has("EXPLAIN ANALYZE SELECT 1 UNION ALL SELECT 2", "actual 2 rows")
	has("EXPLAIN ANALYZE SELECT * FROM t WHERE k <> 2", "actual 2 rows")

	secret, port := make([]byte, 32), must(net.Listen("tcp", "127.0.0.1:0"))
	server := must(rpc.NewServer(c.nodes["127.0.0.1:9060"], "main", secret))
	go func() { _ = server.Serve(port) }()
	defer server.Close(0)
	pool := must(rpc.NewPool(secret))
	defer pool.Close()
	c.mu.Lock()
	c.nodes["127.0.0.1:9060"] = must(pool.Dial(member.Node{Addr: port.Addr().String(), Group: "main"}))
	c.mu.Unlock()
	has("EXPLAIN ANALYZE SELECT * FROM t WHERE k <> 2", "actual 2 rows")
	s.run("CREATE TABLE remote AS SELECT * FROM t")
	s.want("SELECT count(*) FROM remote", "3")
}

func TestRecursionDepthIsASetting(t *testing.T) {
	s := start(t, "main").connect("d")
	const query = "WITH RECURSIVE r (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 2000) SELECT count(*) FROM r"
	s.fails(query, 3636, "cte_max_recursion_depth")
	s.run("SET cte_max_recursion_depth = 5000")
	s.want(query, "2000")
}
