package sql

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/optimize"
	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/vector"
)

// keyColumns come in families that compare with each other. A value has one
// spelling in its family, apart from -0, so the twin compares only literals.
var keyColumns = []struct{ family, typ, nth, edges string }{
	{"exact", "SMALLINT", "%d", "-1|0"},
	{"exact", "BIGINT", "%d000000007", "-1|0|1|9223372036854775807|-9223372036854775808"},
	{"exact", "BIGINT UNSIGNED", "%d000000007", "0|1|9223372036854775807|9223372036854775808|18446744073709551615"},
	{"exact", "LARGEINT", "%d00000000000000000000", "-1|0|1|18446744073709551615|18446744073709551617|" + strings.Repeat("9", 38)},
	{"exact", "DECIMAL(38,10)", "%d00000000000000000000", "-1|0|1|0.5|18446744073709551615|-9223372036854775808"},
	{"exact", "DECIMAL(9,2)", "%d", "-1|0|0.5|0.01"},
	{"float", "DOUBLE", "%d.25e0", "0e0|0e0*-1|1e300|-1e-300"},
	{"float", "FLOAT", "%d.25e0", "0e0|0e0*-1"},
	{"text", "STRING", "'k%d'", "''|' '|'K1'|'k1 '|'é'"},
	{"text", "VARCHAR(40)", "'k%d'", "''|'é'|'a text that is longer than two words'"},
	{"time", "DATE", "'2%03d-02-28'", "'0001-01-01'|'1970-01-01'|'9999-12-31'"},
	{"time", "DATETIME(6)", "'2%03d-02-28'", "'1970-01-01'|'1970-01-01 00:00:00.000001'|'9999-12-31'"},
}

// keyTable makes a table of random keys, and returns their literals.
func keyTable(t *testing.T, e *engine, name string, n int) (rows [][]string) {
	r, definition := e.random, "id INT"
	rows = make([][]string, n)
	for c, column := range keyColumns {
		definition += fmt.Sprintf(", c%d %s", c, column.typ)
		edges, domain := strings.Split(column.edges, "|"), []int{2, 10, 200}[r.IntN(3)]
		nulls, rare := []int{0, 0, 3, 30, 100}[r.IntN(5)], []int{0, 30, 90}[r.IntN(3)]
		for i := range rows {
			literal := fmt.Sprintf(column.nth, 1+r.IntN(domain))
			if r.IntN(100) < nulls {
				literal = "NULL"
			} else if r.IntN(100) < rare {
				literal = edges[r.IntN(len(edges))]
			}
			rows[i] = append(rows[i], literal)
		}
	}
	e.exec(t, "CREATE TABLE "+name+" ("+definition+")")
	var values []string
	for i, row := range rows {
		if values = append(values, fmt.Sprintf("(%d, %s)", i, strings.Join(row, ","))); i == n-1 || r.IntN(15) == 0 {
			e.exec(t, "INSERT INTO "+name+" VALUES "+strings.Join(values, ","))
			values = nil
		}
	}
	return rows
}

// keyPair compares a column of l with one of r.
type keyPair struct {
	l, r int
	op   string
}

// compareKeys returns the AND of the pairs as SQL prints it.
func compareKeys(pairs []keyPair, l, r []string) string {
	all := "1"
	for _, p := range pairs {
		switch x, y := strings.TrimSuffix(l[p.l], "*-1"), strings.TrimSuffix(r[p.r], "*-1"); {
		case p.op == "=" && (x == "NULL" || y == "NULL"):
			all = null
		case x != y:
			return "0"
		}
	}
	return all
}

// keyQueries returns a join of each kind on random keys, with what nested loops make of it.
func keyQueries(random *rand.Rand, left, right [][]string) map[string][]string {
	var pairs, equalities []keyPair
	var terms, ls, rs []string
	for range []int{1, 1, 1, 2, 3}[random.IntN(5)] {
		p := keyPair{random.IntN(len(keyColumns)), random.IntN(len(keyColumns)), []string{"=", "=", "<=>"}[random.IntN(3)]}
		for keyColumns[p.l].family != keyColumns[p.r].family {
			p.r = random.IntN(len(keyColumns))
		}
		pairs, equalities = append(pairs, p), append(equalities, keyPair{p.l, p.r, "="})
		terms = append(terms, fmt.Sprintf("l.c%d %s r.c%d", p.l, p.op, p.r))
		ls, rs = append(ls, fmt.Sprint("l.c", p.l)), append(rs, fmt.Sprint("r.c", p.r))
	}
	residual, where := random.IntN(3) == 0, ""
	if residual {
		terms, where = append(terms, "l.id < r.id"), " WHERE l.id < r.id"
	}
	var inner, loneLeft, loneRight, semi, anti, marks, notIn, counts, next []string
	seen := make([]bool, len(right))
	for i, l := range left {
		id, count, mark := strconv.Itoa(i), 0, "0"
		for k, r := range right {
			if residual && i >= k {
				continue
			}
			if compareKeys(pairs, l, r) == "1" {
				inner, count, seen[k] = append(inner, id+" "+strconv.Itoa(k)), count+1, true
			}
			if is := compareKeys(equalities, l, r); is != "0" && mark != "1" {
				mark = is
			}
		}
		if marks, counts = append(marks, id+" "+mark), append(counts, fmt.Sprint(i, count)); mark == "0" {
			notIn = append(notIn, id)
		}
		if k := i + 1; k < len(right) && compareKeys(pairs, l, right[k]) == "1" {
			next = append(next, fmt.Sprint(i, k))
		} else {
			next = append(next, id+" "+null)
		}
		if count > 0 {
			semi = append(semi, id)
		} else {
			anti, loneLeft = append(anti, id), append(loneLeft, id+" "+null)
		}
	}
	for k := range right {
		if !seen[k] {
			loneRight = append(loneRight, null+" "+strconv.Itoa(k))
		}
	}
	on := strings.Join(terms, " AND ")
	in := " IN (SELECT " + strings.Join(rs, ", ") + " FROM r" + where + ")"
	row := "(" + strings.Join(ls, ", ") + ")"
	return map[string][]string{
		"SELECT l.id, r.id FROM l JOIN r ON " + on:                                                     inner,
		"SELECT l.id, r.id FROM l LEFT JOIN r ON " + on:                                                slices.Concat(inner, loneLeft),
		"SELECT l.id, r.id FROM l RIGHT JOIN r ON " + on:                                               slices.Concat(inner, loneRight),
		"SELECT l.id, r.id FROM l FULL JOIN r ON " + on:                                                slices.Concat(inner, loneLeft, loneRight),
		"SELECT id FROM l WHERE EXISTS (SELECT 1 FROM r WHERE " + on + ")":                             semi,
		"SELECT id FROM l WHERE NOT EXISTS (SELECT 1 FROM r WHERE " + on + ")":                         anti,
		"SELECT id FROM l WHERE " + row + " NOT" + in:                                                  notIn,
		"SELECT id, " + row + in + " FROM l ORDER BY id":                                               marks,
		"SELECT id, (SELECT count(*) FROM r WHERE " + on + ") FROM l ORDER BY id":                      counts,
		"SELECT id, (SELECT id FROM r WHERE r.id BETWEEN l.id + 1 AND l.id + 1 AND " + on + ") FROM l": next,
	}
}

// claiming returns statistics that make one table look far larger, so that the others are held.
func claiming(large uint64) estimate.Tables {
	return func(table uint64) *estimate.Table {
		if table == large {
			return &estimate.Table{Rows: 1e9}
		}
		return &estimate.Table{Rows: 10}
	}
}

// watchedDisk counts files, and calls creating, if set, with each one's number.
type watchedDisk struct {
	made, open atomic.Int64
	creating   func(n int64) error
}

type watchedFile struct {
	spill.File
	disk *watchedDisk
}

func (d *watchedDisk) Create() (spill.File, error) {
	if n := d.made.Add(1); d.creating != nil {
		if err := d.creating(n); err != nil {
			return nil, err
		}
	}
	d.open.Add(1)
	f, err := spill.Memory().Create()
	return watchedFile{f, d}, err
}

func (f watchedFile) Close() error {
	f.disk.open.Add(-1)
	return f.File.Close()
}

// spilling returns options that spill to d all but a batch of rows.
func (d *watchedDisk) spilling(pool *memory.Pool) exec.Options {
	o := exec.Options{Workers: 3, BatchRows: 16, Memory: pool.Open(), Disk: d}
	o.Memory.Stingy = 512
	return o
}

func checkJoin(t *testing.T, e *engine, m mode, text string, want []string) {
	t.Helper()
	rows, _, err := e.query(m, text)
	got := make([]string, len(rows))
	for i, row := range rows {
		got[i] = strings.Join(row, " ")
	}
	if !strings.Contains(text, "ORDER BY") {
		slices.Sort(got)
		slices.Sort(want)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%s: %s\ngot %d rows (%v) %q\nwant %d rows %q", m.name, text, len(got), err, got[:min(len(got), 8)], len(want), want[:min(len(want), 8)])
	}
}

// noteJoins notes the kinds of join in the plan of text, and counts their dynamic filters.
func noteJoins(t *testing.T, e *engine, m mode, text string, kinds map[plan.JoinKind]bool) (filters int) {
	root, err := e.bind(text)
	check(t, err)
	plan.Walk(optimize.Plan(root, m.stats), func(n plan.Node) {
		if j, ok := n.(*plan.Join); ok {
			kinds[j.Kind] = true
			if slices.ContainsFunc(j.Keys, func(k plan.JoinKey) bool { return k.Dynamic != 0 }) {
				filters++
			}
		}
	})
	return filters
}

func TestJoinKeysOfEveryType(t *testing.T) {
	pool, disk, kinds, filters := memory.NewPool(1<<40), new(watchedDisk), map[plan.JoinKind]bool{}, 0
	for seed := range uint64(25) {
		e := &engine{random: rand.New(rand.NewPCG(seed, 7))}
		left, right := keyTable(t, e, "l", 1+e.random.IntN(70)), keyTable(t, e, "r", 1+e.random.IntN(70))
		for round := range uint64(4) {
			for text, want := range keyQueries(e.random, left, right) {
				for _, m := range []mode{
					{name: "default", options: exec.Options{Memory: pool.Open()}},
					{name: "tiny batches", options: exec.Options{Workers: 4, BatchRows: 5}, unoptimised: round == 0},
					{name: "colliding hashes", options: exec.Options{Workers: 2, Collide: true}},
					{name: "forced spill", options: disk.spilling(pool)},
				} {
					m.name, m.stats = fmt.Sprintf("seed %d, %s", seed, m.name), claiming(1+round%2)
					checkJoin(t, e, m, text, want)
				}
				filters += noteJoins(t, e, mode{stats: claiming(1 + round%2)}, text, kinds)
			}
		}
	}
	if pool.Used() != 0 || disk.open.Load() != 0 {
		t.Errorf("%d bytes and %d files are still held", pool.Used(), disk.open.Load())
	}
	if len(kinds) <= int(plan.Mark) || filters == 0 || disk.made.Load() == 0 {
		t.Errorf("too little was tried: kinds %v, %d dynamic filters, %d spill files", kinds, filters, disk.made.Load())
	}
}

// numbered has the ids from 0 up to n in both of the tables l and r.
func numbered(t *testing.T, n int) *engine {
	e := &engine{random: rand.New(rand.NewPCG(1, 7))}
	for _, name := range []string{"l", "r"} {
		e.exec(t, "CREATE TABLE "+name+" (id INT)")
		for id := 0; id < n; id += 4 {
			e.exec(t, fmt.Sprintf("INSERT INTO %s VALUES (%d), (%d), (%d), (%d)", name, id, id+1, id+2, id+3))
		}
	}
	return e
}

// There are enough rows, and enough distinct keys, for workers to share each step of making an index.
func TestJoinKeysIndexedInParallel(t *testing.T) {
	const side, distinct, step = 400, 140_000, 353
	e := numbered(t, side)
	var want []string
	for id := range side {
		if id*step >= distinct {
			want = append(want, fmt.Sprint(id, " ", null))
			continue
		}
		for n := id * step; n < side*side; n += distinct {
			want = append(want, fmt.Sprint(id, " n", n))
		}
	}
	for _, keys := range []string{"#", "# * 1000000007", "# * 100000000000000000000", "# * 0.5e0", "concat('k', #)", "# % 7; # DIV 7", "# % 7; concat('k', #)"} {
		var terms []string
		for key := range strings.SplitSeq(keys, ";") {
			terms = append(terms, strings.ReplaceAll(key, "#", fmt.Sprintf("(l.id * %d)", step))+" = "+strings.ReplaceAll(key, "#", fmt.Sprintf("(n %% %d)", distinct)))
		}
		text := fmt.Sprintf("SELECT l.id, name FROM l LEFT JOIN (SELECT n, concat('n', n) name FROM (SELECT a.id * %d + b.id n FROM r a, r b) x) y ON %s",
			side, strings.Join(terms, " AND "))
		checkJoin(t, e, mode{name: keys, options: exec.Options{Workers: 4}, stats: claiming(1)}, text, want)
	}
}

func TestJoinThatEndsEarlyLeavesNothing(t *testing.T) {
	e, gone := numbered(t, 400), errors.New("gone")
	root, err := e.bind("SELECT l.id, r.id FROM l FULL JOIN r ON l.id = r.id")
	check(t, err)
	root = optimize.Plan(root, nil)
	// The files are those of the right rows, of the left ones, and of partitions that are split again.
	for _, at := range []int64{1, 9, 17, 25, 33, 50, 90} {
		for _, cancels := range []bool{false, true} {
			ctx, cancel := context.WithCancelCause(t.Context())
			pool, disk := memory.NewPool(1<<40), &watchedDisk{creating: func(n int64) error {
				if n == at && !cancels {
					return gone
				} else if n == at {
					cancel(gone)
				}
				return nil
			}}
			err := disk.spilling(pool).Run(ctx, root, e, func(*vector.Batch) error { return nil })
			if cancel(nil); !errors.Is(err, gone) || pool.Used() != 0 || disk.open.Load() != 0 {
				t.Errorf("at file %d (cancelled: %v): error %v, with %d bytes and %d files still held", at, cancels, err, pool.Used(), disk.open.Load())
			}
		}
	}
}

// A partition's keys span the range of all keys, which must not make its index large.
func TestJoinPartitionsFitLittleMemory(t *testing.T) {
	e, disk := numbered(t, 400), new(watchedDisk)
	account := memory.NewPool(1 << 20).Open()
	m := mode{options: exec.Options{Workers: 1, Memory: account, Disk: disk}, stats: claiming(1)}
	checkJoin(t, e, m, "SELECT count(n) FROM l LEFT JOIN (SELECT a.id * 400 + b.id n FROM r a, r b) x ON l.id * 2500 = n * 50", []string{"400"})
	if disk.made.Load() == 0 {
		t.Error("nothing was spilled")
	}
}

// Spelled out for each pair, the text of one batch would pass 2 GiB.
func TestJoinRepeatsLongText(t *testing.T) {
	e := numbered(t, 48)
	e.exec(t, "CREATE TABLE docs (id INT)")
	e.exec(t, "INSERT INTO docs VALUES (1), (2), (NULL)")
	const text = "SELECT length(s), count(*) FROM (SELECT concat(repeat('x', 1050000), id * 5) s FROM docs LIMIT 3) d " +
		"LEFT JOIN (SELECT a.id FROM r a, r b) x ON x.id < length(s) GROUP BY 1"
	checkJoin(t, e, mode{stats: claiming(3), unoptimised: true}, text, []string{"1050001 2304", "1050002 2304", null + " 1"})
}
