// Package sorter orders rows. Each worker piles them up in a Run of its own.
// Samples then cut all Runs into the same small ranges of keys, and each range
// is sorted when it is read, so nothing is merged. A Run that is refused memory
// writes what it has to a sorted file instead, and the files are merged.
//
// Rows with equal keys keep the order of their positions, so paging through an
// unchanged table neither repeats nor skips a row.
package sorter

import (
	"bytes"
	"context"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/dynamic"
	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/vector"
)

// Run is some of a sort's input.
type Run struct {
	// Board, if set, is told the bound of a sort with a Top.
	Board *dynamic.Board

	node      *plan.Sort
	columns   []plan.Column
	keys      []int // positions in columns
	batchRows int
	pile
	encoder

	hold    memory.Hold
	disk    spill.Disk
	files   []file
	longest int // record

	// With a Top, once that many rows are held, later ones must not sort after the last.
	bound    []byte
	admitted *expr.Condition // the same test on the first key alone, in vector form
	mask     vector.Bitmap
}

// NewRun returns an empty Run. Close it.
func NewRun(n *plan.Sort, batchRows int, account *memory.Account, disk spill.Disk) *Run {
	r := &Run{node: n, columns: n.Output(), batchRows: batchRows, pile: pile{gap: sampleGap * batchRows}, hold: account.Hold(), disk: disk}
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
	r.begin(b, r.mask.Count(b.Len))
	for row := range r.mask.Rows() {
		r.addRow(row, position+uint64(row))
	}
	if top := r.node.Top; top > 0 && int64(r.count/2) >= max(top, 128) {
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

// Close frees r's memory and files.
func (r *Run) Close() {
	for _, f := range r.files {
		f.Close()
	}
	r.pile, r.files = pile{}, nil
	r.hold.Release()
}

func (r *Run) addRow(row int, position uint64) {
	record := r.appendKey(r.tail(), r.node.Keys, r.keys, row)
	if r.bound != nil && bytes.Compare(record, r.bound) >= 0 {
		return
	}
	keySize := uint32(len(record))
	record = r.appendValues(record, row)
	r.add(record, keySize, position)
	r.longest = max(r.longest, len(record))
}

// cut keeps the Top rows.
func (r *Run) cut(ctx context.Context) error {
	old, err := r.sorted(ctx)
	if err != nil {
		return err
	}
	r.clear()
	for some := range slices.Chunk(old.entries[:r.node.Top], touchEntries) {
		old.touch(some)
		for i := range some {
			r.add(old.record(&some[i]), some[i].keySize, some[i].words[positionWord])
		}
		if err := fair.Pause(ctx); err != nil {
			return err
		}
	}
	last := &old.entries[r.node.Top-1]
	r.bound = append(r.bound[:0], old.key(last)...)

	var out vector.Builder
	records := [][]byte{old.values(last)}
	for _, c := range r.columns[:r.keys[0]+1] {
		ReadColumn(&out, c.Type, records)
	}
	first, key := r.columns[r.keys[0]], r.node.Keys[0]
	filter := dynamic.NotAfter(key, first.Type, out.Vector().Value(0))
	if filter == nil {
		return nil
	}
	if r.Board != nil && r.node.Dynamic != 0 {
		r.Board.Tighten(r.node.Dynamic, filter)
	}
	admitted := expr.CompileCondition(filter.Within(first), r.columns)
	r.admitted = &admitted
	return nil
}
