package expr

import (
	"slices"

	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// The most values that are worth computing on ahead of need, and the most text for them.
const (
	maxDomain      = 16 * vector.BatchRows
	maxDomainBytes = 8 << 20
)

// A memo computes a call once for each value that its one varying argument can
// have: the entries of its dictionary, or the integers within its bounds.
type memo struct {
	arg int

	dict   *vector.Vector
	lo, hi int64
	result *vector.Vector // for each value in turn; nil if one failed
	known  bool
	credit int64 // rows seen, less integers computed on: bounds may keep moving

	view      vector.Vector
	positions []int64
	slots     []int32
}

// newMemo returns nil for a call that gains nothing from one.
func newMemo(e *plan.Expr) *memo {
	varies := func(arg *plan.Expr) bool { return arg.Op != plan.OpConst }
	arg := slices.IndexFunc(e.Args, varies)
	isArithmetic := e.Op >= plan.OpAdd && e.Op <= plan.OpMul
	if arg < 0 || slices.ContainsFunc(e.Args[arg+1:], varies) || isArithmetic {
		return nil
	}
	return &memo{arg: arg}
}

// lookUp returns the result of n for its current arguments, or nil if n must compute it.
func (m *memo) lookUp(n *callNode) *vector.Vector {
	if m == nil {
		return nil
	}
	v := n.call.Args[m.arg]
	if v.Const || !v.Layout.IsNarrow() || !m.cover(n, v) || m.result == nil {
		return nil
	}
	asDictionary := m.result.Type.Class() == types.Text && m.result.Valid == nil
	if asDictionary && v.Dict != nil {
		m.view = *v
		m.view.Type, m.view.Dict = m.result.Type, m.result
		return &m.view
	}
	m.positions, m.slots = vector.Resize(m.positions, v.Len), vector.Resize(m.slots, v.Len)
	v.IntsPlus(m.positions, -m.lo)
	last, slots := uint64(m.hi-m.lo), m.slots[:len(m.positions)]
	for i, at := range m.positions {
		slots[i] = int32(min(uint64(at), last)) // a NULL's slot may hold anything
	}
	if asDictionary {
		m.view = vector.Vector{Type: m.result.Type, Layout: vector.Int32, Len: v.Len, Valid: v.Valid, Data: vector.BytesOf(slots), Hi: int64(last), Dict: m.result}
		return &m.view
	}
	out := &n.call.Out
	out.Take(m.result, slots)
	out.KeepValid(v.Valid)
	return out.Vector()
}

// cover makes the memo span v's values, and reports whether that is worth it.
func (m *memo) cover(n *callNode, v *vector.Vector) bool {
	m.credit += int64(v.Len)
	lo, hi := v.Lo, v.Hi
	if v.Dict != nil {
		lo, hi = 0, int64(v.Dict.Len-1)
	}
	if m.known && m.dict == v.Dict {
		if lo >= m.lo && hi <= m.hi {
			return true
		}
		if uint64(max(hi, m.hi)-min(lo, m.lo)) < maxDomain {
			lo, hi = min(lo, m.lo), max(hi, m.hi)
		}
	}
	domain := v.Dict
	if uint64(hi-lo) >= maxDomain || domain == nil && 4*(hi-lo+1) > m.credit {
		return false
	}
	if domain == nil {
		var b vector.Builder
		values := b.Ints(v.Type, int(hi-lo+1))
		for i := range values {
			values[i] = lo + int64(i)
		}
		b.SetBounds(lo, hi)
		domain, m.credit = b.Vector(), m.credit-4*(hi-lo+1)
	}
	// The result may become a dictionary, so it gets memory of its own.
	whole := &function.Call{Type: n.call.Type}
	for _, arg := range n.call.Args {
		constant := *arg
		constant.Len, whole.Args = domain.Len, append(whole.Args, &constant)
	}
	whole.Args[m.arg] = domain
	// A value that fails may belong to no selected row, so then n decides.
	whole.MaxBytes = maxDomainBytes
	m.result, _ = n.run(whole, domain.Len, nil)
	m.dict, m.lo, m.hi, m.known = v.Dict, lo, hi, true
	return true
}
