package exec_test

import (
	"context"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/exec/exectest"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

const profileNap = 30 * time.Millisecond

type nappingTables struct{ source.Tables }

func (t nappingTables) Scan(ctx context.Context, req source.Request) (source.Scan, error) {
	time.Sleep(profileNap)
	return t.Tables.Scan(ctx, req)
}

func TestProfile(t *testing.T) {
	var tables exectest.Tables
	bigint := types.Of(types.BigInt)
	n, read := tables.Column("n", bigint), tables.Column("r", bigint)
	var rows []exectest.Row
	for i := range int64(1000) {
		rows = append(rows, exectest.Row{types.IntValue(i)})
	}
	scan := tables.Add(rand.New(rand.NewPCG(1, 1)), []plan.Column{n}, rows, 100)
	root := &plan.With{
		ID:         1,
		Definition: &plan.Filter{Input: scan, Conditions: []*plan.Expr{plan.Predicate(plan.OpLt, n.Ref(), plan.Const(bigint, types.IntValue(900)))}},
		Input: &plan.Window{
			Input: &plan.Read{ID: 1, Columns: []plan.Column{read}, From: []plan.ColumnID{n.ID}},
			Order: []plan.SortKey{{Column: read.ID}}, Calls: []plan.WindowCall{{Func: plan.Rank}}, Columns: []plan.Column{tables.Column("w", bigint)},
		},
	}
	const atWith, atScan, atWindow = 0, 2, 3
	for _, stingy := range []int64{0, 1} {
		var profile exec.Profile
		account := memory.NewPool(1 << 30).Open()
		account.Stingy = stingy
		tables.Opened.Store(0)
		options, start := exec.Options{Workers: 1, Memory: account, Disk: spill.Memory(), Profile: &profile}, time.Now()
		err := options.Run(t.Context(), root, nappingTables{&tables}, func(*vector.Batch) error {
			time.Sleep(profileNap)
			return nil
		})
		elapsed, ops := time.Since(start), profile.Operators()
		if err != nil || len(ops) != 5 {
			t.Fatal(ops, err)
		}
		var total time.Duration
		for i, op := range ops {
			holds := i == atWith || i == atWindow
			if total += op.Time; op.Rows != []int64{900, 900, 1000, 900, 900}[i] ||
				op.SpilledBytes > 0 != (holds && stingy > 0) ||
				stingy == 0 && op.PeakBytes > 0 != holds || op.PeakBytes > account.Peak() ||
				op.CacheHits != map[int]int64{atScan: tables.Opened.Load()}[i] {
				t.Errorf("operator %d: %+v", i, op)
			}
		}
		// The scan's nap counts once, and the client's not at all.
		if ops[atScan].Time < profileNap || total > elapsed-profileNap {
			t.Errorf("%v in all of %v: %+v", total, elapsed, ops)
		}
	}
}
