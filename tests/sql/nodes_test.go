package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/inprocess"
)

// threeNodes has a table t of the numbers from 1 to 1000, in 10 segments of 6 row groups.
type threeNodes struct {
	*inprocess.Warehouse
	client
}

func startThree(t *testing.T) threeNodes {
	w := inprocess.StartThree(t)
	c := connect(t, w.DB)
	var partitions []string // which keep compaction from merging the segments
	for end := 101; end <= 1001; end += 100 {
		partitions = append(partitions, fmt.Sprintf("PARTITION p%d VALUES LESS THAN (%[1]d)", end))
	}
	c.run("CREATE TABLE t (i BIGINT NOT NULL) PARTITION BY RANGE (i) ("+strings.Join(partitions, ", ")+")",
		"INSERT INTO t WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1000) SELECT i FROM n")
	return threeNodes{w, c}
}

func (g threeNodes) want(query, want string) {
	g.t.Helper()
	if got, err := harness.Answer(g.t.Context(), g.conn, query); got != want || err != nil {
		g.t.Fatalf("%s: got %.200q, want %q; %v", query, got, want, err)
	}
}

func (g threeNodes) each(figure func(api.Status) int64) (all []int64) {
	for _, n := range g.Nodes {
		s, err := n.Status(g.t.Context())
		check(g.t, err)
		all = append(all, figure(s))
	}
	return all
}

// reads returns the chunks and footers that each node reads for a statement.
func (g threeNodes) reads(statement string) (each []int64, sum int64) {
	count := func(s api.Status) int64 { return s.Reads.Memory + s.Reads.Disk + s.Reads.Store }
	before := g.each(count)
	g.run(statement)
	each = g.each(count)
	for i := range each {
		each[i] -= before[i]
		sum += each[i]
	}
	return each, sum
}

func TestEachRowGroupIsReadByOneNode(t *testing.T) {
	g := startThree(t)
	g.run("CREATE TABLE copy (i BIGINT)", "CREATE TABLE keyed (i BIGINT PRIMARY KEY)")
	for _, statement := range []string{
		"SELECT sum(i) FROM t", "EXPLAIN ANALYZE SELECT i FROM t", "INSERT INTO copy SELECT i FROM t",
		"INSERT INTO keyed SELECT i FROM t", "CREATE TABLE made AS SELECT i FROM t",
	} {
		if each, sum := g.reads(statement); sum != 60+3*10 || slices.Min(each) <= 10 {
			t.Errorf("%s: the nodes read %v, of 60 chunks and 10 footers", statement, each)
		}
	}
	for _, table := range []string{"t", "copy", "keyed", "made"} {
		g.want("SELECT count(*), sum(i) FROM "+table, "1000 500500")
		g.want("SELECT count(*) FROM "+table, "1000")
	}
	g.want("SELECT i FROM t LIMIT 3 OFFSET 598", "599; 600; 601")
}

func TestExplainShowsAllNodes(t *testing.T) {
	g := startThree(t)
	for _, statement := range []string{"EXPLAIN SELECT sum(i) FROM t", "EXPLAIN INSERT INTO t SELECT i FROM t", "EXPLAIN ANALYZE SELECT sum(i) FROM t"} {
		lines := slices.Concat(g.ask(statement).rows...)
		scan := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "Scan") })
		if plan := strings.Join(lines, "\n"); !strings.Contains(plan, "Gather") || scan < 0 ||
			strings.Contains(statement, "ANALYZE") && !strings.Contains(lines[scan], "actual 1,000 rows") {
			t.Errorf("%s:\n%s", statement, plan)
		}
	}
}

func TestThreeNodesReadOneSnapshot(t *testing.T) {
	g := startThree(t)
	version := g.ask("SHOW HISTORY FOR t LIMIT 1").rows[0][0]
	other, err := g.Client.DB("d")
	check(t, err)
	defer other.Close()
	g.run("BEGIN")
	g.want("SELECT sum(i) FROM t", "500500")
	_, err = other.Exec("DELETE FROM t WHERE i > 10 AND i % 2 = 0")
	check(t, err)
	g.want("SELECT count(*), sum(i) FROM t", "1000 500500")
	g.run("INSERT INTO t SELECT -i FROM t WHERE i <= 100")
	g.want("SELECT count(*), sum(i) FROM t", "1100 495450")
	g.run("ROLLBACK")

	g.want("SELECT count(*), sum(i) FROM t", "505 250030")
	g.want("SELECT count(*) FROM t", "505")
	g.want("SELECT count(*), sum(i) FROM t FOR VERSION AS OF "+version, "1000 500500")
	g.want("SELECT count(*), sum(i) FROM changes('t', "+version+")", "495 250470")
	g.want("SELECT count(*) FROM changes('t', "+version+") c JOIN t ON c.i = t.i + 1", "495")
	g.run("UPDATE t SET i = i + 1 WHERE i IN (SELECT i FROM t WHERE i < 6)")
	g.want("SELECT sum(i) FROM t", "250035")
}

func TestAnErrorOnAnyNodeReachesTheClient(t *testing.T) {
	g := startThree(t)
	for i := 1; i < 1000; i += 50 {
		a := g.ask(fmt.Sprintf("SELECT max(9223372036854775807 + (i = %d)) FROM t", i))
		if a.result().Code != uint16(sqlerr.Overflow) {
			t.Fatalf("row %d: %v, %v", i, a.rows, a.refusal)
		}
	}
}

func TestAStoppedQueryFreesAllNodesWithinASecond(t *testing.T) {
	const endless = "SELECT max(a.i * b.i % (c.i + d.i)) FROM t a, t b, t c, t d"
	g := startThree(t)
	busy := func(s api.Status) int64 { return s.Queries + s.ReservedBytes }
	for _, how := range []string{"KILL QUERY", "timeout", "hang up"} {
		db, err := g.Client.DB("d")
		check(t, err)
		id, err := harness.Answer(t.Context(), db, "SELECT connection_id()")
		check(t, err)
		if how == "timeout" {
			_, err = db.Exec("SET max_execution_time = 500")
			check(t, err)
		}
		ctx, hangUp := context.WithCancel(t.Context())
		ended := make(chan error, 1)
		go func() {
			_, err := harness.Answer(ctx, db, endless)
			ended <- err
		}()
		for slices.Contains(g.each(busy), 0) && len(ended) == 0 {
			time.Sleep(time.Millisecond)
		}
		deadline := time.Now().Add(time.Second)
		switch how {
		case "KILL QUERY":
			g.run("KILL QUERY " + id)
		case "timeout":
			deadline = deadline.Add(500 * time.Millisecond)
		default:
			hangUp()
		}
		for slices.Max(g.each(busy)) > 0 && time.Now().Before(deadline) {
			time.Sleep(time.Millisecond)
		}
		if left := g.each(busy); slices.Max(left) > 0 {
			t.Errorf("%s: the nodes still hold %v", how, left)
		}
		if err := <-ended; err == nil {
			t.Errorf("%s: the query was answered", how)
		}
		hangUp()
		db.Close()
	}
}

func TestOnlyLargeAppendsSpread(t *testing.T) {
	g := startThree(t)
	g.run("CREATE TABLE plain (i INT, s STRING)", "CREATE TABLE keyed (i INT PRIMARY KEY, s STRING)")
	large := strings.Repeat("1\t"+strings.Repeat("x", 60_000)+"\n", 20)
	loaders := func(table, body string) (nodes int) {
		puts := func(s api.Status) int64 { return s.Store[store.OpPut].Requests }
		const loads = 14
		before := g.each(puts)
		for range loads {
			reply, err := g.Load(t.Context(), "d", table, nil, strings.NewReader(body))
			check(t, errors.Join(err, reply.Err()))
		}
		for i, after := range g.each(puts) {
			if after-before[i] >= loads {
				return 1
			} else if after > before[i] {
				nodes++
			}
		}
		return nodes
	}
	if small, keyed, spread := loaders("plain", "1\tx\n"), loaders("keyed", large), loaders("plain", large); small != 1 || keyed != 1 || spread < 2 {
		t.Errorf("small loads went to %d nodes, large ones to %d, and those with keys to %d", small, spread, keyed)
	}
	g.want("SELECT count(*) FROM plain", "294")
}
