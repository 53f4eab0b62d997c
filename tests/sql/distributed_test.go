package sql

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cistern-db/cistern/sql/exec/exectest"
	"github.com/cistern-db/cistern/sql/explain"
	"github.com/cistern-db/cistern/sql/optimize"
	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/tests/randomsql"
	"github.com/cistern-db/cistern/tests/script"
)

// splinter cuts each of e's morsels into several.
func (e *engine) splinter() {
	for i, morsels := range e.morsels {
		e.morsels[i] = nil
		for _, whole := range morsels {
			all := vector.Bitmap(nil).Assign(nil, whole.rows).AppendRows(nil)
			for rows := range slices.Chunk(all, 1+whole.rows/(2+e.random.IntN(6))) {
				m := &morsel{rows: len(rows), owner: e.random.IntN(6)}
				for _, v := range whole.columns {
					b := vector.NewBuilder(v.Type)
					b.Append(v, rows)
					m.columns, m.stats = append(m.columns, e.encode(b.Vector())), append(m.stats, statsOf(b.Vector()))
				}
				e.morsels[i] = append(e.morsels[i], m)
			}
		}
	}
}

// A member is one node's view of an engine.
type member struct {
	*engine
	self, nodes int
}

func (e *engine) share(self, nodes int) source.Tables { return member{e, self, nodes} }

func (m member) Scan(ctx context.Context, req source.Request) (source.Scan, error) {
	if m.self == 1 { // as if it had no memory for a dynamic filter
		req.Keep = nil
	}
	all, err := m.engine.Scan(ctx, req)
	return memberScan{all.(scan), m.self, m.nodes}, err
}

type memberScan struct {
	scan
	self, nodes int
}

func (s memberScan) Mine(i int) bool   { return s.scan[i].owner%s.nodes == s.self }
func (s memberScan) Place(i int) int64 { return int64(s.scan[i].place) }

// wildStatistics claims anything of any table.
func wildStatistics(seed uint64) estimate.Tables {
	return func(table uint64) *estimate.Table {
		r := rand.New(rand.NewPCG(seed, table))
		t := &estimate.Table{Rows: 1 << (8 + r.IntN(20)), Columns: map[int32]estimate.Column{}}
		for id := range int32(8) {
			t.Columns[id] = estimate.Column{Min: types.NullValue(), Max: types.NullValue(), Distinct: t.Rows >> r.IntN(12)}
		}
		return t
	}
}

// onNodes compares a query on one node with the same plan on several, in a way that r chooses.
// It returns the drawing of the distributed plan.
func (e *engine) onNodes(t *testing.T, r *rand.Rand, text string, ordered bool) string {
	t.Helper()
	bound, err := e.bind(text)
	check(t, err)
	stats, whole := wildStatistics(r.Uint64()), r.Uint64N(8)
	root := optimize.Plan(bound, stats)
	if r.IntN(8) == 0 {
		root = optimize.Required(bound)
	}
	nodes, m := 2+r.IntN(2), exectest.Modes[r.IntN(len(exectest.Modes))]
	spread := optimize.Distribute(root, nodes, stats, func(table uint64) bool { return table != whole })

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	var got answer
	var want script.Result
	_, wantErr := m.RunOn(ctx, 1, root, e.share, asText(&want.Rows))
	profile, err := m.RunOn(ctx, nodes, spread, e.share, asText(&got.rows))
	drawn := strings.Join(explain.Lines(spread, stats, profile), "\n")
	for _, c := range root.Output() {
		got.types = append(got.types, map[bool]string{true: "DOUBLE", false: "TEXT"}[c.Type.Class() == types.Approximate])
	}
	switch ours, theirs := codeOf(err), codeOf(wantErr); {
	case ours != 0 && ours == theirs, ours == sqlerr.Overflow, theirs == sqlerr.Overflow: // which rows are never computed differs
		return drawn
	case err == nil && wantErr == nil:
		err = comparison{order: ordered}.differ(got, &want)
	default:
		err = fmt.Errorf("got %w, want %w", err, wantErr)
	}
	if err != nil {
		t.Fatalf("%d nodes, %s:\n%s\n%v\n%s", nodes, m.Name, text, err, drawn)
	}
	return drawn
}

func codeOf(err error) sqlerr.Code {
	if e, ok := errors.AsType[*sqlerr.Error](err); ok {
		return e.Code
	}
	return 0
}

func TestSeveralNodesGiveOneNodesAnswers(t *testing.T) { severalNodes(t, 0, 60) }

func severalNodes(t *testing.T, seed uint64, count int) {
	full := randomsql.Joins
	full.Name, full.Query = "full joins", func(r *rand.Rand) randomsql.Query { return randomsql.Query{Cistern: randomsql.FullJoins(r)} }
	missing := []string{"Gather, in order", "Gather from the first node", "Broadcast  ", "Broadcast from the first node", "Shuffle by", "merges: F", "Final aggregate"}
	for _, f := range append(slices.Clip(randomsql.Families), full) {
		t.Run(f.Name, func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			e := &engine{random: r}
			for _, text := range f.Tables(r) {
				if !strings.HasPrefix(text, "SET ") { // an engine has no settings
					e.exec(t, text)
				}
			}
			e.splinter()
			for range count {
				drawn := e.onNodes(t, r, f.Query(r).Cistern, f.Ordered)
				missing = slices.DeleteFunc(missing, func(part string) bool { return strings.Contains(drawn, part) })
			}
		})
	}
	if len(missing) > 0 {
		t.Errorf("no plan had %q", missing)
	}
}

func threeTables(t *testing.T, r *rand.Rand) *engine {
	e := &engine{random: r}
	for i, name := range []string{"p", "q", "s"} {
		e.exec(t, "CREATE TABLE "+name+" (id INT, a INT, b BIGINT, w VARCHAR(9), d DOUBLE)")
		var rows []string
		for id := range 300 >> i {
			a := fmt.Sprint(r.IntN(40))
			if r.IntN(9) == 0 {
				a = "NULL"
			}
			rows = append(rows, fmt.Sprintf("(%d, %s, %d, 'w%d', %d)", id, a, r.IntN(5), r.IntN(7), r.IntN(99)))
		}
		e.exec(t, "INSERT INTO "+name+" VALUES "+strings.Join(rows, ", "))
	}
	e.splinter()
	return e
}

// These are the shapes in which nodes could take different ways through a plan.
func TestNodesStayInStep(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 0))
	e := threeTables(t, r)
	for _, text := range []string{
		"SELECT count(*) FROM (SELECT p.id FROM p JOIN q ON p.a = q.a LIMIT 5) x",
		"SELECT count(*) FROM (SELECT a FROM p UNION ALL SELECT count(*) FROM q GROUP BY a UNION ALL SELECT 1 LIMIT 7) x",
		"SELECT * FROM (SELECT a, count(*) FROM p GROUP BY a LIMIT 0) x UNION ALL SELECT a, max(b) FROM q GROUP BY a",
		"SELECT p.id, q.id FROM p JOIN q ON p.a = q.a JOIN s ON s.id = q.b WHERE s.id = 3",
		"SELECT p.id, q.id FROM p JOIN q ON p.a = q.a JOIN s ON s.a = q.a AND s.b = p.b WHERE s.d < 9",
		"SELECT p.id FROM p JOIN (SELECT a, count(*) n FROM q GROUP BY a) g ON g.a = p.a JOIN s ON s.id = g.n WHERE s.d < 0",
		"SELECT p.id, q.id FROM p JOIN q ON p.w = q.w AND p.a <=> q.a WHERE q.d < 20",
		"SELECT p.id, q.id FROM p JOIN q ON p.b = (q.b - 2) * 4000000000000000000 + 1 WHERE q.d < 9",
		"SELECT p.id, q.id FROM p JOIN q ON p.b = q.b * 100000000000000000000 * (q.id % 2) WHERE q.d < 9",
		"SELECT p.id, q.id FROM p JOIN q ON p.d = q.d WHERE q.b = 1",
		"SELECT count(*), count(p.a), count(q.a) FROM p FULL JOIN q ON p.a = q.a GROUP BY p.a",
		"SELECT q.a, count(*) FROM p LEFT JOIN q ON p.a = q.a AND q.d < 5 GROUP BY q.a",
		"SELECT id, a NOT IN (SELECT a FROM q WHERE q.b = p.b AND d < 30), a IN (SELECT a FROM s WHERE d < 30) FROM p",
		"WITH c AS (SELECT a, sum(b) n FROM p GROUP BY a) SELECT * FROM c WHERE n = (SELECT max(n) FROM c)",
		"WITH c AS (SELECT a, sum(b) n FROM p GROUP BY a) SELECT s.id FROM c JOIN s ON c.a = s.a AND s.id = 1 UNION ALL SELECT n FROM c",
		"WITH c AS (SELECT id FROM p ORDER BY d, id LIMIT 9), e AS (SELECT * FROM c UNION SELECT b FROM q) SELECT * FROM e x JOIN e y USING (id) JOIN c USING (id)",
		"WITH c AS (SELECT id, uuid() u FROM p) SELECT count(*) FROM c x JOIN c y ON x.u = y.u",
		"SELECT count(DISTINCT x.r) FROM p, (SELECT rand() r) x",
		"SELECT id, rand(7) FROM p",
		"WITH RECURSIVE n (i) AS (SELECT id FROM s WHERE id < 3 UNION SELECT q.a FROM n JOIN q ON q.id = n.i) SELECT * FROM n JOIN p ON p.id = n.i",
		"WITH RECURSIVE g AS (SELECT id, max(a) a FROM q GROUP BY id), n (i) AS (SELECT min(id) FROM g UNION SELECT g.a FROM n JOIN g ON g.id = n.i) SELECT * FROM n",
		"SELECT count(DISTINCT a), sum(DISTINCT a), sum(b), min(w) FROM p",
		"SELECT count(DISTINCT a), count(DISTINCT w), max(d) FROM p",
		"SELECT b + 1, count(DISTINCT a), count(DISTINCT w) FROM p GROUP BY 1",
		"SELECT w, group_concat(DISTINCT b ORDER BY b), avg(DISTINCT b) FROM p GROUP BY w",
		"SELECT a, group_concat(id ORDER BY id), percentile(d, 0.3), stddev(d), corr(d, b), bit_xor(id), min_by(w, id), approx_count_distinct(id) FROM p GROUP BY a",
		"SELECT a, b, count(DISTINCT w), sum(id) FROM p GROUP BY CUBE (a, b)",
		"SELECT count(*), sum(a), max(w), group_concat(w) FROM p WHERE id < 0",
		"SELECT id, rank() OVER (PARTITION BY a ORDER BY d), sum(b) OVER (PARTITION BY a, w), count(*) OVER () FROM p",
	} {
		for range 8 {
			e.onNodes(t, r, text, false)
		}
	}
}

func TestNodesKeepATablesOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 0))
	e := threeTables(t, r)
	for _, text := range []string{
		"SELECT * FROM p",
		"SELECT id FROM p WHERE a > 20 LIMIT 40 OFFSET 30",
		"SELECT id FROM p UNION ALL SELECT 7 UNION ALL SELECT id FROM q",
		"SELECT id FROM p ORDER BY b",
		"SELECT id FROM p ORDER BY b DESC LIMIT 20 OFFSET 70",
		"SELECT id, row_number() OVER () FROM p",
		"SELECT id FROM p WHERE id > 170",
		"SELECT id FROM p WHERE id > 170 ORDER BY b LIMIT 20 OFFSET 30",
		"WITH c AS (SELECT id FROM p ORDER BY d, id LIMIT 250) SELECT * FROM c UNION ALL SELECT * FROM c",
		"WITH c AS (SELECT id FROM p ORDER BY d, id) SELECT * FROM c UNION ALL SELECT * FROM c",
	} {
		for range 25 {
			e.onNodes(t, r, text, true)
		}
	}
}

func TestWhereExchangesGo(t *testing.T) {
	e := threeTables(t, rand.New(rand.NewPCG(5, 0)))
	stats := func(table uint64) *estimate.Table {
		rows, some := []int64{1e8, 5e7, 100}[table-1], func(n int64) estimate.Column {
			return estimate.Column{Min: types.NullValue(), Max: types.NullValue(), Distinct: n}
		}
		ids := e.tables[table-1].Schema.Columns
		return &estimate.Table{Rows: rows, Columns: map[int32]estimate.Column{ids[0].ID: some(rows), ids[1].ID: some(rows / 20), ids[2].ID: some(5)}}
	}
	for _, c := range [][2]string{
		{"SELECT id FROM s", "s"},
		{"SELECT b, sum(a) FROM p GROUP BY b", "Aggregate(Gather(Aggregate(p)))"},
		{"SELECT a, sum(b) FROM p GROUP BY a", "Gather(Aggregate(Shuffle(Aggregate(p))))"},
		{"SELECT id, sum(b) FROM p GROUP BY id", "Gather(Aggregate(Shuffle(p)))"},
		{"SELECT count(DISTINCT a) FROM p", "Aggregate(Gather(Aggregate(Shuffle(Aggregate(p)))))"},
		{"SELECT p.id FROM p JOIN s USING (id)", "Gather(Inner(p s))"},
		{"SELECT p.id FROM p LEFT JOIN q ON p.id = q.id AND q.id = 7 WHERE q.b IS NULL", "Gather(Filter(Outer(p Broadcast(q))))"},
		{"SELECT q.id, sum(p.b) FROM p JOIN q USING (id) GROUP BY q.id", "Gather(Aggregate(Inner(Shuffle(p) Shuffle(q))))"},
		{"SELECT id FROM p ORDER BY a LIMIT 5", "Limit(Sort(Gather(Sort(Draw(p)))))"},
		{"SELECT sum(b) OVER (PARTITION BY a) FROM p", "Gather(Window(Shuffle(p)))"},
	} {
		root := optimize.Distribute(optimised(t, e, stats, c[0]), 3, stats, func(table uint64) bool { return table < 3 })
		if got := strings.ReplaceAll(outline(root), "*", ""); got != c[1] {
			t.Errorf("%s\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}
