// Package privileges tries every statement and endpoint with and without what it needs.
//
// Its trials take an empty warehouse that has the groups g1 and g2 in zone a, and g3 in zone b.
package privileges

import (
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/cistern-db/cistern/tests/harness"
)

const (
	localFile = "privileges"
	// adminThread stands for the id of admin's connection.
	adminThread = "4000000000"
)

// conn is one connection.
type conn struct {
	*sql.Conn
	t *testing.T
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func dial(t *testing.T, c harness.Client, user, use string) (conn, error) {
	c.User = user
	db, err := c.DB(use)
	check(t, err)
	t.Cleanup(func() { db.Close() })
	one, err := db.Conn(t.Context())
	if err == nil {
		t.Cleanup(func() { one.Close() })
	}
	return conn{one, t}, err
}

func connect(t *testing.T, c harness.Client, user, use string) conn {
	t.Helper()
	one, err := dial(t, c, user, use)
	check(t, err)
	return one
}

func (c conn) try(text string) error {
	_, err := c.ExecContext(c.t.Context(), text)
	return err
}

func (c conn) run(texts ...string) {
	c.t.Helper()
	for _, text := range texts {
		if err := c.try(text); err != nil {
			c.t.Fatalf("%s: %v", text, err)
		}
	}
}

func (c conn) ask(query string) string {
	c.t.Helper()
	answer, err := harness.Answer(c.t.Context(), c, query)
	if err != nil {
		c.t.Fatalf("%s: %v", query, err)
	}
	return answer
}

func (c conn) want(query, want string) {
	c.t.Helper()
	if got := c.ask(query); got != want {
		c.t.Errorf("%s:\n got %q\nwant %q", query, got, want)
	}
}

func (c conn) addUser(names ...string) {
	c.t.Helper()
	for _, name := range names {
		c.run(fmt.Sprintf("CREATE USER '%s' IDENTIFIED BY '%s'", name, harness.Password))
	}
}

func codeOf(err error) uint16 {
	if e, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return e.Number
	}
	return 0
}

func isRefusal(err error) bool {
	return slices.Contains([]uint16{1044, 1095, 1142, 1227, 1345}, codeOf(err)) ||
		err != nil && strings.Contains(err.Error(), "Unknown warm-up job") // which is hidden
}

// everything describes the warehouse, apart from u's grants and from what changes by itself.
func (c conn) everything() string {
	c.t.Helper()
	var all []string
	for _, query := range []string{
		`SELECT concat_ws(' ', table_schema, table_name, table_rows) FROM information_schema.tables
		UNION ALL SELECT concat_ws(' ', table_name, column_name, column_key) FROM information_schema.columns WHERE table_schema IN ('d', 'e')
		UNION ALL SELECT concat_ws(' ', table_name, partition_name) FROM information_schema.partitions
		UNION ALL SELECT view_definition FROM information_schema.views
		UNION ALL SELECT schema_name FROM information_schema.schemata
		UNION ALL SELECT concat_ws(' ', k, v) FROM d.t ORDER BY 1`,
		"SHOW CREATE TABLE d.t", "SHOW ROLES", "SHOW COMPUTE GROUPS", "SHOW PROPERTY FOR u",
	} {
		all = append(all, c.ask(query))
	}
	for _, listing := range []struct {
		query   string
		columns int
	}{{"SHOW ALL GRANTS", 15}, {"SHOW WARM UP JOB", 1}} {
		_, rows, err := harness.Ask(c.t.Context(), c, listing.query)
		check(c.t, err)
		for _, row := range rows {
			if row[0] != "'u'@'%'" {
				all = append(all, strings.Join(row[:listing.columns], " "))
			}
		}
	}
	return strings.Join(all, "\n")
}

// Statements tries the Rows on one connection, which stays open while its account gains and loses privileges.
func Statements(t *testing.T, c harness.Client) {
	mysql.RegisterReaderHandler(localFile, func() io.Reader { return strings.NewReader("6\t6\n") })
	admin := connect(t, c, "admin", "@g1")
	admin.run(fixture...)
	admin.addUser("u")
	admin.run("GRANT SELECT ON d.t TO u")
	user := connect(t, c, "u", "d@g1")
	for _, r := range Rows {
		r.Text = strings.Replace(r.Text, adminThread, admin.ask("SELECT connection_id()"), 1)
		r.try(admin, user)
	}
}

// distractions are privileges that must not make up for a missing one: the
// others on everything, and all of them somewhere else.
func (r row) distractions() []string {
	all := on("ALL, GRANT_PRIV, SHOW_VIEW_PRIV ON elsewhere.*", "USAGE_PRIV, GRANT_PRIV ON COMPUTE GROUP 'g2'")
	if r.seen {
		return all
	}
	others := slices.DeleteFunc(on("SELECT", "LOAD", "ALTER", "CREATE", "DROP", "SHOW_VIEW"), func(p string) bool {
		return slices.ContainsFunc(r.needs, func(need string) bool { return strings.HasPrefix(need, p) })
	})
	return append(all, strings.Join(others, ", ")+" ON *.*.*")
}

func (r row) try(admin, user conn) {
	t := user.t
	admin.run("REVOKE ALL PRIVILEGES, GRANT OPTION FROM u")
	if r.needs == nil {
		user.run(r.Text)
		return
	}
	admin.run(r.before...)
	for _, grant := range slices.Concat(r.distractions(), r.needs) {
		admin.run("GRANT " + grant + " TO u")
	}
	user.run(r.session...)
	prepared, err := user.PrepareContext(t.Context(), r.Text)
	if err == nil {
		defer prepared.Close()
	} else if codeOf(err) != 1295 { // which says that it cannot be
		t.Fatalf("preparing %s: %v", r.Text, err)
	}
	before := admin.everything()
	for _, need := range r.needs {
		admin.run("REVOKE " + need + " FROM u")
		if err := user.try(r.Text); !isRefusal(err) {
			t.Fatalf("%s, without %s: %v", r.Text, need, err)
		}
		if prepared != nil {
			if _, err := prepared.ExecContext(t.Context()); !isRefusal(err) {
				t.Fatalf("%s, prepared, without %s: %v", r.Text, need, err)
			}
		}
		admin.run("GRANT " + need + " TO u")
	}
	if after := admin.everything(); after != before {
		t.Fatalf("%s was refused, and yet changed\n%s\ninto\n%s", r.Text, before, after)
	}
	for _, grant := range r.distractions() {
		admin.run("REVOKE " + grant + " FROM u")
	}
	user.run(r.Text)
}
