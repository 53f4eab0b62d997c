package window_test

import (
	"math"
	"math/big"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/exectest"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

type row = exectest.Row

// twin computes a Window from its definition, a row at a time. Ties keep the order of the input.
type twin struct{ *plan.Window }

func (w twin) results(input []row) map[types.Value]row {
	var keys []plan.SortKey
	for _, id := range w.Partition {
		keys = append(keys, plan.SortKey{Column: id})
	}
	results := map[types.Value]row{}
	for _, first := range input {
		if results[first[0]] != nil {
			continue
		}
		p := slices.DeleteFunc(slices.Clone(input), func(r row) bool { return w.compare(keys, r, first) != 0 })
		slices.SortStableFunc(p, func(a, b row) int { return w.compare(w.Order, a, b) })
		peers := make([]int64, len(p))
		for i := 1; i < len(p); i++ {
			peers[i] = peers[i-1] - int64(w.compare(w.Order, p[i-1], p[i]))
		}
		for i, r := range p {
			results[r[0]] = slices.Clone(r)
			for _, call := range w.Calls {
				results[r[0]] = append(results[r[0]], w.call(call, p, peers, i))
			}
		}
	}
	return results
}

func (w twin) cell(r row, id plan.ColumnID) types.Value {
	return r[plan.Position(w.Input.Output(), id)]
}

func (w twin) compare(keys []plan.SortKey, a, b row) int {
	for _, key := range keys {
		x, y := w.cell(a, key.Column), w.cell(b, key.Column)
		switch {
		case x.Null && y.Null:
		case x.Null != y.Null && x.Null == key.NullsFirst:
			return -1
		case x.Null != y.Null:
			return 1
		case x.Compare(y) != 0 && key.Descending:
			return y.Compare(x)
		case x.Compare(y) != 0:
			return x.Compare(y)
		}
	}
	return 0
}

func (w twin) eval(e *plan.Expr, r row) types.Value {
	if e.Op == plan.OpColumn {
		return w.cell(r, e.Column)
	}
	var args []*plan.Expr
	for _, arg := range e.Args {
		args = append(args, plan.Const(arg.Type, w.eval(arg, r)))
	}
	v, err := expr.Eval(e.WithArgs(args))
	if err != nil {
		panic(err)
	}
	return v
}

func (w twin) call(c plan.WindowCall, p []row, peers []int64, i int) types.Value {
	before, _ := slices.BinarySearch(peers, peers[i])
	through, _ := slices.BinarySearch(peers, peers[i]+1)
	switch c.Func {
	case plan.RowNumber:
		return types.IntValue(int64(i + 1))
	case plan.Rank:
		return types.IntValue(int64(before + 1))
	case plan.DenseRank:
		return types.IntValue(peers[i] + 1)
	case plan.PercentRank:
		return types.Value{Float: float64(before) / float64(max(1, len(p)-1))}
	case plan.CumeDist:
		return types.Value{Float: float64(through) / float64(len(p))}
	case plan.Ntile:
		dealt := make([]int64, len(p))
		for j := range dealt {
			dealt[j] = int64(j)%c.N + 1
		}
		slices.Sort(dealt)
		return types.IntValue(dealt[i])
	case plan.Lag, plan.Lead:
		for j := range p {
			if c.Func == plan.Lag && int64(i-j) == c.N || c.Func == plan.Lead && int64(j-i) == c.N {
				return w.eval(c.Call.Arg, p[j])
			}
		}
		return w.eval(c.Call.More[0], p[i])
	default:
	}
	var values []types.Value
	from, to := w.side(c.Frame.Unit, c.Frame.Start, p, peers, i), w.side(c.Frame.Unit, c.Frame.End, p, peers, i)
	for j, r := range p {
		switch {
		case from(j) < 0 || to(j) > 0:
		case c.Call.Arg == nil:
			values = append(values, types.Value{})
		default:
			values = append(values, w.eval(c.Call.Arg, r))
		}
	}
	if c.Func == plan.OverFrame {
		return aggregated(c.Call, values)
	}
	at := map[plan.WindowFunc]int64{plan.LastValue: int64(len(values) - 1), plan.NthValue: c.N - 1}[c.Func]
	if at < 0 || at >= int64(len(values)) {
		return types.NullValue()
	}
	return values[at]
}

// side returns a function that tells whether row j lies before, at or after a bound of row i.
func (w twin) side(unit plan.FrameUnit, b plan.Bound, p []row, peers []int64, i int) func(j int) float64 {
	offset := map[plan.BoundKind]float64{plan.Preceding: -float64(b.Offset), plan.Following: float64(b.Offset)}[b.Kind]
	var edge *big.Rat
	if b.Edge != nil {
		edge = rational(w.eval(b.Edge, p[i]), b.Edge.Type)
	}
	return func(j int) float64 {
		switch {
		case b.Kind == plan.UnboundedPreceding:
			return 1
		case b.Kind == plan.UnboundedFollowing:
			return -1
		case unit == plan.Rows:
			return float64(j-i) - offset
		case unit == plan.Groups:
			return float64(peers[j]-peers[i]) - offset
		case edge == nil || w.cell(p[j], w.Order[0].Column).Null:
			return float64(peers[j] - peers[i])
		}
		key := w.Order[0]
		order := rational(w.cell(p[j], key.Column), b.Edge.Args[0].Type).Cmp(edge)
		if key.Descending {
			order = -order
		}
		return float64(order)
	}
}

func rational(v types.Value, t types.Type) *big.Rat {
	switch {
	case v.Null:
		return nil
	case t.Class() == types.Approximate:
		return new(big.Rat).SetFloat64(v.Float)
	default:
		return new(big.Rat).SetFrac(v.Int.Big(), types.Pow10(int(t.Scale)).Big())
	}
}

func aggregated(c plan.Call, values []types.Value) types.Value {
	values = slices.DeleteFunc(values, func(v types.Value) bool { return v.Null })
	if slices.SortFunc(values, types.Value.Compare); c.Distinct {
		values = slices.Compact(values)
	}
	switch {
	case c.Func == plan.Count:
		return types.IntValue(int64(len(values)))
	case len(values) == 0:
		return types.NullValue()
	case c.Func == plan.Min:
		return values[0]
	case c.Func == plan.Max:
		return values[len(values)-1]
	}
	sum, bits := types.Value{}, map[plan.AggregateFunc]uint64{plan.BitAnd: math.MaxUint64}
	for _, v := range values {
		sum.Int, sum.Float = sum.Int.Add(v.Int), sum.Float+v.Float
		bits[plan.BitAnd], bits[plan.BitOr], bits[plan.BitXor] = bits[plan.BitAnd]&v.Int.Lo, bits[plan.BitOr]|v.Int.Lo, bits[plan.BitXor]^v.Int.Lo
	}
	n, squares := float64(len(values)), 0.0
	for _, v := range values {
		squares += (v.Float - sum.Float/n) * (v.Float - sum.Float/n)
	}
	switch {
	case c.Func == plan.Sum:
		return sum
	case c.Func == plan.VarPop:
		return types.Value{Float: squares / n}
	case c.Func != plan.StddevSamp:
		return types.Value{Int: types.Int128{Lo: bits[c.Func]}}
	case n > 1:
		return types.Value{Float: math.Sqrt(squares / (n - 1))}
	default:
		return types.NullValue()
	}
}
