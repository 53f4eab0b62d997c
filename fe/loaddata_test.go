package fe_test

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-sql-driver/mysql"

	"github.com/cistern-db/cistern/tests/servers"
)

// loadOf returns the start of a statement that sends body.
func loadOf(t *testing.T, body string) string {
	name := fmt.Sprintf("%s%p", t.Name(), &body)
	mysql.RegisterReaderHandler(name, func() io.Reader { return strings.NewReader(body) })
	t.Cleanup(func() { mysql.DeregisterReaderHandler(name) })
	return "LOAD DATA LOCAL INFILE 'Reader::" + name + "' "
}

func TestLoadDataAgreesWithMySQL(t *testing.T) {
	ours := start(t, "g").connect("d")
	theirs := client{t, must(servers.MySQL(t).Conn(t.Context()))}
	defer theirs.Close()
	theirs.run("SET GLOBAL local_infile = 1", "CREATE DATABASE d", "USE d")
	for i, c := range []struct{ clauses, body string }{
		{"", "1\ta\\tb\\nc\\\\\\0\\q\t\\N\n2\tNULL\t\n3\t\\\\N\tx\\\ty\\\nz"},
		{`FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' LINES TERMINATED BY '\r\n' IGNORE 1 LINES`,
			"id,a,b\r\n1,\"p,\"\"q\\\"\r\n\",NULL\r\n2,\"NULL\",\"\\N\"\r\n3,6\" nail,\"\"\r\n"},
		{`CHARACTER SET utf8mb4 COLUMNS ESCAPED BY '' TERMINATED BY 0x7c7c`, "1||C:\\new||\\N\n"},
		{`FIELDS TERMINATED BY ',' ENCLOSED BY '"' ESCAPED BY '"'`, "1,\"a\"\"b\",\\n\n"},
		{"(@x, id, @Y, @x) SET a = concat(@y, id + 1, @outer), b = DEFAULT", "u\t1\tv\tw\n"},
		{"(b, id) SET a = upper(b)", "x\t1\n\\N\t2\n"},
	} {
		table := fmt.Sprint("t", i)
		for _, db := range []client{theirs, ours} {
			db.run("CREATE TABLE "+table+" (id INT, a VARCHAR(40), b VARCHAR(40) DEFAULT 'none')", "SET @outer = '!'",
				loadOf(t, c.body)+"INTO TABLE "+table+" "+c.clauses)
		}
		query := "SELECT id, hex(a), hex(b) FROM " + table + " ORDER BY id"
		ours.want(query, must(theirs.text(query)))
	}
	for _, db := range []client{theirs, ours} {
		db.run("CREATE TABLE numbered (id INT AUTO_INCREMENT PRIMARY KEY, a TEXT)", loadOf(t, "0\ta\n0\tb\n\\N\tc\n9\td\n")+"INTO TABLE numbered",
			"SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO'", loadOf(t, "0\te\n")+"INTO TABLE numbered")
		db.want("SELECT * FROM numbered ORDER BY id", "0|e;1|a;2|b;3|c;9|d")
	}
}

func TestLoadData(t *testing.T) {
	c := start(t, "g")
	db := c.connect("d")
	db.fails("LOAD DATA INFILE 'rows.csv' INTO TABLE t", 1235, "LOCAL")
	db.fails(loadOf(t, "1\ta\\nb\nx\tb\n"+strings.Repeat("3\tc\n", 1<<20))+"INTO TABLE t", 1366, "line 2, column `k`")
	db.fails(loadOf(t, "")+"INTO TABLE t (k, nope)", 1054, "nope")
	db.run("BEGIN", loadOf(t, "1\ta\n")+"INTO TABLE t")
	db.want("SELECT * FROM t", "1|a")
	db.run("ROLLBACK", loadOf(t, "2,b\nx,c\n")+`INTO TABLE t COLUMNS TERMINATED BY ',' PROPERTIES ("max_filter_ratio"="0.5")`)
	if warnings := must(db.text("SHOW WARNINGS")); !strings.Contains(warnings, "src line [x,c]") {
		t.Errorf("warnings: %s", warnings)
	}
	db.want("SELECT * FROM t", "2|b")

	file := filepath.Join(t.TempDir(), "rows.tsv")
	check(t, os.WriteFile(file, []byte(strings.Repeat("3\té\n", 100000)), 0o600))
	host, port, _ := net.SplitHostPort(c.mysql)
	for allowed, want := range []string{"file request rejected", "100001\n"} {
		out, _ := exec.CommandContext(t.Context(), servers.Program(t, "mysql"), "--no-defaults", "-h", host, "-P", port, "-uadmin", "-p"+password,
			fmt.Sprint("--local-infile=", allowed), "-Ne", "LOAD DATA LOCAL INFILE '"+file+"' INTO TABLE d.t; SELECT count(*) FROM d.t").CombinedOutput()
		if !strings.Contains(string(out), want) {
			t.Errorf("got %s, want %s", out, want)
		}
	}
}
