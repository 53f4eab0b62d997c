package e2e

import (
	"encoding/json"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/servers"
)

// session types a script into mysql or mariadb.
func (c client) session(program, script string, flags ...string) *exec.Cmd {
	host, port, _ := net.SplitHostPort(c.MySQL)
	cmd := command(c.t, program, append([]string{"--no-defaults", "-h", host, "-P", port, "-u", "admin", "-p" + harness.Password}, flags...)...)
	cmd.Stdin = strings.NewReader(script)
	return cmd
}

// upload sends a file with curl.
func (c client) upload(curl, database, table, content string, headers ...string) (reply harness.Reply) {
	c.t.Helper()
	args := []string{"--location-trusted", "-u", "admin:" + harness.Password}
	for _, header := range headers {
		args = append(args, "-H", header)
	}
	cmd := command(c.t, curl, append(args, "-T", "data.csv", c.LoadURL(database, table))...)
	check(c.t, os.WriteFile(filepath.Join(cmd.Dir, "data.csv"), []byte(content), 0o600))
	check(c.t, json.Unmarshal([]byte(output(c.t, cmd)), &reply))
	return reply
}

// theJob creates a table on one group, loads it on a second and reads it on a third.
func theJob(t *testing.T, deploy deployment, clientName string) {
	mysql, curl := servers.Program(t, clientName), servers.Program(t, "curl")
	s := deploy(t)
	c := s.front()
	output(t, c.session(mysql, `
USE @cluster_1;
CREATE DATABASE test_db;  USE test_db;
CREATE TABLE test_table (k1 TINYINT, k2 DECIMAL(10, 2) DEFAULT "10.05",
    k3 CHAR(10) COMMENT "string column", k4 INT NOT NULL DEFAULT "1" COMMENT "int column")
  COMMENT "my first table" DISTRIBUTED BY HASH(k1) BUCKETS 16;
`))
	for _, want := range []string{"Success", "Label Already Exists"} {
		reply := c.upload(curl, "test_db", "test_table", "1,0.14,a1,20\n2,1.04,b2,21\n", "cloud_cluster:cluster_2", "label:123", "column_separator:,")
		if reply.Status != want || reply.Label != "123" || reply.TxnID <= 0 {
			t.Fatalf("want %s, got %+v", want, reply)
		}
	}
	got := output(t, c.session(mysql, "USE test_db;\nUSE @cluster_3;\nSELECT * FROM test_table;\nSELECT current_compute_group() AS g;\n"))
	if want := "k1\tk2\tk3\tk4\n1\t0.14\ta1\t20\n2\t1.04\tb2\t21\ng\ncluster_3\n"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}

	// Each group did its own part, and no other.
	for group, want := range map[string][2]bool{"cluster_1": {false, false}, "cluster_2": {true, false}, "cluster_3": {true, true}} {
		cached, read := s.metric(group, "cache_used_bytes", `tier="disk"`), s.metric(group, "cache_misses_total", `tier="disk"`)
		if (cached > s.metric("cluster_1", "cache_used_bytes", `tier="disk"`)) != want[0] || (read > 0) != want[1] {
			t.Errorf("%s has cached %v bytes, and missed %v times", group, cached, read)
		}
	}

	got = output(t, s.other().session(mysql, `
INSERT INTO test_table (k1, k3) VALUES (3, NULL);
USE @cluster_2;
SELECT * FROM test_table WHERE k1 = 3;
SHOW COMPUTE GROUPS;
SHOW BACKENDS;
`, "-D", "test_db@cluster_1", "--skip-column-names"))
	lines := strings.Split(got, "\n")
	if len(lines) != 8 || lines[0] != "3\t10.05\tNULL\t1" || !strings.HasPrefix(lines[2], "cluster_2\tTRUE") || strings.Count(got, "\ttrue\t") != 3 {
		t.Errorf("want the new row, three groups and three live nodes; got\n%s", got)
	}
}

// lostNode checks that a group's death touches no other, and that it can come back.
func lostNode(t *testing.T, deploy deployment) {
	s := deploy(t)
	c := s.front()
	c.create("t (k INT)")
	c.load("cluster_1", "t", "1\n2\n")
	db := c.pool("d@cluster_1")
	var sum int
	check(t, db.QueryRow("SELECT SUM(k) FROM t").Scan(&sum))

	node := s.Nodes["cluster_1"]
	node.Kill()
	if err := db.QueryRow("SELECT SUM(k) FROM t").Scan(&sum); err == nil || !strings.Contains(err.Error(), "cluster_1") {
		t.Errorf("a query on the dead group: %v", err)
	}
	if reply := must(c.tryLoad("cluster_1", "t", "", strings.NewReader("9\n"))); reply.Status != "Fail" || !strings.Contains(reply.Message, "cluster_1") {
		t.Errorf("a load on the dead group: %+v", reply)
	}
	c.want("cluster_2", "SELECT SUM(k) FROM t", "3")
	eventually(t, "the dead node's lease lapses", func() bool { return c.pool("d@cluster_1").Ping() != nil })

	check(t, node.Start())
	c.want("cluster_1", "SELECT SUM(k) FROM t", "3")
}
