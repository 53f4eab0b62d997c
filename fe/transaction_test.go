package fe_test

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"github.com/cistern-db/cistern/be/api"
)

// accounts starts two groups, with a client on each and a table of two rows.
func accounts(t *testing.T) (c *cluster, a, b client) {
	c = start(t, "a", "b")
	a, b = c.connect("d@a"), c.connect("d@b")
	a.run("CREATE TABLE acct (id INT PRIMARY KEY, n INT)", "INSERT INTO acct VALUES (1, 10), (2, 10)")
	return c, a, b
}

const balances = "SELECT n FROM acct ORDER BY id"

func TestConcurrentIncrementsAllCount(t *testing.T) {
	c, a, _ := accounts(t)
	a.run("UPDATE acct SET n = 0")
	var clients sync.WaitGroup
	for i := range 16 {
		s := c.connect("d@" + string("ab"[i%2]))
		clients.Go(func() {
			for range 100 {
				if _, err := s.text("UPDATE acct SET n = n + 1 WHERE id = 1"); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	clients.Wait()
	a.want(balances, "1600;0")
}

func TestALostUpdateIsAConflict(t *testing.T) {
	_, a, b := accounts(t)
	for _, write := range []string{"UPDATE acct SET n = n + 1 WHERE id = 1", "UPDATE acct SET n = n WHERE id = 1", "DELETE FROM acct WHERE id = 1"} {
		a.run("BEGIN", "INSERT INTO t VALUES (1, 'lost')", write)
		b.run("UPDATE acct SET n = n + 5 WHERE id = 1")
		a.fails("COMMIT", 1213, "")
	}
	a.run("BEGIN", "INSERT INTO acct VALUES (3, 1)")
	b.run("INSERT INTO acct VALUES (3, 2)")
	a.fails("COMMIT", 1213, "")
	a.want(balances, "25;10;2")
	a.want("SELECT count(*) FROM t", "0")
}

func TestWriteSkewIsAllowed(t *testing.T) {
	_, a, b := accounts(t)
	const withdraw = "UPDATE acct SET n = n - 15 WHERE (SELECT sum(n) FROM acct) >= 15 AND id = "
	a.run("BEGIN", withdraw+"1")
	b.run("BEGIN", withdraw+"2", "COMMIT")
	a.run("COMMIT")
	a.want(balances, "-5;-5")
}

func TestATransactionSeesItsSnapshotAndItsWrites(t *testing.T) {
	_, a, b := accounts(t)
	a.run("BEGIN", "SELECT 1", "SHOW TABLES")
	b.run("UPDATE acct SET n = 11")
	a.want("SELECT count(*) FROM t", "0") // takes the snapshot, of every table
	b.run("UPDATE acct SET n = 12 WHERE id = 2", "INSERT INTO t VALUES (1, 'b')")
	a.want(balances, "11;11")
	a.run("UPDATE acct SET n = 0 WHERE id = 1", "INSERT INTO acct VALUES (3, 3)", "UPDATE acct SET n = n + 1 WHERE id = 3", "INSERT INTO t SELECT n, 'a' FROM acct")
	a.fails("INSERT INTO acct VALUES (4, 4), (3, 0)", 1062, "")
	a.want(balances, "0;11;4")
	a.want("SELECT count(*), sum(k) FROM t", "3|15")
	b.want(balances, "11;12")
	a.fails("USE @b", 1179, "COMMIT or ROLLBACK")
	a.fails("INSERT INTO t WITH LABEL x VALUES (1, 'a')", 1179, "label")
	a.run("USE d@a", "COMMIT", "START TRANSACTION WITH CONSISTENT SNAPSHOT", "USE @b")
	b.want(balances, "0;12;4")
	b.run("DELETE FROM acct")
	a.want(balances, "0;12;4")
}

func TestOneTransactionWrites500Tables(t *testing.T) {
	_, a, b := accounts(t)
	var inserts, counts []string
	for i := range 500 {
		a.run(fmt.Sprintf("CREATE TABLE t%d (k INT PRIMARY KEY)", i))
		inserts, counts = append(inserts, fmt.Sprintf("INSERT INTO t%d VALUES (%d)", i, i)), append(counts, fmt.Sprint("SELECT k FROM t", i))
	}
	all := "SELECT count(*), sum(k) FROM (" + strings.Join(counts, " UNION ALL ") + ") x"
	a.run("BEGIN")
	a.run(inserts...)
	b.want(all, "0|NULL")
	a.run("COMMIT")
	b.want(all, "500|124750")
}

// ending reports each End, and may replace the outcome of a commit.
type ending struct {
	api.Node
	seen      chan<- api.Ending
	committed error
}

func (e ending) End(ctx context.Context, req *api.EndRequest) error {
	err := e.Node.End(ctx, req)
	if e.seen <- req.Ending; req.Ending == api.Commit && e.committed != nil {
		return e.committed
	}
	return err
}

func (c *cluster) watchEnds(committed error) <-chan api.Ending {
	seen := make(chan api.Ending, 16)
	c.mu.Lock()
	defer c.mu.Unlock()
	for addr, node := range c.nodes {
		c.nodes[addr] = ending{node, seen, committed}
	}
	return seen
}

func TestLeavingRollsBack(t *testing.T) {
	c, a, _ := accounts(t)
	ends := c.watchEnds(nil)
	for _, leave := range []string{"close", "reset", "kill"} {
		conn := c.raw()
		must(conn.Execute("BEGIN"))
		must(conn.Execute("DELETE FROM acct"))
		switch leave {
		case "close":
			conn.Close()
		case "reset":
			command(conn, protocol.COM_RESET_CONNECTION)
		default:
			a.run(fmt.Sprint("KILL ", conn.GetConnectionID()))
		}
		select {
		case got := <-ends:
			if got != api.RollBack {
				t.Errorf("%s: ending %d", leave, got)
			}
		case <-time.After(10 * time.Second):
			t.Fatalf("%s: the node was not told", leave)
		}
		a.want(balances, "10;10")
	}
}

func TestALostNodeEndsTheTransaction(t *testing.T) {
	c, a, _ := accounts(t)
	for _, lost := range []error{api.ErrUnreachable, api.ErrOutcomeUnknown, api.ErrReplan} {
		var outcome error
		c.wrap(func(string) hooked { return hooked{before: func(context.Context) error { return outcome }} })
		a.run("BEGIN", "DELETE FROM acct WHERE id = 1")
		outcome = lost
		a.fails("DELETE FROM acct WHERE id = 2", 1213, "rolled back")
		outcome = nil
		a.run("COMMIT")
		a.want(balances, "10;10")
	}
	c.watchEnds(api.ErrOutcomeUnknown)
	a.run("BEGIN", "DELETE FROM acct WHERE id = 1")
	a.fails("COMMIT", 1105, "may or may not have been committed")
	a.want(balances, "10")
}

func TestAWriteIsPlannedAgainAfterAnAlter(t *testing.T) {
	c, a, b := accounts(t)
	altered := false
	c.wrap(func(string) hooked {
		return hooked{before: func(context.Context) error {
			if altered {
				return nil
			}
			altered = true
			_, err := b.text("ALTER TABLE acct ADD COLUMN note INT DEFAULT 7")
			return err
		}}
	})
	a.run("UPDATE acct SET n = n + 1")
	a.want("SELECT * FROM acct ORDER BY id", "1|11|7;2|11|7")
}

func TestStatusFlags(t *testing.T) {
	conn := start(t, "main").raw()
	const auto, open, readOnly = protocol.SERVER_STATUS_AUTOCOMMIT, protocol.SERVER_STATUS_IN_TRANS, protocol.SERVER_STATUS_IN_TRANS_READONLY
	for _, step := range []struct {
		statement string
		want      uint16
	}{
		{"BEGIN", auto | open}, {"COMMIT", auto}, {"START TRANSACTION READ ONLY", auto | open | readOnly}, {"ROLLBACK", auto},
		{"SET autocommit = 0", 0}, {"SELECT 1", 0}, {"SELECT * FROM t", open}, {"COMMIT", 0},
		{"DELETE FROM t", open}, {"CREATE TABLE u AS SELECT * FROM t", 0}, {"DELETE FROM t", open}, {"SET autocommit = 1", auto},
	} {
		if got := must(conn.Execute(step.statement)).Status & (auto | open | readOnly); got != step.want {
			t.Errorf("%s: status %#x, want %#x", step.statement, got, step.want)
		}
	}
}
