package window_test

import (
	"fmt"
	"math/rand/v2"
	"syscall"
	"testing"

	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/exec/exectest"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// large returns a table of random columns with 10 values, one for every 4 rows, 2,500 and a million.
func large(rows int) (*exectest.Tables, *plan.Scan) {
	tables, r := &exectest.Tables{}, rand.New(rand.NewPCG(1, 1))
	var columns []plan.Column
	for _, name := range []string{"few", "many", "day", "amount"} {
		columns = append(columns, tables.Column(name, bigint))
	}
	var morsels []*vector.Batch
	for from := 0; from < rows; from += 1 << 16 {
		b := &vector.Batch{Len: min(1<<16, rows-from)}
		for _, values := range []int{10, rows / 4, 2500, 1e6} {
			ints := make([]int64, b.Len)
			for i := range ints {
				ints[i] = int64(r.IntN(values))
			}
			b.Columns = append(b.Columns, vector.Pack(bigint, ints, nil))
		}
		morsels = append(morsels, b)
	}
	return tables, tables.AddMorsels(columns, morsels)
}

var bigint = types.Of(types.BigInt)

// shapes returns typical windows over large's table.
func shapes(tables *exectest.Tables, scan *plan.Scan) map[string]*plan.Window {
	few, many, day, amount := scan.Columns[0], scan.Columns[1], scan.Columns[2], scan.Columns[3]
	over := func(call plan.WindowCall, partition, order *plan.Column) *plan.Window {
		n := &plan.Window{Input: scan, Calls: []plan.WindowCall{call}, Columns: []plan.Column{tables.Column("w", resultType(call))}}
		if partition != nil {
			n.Partition = []plan.ColumnID{partition.ID}
		}
		if order != nil {
			n.Order = []plan.SortKey{{Column: order.ID}}
		}
		return n
	}
	framed := func(f plan.AggregateFunc, unit plan.FrameUnit, start plan.Bound, end plan.BoundKind) plan.WindowCall {
		return plan.WindowCall{Call: plan.Call{Func: f, Arg: amount.Ref()}, Frame: plan.Frame{Unit: unit, Start: start, End: plan.Bound{Kind: end}}}
	}
	month := plan.Bound{Kind: plan.Preceding, Edge: plan.Apply(plan.OpSub, bigint, day.Ref(), plan.Const(bigint, types.IntValue(30)))}
	return map[string]*plan.Window{
		"rank, few partitions":  over(plan.WindowCall{Func: plan.Rank}, &few, &amount),
		"rank, many partitions": over(plan.WindowCall{Func: plan.Rank}, &many, &amount),
		"rank, one partition":   over(plan.WindowCall{Func: plan.Rank}, nil, &amount),
		"total, few":            over(framed(plan.Sum, plan.Rows, plan.Bound{}, plan.UnboundedFollowing), &few, nil),
		"total, many":           over(framed(plan.Sum, plan.Rows, plan.Bound{}, plan.UnboundedFollowing), &many, nil),
		"total, one":            over(framed(plan.Sum, plan.Rows, plan.Bound{}, plan.UnboundedFollowing), nil, nil),
		"running sum":           over(framed(plan.Sum, plan.Rows, plan.Bound{}, plan.CurrentRow), &day, &amount),
		"sliding max":           over(framed(plan.Max, plan.Rows, plan.Bound{Kind: plan.Preceding, Offset: 10000}, plan.CurrentRow), &few, &day),
		"range sum":             over(framed(plan.Sum, plan.Range, month, plan.CurrentRow), &few, &day),
	}
}

func resultType(call plan.WindowCall) types.Type {
	switch call.Func {
	case plan.PercentRank, plan.CumeDist:
		return types.Of(types.Double)
	case plan.RowNumber, plan.Rank, plan.DenseRank, plan.Ntile:
		return bigint
	default:
	}
	switch c := call.Call; {
	case call.Func != plan.OverFrame || c.Func == plan.Min || c.Func == plan.Max:
		return c.Arg.Type
	case c.Func == plan.Count:
		return bigint
	case c.Arg.Type.Class() == types.Exact:
		return types.DecimalOf(38, int(c.Arg.Type.Scale))
	default:
		return types.Of(types.Double)
	}
}

func cpuTime() int64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func BenchmarkWindow(b *testing.B) {
	for _, rows := range []int{600_000, 6_000_000} {
		tables, scan := large(rows)
		for name, n := range shapes(tables, scan) {
			root := &plan.Aggregate{Input: n, Columns: []plan.Column{tables.Column("n", bigint)}, Calls: []plan.Call{{Func: plan.Count}}}
			b.Run(fmt.Sprint(name, "/", rows), func(b *testing.B) {
				start := cpuTime()
				for b.Loop() {
					if _, err := exectest.Collect(exec.Options{}, root, tables); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(cpuTime()-start)/float64(b.N*rows), "cpu-ns/row")
			})
		}
	}
}
