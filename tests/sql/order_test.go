package sql

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/explain"
	"github.com/cistern-db/cistern/sql/optimize"
	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/tests/randomsql"
	"github.com/cistern-db/cistern/tests/script"
	"github.com/cistern-db/cistern/tests/servers"
)

// Whatever the statistics claim, and so whichever order and filters they lead to, the answer is MySQL's.
func TestAnyJoinOrderGivesTheSameAnswer(t *testing.T) { anyJoinOrder(t, 7, 160) }

func anyJoinOrder(t *testing.T, seed uint64, count int) {
	r := rand.New(rand.NewPCG(seed, 0))
	e, mysql := &engine{random: r}, connect(t, servers.MySQL(t), slices.Concat(mysqlSettings, randomsql.Joins.Settings)...)
	for _, text := range randomsql.Joins.Tables(r) {
		e.exec(t, text)
		mysql.run(text)
	}
	answered, filtered := 0, 0
	for range count {
		text := randomsql.FullJoins(r)
		want := mysql.ask(text).result()
		if strings.Contains(text, "FULL") { // which MySQL lacks
			rows, _, err := e.query(mode{unoptimised: true}, text)
			check(t, err)
			want = &script.Result{Rows: rows}
		}
		answered += min(len(want.Rows), 1)
		bound, err := e.bind(text)
		check(t, err)
		for range 3 {
			stats := falseStatistics(r)
			root := optimize.Plan(bound, stats)
			got, _, err := e.query(mode{stats: stats, options: exec.Options{Workers: 2}}, text)
			if err == nil {
				err = comparison{order: true}.differ(answer{types: []string{"DECIMAL", "DECIMAL", "DECIMAL"}, rows: got}, want)
			}
			drawn := strings.Join(explain.Lines(root, stats, nil), "\n")
			if err != nil {
				t.Fatalf("%s\n%v\n%s", text, err, drawn)
			}
			if strings.Contains(drawn, "dynamic filters") {
				filtered++
			}
		}
	}
	if answered < count/3 || filtered < count {
		t.Errorf("only %d queries had rows, and %d plans a dynamic filter", answered, filtered)
	}
}

func falseStatistics(r *rand.Rand) estimate.Tables {
	var tables [4]estimate.Table
	for i := range tables {
		t := estimate.Table{Rows: 1 << r.IntN(20) >> 1, Columns: map[int32]estimate.Column{}}
		for id := range int32(4) {
			t.Columns[id] = estimate.Column{Max: types.IntValue(r.Int64N(1 << 20)), Nulls: r.Int64N(t.Rows/4 + 1), Distinct: r.Int64N(t.Rows + 1)}
		}
		tables[i] = t
	}
	return func(table uint64) *estimate.Table { return &tables[table-1] }
}
