// Package dynamic carries filters that operators learn while a query runs to the
// scans below them: a join's keys, and a top-N sort's bound. Applying one is
// never needed for the right result.
package dynamic

import (
	"bytes"
	"context"
	"sync"

	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Filter passes some values of a column. It never changes.
type Filter struct {
	typ       types.Type
	values    bool        // some that are not NULL pass
	nulls     bool        // NULL passes
	lo, hi    types.Value // NULL for no bound
	set       *keyset.Set // if not nil, what passes within the bounds
	hashesSet bool        // set holds hashes, not values
	keys      *vector.Vector
}

// Among returns the filter that passes the values of v, which is not constant.
// If set is not nil it holds them already: as they are if they are words, and
// otherwise hashed.
func Among(ctx context.Context, crew keyset.Crew, v *vector.Vector, nulls bool, set *keyset.Set) (_ *Filter, err error) {
	mask := vector.Bitmap(nil).Assign(v.Valid, v.Len)
	f := &Filter{typ: v.Type, values: mask.Any(), nulls: nulls && v.Valid != nil, set: set, hashesSet: !keyset.IsWord(v), keys: v}
	if !f.values {
		return f, nil
	}
	if f.lo, f.hi, err = bounds(ctx, v, mask); err != nil || set != nil {
		return f, err
	}
	if f.hashesSet {
		if v, err = keyset.HashAll(ctx, crew, []*vector.Vector{v}, v.Len, mask, false); err != nil {
			return nil, err
		}
	}
	f.set, err = keyset.Build(ctx, crew, v, mask, keyset.Roomy)
	return f, err
}

func bounds(ctx context.Context, v *vector.Vector, mask vector.Bitmap) (_, _ types.Value, err error) {
	if keyset.IsWord(v) {
		return types.IntValue(v.Lo), types.IntValue(v.Hi), nil
	}
	less := func(a, b int) bool { return v.Wide(a).Less(v.Wide(b)) }
	switch v.Type.Class() {
	case types.Text:
		less = func(a, b int) bool { return bytes.Compare(v.Text(a), v.Text(b)) < 0 }
	case types.Approximate:
		less = func(a, b int) bool { return v.Float(a) < v.Float(b) }
	case types.Exact:
	}
	lo, hi := -1, -1
	err = keyset.Crew{}.Blocks(ctx, v.Len, mask, 1, func(int) func(*keyset.Block) {
		return func(b *keyset.Block) {
			for _, row := range b.Rows() {
				switch row := b.First + int(row); {
				case lo < 0:
					lo, hi = row, row
				case less(row, lo):
					lo = row
				case less(hi, row):
					hi = row
				}
			}
		}
	})
	return v.Value(max(lo, 0)), v.Value(max(hi, 0)), err
}

// NotAfter returns the filter that passes what does not sort after v, or nil if nothing does.
func NotAfter(key plan.SortKey, t types.Type, v types.Value) *Filter {
	if v.Null && !key.NullsFirst {
		return nil
	}
	f := &Filter{typ: t, values: !v.Null, nulls: key.NullsFirst, lo: types.NullValue(), hi: v}
	if key.Descending {
		f.lo, f.hi = f.hi, f.lo
	}
	return f
}

// Size returns the bytes that f holds.
func (f *Filter) Size() int {
	if f.set == nil {
		return 0
	}
	return f.set.Size()
}

// Within returns the condition that c lies within f's bounds.
func (f *Filter) Within(c plan.Column) *plan.Expr {
	isNull := plan.Predicate(plan.OpIsNull, c.Ref())
	terms := []*plan.Expr{plan.Const(isNull.Type, types.BoolValue(false))}
	if f.values {
		terms = nil
		if !f.lo.Null {
			terms = append(terms, plan.Predicate(plan.OpGe, c.Ref(), plan.Const(f.typ, f.lo)))
		}
		if !f.hi.Null {
			terms = append(terms, plan.Predicate(plan.OpLe, c.Ref(), plan.Const(f.typ, f.hi)))
		}
	}
	if f.nulls {
		return plan.Predicate(plan.OpOr, plan.Predicate(plan.OpAnd, terms...), isNull)
	}
	return plan.Predicate(plan.OpAnd, terms...)
}

// fits reports whether c holds its values as f does.
func (f *Filter) fits(c plan.Column) bool {
	return c.Type.Class() == f.typ.Class() && expr.ScaleOf(c.Type) == expr.ScaleOf(f.typ)
}

// Board holds a query's filters. It is safe for concurrent use, and the zero value is empty.
type Board struct {
	mu      sync.Mutex
	filters map[plan.DynamicID]*Filter
	outer   *Board
}

// Inner returns a Board that shows b's filters, except where another, or nil, is published on it.
func (b *Board) Inner() *Board { return &Board{outer: b} }

// Publish posts f in place of any other with that id. Nil withdraws it, which its maker must do when it ends.
func (b *Board) Publish(id plan.DynamicID, f *Filter) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.post(id, f)
}

func (b *Board) post(id plan.DynamicID, f *Filter) {
	if b.filters == nil {
		b.filters = map[plan.DynamicID]*Filter{}
	}
	b.filters[id] = f
}

// Get returns a filter, or nil if it is not there.
func (b *Board) Get(id plan.DynamicID) *Filter {
	b.mu.Lock()
	defer b.mu.Unlock()
	f, posted := b.filters[id]
	if !posted && b.outer != nil {
		return b.outer.Get(id)
	}
	return f
}

// Tighten posts a filter from NotAfter, unless a tighter one is there.
func (b *Board) Tighten(id plan.DynamicID, f *Filter) {
	b.mu.Lock()
	defer b.mu.Unlock()
	old := b.filters[id]
	if old == nil || old.values && (!f.values || !f.lo.Null && f.lo.Compare(old.lo) > 0 || !f.hi.Null && f.hi.Compare(old.hi) < 0) {
		b.post(id, f)
	}
}
