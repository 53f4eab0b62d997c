package privileges

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/go-mysql-org/go-mysql/client"

	"github.com/cistern-db/cistern/tests/harness"
)

const identified = " IDENTIFIED BY '" + harness.Password + "'"

// shop has the tables d.t and d.secret, and the accounts u and v with no privileges.
func shop(t *testing.T, groups ...string) (harness.Client, conn) {
	c := start(t, append(groups, "g1")...)
	admin := connect(t, c, "admin", "@g1")
	admin.addUser("u", "v")
	admin.run("CREATE DATABASE d", "CREATE TABLE d.t (k INT)", "CREATE TABLE d.secret (k INT)", "INSERT INTO d.secret VALUES (42)")
	return c, admin
}

func logsIn(c harness.Client, user, password string) bool {
	raw, err := client.Connect(c.MySQL, user, password, "")
	if err == nil {
		raw.Close()
	}
	return err == nil
}

func TestPasswords(t *testing.T) {
	c, admin := shop(t)
	admin.fails("CREATE USER n", 1819, "needs a password")
	admin.fails("CREATE USER n IDENTIFIED BY ''", 1819, "needs a password")
	admin.fails("SET PASSWORD = ''", 1819, "needs a password")
	admin.fails("CREATE USER n IDENTIFIED BY PASSWORD '*2470C0C06DEE42FD1618BB99005ADCA2EC9D1E19'", 1235, "hash")
	admin.fails("SET PASSWORD FOR u = '*2470C0C06DEE42FD1618BB99005ADCA2EC9D1E19'", 1235, "hash")
	admin.fails("CREATE USER n IDENTIFIED BY 'x' ACCOUNT LOCK", 1235, "ACCOUNT LOCK")
	admin.fails("CREATE USER 'a:b' IDENTIFIED BY 'x'", 1396, "name")
	admin.fails("CREATE USER '' IDENTIFIED BY 'x'", 1064, "name")
	admin.run("CREATE USER IF NOT EXISTS u IDENTIFIED BY 'ignored'")

	u, old := connect(t, c, "u", ""), harness.Password
	for i, form := range []string{
		"SET PASSWORD = PASSWORD('%s')", "SET PASSWORD FOR 'u'@'%%' = '%s'", "ALTER USER USER() IDENTIFIED BY '%s'",
		"ALTER USER u IDENTIFIED WITH mysql_native_password BY '%s'",
	} {
		password := fmt.Sprint("pä:ss ", i)
		if u.run(fmt.Sprintf(form, password)); !logsIn(c, "u", password) || logsIn(c, "u", old) {
			t.Errorf("%s did not change the password", form)
		}
		old = password
	}
	_, err := admin.ExecContext(t.Context(), "CREATE USER ? IDENTIFIED BY ?", "bound", "it's")
	if check(t, err); !logsIn(c, "bound", "it's") {
		t.Error("an account made with parameters cannot log in")
	}

	for _, text := range []string{
		"CREATE USER n IDENTIFIED BY hunter2", "CREATE USER n IDENTIFIED BY 'a'hunter2'", "CREATE USER n IDENTIFIED BY `hunter2`",
		"CREAT USER n IDENTIFIED BY hunter2", "CREATE USR n IDENTIFIED BY 'hunter2'", "CREATE USER n hunter2", "SET PASSWORD = hunter2",
		"SET PASSWORD = PASSWORD(hunter2)", "SETT PASSWORD = hunter2", "ALTER USER u IDENTIFIED BY 'hunter2", "CREATE USER u IDENTIFIED BY 'hunter2'",
		"GRANT SELECT ON d.* TO u IDENTIFIED BY hunter2", "PREPARE p FROM 'CREATE USER n IDENTIFIED BY hunter2'",
	} {
		if err := admin.try(text); err == nil || strings.Contains(err.Error()+admin.ask("SHOW ERRORS"), "unter") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestHosts(t *testing.T) {
	c, admin := shop(t)
	state := request{method: "GET", url: "http://" + c.HTTP + "/api/d/get_load_state?label=a"}
	for host, admitted := range map[string]bool{
		"%": true, "localhost": true, "127.0.0.1": true, "127.%": true, "127.0.0._": true, "127.0.0.0/8": true,
		"127.0.0.10": false, "10.%": false, "27.%": false, "10.0.0.0/8": false, "::1": false, "fe80:%": false,
	} {
		name := "'h'@'" + host + "'"
		admin.run("CREATE USER "+name+identified, "GRANT LOAD ON d.* TO "+name)
		status, reply := state.send(t, "h", harness.Password)
		if logsIn(c, "h", harness.Password) != admitted || status != http.StatusOK || strings.Contains(reply, "UNKNOWN") != admitted {
			t.Errorf("%s: admitted is not %v; %s", name, admitted, reply)
		}
		if admitted {
			connect(t, c, "h", "").want("SELECT current_user(), user()", "h@"+host+" h@127.0.0.1")
		}
		admin.run("DROP USER " + name)
	}
	for _, host := range []string{"db.example.com", "%.example.com", "10.0.0.0/255.0.0.0", "10.1"} {
		admin.fails("CREATE USER 'h'@'"+host+"'"+identified, 1235, "host must be")
	}
	admin.fails("CREATE USER IF NOT EXISTS u@localhost"+identified, 1396, "only one account")
	admin.fails("GRANT SELECT ON d.* TO 'u'@'10.%'", 1396, "there is 'u'@'%'")
}

func TestGrantsAndTheirListings(t *testing.T) {
	c, admin := shop(t)
	admin.run("CREATE ROLE r COMMENT 'readers'", "GRANT SELECT_PRIV ON internal.d.* TO ROLE 'r'", "CREATE USER n"+identified+" DEFAULT ROLE 'r' COMMENT 'new'",
		"USE d", "GRANT USAGE ON *.* TO n", "GRANT USAGE_PRIV ON CLUSTER '%' TO n", "GRANT ALTER ON * TO n", "GRANT INSERT ON TABLE t TO n WITH GRANT OPTION")
	admin.want("SHOW WARNINGS", "Warning 1105 INSERT stands for Load_priv, which is all of INSERT, UPDATE, DELETE")
	n := connect(t, c, "n", "d")
	n.want("SHOW GRANTS FOR CURRENT_USER()", "'n'@'%' new Yes r NULL NULL internal.d: Select_priv,Alter_priv internal.d.t: Grant_priv,Load_priv "+
		"NULL NULL %: Usage_priv NULL NULL NULL %: Usage_priv")
	nulls := func(n int) string { return strings.Repeat(" NULL", n) }
	admin.want("SHOW ROLES", "admin Built in 'admin'@'%' Admin_priv"+nulls(9)+"; r readers 'n'@'%' NULL NULL internal.d: Select_priv"+nulls(7))
	n.want("SELECT * FROM information_schema.user_privileges", "'n'@'%' def USAGE NO")
	n.want("SELECT table_schema, privilege_type FROM information_schema.schema_privileges", "d ALTER; d INDEX; d SELECT")
	admin.want("SELECT * FROM information_schema.table_privileges WHERE privilege_type = 'INSERT'", "'n'@'%' def d t INSERT YES")
	connect(t, c, "u", "").want("SELECT count(*) FROM information_schema.table_privileges", "0")

	admin.fails("REVOKE SELECT ON d.t FROM n", 1141, "no such grant")
	admin.fails("REVOKE SELECT ON d.* FROM n", 1141, "no such grant")
	admin.fails("GRANT ADMIN_PRIV ON d.* TO n", 1144, "ADMIN cannot be held on d.*")
	admin.fails("GRANT SELECT ON COMPUTE GROUP g1 TO n", 1144, "SELECT")
	admin.fails("GRANT SELECT (k) ON d.t TO n", 1235, "columns")
	admin.fails("GRANT SELECT ON `d%`.* TO n", 1235, "pattern")
	admin.fails("GRANT SELECT ON *.t TO n", 1064, "expected *")
	admin.fails("GRANT SUPER ON *.* TO n", 1235, "no privilege SUPER")
	admin.fails("GRANT SELECT ON d.* TO u, absent", 1396, "no account 'absent'")
	admin.fails("GRANT absent TO u", 3523, "no role")
	admin.fails("SET PROPERTY FOR n 'max_user_connections' = '1'", 1210, "Unknown property")
	admin.fails("SET PROPERTY FOR n 'default_compute_group' = 'absent'", 1210, "Unknown compute group")
	connect(t, c, "u", "").fails("SELECT * FROM d.t", 1142, "SELECT command denied to user 'u'@'%'")

	n.want("SELECT * FROM secret", "42")
	admin.run("DROP ROLE r", "CREATE ROLE r", "GRANT SELECT ON d.* TO ROLE r")
	n.fails("SELECT * FROM secret", 1142, "SELECT")
}

func TestConcurrentGrantsAreAllKept(t *testing.T) {
	c, admin := shop(t)
	var granters sync.WaitGroup
	for i := range 8 {
		one := connect(t, c, "admin", "")
		granters.Go(func() {
			if err := one.try(fmt.Sprintf("GRANT SELECT ON d.t%d TO u", i)); err != nil {
				t.Error(err)
			}
		})
	}
	granters.Wait()
	admin.want("SELECT count(*) FROM information_schema.table_privileges", "8")
}

func TestNobodyRisesAndAdminStays(t *testing.T) {
	c, admin := shop(t)
	admin.run("GRANT GRANT_PRIV ON *.* TO u", "GRANT 'admin' TO v")
	u, v := connect(t, c, "u", ""), connect(t, c, "v", "")
	for _, text := range []string{
		"GRANT SELECT ON d.* TO u", "GRANT 'admin' TO u", "CREATE USER n" + identified + " DEFAULT ROLE 'admin'", "SET PASSWORD FOR v = 'x'",
		"DROP USER v", "REVOKE 'admin' FROM v", "SET PROPERTY FOR v 'default_compute_group' = 'g1'", "GRANT USAGE_PRIV ON COMPUTE GROUP '*' TO u",
	} {
		u.fails(text, 1227, "Access denied")
	}
	v.fails("SET PASSWORD FOR admin = 'x'", 1227, "privileges that you lack")
	v.fails("GRANT NODE_PRIV ON *.*.* TO v", 1227, "NODE")
	v.run("CREATE USER n" + identified + " DEFAULT ROLE 'admin'")
	for _, text := range []string{
		"DROP USER admin", "DROP USER u, CURRENT_USER", "REVOKE 'admin' FROM admin", "REVOKE ALL, GRANT OPTION FROM admin",
		"DROP ROLE admin", "REVOKE ADMIN_PRIV ON *.*.* FROM ROLE 'admin'",
	} {
		admin.fails(text, 1396, "'admin'")
	}
	u.want("SELECT 1", "1")
}

func TestOnlyWhatIsGrantedIsSeen(t *testing.T) {
	c, admin := shop(t, "g3")
	admin.run("CREATE DATABASE vault", "CREATE TABLE vault.secret (k INT PRIMARY KEY)", "CREATE VIEW d.v AS SELECT k FROM d.secret",
		"GRANT LOAD ON d.t TO u", "GRANT SELECT ON d.v TO u", `ALTER COMPUTE GROUP g3 SET ("restricted" = "true")`,
		"SELECT * FROM d.secret", "WARM UP COMPUTE GROUP g1 WITH TABLE d.secret")
	u := connect(t, c, "u", "d")
	u.want("SHOW DATABASES", "d; information_schema")
	u.want("SHOW TABLES", "t; v")
	u.want("SELECT table_name, privileges FROM information_schema.columns WHERE table_schema = 'd'", "t insert; v select")
	u.want("SELECT user FROM information_schema.processlist", "u")
	u.fails("SHOW CREATE TABLE v", 1142, "SHOW_VIEW")
	listings := on("SHOW TABLE STATUS", "SHOW COMPUTE GROUPS", "SHOW CLUSTERS", "SHOW WARM UP JOB", "SHOW FULL PROCESSLIST", "SHOW CACHE", "SHOW CACHE HOTSPOT")
	for table := range strings.SplitSeq(u.ask("SHOW TABLES FROM information_schema"), "; ") {
		listings = append(listings, "SELECT * FROM information_schema."+table)
	}
	for _, listing := range listings {
		answer := u.ask(listing)
		for _, hidden := range []string{"secret", "vault", "g3", "'v'@"} {
			if strings.Contains(answer, hidden) {
				t.Errorf("%s shows %s: %.2000s", listing, hidden, answer)
			}
		}
	}

	for _, text := range []string{
		"SELECT * FROM d.%s", "SELECT * FROM vault.%s", "SELECT * FROM changes('d.%s', 0)", "DESCRIBE %s", "SHOW CREATE TABLE %s", "SHOW CREATE VIEW %s",
		"INSERT INTO %s VALUES (1)", "UPDATE %s SET k = 1", "DELETE FROM %s", "DROP TABLE IF EXISTS %s", "CREATE TABLE IF NOT EXISTS %s (k INT)",
		"SHOW HISTORY FOR %s", "SHOW PARTITIONS FROM %s", "RENAME TABLE t TO %s", "WARM UP COMPUTE GROUP g1 WITH TABLE %s",
	} {
		hidden, absent := u.fails(fmt.Sprintf(text, "secret"), 1142, "denied"), u.fails(fmt.Sprintf(text, "absent"), 1142, "denied")
		if strings.ReplaceAll(hidden, "secret", "absent") != absent {
			t.Errorf("%s: %s, but %s", text, hidden, absent)
		}
	}

	for header, value := range map[string]string{"columns": "x, k = (SELECT max(k) FROM d.secret)", "where": "k IN (SELECT k FROM d.secret)"} {
		load := request{"PUT", c.LoadURL("d", "t"), "42\n", map[string]string{header: value}}
		if _, reply := load.send(t, "u", harness.Password); !strings.Contains(reply, `"Fail"`) {
			t.Errorf("a load read a table in its %s: %s", header, reply)
		}
	}

	raw, err := client.Connect(c.MySQL, "u", harness.Password, "d")
	check(t, err)
	defer raw.Close()
	for target, code := range map[string]uint16{"vault": 1044, "absent": 1044, "d@g3": 1227} {
		if _, err := dial(t, c, "u", target); codeOf(err) != code {
			t.Errorf("logging in to %s: %v", target, err)
		}
		if err := raw.UseDB(target); err == nil || !strings.Contains(err.Error(), "denied") {
			t.Errorf("COM_INIT_DB of %s: %v", target, err)
		}
	}
	if fields, err := raw.FieldList("t", ""); err != nil || len(fields) != 1 {
		t.Errorf("COM_FIELD_LIST: %v, %v", fields, err)
	}
	if _, err := raw.FieldList("secret", ""); err == nil || !strings.Contains(err.Error(), "1142") {
		t.Errorf("COM_FIELD_LIST of a hidden table: %v", err)
	}
	for _, text := range []string{"SELECT * FROM secret WHERE k = ?", "INSERT INTO secret VALUES (?)", "UPDATE secret SET k = ?"} {
		if _, err := raw.Prepare(text); err == nil || !strings.Contains(err.Error(), "1142") {
			t.Errorf("preparing %s: %v", text, err)
		}
	}
}

func TestViewsLendOnlyWhatTheirDefinerCouldGrant(t *testing.T) {
	c, admin := shop(t)
	admin.run("CREATE DATABASE own", "GRANT ALL, GRANT_PRIV ON own.* TO u", "CREATE VIEW d.public AS SELECT k FROM d.secret", "GRANT SELECT ON d.public TO v")
	u, v := connect(t, c, "u", "own"), connect(t, c, "v", "")
	v.want("SELECT * FROM d.public", "42")
	v.fails("SELECT * FROM d.public, d.secret", 1142, "secret")
	v.fails("SELECT (SELECT k FROM d.secret) FROM d.public", 1142, "secret")
	u.fails("CREATE VIEW w AS SELECT * FROM d.secret", 1142, "secret")

	admin.run("GRANT SELECT ON d.secret TO u")
	u.run("CREATE VIEW w AS SELECT * FROM d.secret", "GRANT SELECT ON own.w TO v")
	u.want("SELECT * FROM w", "42")
	if text := v.fails("SELECT * FROM own.w", 1356, "definer"); strings.Contains(text, "secret") {
		t.Error(text)
	}
	admin.run("GRANT GRANT_PRIV ON d.secret TO u")
	v.want("SELECT * FROM own.w", "42")

	admin.run("CREATE VIEW d.over AS SELECT * FROM own.w", "GRANT SELECT ON d.over TO u", "REVOKE SELECT ON d.secret FROM u")
	v.fails("SELECT * FROM own.w", 1356, "definer")
	u.fails("SELECT * FROM w", 1356, "definer")
	u.fails("SELECT * FROM d.over", 1356, "own.w") // admin's rights do not reach into u's text

	admin.run("DROP USER u", "CREATE USER u"+identified+" DEFAULT ROLE 'admin'")
	v.fails("SELECT * FROM own.w", 1356, "definer")

	admin.run("GRANT ALTER ON d.public TO v")
	v.fails("ALTER VIEW d.public AS SELECT k + 1 FROM d.secret", 1142, "secret")
	admin.run("CREATE VIEW d.names AS SELECT table_name FROM information_schema.tables WHERE table_schema = 'd'", "GRANT SELECT ON d.names TO v")
	v.want("SELECT * FROM d.names", "names; public")
}

// An error that only a row outside the view could cause would tell of that row.
func TestViewsHideRowsFromErrors(t *testing.T) {
	c, admin := shop(t)
	admin.run("USE d", "CREATE TABLE pay (id INT, region VARCHAR(9), n BIGINT, doc TEXT)", "CREATE TABLE open (region VARCHAR(9))", "INSERT INTO open VALUES ('eu')",
		// So many that the planner would rather make the reader's join before the view's.
		"INSERT INTO open WITH RECURSIVE s AS (SELECT 1 AS i UNION ALL SELECT i + 1 FROM s WHERE i < 500) SELECT concat('f', i % 2) FROM s",
		"INSERT INTO pay VALUES (1, 'eu', 1, '{}'), (2, 'us', 4611686018427387904, 'private')", "GRANT SELECT ON d.shown TO u")
	u := connect(t, c, "u", "d")
	for _, view := range []string{
		"WHERE region = 'eu'", "WHERE region REGEXP '^e'", "WHERE id * 4611686018427387 < 5000000000000000", "WHERE region IN (SELECT * FROM open)", "JOIN open USING (region)",
		"WHERE NOT EXISTS (SELECT 1 FROM open WHERE open.region < pay.region)", "GROUP BY id, n, doc HAVING max(region) = 'eu'",
		"ORDER BY id LIMIT 1", "QUALIFY row_number() OVER (ORDER BY id) = 1",
	} {
		admin.run("CREATE OR REPLACE VIEW shown AS SELECT id, n, doc FROM pay " + view)
		for _, query := range []string{
			"SELECT id FROM shown WHERE n * 4 > 0", "SELECT id FROM shown WHERE json_extract(doc, '$') IS NOT NULL", "SELECT sum(n * 4) DIV 4 FROM shown",
			"SELECT a.id FROM shown a JOIN shown b ON a.n * 4 = b.n * 4", "SELECT id FROM shown WHERE 4 IN (SELECT n * 4 FROM shown)",
			"SELECT id FROM shown a WHERE EXISTS (SELECT 1 FROM shown b WHERE b.id = a.id AND b.n * 4 > 0)",
			"SELECT id FROM shown JOIN (SELECT 4 AS x UNION SELECT 5) o ON n * 4 = x", "SELECT id FROM shown JOIN (SELECT 4 AS x UNION SELECT 5) o ON n * x < 5",
			"SELECT 1 FROM (SELECT 4 AS x UNION SELECT 5) o WHERE EXISTS (SELECT 1 FROM shown WHERE n * x < 5)",
			"SELECT id FROM (SELECT 4 AS x UNION SELECT 5) o, LATERAL (SELECT id, n * x AS m FROM shown LIMIT 5) s WHERE m = 4",
			"SELECT id FROM shown WHERE id = 1 OR json_length(doc) = 0 ORDER BY n * 4",
		} {
			if got, err := harness.Answer(t.Context(), u, query); got != "1" || err != nil {
				t.Errorf("%s, of a view with %s: %q, %v", query, view, got, err)
			}
		}
	}
}

func TestOpenConnectionsAndTransactions(t *testing.T) {
	c, admin := shop(t, "g2")
	admin.run("GRANT SELECT, LOAD ON d.t TO u", "GRANT SELECT ON d.secret TO u")
	u := connect(t, c, "u", "d@g2")
	u.run("BEGIN", "SELECT * FROM secret", "INSERT INTO t VALUES (1)")
	admin.run("REVOKE SELECT ON d.secret FROM u")
	u.fails("SELECT * FROM secret", 1142, "SELECT")
	u.want("SELECT count(*) FROM information_schema.tables WHERE table_name = 'secret'", "0")
	admin.run("REVOKE LOAD ON d.t FROM u")
	u.fails("INSERT INTO t VALUES (2)", 1142, "LOAD")
	u.fails("COMMIT", 1142, "rolled back")

	admin.run("GRANT LOAD ON d.t TO u")
	u.run("BEGIN", "INSERT INTO t VALUES (3)")
	admin.run(`ALTER COMPUTE GROUP g2 SET ("restricted" = "true")`)
	u.fails("SELECT * FROM t", 1227, "USAGE denied")
	u.fails("COMMIT", 1227, "USAGE denied")
	u.fails("SELECT * FROM t", 1227, "USAGE denied")

	u.run("USE @g1", "BEGIN", "SELECT * FROM t")
	admin.run("RENAME TABLE d.secret TO d.moved", "CREATE TABLE d.secret (k INT)", "GRANT SELECT ON d.secret TO u")
	u.fails("SELECT * FROM secret", 1142, "SELECT") // its snapshot has the old table under that name
	u.run("INSERT INTO t VALUES (4)")

	id := u.ask("SELECT connection_id()")
	admin.run("DROP USER u")
	u.fails("SELECT 1", 1045, "dropped")
	admin.run("CREATE USER u"+identified, "GRANT ALL ON d.* TO u")
	u.fails("COMMIT", 1045, "dropped")
	u.fails("SELECT * FROM t", 1045, "dropped")
	again := connect(t, c, "u", "d@g1")
	again.want("SELECT count(*) FROM t", "0")
	again.want("SELECT count(*) FROM information_schema.processlist", "1")
	again.fails("KILL "+id, 1095, "not owner")
}

func TestUsageFollowsADetour(t *testing.T) {
	c, admin := shop(t, "g2", "g3")
	admin.run(`ALTER COMPUTE GROUP g2 SET ("restricted" = "true")`, `ALTER COMPUTE GROUP g3 SET ("restricted" = "true")`,
		"GRANT SELECT ON d.* TO u, v", "GRANT USAGE_PRIV ON COMPUTE GROUP g2 TO u", "SET PROPERTY FOR u 'default_compute_group' = 'g2'")
	u, v := connect(t, c, "u", "d"), connect(t, c, "v", "d")
	u.fails("USE @g3", 1227, "USAGE denied")
	admin.run("ALTER COMPUTE GROUP g2 SWITCH TO g3")
	u.want("SELECT k, current_compute_group() FROM secret", "42 g3")
	v.fails("USE @g2", 1227, "USAGE denied")
	v.fails("USE @g3", 1227, "USAGE denied")
	u.run("USE @g3")
	admin.run("ALTER COMPUTE GROUP g2 SWITCH BACK")
	u.fails("SELECT * FROM secret", 1227, "USAGE denied")

	admin.run("CREATE COMPUTE GROUP n", "GRANT USAGE_PRIV ON COMPUTE GROUP n TO v", "SET PROPERTY FOR v 'default_compute_group' = 'n'",
		"DROP COMPUTE GROUP n", `CREATE COMPUTE GROUP n PROPERTIES ("restricted" = "true")`)
	v.fails("USE @n", 1227, "USAGE denied")
	v.want("SHOW PROPERTY LIKE '%group'", "default_compute_group ")
}
