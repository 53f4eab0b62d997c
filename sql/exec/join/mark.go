package join

import (
	"context"

	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// A tester is one worker's state for a Mark.
type tester struct {
	program  *expr.Program // the part of the Test that is not hashed, or nil
	input    *view
	patterns []vector.Bitmap

	values []int8
	valid  vector.Bitmap
	out    vector.Vector
}

// narrow keeps the pairs for which the program is true, and sets in unknown the left rows of those for which it is NULL.
func (t *tester) narrow(b *vector.Batch, l, r []int32, kept, unknown vector.Bitmap) error {
	if t.program == nil || !kept.Any() {
		return nil
	}
	pairs := t.input.pairs(b, l, r, false)
	pairs.Live = kept
	results, err := t.program.Run(pairs)
	if err != nil {
		return err
	}
	for k := range kept.Rows() {
		switch v := results.Columns[0]; {
		case v.IsNull(k):
			unknown.Set(int(l[k]))
			kept.Clear(k)
		case v.Int(k) == 0:
			kept.Clear(k)
		}
	}
	return nil
}

// mark returns the verdicts on n rows.
func (t *tester) mark(m *marks, n int, typ types.Type) *vector.Vector {
	t.values = vector.Resize(t.values, n)
	for row := range t.values {
		t.values[row] = int8(m.matched[row>>6] >> (row & 63) & 1)
	}
	t.out = vector.Vector{Type: typ, Layout: vector.Int8, Len: n, Data: vector.BytesOf(t.values), Hi: 1}
	if m.unknown.Any() {
		t.valid = t.valid.Assign(nil, n)
		t.valid.AndNot(m.unknown)
		t.valid.Or(m.matched)
		t.out.Valid = t.valid
	}
	return &t.out
}

// nullPatterns splits the live rows among n by which keys are NULL: bit i of a
// pattern stands for keys[i]. It reuses patterns.
func nullPatterns(patterns []vector.Bitmap, keys []*vector.Vector, n int, live vector.Bitmap) []vector.Bitmap {
	patterns = vector.Resize(patterns, 1<<len(keys))
	patterns[0] = patterns[0].Assign(live, n)
	for i, v := range keys {
		for pattern, rows := range patterns[:1<<i] {
			nulls := patterns[pattern|1<<i].Assign(rows, n)
			v.DropNulls(rows)
			nulls.AndNot(rows)
			patterns[pattern|1<<i] = nulls
		}
	}
	return patterns
}

// searchNulls finds the left rows for which the Test's equalities are NULL: some
// right row is equal in every key where neither has a NULL. Each pair of patterns
// is a hash join on those keys.
func (p *Prober) searchNulls(ctx context.Context, keys *vector.Batch) error {
	t := &p.forTest
	t.patterns = nullPatterns(t.patterns, keys.Columns[len(p.node.Keys):], keys.Len, keys.Live)
	for left, rows := range t.patterns {
		rows.AndNot(p.marks.matched)
		for right := range p.table.patterns {
			if rows.AndNot(p.marks.unknown); left|right == 0 || !rows.Any() || p.table.patterns[right] == nil {
				continue
			}
			x, err := p.table.partialIndex(ctx, left|right, right)
			if err != nil {
				return err
			}
			p.mask = p.mask.Assign(rows, keys.Len)
			if err := p.search(ctx, x, keys, p.marks.unknown); err != nil {
				return err
			}
		}
	}
	return nil
}

// partialIndex returns the index of the rows with a pattern, by all keys but those ignored.
func (t *Table) partialIndex(ctx context.Context, ignored, pattern int) (*index, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	id := [2]int{ignored, pattern}
	if x := t.partial[id]; x != nil {
		return x, nil
	}
	x, err := t.newIndex(ctx, keyset.Crew{}, keyset.Tight, t.keysWithout(ignored), vector.Bitmap(nil).Assign(t.patterns[pattern], t.rows))
	if err != nil {
		return nil, err
	}
	t.partial[id] = x
	return x, t.hold.Need(t.hold.Bytes() + int64(x.size()))
}

// notePatterns prepares t for searchNulls.
func (t *Table) notePatterns() {
	t.partial = map[[2]int]*index{}
	t.patterns = nullPatterns(nil, t.rightKeys(t.columns)[len(t.node.Keys):], t.rows, nil)
	for pattern, rows := range t.patterns {
		if !rows.Any() {
			t.patterns[pattern] = nil
		}
	}
}

// keysWithout lists the keys, less those of the Test that are in a pattern.
func (j *Join) keysWithout(pattern int) (picked []int) {
	for i := range j.keys {
		if tested := i - len(j.node.Keys); tested < 0 || pattern>>tested&1 == 0 {
			picked = append(picked, i)
		}
	}
	return picked
}
