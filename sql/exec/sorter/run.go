// Package sorter orders rows. Each worker sorts a Run of its own, and Merge
// joins them. A Run that is refused memory writes what it has to a sorted file.
// Rows with equal keys keep the order of their positions, so paging through an
// unchanged table neither repeats nor skips a row.
package sorter

import (
	"bytes"
	"context"

	"github.com/cistern-db/cistern/sql/exec/dynamic"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Run is some of a sort's input.
type Run struct {
	// Board, if set, is told the bound of a sort with a Top.
	Board *dynamic.Board

	node    *plan.Sort
	columns []plan.Column
	keys    []int // positions in columns
	rows

	hold    memory.Hold
	disk    spill.Disk
	files   []file
	longest int // record

	// With a Top, once that many rows are held, later ones must not sort after the last.
	bound    []byte
	admitted *expr.Condition // the same test on the first key alone, in vector form
	mask     vector.Bitmap
	scratch  []byte
}

// NewRun returns an empty Run. Close it.
func NewRun(n *plan.Sort, account *memory.Account, disk spill.Disk) *Run {
	r := &Run{node: n, columns: n.Output(), hold: account.Hold(), disk: disk}
	for _, key := range n.Keys {
		r.keys = append(r.keys, plan.Position(r.columns, key.Column))
	}
	return r
}

// Add takes the live rows of b, whose first row has the given position.
// Positions must rise from call to call.
func (r *Run) Add(ctx context.Context, b *vector.Batch, position uint64) error {
	r.mask = r.mask.Assign(b.Live, b.Len)
	if r.admitted != nil {
		if err := r.admitted.Keep(b, r.mask); err != nil {
			return err
		}
	}
	for row := range r.mask.Rows() {
		r.addRow(b, row, position+uint64(row))
	}
	if top := r.node.Top; top > 0 && int64(len(r.entries)/2) >= max(top, 128) {
		if err := r.cut(ctx); err != nil {
			return err
		}
	}
	switch {
	case r.hold.Fit(r.size()):
		return nil
	case r.disk == nil:
		return r.hold.Need(r.size())
	default:
		return r.spill(ctx)
	}
}

// Spilled reports whether some of r is on disk.
func (r *Run) Spilled() bool { return len(r.files) > 0 }

// Finish ends adding. With toDisk, it leaves r's memory to the operators that follow.
func (r *Run) Finish(ctx context.Context, toDisk bool) error {
	if toDisk && len(r.entries) > 0 {
		return r.spill(ctx)
	}
	return r.sort(ctx)
}

// Close frees r's memory and files.
func (r *Run) Close() {
	for _, f := range r.files {
		f.Close()
	}
	r.rows, r.files = rows{}, nil
	r.hold.Release()
}

func (r *Run) addRow(b *vector.Batch, row int, position uint64) {
	r.scratch = r.scratch[:0]
	for i, key := range r.node.Keys {
		r.scratch = AppendKey(r.scratch, key, b.Columns[r.keys[i]], row)
	}
	if r.bound != nil && bytes.Compare(r.scratch, r.bound) >= 0 {
		return
	}
	keySize := uint32(len(r.scratch))
	for _, v := range b.Columns {
		r.scratch = AppendValue(r.scratch, v, row)
	}
	r.add(r.scratch, keySize, position)
	r.longest = max(r.longest, len(r.scratch))
}

// cut keeps the Top rows.
func (r *Run) cut(ctx context.Context) error {
	if err := r.sort(ctx); err != nil {
		return err
	}
	old := r.rows
	r.rows = rows{entries: old.entries[:0]}
	for _, e := range old.entries[:r.node.Top] {
		r.add(old.record(&e), e.keySize, e.position)
	}
	last := &r.entries[len(r.entries)-1]
	r.bound = append(r.bound[:0], r.key(last)...)

	var out vector.Builder
	records := [][]byte{r.values(last)}
	for _, c := range r.columns[:r.keys[0]+1] {
		ReadColumn(&out, c.Type, records)
	}
	first, bound := r.columns[r.keys[0]], out.Vector().Value(0)
	if r.Board != nil && r.node.Dynamic != 0 {
		r.Board.Bound(r.node.Dynamic, r.node.Keys[0], first.Type, bound)
	}
	admitted := expr.CompileCondition(notAfter(r.node.Keys[0], first, bound), r.columns)
	r.admitted = &admitted
	return nil
}

// notAfter is true where c does not sort after v.
func notAfter(key plan.SortKey, c plan.Column, v types.Value) *plan.Expr {
	isNull, op := plan.Predicate(plan.OpIsNull, c.Ref()), plan.OpLe
	if key.Descending {
		op = plan.OpGe
	}
	within := plan.Predicate(op, c.Ref(), plan.Const(c.Type, v))
	switch {
	case key.NullsFirst:
		return plan.Predicate(plan.OpOr, within, isNull)
	case v.Null:
		return plan.Const(isNull.Type, types.BoolValue(true))
	default:
		return within
	}
}
