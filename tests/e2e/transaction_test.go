package e2e

import (
	"errors"
	"testing"

	"github.com/go-sql-driver/mysql"
)

// transactionsAcrossProcesses checks that a transaction, its conflict and the loss of its node all cross the network.
func transactionsAcrossProcesses(t *testing.T, deploy deployment) {
	s := deploy(t)
	c := s.front()
	c.create("t (k INT PRIMARY KEY, n INT)")
	here, there := c.pool("d@cluster_1"), s.other().pool("d@cluster_2")
	rolledBack := func(when string, err error) {
		t.Helper()
		if e, ok := errors.AsType[*mysql.MySQLError](err); !ok || e.Number != 1213 {
			t.Errorf("%s: got %v, want error 1213", when, err)
		}
	}

	tx := must(here.Begin())
	must(tx.Exec("INSERT INTO t VALUES (1, 1), (2, 2), (1, 9) ON DUPLICATE KEY UPDATE n = n + VALUES(n)"))
	must(tx.Exec("DELETE FROM t WHERE n = ?", 2))
	c.want("cluster_2", "SELECT COUNT(*) FROM t", "0")
	check(t, tx.Commit())
	c.want("cluster_2", "SELECT COUNT(*), SUM(n) FROM t", "1 10")

	tx = must(here.Begin())
	must(tx.Exec("UPDATE t SET n = n + 1"))
	must(there.Exec("UPDATE t SET n = n + 5"))
	rolledBack("a lost update", tx.Commit())

	tx = must(here.Begin())
	must(tx.Exec("DELETE FROM t"))
	s.Nodes["cluster_1"].Kill()
	check(t, s.Nodes["cluster_1"].Start())
	rolledBack("a node that has restarted", tx.QueryRow("SELECT COUNT(*) FROM t").Scan(new(int)))
	check(t, tx.Commit())
	c.want("cluster_2", "SELECT SUM(n) FROM t", "15")
	c.want("cluster_2", "SELECT SUM(n) FROM t FOR VERSION AS OF 2", "10")
}
