package be

import (
	"testing"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/vector"
)

func TestAQuerySpillsOrFailsAlone(t *testing.T) {
	const count = 400_000
	f := newFixture(t)
	must(f.load("a", lines(count)))
	f.pool = newPool(32 << 20)
	scan := &plan.Scan{Table: f.table, Columns: column, Fields: []int32{1}}

	oneGroup := &plan.Aggregate{Input: scan, Columns: column, Calls: []plan.Call{{Func: plan.Concat, Arg: column[0].Ref()}}}
	err := f.Query(t.Context(), &api.QueryRequest{Seq: f.seq(), Plan: oneGroup}, func(*vector.Batch) error { return nil })
	if sqlerr.CodeOf(err) != sqlerr.OutOfMemory {
		t.Errorf("one large group: %v", err)
	}

	f.config.Tune = func(o *exec.Options) { o.Workers = 2 }
	sorted, rows := &plan.Sort{Input: scan, Keys: []plan.SortKey{{Column: column[0].ID}}}, 0
	profile, err := f.query(t.Context(), &api.QueryRequest{Seq: f.seq(), Plan: sorted}, true, func(b *vector.Batch) error { rows += b.Len; return nil })
	if spilled := profile[0].SpilledBytes; err != nil || rows != count || spilled == 0 || f.pool.Used() != 0 {
		t.Errorf("the sort gave %d rows, spilled %d bytes and still holds %d; %v", rows, spilled, f.pool.Used(), err)
	}
}
