package window

import (
	"context"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/aggregate"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// A grouping computes any aggregate over numbered sets of rows, as a GROUP BY their numbers.
type grouping struct {
	node    *plan.Aggregate
	columns []int // of the Buffer, that the call reads
	// ordered means that the result depends on the order of rows, which is that of the window.
	ordered bool

	numbers, positions vector.Builder
	values             vector.Builder
	found              []int32 // the row of values for each set, or none
	picked             []int32
}

// These have ids that no plan uses.
var (
	numberColumn   = plan.Column{ID: -1, Type: types.Of(types.Int)}
	positionColumn = plan.Column{ID: -2, Type: types.Of(types.Int)}
)

func newGrouping(b *Buffer, call plan.Call, result types.Type) grouping {
	g := grouping{ordered: call.Func == plan.Concat && !call.Distinct}
	var input []plan.Column
	var args []*plan.Expr
	for i, arg := range call.Args() {
		c := plan.Column{ID: positionColumn.ID - 1 - plan.ColumnID(i), Type: arg.Type}
		g.columns, input, args = append(g.columns, b.keep(arg)), append(input, c), append(args, c.Ref())
	}
	if input = append(input, numberColumn); g.ordered {
		input, args = append(input, positionColumn), append(args, positionColumn.Ref())
		call.Order = append(slices.Clip(call.Order), plan.SortKey{})
	}
	if len(args) > 0 {
		call.Arg, call.More = args[0], args[1:]
	}
	if call.Distinct || call.Func == plan.Concat || call.Func == plan.Percentile {
		b.copied, b.rowBytes = append(b.copied, g.columns...), b.rowBytes+listedRowBytes
	}
	g.node = &plan.Aggregate{
		Input: &plan.Values{Columns: input}, Columns: []plan.Column{numberColumn, {Type: result}},
		Keys: []*plan.Expr{numberColumn.Ref()}, Calls: []plan.Call{call},
	}
	return g
}

// listedRowBytes is what an aggregate that keeps every row takes beyond the values.
const listedRowBytes = 48

// A feed takes some rows of a grouping's columns, with the set and the position of each.
type feed func(view *vector.Batch, sets, positions []int32) error

// compute finds the value of each of so many sets, whose rows fill gives.
func (g *grouping) compute(ctx context.Context, b *Buffer, sets int, fill func(feed) error) error {
	g.found = vector.Resize(g.found, sets)
	for set := range g.found {
		g.found[set] = none
	}
	g.values.Reset(g.node.Columns[1].Type)
	return aggregate.Run(ctx, g.node, func(add func(*vector.Batch) error) error {
		return fill(func(view *vector.Batch, numbers, positions []int32) error {
			if view.Columns = append(view.Columns, integers(&g.numbers, numbers, sets)); g.ordered {
				view.Columns = append(view.Columns, integers(&g.positions, positions, b.len))
			}
			return add(view)
		})
	}, func(out *vector.Batch) error {
		for k := range out.Len {
			g.found[out.Columns[0].Int(k)] = int32(g.values.Len() + k)
		}
		g.values.AppendAll(out.Columns[1])
		return nil
	})
}

func integers(out *vector.Builder, values []int32, below int) *vector.Vector {
	slots := out.Ints(numberColumn.Type, len(values))
	for k, n := range values {
		slots[k] = int64(n)
	}
	out.SetBounds(0, int64(below-1))
	return out.Vector()
}

// results resets out to the values of some sets.
func (g *grouping) results(out *vector.Builder, sets []int32) {
	g.picked = vector.Resize(g.picked, len(sets))
	for k, set := range sets {
		g.picked[k] = g.found[set]
	}
	ofNoRows := types.Value{Null: !g.node.Calls[0].IsCount()}
	takeOr(out, g.values.Vector(), g.picked, func(int) { out.AppendValue(ofNoRows) })
}
