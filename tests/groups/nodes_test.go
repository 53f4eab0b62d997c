package groups

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/script"
	suite "github.com/cistern-db/cistern/tests/sql"
)

// startThree returns a group "main" that divides every table, in small row groups.
func startThree(t *testing.T) (*site, []*node) {
	s := newSite(t, "--divide-all")
	return s, s.addNodes("main", 3, "--splinters=6")
}

func TestSomeOfTheSQLSuiteOnThreeNodes(t *testing.T) { suiteOnThreeNodes(t, 16, 3) }

// suiteOnThreeNodes plays one file in so many. In some of them it kills a node during a
// SELECT, and starts it again after the file.
func suiteOnThreeNodes(t *testing.T, oneIn, killIn int) {
	s, nodes := startThree(t)
	db, kills, due := s.front().pool(""), 0, false
	for i, f := range suite.Files(t, "../sql/testdata") {
		if i%oneIn != 0 {
			continue
		}
		// A transaction is lost with its node.
		text := script.Print(f.Records)
		mortal := strings.Contains(text, "BEGIN") || strings.Contains(text, "START TRANSACTION") || strings.Contains(text, "autocommit")
		due = due || i/oneIn%killIn == 0
		var victim *node
		t.Run(f.Name, func(t *testing.T) {
			f.Play(t, db, func(text string, run func()) {
				var killing sync.WaitGroup
				if due && !mortal && strings.HasPrefix(text, "SELECT") && strings.Contains(text, "FROM") {
					victim, kills, due = nodes[kills%3], kills+1, false
					killing.Go(func() {
						time.Sleep(rand.N(3 * time.Millisecond))
						victim.Kill()
					})
				}
				run()
				killing.Wait()
			})
		})
		if victim != nil {
			check(t, victim.Start())
		}
	}
	if kills < 3 {
		t.Errorf("only %d nodes were killed", kills)
	}
}

func TestAQueryOutlivesANode(t *testing.T) {
	s, nodes := startThree(t)
	c := s.front()
	c.create("t (i BIGINT)")
	for load := range 10 {
		var csv strings.Builder
		for i := range 100 {
			fmt.Fprintln(&csv, load*100+i)
		}
		c.load("main", "t", csv.String())
	}
	db := c.pool("d")
	// A store that does not answer holds the query until the kill.
	killDuring := func(victim *node, query string) (string, error) {
		c.run("d", "CREATE TABLE cold AS SELECT i FROM t")
		defer c.run("d", "DROP TABLE cold")
		holding, release := context.WithCancel(t.Context())
		defer release()
		for _, n := range nodes {
			n.store.Watch(func(*http.Request) { <-holding.Done() })
		}
		var asking sync.WaitGroup
		var answer string
		var err error
		asking.Go(func() { answer, err = harness.Answer(t.Context(), db, query) })
		eventually(t, "the query runs", func() bool { return victim.metric("running_tasks", `kind="query"`) > 0 })
		victim.Kill()
		release()
		asking.Wait()
		return answer, err
	}
	const join = "SELECT count(*), sum(a.i) FROM cold a JOIN cold b ON a.i = b.i"
	for i, victim := range nodes { // one of them leads the query
		if got, err := killDuring(victim, join); got != "1000 499500" || err != nil {
			t.Errorf("with node %d killed: %q, %v", i, got, err)
		}
		check(t, victim.Start())
	}

	rows := must(db.QueryContext(t.Context(), "SELECT a.i, b.i, c.i FROM t a, t b, t c"))
	defer rows.Close()
	rows.Next()
	nodes[0].Kill()
	for rows.Next() {
		continue
	}
	if err := rows.Err(); err == nil || !strings.Contains(err.Error(), "lost the compute node at "+nodes[0].Flight) {
		t.Errorf("after rows were sent: %v", err)
	}

	check(t, nodes[0].Start())
	check(t, nodes[1].Freeze())
	c.want("main", "SELECT count(*), sum(i) FROM t", "1000 499500")
	check(t, nodes[1].Thaw())
	eventually(t, "no node runs a query", func() bool {
		return !slices.ContainsFunc(nodes, func(n *node) bool { return n.metric("running_tasks", `kind="query"`) > 0 })
	})
}
