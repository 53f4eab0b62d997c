package sql

import (
	"database/sql"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/tests/inprocess"
	"github.com/cistern-db/cistern/tests/randomsql"
	"github.com/cistern-db/cistern/tests/servers"
)

func TestRandomQueries(t *testing.T) { randomQueries(t, 0, 1, 600) }

// A tally counts distinct queries by their outcome.
type tally struct {
	agreed, withRows int // both gave rows, and the same ones; there was at least one
	bothRefused      int // with the same code
	oneOverflowed    int
}

// randomQueries makes new tables of each family for each seed, and compares count queries over them.
func randomQueries(t *testing.T, firstSeed, seeds uint64, count int) (total tally) {
	mysql := servers.MySQL(t)
	for seed := firstSeed; seed < firstSeed+seeds; seed++ {
		for _, f := range randomsql.Families {
			t.Run(fmt.Sprintf("%s/%d", f.Name, seed), func(t *testing.T) { total.compare(t, mysql, f, seed, count) })
		}
	}
	t.Logf("%+v", total)
	return total
}

// One query in onThree also runs on three nodes. It has no factor in common with the number of modes.
const onThree = 3

// compare gives each query the next mode.
func (n *tally) compare(t *testing.T, mysql *sql.DB, f randomsql.Family, seed uint64, count int) {
	w, r := inprocess.Start(t), rand.New(rand.NewPCG(seed, 0))
	ours, theirs := connect(t, w.DB), connect(t, mysql, slices.Concat(mysqlSettings, f.Settings)...)
	three := inprocess.StartThree(t)
	together, tables := connect(t, three.DB), f.Tables(r)
	together.run(tables...)
	ours.run(tables...)
	theirs.run(tables...)
	before, failures, seen := *n, 0, map[randomsql.Query]bool{}
	for n.agreed-before.agreed+failures < count {
		q := f.Query(r)
		if seen[q] {
			continue
		}
		seen[q] = true
		m := inprocess.Modes[len(seen)%len(inprocess.Modes)]
		var got answer
		w.In(t, m, func() { got = ours.ask(q.Cistern) })
		want := theirs.ask(q.MySQL)
		if len(seen)%onThree == 0 {
			var divided answer
			three.In(t, m, func() { divided = together.ask(q.Cistern) })
			if err := (comparison{order: f.Ordered}).differ(divided, want.result()); err != nil && !oneOverflows(divided, want) {
				t.Errorf("three nodes, %s:\n%s\n%v", m.Name, q.Cistern, err)
				failures++
			}
		}
		if oneOverflows(got, want) {
			t.Logf("not compared, as Cistern has %v and MySQL %v:\n%s", got.refusal, want.refusal, q.Cistern)
			n.oneOverflowed++
		} else if err := n.judge(got, want, f.Ordered); err != nil {
			t.Errorf("%s:\n%s\n%v", m.Name, q.Cistern, err)
			failures++
		}
		if failures >= 10 {
			t.FailNow()
		}
		if n.oneOverflowed-before.oneOverflowed > count/20 {
			t.Fatalf("over %d of %d queries overflowed on one side, and so were not compared", count/20, len(seen))
		}
	}
}

// oneOverflows is no mismatch: MySQL's decimals have 65 digits, and it skips other rows than we do.
func oneOverflows(got, want answer) bool {
	const overflow = uint16(sqlerr.Overflow)
	ours, theirs := got.result().Code, want.result().Code
	return ours == 0 && theirs == overflow || ours == overflow && theirs == 0
}

func (n *tally) judge(got, want answer, ordered bool) error {
	theirs := sqlerr.Code(want.result().Code)
	if !slices.Contains([]sqlerr.Code{0, sqlerr.Overflow, sqlerr.RecursionDepth, sqlerr.SubqueryRows}, theirs) {
		return fmt.Errorf("MySQL refuses it: %w", want.refusal)
	}
	if err := (comparison{order: ordered}).differ(got, want.result()); err != nil {
		return err
	}
	if theirs != 0 {
		n.bothRefused++
	} else {
		n.agreed++
		n.withRows += min(len(got.rows), 1)
	}
	return nil
}
