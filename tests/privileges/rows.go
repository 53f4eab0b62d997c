package privileges

import "github.com/cistern-db/cistern/tests/harness"

// A row is a statement and all that it needs. The account is u, its database is d, and its group is g1.
type row struct {
	Text string
	// Each of needs is what follows GRANT, up to TO. The statement is refused if any one is missing.
	needs []string
	// seen says that any privilege would do, so none is held beside those in needs.
	seen bool
	// before is run by admin, and session by u once it has all of needs.
	before, session []string
}

func on(needs ...string) []string { return needs }

var (
	readT   = on("SELECT ON d.t")
	loadT   = on("LOAD ON d.t")
	changeT = on("SELECT ON d.t", "LOAD ON d.t")
	alterT  = on("ALTER ON d.t")
	seeT    = on("DROP ON d.t")
	node    = on("NODE ON *.*.*")
	manage  = on("GRANT_PRIV ON *.*.*")
	useG3   = on("USAGE_PRIV ON COMPUTE GROUP 'g3'")
)

func moving(from, to string) []string {
	return on("SELECT ON "+from, "ALTER ON "+from, "DROP ON "+from, "CREATE ON "+to, "LOAD ON "+to)
}

var fixture = []string{
	"CREATE DATABASE d", "CREATE DATABASE e",
	"CREATE TABLE d.t (k INT, v INT) UNIQUE KEY (k)", "INSERT INTO d.t VALUES (1, 1), (2, 2)",
	"CREATE TABLE d.s (k INT, v INT) UNIQUE KEY (k)", "INSERT INTO d.s VALUES (1, 5)",
	"CREATE TABLE d.p (k INT) PARTITION BY RANGE (k) (PARTITION a VALUES LESS THAN (1), PARTITION b VALUES LESS THAN (2))",
	"CREATE VIEW d.v AS SELECT k FROM d.t",
	"CREATE USER other IDENTIFIED BY 'x'", "CREATE ROLE r",
	`ALTER COMPUTE GROUP g3 SET ("restricted" = "true")`,
}

// Rows run in this order, and each finds what those before it have left.
var Rows = []row{
	{Text: "SELECT * FROM t", needs: readT},
	{Text: "SELECT count(*) FROM internal.d.t", needs: readT},
	{Text: "SELECT * FROM t WHERE false LIMIT 0", needs: readT},
	{Text: "SELECT (SELECT max(v) FROM t)", needs: readT},
	{Text: "SELECT 1 FROM s WHERE EXISTS (SELECT 1 FROM t WHERE t.k = s.k)", needs: on("SELECT ON d.s", "SELECT ON d.t")},
	{Text: "WITH s AS (SELECT * FROM t) SELECT * FROM s", needs: readT},
	{Text: "WITH t AS (SELECT 1) SELECT * FROM d.t", needs: readT},
	{Text: "SELECT k FROM s UNION SELECT k FROM (SELECT * FROM t) x", needs: on("SELECT ON d.s", "SELECT ON d.t")},
	{Text: "SELECT * FROM information_schema.tables, t", needs: readT},
	{Text: "SELECT * FROM t FOR VERSION AS OF 1", needs: readT},
	{Text: "SELECT * FROM changes('d.t', 0)", needs: readT},
	{Text: "SELECT * FROM v", needs: on("SELECT ON d.v")},
	{Text: "SET @a = (SELECT max(v) FROM t)", needs: readT},
	{Text: "SHOW VARIABLES WHERE (SELECT max(v) FROM t) = 0", needs: readT},
	{Text: "EXPLAIN SELECT * FROM t", needs: readT},
	{Text: "EXPLAIN ANALYZE SELECT * FROM t", needs: readT},
	{Text: "EXPLAIN SELECT * FROM v", needs: on("SELECT ON d.v", "SELECT ON d.t")},
	{Text: "EXPLAIN INSERT INTO t VALUES (1, 1)", needs: loadT},
	{Text: "EXPLAIN DELETE FROM t WHERE v = 1", needs: changeT},
	{Text: "PREPARE q FROM 'SELECT * FROM t'", needs: readT},
	{Text: "EXECUTE q", needs: readT, session: on("PREPARE q FROM 'SELECT * FROM t'")},
	{Text: "DEALLOCATE PREPARE q"},

	{Text: "INSERT INTO t VALUES (3, 3)", needs: loadT},
	{Text: "REPLACE INTO t VALUES (3, 4)", needs: loadT},
	{Text: "INSERT INTO t SELECT k + 10, v FROM t", needs: changeT},
	{Text: "INSERT INTO t VALUES (4, (SELECT max(v) FROM s))", needs: on("LOAD ON d.t", "SELECT ON d.s")},
	{Text: "INSERT INTO t VALUES (1, 1) ON DUPLICATE KEY UPDATE v = v + 1", needs: changeT},
	{Text: "UPDATE t SET v = v + 1 WHERE k = 1", needs: changeT},
	{Text: "UPDATE s a JOIN t s ON a.k = s.k SET s.v = a.v", needs: on("SELECT ON d.s", "SELECT ON d.t", "LOAD ON d.t")},
	{Text: "DELETE FROM t WHERE k IN (SELECT k + 10 FROM s)", needs: on("SELECT ON d.s", "SELECT ON d.t", "LOAD ON d.t")},
	{Text: "LOAD DATA LOCAL INFILE 'Reader::" + localFile + "' INTO TABLE t", needs: loadT},
	{Text: "TRUNCATE TABLE t", needs: loadT},
	{Text: "FLASHBACK TABLE t TO VERSION 2", needs: on("ALTER ON d.t", "LOAD ON d.t")},
	{Text: "INSERT OVERWRITE TABLE t VALUES (1, 7), (2, 8)", needs: loadT},
	{Text: "SHOW HISTORY FOR t", needs: readT},
	{Text: "ADMIN COMPACT TABLE t", needs: alterT},
	{Text: "ADMIN PURGE HISTORY FOR p", needs: on("DROP ON d.p")},

	{Text: "CREATE DATABASE n", needs: on("CREATE ON n.*")},
	{Text: `ALTER DATABASE n SET PROPERTIES ("history_retention_seconds" = "60")`, needs: on("ALTER ON n.*")},
	{Text: "DROP DATABASE n", needs: on("DROP ON n.*")},
	{Text: "CREATE TABLE a (k INT)", needs: on("CREATE ON d.a")},
	{Text: "CREATE TABLE b LIKE t", needs: on("CREATE ON d.b", "SELECT ON d.t")},
	{Text: "CREATE TABLE c AS SELECT * FROM t", needs: on("CREATE ON d.c", "LOAD ON d.c", "SELECT ON d.t")},
	{Text: "ALTER TABLE a ADD COLUMN x INT", needs: on("ALTER ON d.a")},
	{Text: "CREATE INDEX i ON a (x)", needs: on("ALTER ON d.a")},
	{Text: `ALTER TABLE t SET ("file_cache_pinned" = "true")`, needs: alterT},
	{Text: "ALTER TABLE p DROP PARTITION a", needs: on("ALTER ON d.p")},
	{Text: "RENAME TABLE a TO e.a", needs: moving("d.a", "e.a")},
	{Text: "ALTER TABLE e.a RENAME TO d.a", needs: moving("e.a", "d.a")},
	{Text: "ALTER TABLE b REPLACE WITH TABLE c", needs: append(moving("d.b", "d.c"), moving("d.c", "d.b")...)},
	{Text: `ALTER TABLE b REPLACE WITH TABLE c PROPERTIES ("swap" = "false")`, needs: append(moving("d.c", "d.b"), "ALTER ON d.b", "DROP ON d.b")},
	{Text: "DROP TABLE a, b", needs: on("DROP ON d.a", "DROP ON d.b")},
	{Text: "FLASHBACK TABLE a TO BEFORE DROP", needs: on("CREATE ON d.a", "LOAD ON d.a")},
	{Text: "FLASHBACK TABLE b TO BEFORE DROP RENAME TO f", needs: moving("d.b", "d.f")},
	{Text: "CREATE VIEW w AS SELECT * FROM t", needs: on("CREATE ON d.w", "SELECT ON d.t")},
	{Text: "CREATE OR REPLACE VIEW w AS SELECT k FROM t", needs: on("CREATE ON d.w", "DROP ON d.w", "SELECT ON d.t")},
	{Text: "ALTER VIEW w AS SELECT v FROM s", needs: on("ALTER ON d.w", "SELECT ON d.s")},
	{Text: "DROP VIEW w", needs: on("DROP ON d.w")},

	{Text: "USE d", needs: seeT, seen: true},
	{Text: "SHOW CREATE DATABASE d", needs: seeT, seen: true},
	{Text: "SHOW TABLES", needs: seeT, seen: true},
	{Text: "SHOW TABLE STATUS FROM d", needs: seeT, seen: true},
	{Text: "SHOW TRIGGERS", needs: seeT, seen: true},
	{Text: "DESCRIBE t", needs: seeT, seen: true},
	{Text: "DESCRIBE v", needs: on("DROP ON d.v"), seen: true},
	{Text: "SHOW INDEX FROM t", needs: seeT, seen: true},
	{Text: "SHOW CREATE TABLE t", needs: seeT, seen: true},
	{Text: "SHOW CREATE VIEW v", needs: on("SHOW_VIEW_PRIV ON d.v"), seen: true},
	{Text: "SHOW PARTITIONS FROM p", needs: on("LOAD ON d.p"), seen: true},
	{Text: "KILL QUERY " + adminThread, needs: on("ADMIN ON *.*.*")},

	{Text: "CREATE USER n IDENTIFIED BY 'x'", needs: manage},
	{Text: "ALTER USER n IDENTIFIED BY 'y' COMMENT 'c'", needs: manage},
	{Text: "SET PASSWORD FOR n = PASSWORD('z')", needs: manage},
	{Text: "SET PROPERTY FOR n 'default_compute_group' = 'g2'", needs: manage},
	{Text: "SHOW PROPERTY FOR n", needs: manage},
	{Text: "SHOW GRANTS FOR n", needs: manage},
	{Text: "SHOW ALL GRANTS", needs: manage},
	{Text: "SHOW ROLES", needs: manage},
	{Text: "FLUSH PRIVILEGES", needs: manage},
	{Text: "CREATE ROLE q", needs: manage},
	{Text: "GRANT SELECT ON d.t TO ROLE q", needs: on("GRANT_PRIV ON d.t", "SELECT ON d.t")},
	{Text: "GRANT q TO n", needs: on("GRANT_PRIV ON *.*.*", "SELECT ON d.t")},
	{Text: "SET PASSWORD FOR n = 'w'", needs: on("GRANT_PRIV ON *.*.*", "SELECT ON d.t")},
	{Text: "REVOKE q FROM n", needs: on("GRANT_PRIV ON *.*.*", "SELECT ON d.t")},
	{Text: "DROP ROLE q", needs: on("GRANT_PRIV ON *.*.*", "SELECT ON d.t")},
	{Text: "GRANT USAGE_PRIV ON COMPUTE GROUP 'g3' TO n", needs: append(on("GRANT_PRIV ON COMPUTE GROUP 'g3'"), useG3...)},
	{Text: "REVOKE ALL PRIVILEGES, GRANT OPTION FROM n", needs: append(on("GRANT_PRIV ON *.*.*"), useG3...)},
	{Text: "GRANT LOAD ON d.* TO n", needs: on("GRANT_PRIV ON d.*", "LOAD ON d.*")},
	{Text: "REVOKE LOAD ON d.* FROM n", needs: on("GRANT_PRIV ON d.*", "LOAD ON d.*")},
	{Text: "GRANT 'admin' TO n", needs: on("ADMIN ON *.*.*")},
	{Text: "DROP USER n", needs: on("ADMIN ON *.*.*")},

	{Text: "USE @g3", needs: useG3},
	{Text: "SELECT sum(v) FROM t", needs: append(on("SELECT ON d.t"), useG3...)},
	{Text: "INSERT INTO t VALUES (5, 5)", needs: append(on("LOAD ON d.t"), useG3...)},
	{Text: "USE @g1"},
	{Text: "SET PROPERTY 'default_compute_group' = 'g3'", needs: useG3},
	{Text: "SET PROPERTY 'default_compute_group' = ''"},
	{Text: "WARM UP COMPUTE GROUP g3 WITH TABLE t " + hourly, needs: append(on("SELECT ON d.t"), useG3...)},
	{Text: "CANCEL WARM UP JOB WHERE id = 1", needs: append(on("SELECT ON d.t"), useG3...)},
	{Text: "WARM UP COMPUTE GROUP g2 WITH COMPUTE GROUP g1", needs: on("ADMIN ON *.*.*")},
	{Text: "SHOW CACHE FOR g3", needs: useG3},
	{Text: "SHOW CACHE HOTSPOT '/g3/d.t'", needs: append(on("DROP ON d.t"), useG3...), seen: true},
	{Text: "SHOW BACKENDS", needs: node},
	{Text: "SHOW FRONTENDS", needs: node},
	{Text: "SHOW ZONES", needs: node},
	{Text: "CREATE COMPUTE GROUP n", needs: node},
	{Text: `ALTER COMPUTE GROUP n SET ("restricted" = "true")`, needs: node},
	{Text: "ALTER COMPUTE GROUP n SUSPEND", needs: node},
	{Text: "ALTER COMPUTE GROUP n RESUME", needs: on("ADMIN ON *.*.*")},
	{Text: "DROP COMPUTE GROUP n", needs: node},
	{Text: "ALTER SYSTEM FINALIZE UPGRADE", needs: node},
	{Text: "ALTER COMPUTE GROUP g3 SWITCH TO g2", needs: node},
	{Text: "ALTER COMPUTE GROUP g3 SWITCH BACK", needs: node},
	{Text: "ALTER SYSTEM FAILOVER ZONE 'b'", needs: node, before: on(`ALTER COMPUTE GROUP g3 SET ("standby" = "g2")`)},
	{Text: "ALTER SYSTEM RECOVER ZONE 'b'", needs: node},

	// These are about the session, the account itself or the server, or list only what the account may see.
	{Text: "SELECT current_user()"}, {Text: "BEGIN"}, {Text: "COMMIT"}, {Text: "ROLLBACK"}, {Text: "SET autocommit = 1"},
	{Text: "SHOW GRANTS"}, {Text: "SHOW PROPERTY"}, {Text: "SHOW PRIVILEGES"}, {Text: "SET PASSWORD = '" + harness.Password + "'"},
	{Text: "SHOW VARIABLES"}, {Text: "SHOW STATUS"}, {Text: "SHOW COLLATION"}, {Text: "SHOW CHARSET"}, {Text: "SHOW ENGINES"},
	{Text: "SHOW WARNINGS"}, {Text: "SHOW ERRORS"}, {Text: "SHOW PROCEDURE STATUS"},
	{Text: "SHOW DATABASES"}, {Text: "SHOW PROCESSLIST"}, {Text: "SHOW COMPUTE GROUPS"}, {Text: "SHOW CLUSTERS"}, {Text: "SHOW WARM UP JOB"},
	{Text: "SHOW CACHE"}, {Text: "SHOW CACHE HOTSPOT"},
}

const hourly = `PROPERTIES ("sync_mode" = "periodic", "sync_interval_sec" = "3600")`
