// Package sorter orders rows. Each worker sorts a Run of its own, and Merge
// joins them. Rows with equal keys keep the order of their positions, so paging
// through an unchanged table neither repeats nor skips a row.
package sorter

import (
	"bytes"
	"cmp"
	"encoding/binary"

	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Run is some of a sort's input.
type Run struct {
	node    *plan.Sort
	columns []plan.Column
	keys    []int // positions in columns
	entries []entry
	arena   []byte

	// With a Top, once that many rows are held, later ones must not sort after the last.
	bound    []byte
	admitted *expr.Condition // the same test on the first key alone, in vector form
	mask     vector.Bitmap
	record   []byte
	sink     byte // keeps loads from being optimised away
}

// An entry stands for a record while sorting.
type entry struct {
	prefix        [2]uint64 // the key's first bytes
	position      uint64
	at            int
	keySize, size uint32
}

const prefixSize = 16

func prefixOf(key []byte) [2]uint64 {
	var prefix [prefixSize]byte
	copy(prefix[:], key)
	return [2]uint64{binary.BigEndian.Uint64(prefix[:]), binary.BigEndian.Uint64(prefix[8:])}
}

// NewRun returns an empty Run.
func NewRun(n *plan.Sort) *Run {
	r := &Run{node: n, columns: n.Output()}
	for _, key := range n.Keys {
		r.keys = append(r.keys, plan.Position(r.columns, key.Column))
	}
	return r
}

// Add takes the live rows of b, whose first row has the given position.
// Positions must rise from call to call.
func (r *Run) Add(b *vector.Batch, position uint64) error {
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
		r.cut()
	}
	return nil
}

func (r *Run) addRow(b *vector.Batch, row int, position uint64) {
	r.record = r.record[:0]
	for i, key := range r.node.Keys {
		r.record = appendKey(r.record, key, b.Columns[r.keys[i]], row)
	}
	if r.bound != nil && bytes.Compare(r.record, r.bound) >= 0 {
		return
	}
	e := entry{prefix: prefixOf(r.record), position: position, at: len(r.arena), keySize: uint32(len(r.record))}
	for _, v := range b.Columns {
		r.record = appendValue(r.record, v, row)
	}
	e.size = uint32(len(r.record))
	r.arena = append(slab.Grow(r.arena, len(r.record)), r.record...)
	r.entries = append(slab.Grow(r.entries, 1), e)
}

func (r *Run) key(e *entry) []byte    { return r.arena[e.at:][:e.keySize] }
func (r *Run) values(e *entry) []byte { return r.arena[e.at:][e.keySize:e.size] }

func compare(r *Run, a *entry, s *Run, b *entry) int {
	if a.prefix[0] != b.prefix[0] {
		return cmp.Compare(a.prefix[0], b.prefix[0])
	}
	if a.prefix[1] != b.prefix[1] {
		return cmp.Compare(a.prefix[1], b.prefix[1])
	}
	if a.keySize > prefixSize {
		if order := bytes.Compare(r.key(a), s.key(b)); order != 0 {
			return order
		}
	}
	return cmp.Compare(a.position, b.position)
}

// cut keeps the Top rows.
func (r *Run) cut() {
	r.Sort()
	r.entries = r.entries[:r.node.Top]
	var arena []byte
	for i := range r.entries {
		e := &r.entries[i]
		record := r.arena[e.at:][:e.size]
		e.at, arena = len(arena), append(slab.Grow(arena, len(record)), record...)
	}
	r.arena = arena
	last := &r.entries[len(r.entries)-1]
	r.bound = r.key(last)

	var out vector.Builder
	records := [][]byte{r.values(last)}
	for _, c := range r.columns[:r.keys[0]+1] {
		readColumn(&out, c.Type, records)
	}
	admitted := expr.CompileCondition(notAfter(r.node.Keys[0], r.columns[r.keys[0]], out.Vector().Value(0)), r.columns)
	r.admitted = &admitted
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
