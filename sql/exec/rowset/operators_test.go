package rowset_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/exec/exectest"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

type row = exectest.Row

var bigint, text = types.Of(types.BigInt), types.Of(types.String)

func number(n int) *plan.Expr { return plan.Const(bigint, types.IntValue(int64(n))) }

// A relation is a plan of a number and a text, with the rows that it must give, in order.
type relation struct {
	plan.Node
	rows []row
}

func (r relation) branch() plan.Branch {
	return plan.Branch{Input: r.Node, From: []plan.ColumnID{r.Output()[0].ID, r.Output()[1].ID}}
}

// A generator makes relations, and works out their rows naively as it goes.
type generator struct {
	*rand.Rand
	exectest.Tables
	scope []func() relation // each makes a Read
}

func (g *generator) columns() []plan.Column {
	return []plan.Column{g.Column("n", bigint), g.Column("s", text)}
}

func (g *generator) table(count int) relation {
	rows := make([]row, count)
	for i := range rows {
		rows[i] = row{types.IntValue(int64(g.IntN(12))), {Text: strings.Repeat("x", g.IntN(4))}}
		if g.IntN(6) == 0 {
			rows[i][1] = types.NullValue()
		}
	}
	return relation{g.Add(g.Rand, g.columns(), rows, 20), rows}
}

func (g *generator) reader(id plan.SharedID, of relation) func() relation {
	return func() relation {
		return relation{&plan.Read{ID: id, Columns: g.columns(), From: of.branch().From}, of.rows}
	}
}

func (g *generator) relation(depth int) relation {
	if depth == 0 {
		if len(g.scope) > 0 && g.IntN(3) > 0 {
			return g.scope[g.IntN(len(g.scope))]()
		}
		return g.table(g.IntN(60))
	}
	in := g.relation(depth - 1)
	switch g.IntN(8) {
	case 0:
		return below(in, g.IntN(12))
	case 1:
		offset, count := g.IntN(20), g.IntN(80)
		return relation{&plan.Limit{Input: in.Node, Offset: int64(offset), Count: int64(count)}, in.rows[min(offset, len(in.rows)):min(offset+count, len(in.rows))]}
	case 2:
		sorted := slices.SortedStableFunc(slices.Values(in.rows), func(a, b row) int { return a[0].Compare(b[0]) })
		return relation{&plan.Sort{Input: in.Node, Keys: []plan.SortKey{{Column: in.Output()[0].ID}}}, sorted}
	case 3, 4:
		id := g.Shared()
		g.scope = append(g.scope, g.reader(id, in))
		body := g.relation(depth - 1)
		g.scope = g.scope[:len(g.scope)-1]
		return relation{&plan.With{ID: id, Definition: in.Node, Input: body.Node}, body.rows}
	case 5:
		return g.recursive(in, 12, g.IntN(2) == 0)
	default:
		return g.union(in, g.relation(depth-1), g.relation(0))
	}
}

func below(in relation, n int) relation {
	rows := slices.DeleteFunc(slices.Clone(in.rows), func(r row) bool { return r[0].Int.Int64() >= int64(n) })
	return relation{&plan.Filter{Input: in.Node, Conditions: []*plan.Expr{plan.Predicate(plan.OpLt, in.Output()[0].Ref(), number(n))}}, rows}
}

func (g *generator) union(branches ...relation) relation {
	n, rows := &plan.Union{Columns: g.columns()}, []row(nil)
	for _, b := range branches {
		n.Branches, rows = append(n.Branches, b.branch()), append(rows, b.rows...)
	}
	return relation{n, rows}
}

// recursive adds 3 to each number under end. Its step goes through a With, which must see each round's rows.
func (g *generator) recursive(anchor relation, end int, distinct bool) relation {
	n := &plan.Recursive{ID: g.Shared(), Columns: g.columns(), Anchor: anchor.branch(), Distinct: distinct, MaxRounds: 1000}
	last, id := below(g.reader(n.ID, relation{Node: n})(), end), g.Shared()
	read := g.reader(id, last)()
	step := &plan.Project{Input: read.Node, Columns: g.columns(), Exprs: []*plan.Expr{plan.Apply(plan.OpAdd, bigint, read.Output()[0].Ref(), number(3)), read.Output()[1].Ref()}}
	n.Step = relation{Node: &plan.With{ID: id, Definition: last.Node, Input: step}}.branch()
	var all []row
	for queue := slices.Clone(anchor.rows); len(queue) > 0; queue = queue[1:] {
		r := queue[0]
		if distinct && slices.ContainsFunc(all, func(seen row) bool { return slices.Equal(seen, r) }) {
			continue
		}
		if all = append(all, r); r[0].Int.Int64() < int64(end) {
			queue = append(queue, row{types.IntValue(r[0].Int.Int64() + 3), r[1]})
		}
	}
	return relation{n, all}
}

func (g *generator) check(t *testing.T, r relation) {
	t.Helper()
	for _, mode := range exectest.Modes {
		if got, err := mode.Run(r.Node, g); err != nil || !slices.EqualFunc(got, r.rows, slices.Equal) {
			t.Fatalf("%s: %v\n got %v\nwant %v", mode.Name, err, got, r.rows)
		}
	}
}

func seeded(seed uint64) *generator { return &generator{Rand: rand.New(rand.NewPCG(seed, 2))} }

func TestAgainstTwin(t *testing.T) {
	for seed := range uint64(400) {
		g := seeded(seed)
		g.check(t, g.relation(1+g.IntN(4)))
	}
}

func TestExpand(t *testing.T) {
	g := seeded(1)
	in := below(g.table(300), 9)
	n, s := in.Output()[0].Ref(), in.Output()[1].Ref()
	expand := &plan.Expand{Input: in.Node, Columns: g.columns(), Sets: [][]*plan.Expr{{number(-2), s}, {number(-1), plan.Const(text, types.NullValue())}, {n, s}}}
	var want []row
	for _, r := range in.rows {
		want = append(want, row{types.IntValue(-2), r[1]}, row{types.IntValue(-1), types.NullValue()}, r)
	}
	slices.SortStableFunc(want, func(a, b row) int { return a[0].Compare(b[0]) })
	g.check(t, relation{&plan.Sort{Input: expand, Keys: []plan.SortKey{{Column: expand.Columns[0].ID}}}, want})
}

func TestOnlyWhatIsNeededRuns(t *testing.T) {
	g := seeded(1)
	one, id := g.table(1), g.Shared()
	twice := g.union(g.reader(id, one)(), g.reader(id, one)())
	for name, r := range map[string]relation{
		"an unread With":    {&plan.With{ID: id, Definition: g.table(100).Node, Input: one.Node}, one.rows},
		"a With read twice": {&plan.With{ID: id, Definition: one.Node, Input: twice.Node}, twice.rows},
		"a limited Union":   {&plan.Limit{Input: g.union(one, g.table(100)).Node, Count: 1}, one.rows},
	} {
		g.Opened.Store(0)
		if g.check(t, r); g.Opened.Load() != int64(len(exectest.Modes)) {
			t.Errorf("%s: %d morsels were read in %d runs", name, g.Opened.Load(), len(exectest.Modes))
		}
	}
}

func TestRounds(t *testing.T) {
	g := seeded(1)
	rows := []row{{types.IntValue(0), {}}}
	from := relation{g.Add(g.Rand, g.columns(), rows, 1), rows}
	g.check(t, g.recursive(from, 3*999, false))
	endless := g.recursive(from, 3*1000, false)
	g.check(t, relation{&plan.Limit{Input: endless.Node, Count: 50}, endless.rows[:50]})
	if _, err := exectest.Modes[0].Run(endless.Node, g); sqlerr.CodeOf(err) != sqlerr.RecursionDepth {
		t.Errorf("got %v", err)
	}
}

func TestRowsThatCannotSpill(t *testing.T) {
	g := seeded(1)
	table, id := g.table(5000), g.Shared()
	with := &plan.With{ID: id, Definition: table.Node, Input: g.reader(id, table)().Node}
	if _, err := exectest.Collect(exec.Options{Memory: memory.NewPool(10_000).Open()}, with, g); sqlerr.CodeOf(err) != sqlerr.OutOfMemory {
		t.Errorf("got %v", err)
	}
}

func TestReadTakesDynamicFilters(t *testing.T) {
	g := seeded(1)
	table, id := g.table(500), g.Shared()
	read, key := g.reader(id, table)().Node.(*plan.Read), g.Column("k", bigint)
	read.Dynamic = []plan.DynamicUse{{ID: 1, Column: read.Columns[0].ID}}
	root := &plan.With{ID: id, Definition: table.Node, Input: &plan.Join{
		Kind: plan.Semi, Left: read, Right: &plan.Values{Columns: []plan.Column{key}, Rows: [][]*plan.Expr{{number(0)}}},
		Keys: []plan.JoinKey{{Left: read.Columns[0].Ref(), Right: key.Ref(), Dynamic: 1}},
	}}
	var profile exec.Profile
	got, err := exectest.Collect(exec.Options{Profile: &profile}, root, g)
	if want := below(table, 1).rows; err != nil || !slices.EqualFunc(got, want, slices.Equal) || profile.Operators()[3].Rows != int64(len(want)) {
		t.Errorf("%d rows, want %d: %+v, %v", len(got), len(want), profile.Operators(), err)
	}
}
