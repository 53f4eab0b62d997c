package join_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

type row = []types.Value

// Both tables have these columns: a row number, dense and sparse integers, and one of each other class.
var columnTypes = []types.Type{
	types.Of(types.Int), types.Of(types.Int), types.Of(types.BigInt), types.DecimalOf(38, 0), types.Of(types.Double), types.Of(types.String),
}

const width = 6

func valueOf(column, n int) types.Value {
	switch {
	case column == 2 && n > 1:
		return types.IntValue(int64(n) * 0x1E3779B97F4A7C15)
	case column == 3 && n%3 == 2:
		return types.Value{Int: types.Int128{Lo: uint64(n - 1), Hi: 1}}
	case column == 4:
		return types.Value{Float: float64(n) / 2}
	case column == 5:
		return types.Value{Text: fmt.Sprint(n)}
	default:
		return types.IntValue(int64(n))
	}
}

func randomRows(r *rand.Rand, n int) []row {
	rows, domain, nulls := make([]row, n), []int{1, 4, n + 1, 5*n + 1}[r.IntN(4)], []int{0, 0, 5, 50}[r.IntN(4)]
	for i := range rows {
		rows[i] = row{types.IntValue(int64(i))}
		for column := 1; column < width; column++ {
			if rows[i] = append(rows[i], valueOf(column, r.IntN(domain))); r.IntN(100) < nulls {
				rows[i][column] = types.NullValue()
			}
		}
	}
	return rows
}

// stored is both tables. Each morsel has layouts of its own.
type (
	stored [2]scan
	scan   []morsel
	morsel []*vector.Vector
)

func (s stored) Scan(_ context.Context, req source.Request) (source.Scan, error) {
	return s[req.Table], nil
}
func (s scan) Morsels() int                                              { return len(s) }
func (s scan) Open(_ context.Context, i int) (source.Morsel, error)      { return s[i], nil }
func (morsel) Live() vector.Bitmap                                       { return nil }
func (m morsel) Rows() int                                               { return m[0].Len }
func (m morsel) Column(_ context.Context, i int) (*vector.Vector, error) { return m[i], nil }

func store(r *rand.Rand, all []row) (s scan) {
	for rows := range slices.Chunk(all, 1+r.IntN(len(all)+1)) {
		var m morsel
		for i, t := range columnTypes {
			b, codes := vector.NewBuilder(t), make([]int64, len(rows))
			for k, row := range rows {
				b.AppendValue(row[i])
				codes[k] = int64(k)
			}
			switch v := b.Vector(); {
			case r.IntN(3) == 0:
				m = append(m, v)
			case !slices.ContainsFunc(rows, func(row row) bool { return row[i] != rows[0][i] }):
				m = append(m, vector.Constant(t, rows[0][i], len(rows)))
			case v.Layout == vector.Int64:
				m = append(m, vector.Pack(t, vector.Slots[int64](v), v.Valid))
			case v.Layout == vector.Bytes:
				coded := vector.Pack(t, codes, v.Valid)
				v.Valid, coded.Dict, m = nil, v, append(m, coded)
			default:
				m = append(m, v)
			}
		}
		s = append(s, m)
	}
	return s
}

// scanOf numbers the columns by their place in a pair of rows.
func scanOf(table int) *plan.Scan {
	s := &plan.Scan{Table: uint64(table)}
	for i, t := range columnTypes {
		s.Columns, s.Fields = append(s.Columns, plan.Column{ID: plan.ColumnID(table*width + i), Type: t}), append(s.Fields, int32(i))
	}
	return s
}

func randomJoin(r *rand.Rand, kind plan.JoinKind) *plan.Join {
	left, right := scanOf(0), scanOf(1)
	n := &plan.Join{Kind: kind, Left: left, Right: right, Mark: plan.Column{ID: 2 * width, Type: types.Of(types.Boolean)}}
	sides := func() []*plan.Expr {
		l := r.IntN(width)
		if l < 4 && r.IntN(3) == 0 {
			return []*plan.Expr{left.Columns[l].Ref(), right.Columns[r.IntN(4)].Ref()}
		}
		return []*plan.Expr{left.Columns[l].Ref(), right.Columns[l].Ref()}
	}
	for i := range []int{0, 1, 1, 1, 2, 3}[r.IntN(6)] {
		s := sides()
		key := plan.JoinKey{Left: s[0], Right: s[1], NullsEqual: r.IntN(3) == 0}
		if slices.Contains([]plan.JoinKind{plan.Inner, plan.Semi, plan.RightOuter, plan.RightSemi, plan.RightAnti}, kind) && r.IntN(2) == 0 {
			key.Dynamic = plan.DynamicID(i + 1)
			left.Dynamic = append(left.Dynamic, plan.DynamicUse{ID: key.Dynamic, Column: key.Left.Column})
		}
		n.Keys = append(n.Keys, key)
	}
	if r.IntN(2) == 0 {
		n.Conditions = []*plan.Expr{plan.Predicate(plan.OpEq+plan.Op(r.IntN(6)), sides()...)}
	}
	var terms []*plan.Expr
	for i := r.IntN(6); i > 0 && kind == plan.Mark; i-- {
		terms = append(terms, plan.Predicate([]plan.Op{plan.OpEq, plan.OpEq, plan.OpEq, plan.OpLt}[r.IntN(4)], sides()...))
		n.Test = plan.Predicate(plan.OpAnd, terms...)
	}
	if all := slices.Clone(n.Output()); r.IntN(2) == 0 {
		r.Shuffle(len(all), func(i, k int) { all[i], all[k] = all[k], all[i] })
		n.Columns = all[:r.IntN(len(all))]
		n.NoColumns = len(n.Columns) == 0
	}
	return n
}

// Truth values are ordered so that AND is min and OR is max.
const (
	no = iota
	unknown
	yes
)

func truth(e *plan.Expr, l, r row) int {
	if e == nil {
		return yes
	}
	if e.Op == plan.OpAnd {
		all := yes
		for _, term := range e.Args {
			all = min(all, truth(term, l, r))
		}
		return all
	}
	switch x, y := l[e.Args[0].Column], r[e.Args[1].Column-width]; {
	case x.Null || y.Null:
		return unknown
	case e.Op.Holds(x.Compare(y)):
		return yes
	default:
		return no
	}
}

func matches(n *plan.Join, l, r row) bool {
	for _, k := range n.Keys {
		if x := l[k.Left.Column]; x != r[k.Right.Column-width] || x.Null && !k.NullsEqual {
			return false
		}
	}
	return len(n.Conditions) == 0 || truth(n.Conditions[0], l, r) == yes
}

// nestedLoops is the join's twin. It reports whether the join must fail instead.
func nestedLoops(n *plan.Join, left, right []row) (out []row, fails bool) {
	nulls, seen, output := slices.Repeat(row{types.NullValue()}, width), make([]bool, len(right)), n.Output()
	emit := func(parts ...row) {
		all, picked := slices.Concat(parts...), row{}
		for _, c := range output {
			picked = append(picked, all[c.ID])
		}
		out = append(out, picked)
	}
	for _, l := range left {
		count, mark := 0, no
		for i, r := range right {
			if !matches(n, l, r) {
				continue
			}
			if count, mark, seen[i] = count+1, max(mark, truth(n.Test, l, r)), true; n.Kind <= plan.Single {
				emit(l, r)
			}
		}
		switch k := n.Kind; {
		case k == plan.Single && count > 1:
			return nil, true
		case k == plan.Mark, k == plan.Semi && count > 0, count == 0 && (k == plan.Anti || k == plan.LeftOuter || k == plan.FullOuter || k == plan.Single):
			emit(l, nulls, row{row{types.BoolValue(false), types.NullValue(), types.BoolValue(true)}[mark]})
		}
	}
	for i, r := range right {
		if k := n.Kind; k == plan.RightSemi && seen[i] || !seen[i] && (k == plan.RightAnti || k == plan.RightOuter || k == plan.FullOuter) {
			emit(nulls, r)
		}
	}
	return out, false
}

func compareRows(a, b row) int {
	return slices.CompareFunc(a, b, func(x, y types.Value) int {
		if x.Null || y.Null {
			return types.BoolValue(x.Null).Compare(types.BoolValue(y.Null))
		}
		return x.Compare(y)
	})
}

func check(t *testing.T, name string, o exec.Options, n *plan.Join, tables stored, want []row, fails bool) {
	t.Helper()
	pool := memory.NewPool(math.MaxInt64)
	if o.Memory = pool.Open(); o.Disk != nil {
		o.Memory.Stingy = 1
	}
	var got []row
	err := o.Run(t.Context(), n, tables, func(b *vector.Batch) error {
		if b.Len == 0 || b.Len > o.BatchRows {
			return fmt.Errorf("a batch of %d rows", b.Len)
		}
		for i := range b.Len {
			values := make(row, len(b.Columns))
			for c, v := range b.Columns {
				values[c] = v.Value(i)
			}
			got = append(got, values)
		}
		return nil
	})
	if o.Disk != nil { // partitions have an order of their own
		got, want = slices.SortedFunc(slices.Values(got), compareRows), slices.SortedFunc(slices.Values(want), compareRows)
	}
	switch {
	case fails != (err != nil) || fails && sqlerr.CodeOf(err) != sqlerr.SubqueryRows:
		t.Errorf("%s: error %v, want failure %v", name, err, fails)
	case !fails && slices.CompareFunc(got, want, compareRows) != 0:
		t.Errorf("%s: %d rows differ from the twin's %d", name, len(got), len(want))
	case pool.Used() != 0:
		t.Errorf("%s: %d bytes are still held", name, pool.Used())
	}
}

func TestAgreesWithNestedLoops(t *testing.T) {
	for seed := range 600 {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		size := func() int { return r.IntN([]int{3, 30, 90}[r.IntN(3)]) }
		left, right, n := randomRows(r, size()), randomRows(r, size()), randomJoin(r, plan.JoinKind(seed%10))
		tables := stored{store(r, left), store(r, right)}
		want, fails := nestedLoops(n, left, right)
		for mode, o := range map[string]exec.Options{
			"default": {BatchRows: vector.BatchRows},
			"tiny":    {Workers: 5, BatchRows: 3},
			"collide": {Workers: 2, BatchRows: 70, Collide: true},
			"spill":   {Workers: 3, BatchRows: 4, Disk: spill.Memory(), Collide: seed%7 == 0},
		} {
			check(t, fmt.Sprintf("seed %d, %s", seed, mode), o, n, tables, want, fails)
		}
	}
}

// The right side is large enough for several workers, several levels, and text that is not interned.
func TestLargeBuildSides(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var left, right []row
	for i := range 200_000 {
		right = append(right, row{valueOf(0, i)})
		for column, n := 1, r.IntN(600_000); column < width; column++ {
			right[i] = append(right[i], valueOf(column, n))
		}
	}
	for i := range 20_000 {
		left = append(left, right[i*7])
	}
	tables := stored{store(r, left), store(r, right)}
	for _, column := range []int{0, 1, 2, 5} {
		l, rt, byKey := scanOf(0), scanOf(1), map[types.Value][]row{}
		l.Dynamic = []plan.DynamicUse{{ID: 1, Column: l.Columns[column].ID}}
		n := &plan.Join{Left: l, Right: rt, Keys: []plan.JoinKey{{Left: l.Columns[column].Ref(), Right: rt.Columns[column].Ref(), Dynamic: 1}}}
		n.Columns = []plan.Column{l.Columns[0], rt.Columns[0], rt.Columns[5]}
		for _, values := range right {
			byKey[values[column]] = append(byKey[values[column]], values)
		}
		var want []row
		for _, x := range left {
			for _, y := range byKey[x[column]] {
				want = append(want, row{x[0], y[0], y[5]})
			}
		}
		check(t, fmt.Sprint("column ", column), exec.Options{Workers: 4, BatchRows: vector.BatchRows}, n, tables, want, false)
	}
}

func TestCancellationEndsNestedLoops(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 3))
	rows := store(r, randomRows(r, 5000))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	batches := 0
	err := exec.Options{Workers: 1}.Run(ctx, &plan.Join{Left: scanOf(0), Right: scanOf(1)}, stored{rows, rows}, func(*vector.Batch) error {
		cancel()
		batches++
		return nil
	})
	if !errors.Is(err, context.Canceled) || batches != 1 {
		t.Errorf("%d batches, then %v", batches, err)
	}
}
