package window_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/exec/exectest"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// checksum adds up the last column times the amount.
func checksum(sum *int64) func(*vector.Batch) error {
	return func(b *vector.Batch) error {
		for i := range b.Len {
			*sum += b.Columns[4].Int(i) * b.Columns[3].Int(i)
		}
		return nil
	}
}

func TestMemoryLimit(t *testing.T) {
	tables, scan := large(300_000)
	for name, n := range shapes(tables, scan) {
		var want, got int64
		if err := exec.Run(t.Context(), n, tables, checksum(&want)); err != nil {
			t.Fatal(err)
		}
		pool := memory.NewPool(12 << 20)
		err := exec.Options{Workers: 2, Memory: pool.Open(), Disk: spill.Memory()}.Run(t.Context(), n, tables, checksum(&got))
		if len(n.Partition) == 0 && sqlerr.CodeOf(err) != sqlerr.OutOfMemory || len(n.Partition) > 0 && (err != nil || got != want) || pool.Used() != 0 {
			t.Errorf("%s: checksum %d, want %d; %d bytes held: %v", name, got, want, pool.Used(), err)
		}
	}
}

// A fuse is cancelled once it has been looked at often enough.
type fuse struct {
	context.Context
	looks atomic.Int64
}

func (f *fuse) Err() error {
	if f.looks.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancelAtAnyPoint(t *testing.T) {
	tables, scan := large(40_000)
	for name, n := range shapes(tables, scan) {
		var sum int64
		for looks := int64(0); ; looks += 1 + looks/2 {
			ctx := &fuse{Context: context.Background()}
			ctx.looks.Store(looks)
			err := exec.Options{Workers: 1}.Run(ctx, n, tables, checksum(&sum))
			if err == nil && ctx.looks.Load() >= 0 && looks > 40_000/vector.BatchRows { // it looks at least once for each batch
				break
			}
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("%s, after %d looks: %v", name, looks, err)
			}
		}
	}
}

// over returns the results of a call over rows of one or two columns, perhaps ordered by the first.
func over(t *testing.T, typ types.Type, rows []row, order bool, call func(columns []plan.Column) plan.WindowCall) (results []types.Value, err error) {
	t.Helper()
	var tables exectest.Tables
	columns := []plan.Column{tables.Column("a", typ), tables.Column("b", typ)}[:len(rows[0])]
	n := &plan.Window{Input: tables.Add(rand.New(rand.NewPCG(1, 1)), columns, rows, 2), Calls: []plan.WindowCall{call(columns)}}
	if n.Columns = []plan.Column{tables.Column("w", resultType(n.Calls[0]))}; order {
		n.Order = []plan.SortKey{{Column: columns[0].ID}}
	}
	out, err := exectest.Modes[0].Run(n, &tables)
	for _, r := range out {
		results = append(results, r[len(columns)])
	}
	return results, err
}

func lastRows(n int64) func([]plan.Column) plan.WindowCall {
	return func(c []plan.Column) plan.WindowCall {
		return plan.WindowCall{
			Call:  plan.Call{Func: plan.Sum, Arg: c[0].Ref()},
			Frame: plan.Frame{Start: plan.Bound{Kind: plan.Preceding, Offset: n - 1}, End: plan.Bound{Kind: plan.CurrentRow}},
		}
	}
}

func TestALongValueShortensBatches(t *testing.T) {
	var tables exectest.Tables
	text, rows := types.Of(types.String), slices.Repeat([]row{{{Text: "b"}}}, 200)
	rows[0] = row{{Text: strings.Repeat("a", 1<<20)}}
	scan := tables.Add(rand.New(rand.NewPCG(1, 1)), []plan.Column{tables.Column("s", text)}, rows, 200)
	for _, f := range []plan.AggregateFunc{plan.Min, plan.Concat} {
		for _, end := range []plan.BoundKind{plan.CurrentRow, plan.UnboundedFollowing} {
			call := plan.WindowCall{Call: plan.Call{Func: f, Arg: scan.Columns[0].Ref()}, Frame: plan.Frame{End: plan.Bound{Kind: end}}}
			n, bytes := &plan.Window{Input: scan, Calls: []plan.WindowCall{call}, Columns: []plan.Column{tables.Column("w", text)}}, 0
			err := exec.Run(t.Context(), n, &tables, func(b *vector.Batch) error {
				size := b.Columns[1].PlainSize(0, b.Len)
				if bytes += size; size > 33<<20 {
					t.Errorf("%v: a batch of %d bytes", f, size)
				}
				return nil
			})
			if err != nil || bytes < len(rows)<<20 {
				t.Errorf("%v: %d bytes: %v", f, bytes, err)
			}
		}
	}
}

func TestFloatsLeaveNoTrace(t *testing.T) {
	got, err := over(t, types.Of(types.Double), []row{{{Float: 1e300}}, {{Float: 1}}, {{Float: 2}}}, false, lastRows(2))
	if want := (row{{Float: 1e300}, {Float: 1e300}, {Float: 3}}); err != nil || !slices.Equal(got, want) {
		t.Error(got, err)
	}
}

func TestSumsOverflowOnlyIfAFrameDoes(t *testing.T) {
	typ := types.DecimalOf(38, 0)
	lo, hi := typ.Range()
	got, err := over(t, typ, []row{{{Int: lo}}, {{Int: hi}}, {{Int: hi}}, {{Int: lo}}, {{Int: lo}}}, false, lastRows(3))
	if want := (row{{Int: lo}, {}, {Int: hi}, {Int: hi}, {Int: lo}}); err != nil || !slices.Equal(got, want) {
		t.Error(got, err)
	}
	if _, err := over(t, typ, []row{{{Int: hi}}, {{Int: hi}}}, false, lastRows(2)); sqlerr.CodeOf(err) != sqlerr.Overflow {
		t.Error(err)
	}
}

// Months of different lengths make such edges.
func TestEdgesThatMoveBack(t *testing.T) {
	var rows []row
	for i, edge := range []int64{1, 1, 3, 2, 4, 1} {
		rows = append(rows, row{types.IntValue(int64(i + 1)), types.IntValue(edge)})
	}
	for want, frame := range map[[6]int64]func(edge plan.Bound) plan.Frame{
		{1, 3, 3, 9, 9, 21}: func(edge plan.Bound) plan.Frame {
			return plan.Frame{Unit: plan.Range, Start: edge, End: plan.Bound{Kind: plan.CurrentRow}}
		},
		{1, 1, 6, 3, 10, 1}: func(edge plan.Bound) plan.Frame { return plan.Frame{Unit: plan.Range, End: edge} },
	} {
		got, err := over(t, bigint, rows, true, func(c []plan.Column) plan.WindowCall {
			return plan.WindowCall{Call: plan.Call{Func: plan.Sum, Arg: c[0].Ref()}, Frame: frame(plan.Bound{Kind: plan.Preceding, Edge: c[1].Ref()})}
		})
		if err != nil || !slices.EqualFunc(got, want[:], func(v types.Value, n int64) bool { return v == types.IntValue(n) }) {
			t.Errorf("got %v, want %v: %v", got, want, err)
		}
	}
}
