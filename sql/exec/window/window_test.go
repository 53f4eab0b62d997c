package window_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/exec/exectest"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// A generator makes a table and a window over it.
type generator struct {
	*rand.Rand
	tables  exectest.Tables
	columns []plan.Column // a serial number, then numbers, then text
}

var columnTypes = []types.Type{bigint, types.Of(types.Int), types.DecimalOf(18, 2), types.DecimalOf(30, 1), types.Of(types.Double), bigint, types.Of(types.String)}

const (
	floats   = 4
	extremes = 5 // the column whose values span all 64 bits
)

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) value(column, spread int) types.Value {
	n := int64(g.IntN(spread) - spread/2)
	switch t := columnTypes[column]; {
	case column == extremes:
		return types.IntValue(pick(g, math.MinInt64, math.MaxInt64, n, n<<40))
	case t.Class() == types.Text:
		return types.Value{Text: pick(g, "", "é", "a long common beginning ") + strings.Repeat(pick(g, "a", "\x00"), int(n&3))}
	case t.Class() == types.Approximate:
		return types.Value{Float: float64(n) / 4 * pick(g, 1.0, -1.0)}
	case t.IsWide() && g.IntN(8) == 0:
		return types.Value{Int: types.Int128{Hi: n, Lo: uint64(g.IntN(2))}}
	default:
		return types.IntValue(n * pick[int64](g, 1, 50))
	}
}

func (g *generator) rows(count int) []row {
	rows := make([]row, count)
	for column, t := range columnTypes {
		g.columns = append(g.columns, g.tables.Column("c", t))
		spread, nulls := pick(g, 1, 3, 10, 200), pick(g, 0, 0, 0.2, 0.9)
		for i := range rows {
			v := g.value(column, spread)
			if column == 0 {
				v = types.IntValue(int64(i))
			} else if g.Float64() < nulls {
				v = types.NullValue()
			}
			rows[i] = append(rows[i], v)
		}
	}
	return rows
}

func (g *generator) window(input plan.Node) *plan.Window {
	n := &plan.Window{Input: input}
	for range g.IntN(3) {
		n.Partition = append(n.Partition, pick(g, g.columns[1:]...).ID)
	}
	for range pick(g, 0, 1, 1, 1, 2, 3) {
		n.Order = append(n.Order, plan.SortKey{Column: pick(g, g.columns...).ID, Descending: pick(g, true, false), NullsFirst: pick(g, true, false)})
	}
	for range 1 + g.IntN(4) {
		call := g.call(n)
		n.Calls, n.Columns = append(n.Calls, call), append(n.Columns, g.tables.Column("w", resultType(call)))
	}
	return n
}

func (g *generator) call(n *plan.Window) plan.WindowCall {
	arg := pick(g, g.columns...).Ref()
	c := plan.WindowCall{Func: plan.WindowFunc(g.IntN(int(plan.NthValue) + 1)), N: pick[int64](g, 1, 2, 7, math.MaxInt64), Call: plan.Call{Arg: arg}, Frame: g.frame(n)}
	switch {
	case g.IntN(2) == 0 || c.Func == plan.OverFrame:
		c.Func, c.Call.Func = plan.OverFrame, pick(g, plan.Count, plan.Sum, plan.Min, plan.Max, pick(g, plan.VarPop, plan.StddevSamp), pick(g, plan.BitAnd, plan.BitOr, plan.BitXor))
		switch c.Call.Func {
		case plan.Sum:
			c.Call.Arg = pick(g, g.columns[:extremes+1]...).Ref()
		case plan.VarPop, plan.StddevSamp:
			c.Call.Arg = g.columns[floats].Ref()
		case plan.BitAnd, plan.BitOr, plan.BitXor:
			c.Call.Arg = g.columns[pick(g, 1, extremes)].Ref()
		default:
		}
		if g.IntN(4) == 0 {
			c.Frame, c.Call.Distinct = pick(g, c.Frame, plan.Frame{End: plan.Bound{Kind: plan.UnboundedFollowing}}), pick(g, true, false)
		} else if c.Call.Func == plan.Count && g.IntN(2) == 0 {
			c.Call.Arg = nil
		}
	case c.Func == plan.Lag || c.Func == plan.Lead:
		c.N -= int64(g.IntN(2))
		c.Call.More = []*plan.Expr{pick(g, arg, plan.Const(arg.Type, types.NullValue()), plan.Const(arg.Type, types.Value{}))}
	}
	return c
}

func (g *generator) frame(n *plan.Window) plan.Frame {
	f := plan.Frame{Unit: pick(g, plan.Rows, plan.Range, plan.Groups)}
	f.Start, f.End = g.bound(n, f.Unit, plan.BoundKind(g.IntN(4))), g.bound(n, f.Unit, plan.BoundKind(1+g.IntN(4)))
	return f
}

func (g *generator) bound(n *plan.Window, unit plan.FrameUnit, kind plan.BoundKind) plan.Bound {
	if kind != plan.Preceding && kind != plan.Following {
		return plan.Bound{Kind: kind}
	}
	if unit != plan.Range {
		return plan.Bound{Kind: kind, Offset: pick[int64](g, 0, 1, 2, 9, math.MaxInt64)}
	}
	if len(n.Order) != 1 || n.Order[0].Column == g.columns[len(g.columns)-1].ID {
		return plan.Bound{Kind: plan.CurrentRow}
	}
	key, op := g.columns[plan.Position(g.columns, n.Order[0].Column)], plan.OpAdd
	if kind == plan.Preceding != n.Order[0].Descending {
		op = plan.OpSub
	}
	by := pick[int64](g, 0, 5, 100, 2000)
	if key.Type.Class() == types.Approximate {
		return plan.Bound{Kind: kind, Edge: plan.Apply(op, key.Type, key.Ref(), plan.Const(key.Type, types.Value{Float: float64(by) / 20}))}
	}
	t := types.DecimalOf(38, int(key.Type.Scale)+g.IntN(2))
	return plan.Bound{Kind: kind, Edge: plan.Apply(op, t, key.Ref(), plan.Const(t, types.IntValue(by)))}
}

func TestAgainstTwin(t *testing.T) {
	for seed := range uint64(400) {
		g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
		rows := g.rows(pick(g, 0, 1, 9, 40, 40, 150))
		var input plan.Node = g.tables.Add(g.Rand, g.columns, rows, 50)
		if g.IntN(2) == 0 {
			input = &plan.Filter{Input: input, Conditions: []*plan.Expr{plan.Predicate(plan.OpNot, plan.Predicate(plan.OpIsNull, g.columns[1].Ref()))}}
			rows = slices.DeleteFunc(rows, func(r row) bool { return r[1].Null })
		}
		n := g.window(input)
		want := twin{n}.results(rows)
		for _, mode := range exectest.Modes {
			got, err := mode.Run(n, &g.tables)
			if err != nil || len(got) != len(want) {
				t.Fatalf("seed %d, %s: %d rows, want %d: %v", seed, mode.Name, len(got), len(want), err)
			}
			slices.SortFunc(got, func(a, b row) int { return a[0].Compare(b[0]) })
			for i, r := range got {
				if want := want[rows[i][0]]; !slices.EqualFunc(r, want, same) {
					t.Fatalf("seed %d, %s, %+v:\n got %v\nwant %v", seed, mode.Name, n, r, want)
				}
			}
		}
	}
}

func same(a, b types.Value) bool {
	return a.Null == b.Null && a.Int == b.Int && a.Text == b.Text && math.Abs(a.Float-b.Float) <= 1e-9*math.Abs(b.Float)
}
