package privileges

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/cistern-db/cistern/sql/types"
)

// These conditions fail by their constants, but only once a row reaches them.
func TestViewsHideRowsFromBadConstants(t *testing.T) {
	c, admin := shop(t)
	admin.run("USE d", "CREATE TABLE pay (id INT, doc TEXT)", "INSERT INTO pay VALUES (1, 'open'), (2, 'private')", "INSERT INTO t VALUES (2)",
		"CREATE VIEW shown AS SELECT * FROM pay WHERE NOT EXISTS (SELECT 1 FROM t WHERE k = id)", "GRANT SELECT ON d.shown TO u")
	u := connect(t, c, "u", "d")
	long := fmt.Sprintf("repeat('ɐ', %d)", types.MaxTextBytes/2) // its capital is a byte longer
	for _, condition := range []string{
		"doc = 'private' AND doc REGEXP '('", "doc = 'private' AND regexp_like(doc, 'a', 'z')",
		"upper(CASE WHEN doc = 'private' THEN " + long + " ELSE '' END) = 'X'",
	} {
		u.want("SELECT count(*) FROM shown WHERE "+condition, "0")
		if admin.try("SELECT count(*) FROM pay WHERE "+condition) == nil {
			t.Errorf("%s does not fail on the hidden row", condition)
		}
	}
}

func TestABrokenViewKeepsItsQuery(t *testing.T) {
	c, admin := shop(t)
	admin.run("USE d", "CREATE TABLE pay (k INT, hush INT)", "CREATE VIEW hushed AS SELECT k FROM pay WHERE hush = 1",
		"CREATE VIEW shown AS SELECT k FROM hushed JOIN secret USING (k)", "GRANT SELECT ON d.shown TO u")
	u := connect(t, c, "u", "d")
	for _, broken := range [][2]string{{"DROP TABLE secret", "secret"}, {"ALTER TABLE pay DROP COLUMN hush", "hush"}} {
		admin.run(broken[0])
		admin.fails("SELECT * FROM shown", 1356, broken[1])
		for _, text := range on("SELECT * FROM shown", "DESCRIBE shown") {
			if message := u.fails(text, 1356, "d.shown"); strings.Contains(message, broken[1]) {
				t.Errorf("%s: %s", text, message)
			}
		}
	}
}

// A view that was moved to where its mover has GRANT would lend for ever, and to anyone.
func TestMovingAnothersViewNeedsGrant(t *testing.T) {
	c, admin := shop(t)
	admin.run("CREATE DATABASE own", "GRANT ALL, GRANT_PRIV ON own.* TO u", "CREATE VIEW d.shown AS SELECT k FROM d.secret",
		"GRANT ALL ON d.shown TO u", "GRANT ALL ON d.mine TO u")
	u := connect(t, c, "u", "d")
	for _, text := range on("RENAME TABLE shown TO own.w", "ALTER TABLE shown RENAME TO own.w", "RENAME TABLE shown TO mine, mine TO own.w") {
		u.fails(text, 1142, "GRANT command denied")
	}
	u.run("CREATE VIEW mine AS SELECT 1", "RENAME TABLE mine TO own.mine")
	admin.run("GRANT GRANT_PRIV ON d.shown TO u")
	u.run("RENAME TABLE shown TO own.w")
}

// The errors of a rewrite quote the rows.
func TestARewriteNeedsSelect(t *testing.T) {
	c, admin := shop(t)
	admin.run("USE d", "CREATE TABLE pay (doc TEXT)", "INSERT INTO pay VALUES ('private')", "GRANT ALTER ON d.pay TO u")
	u := connect(t, c, "u", "d")
	u.run("ALTER TABLE pay ADD COLUMN n INT")
	u.fails("ALTER TABLE pay MODIFY doc INT", 1142, "SELECT command denied")
	admin.run("GRANT SELECT ON d.pay TO u")
	u.fails("ALTER TABLE pay MODIFY doc INT", 1366, "private")
}

func TestALaterGrantDoesNotReachAnOldSnapshot(t *testing.T) {
	mysql.RegisterReaderHandler("old", func() io.Reader { return strings.NewReader("2\t2\tx\n") })
	c, admin := shop(t)
	admin.run("USE d", "CREATE TABLE pay (k INT PRIMARY KEY, n INT, doc TEXT)", "INSERT INTO pay VALUES (1, 1, 'private')",
		"CREATE VIEW w AS SELECT 'private'", "GRANT SELECT ON d.t TO u")
	u := connect(t, c, "u", "d")
	u.run("BEGIN", "SELECT * FROM t")
	admin.run("RENAME TABLE pay TO moved", "CREATE TABLE pay (z INT)", "ALTER VIEW w AS SELECT 1", "GRANT ALL ON d.* TO u")
	for _, text := range on("INSERT INTO pay VALUES (1, 1, '') ON DUPLICATE KEY UPDATE n = doc", "INSERT INTO pay (k) VALUES (1)",
		"EXPLAIN INSERT INTO pay (k) VALUES (1)", "LOAD DATA LOCAL INFILE 'Reader::old' INTO TABLE pay", "DELETE FROM pay") {
		u.fails(text, 1142, "denied")
	}
	u.want("SELECT count(*) FROM information_schema.columns WHERE table_schema = 'd' AND table_name IN ('pay', 'w')", "0")
	u.want("SELECT count(*) FROM information_schema.views", "0")
	u.want("SELECT * FROM secret", "42") // which has not moved
	u.run("DESCRIBE pay", "ROLLBACK", "INSERT INTO pay VALUES (1)")
}
