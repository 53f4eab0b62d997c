package aggregate

import (
	"bytes"

	"github.com/cistern-db/cistern/sql/kernel"
	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// newExtreme returns MIN, or with greatest, MAX.
func newExtreme(t types.Type, greatest bool) accumulator {
	switch {
	case t.Class() == types.Text:
		return &textExtreme{extreme: extreme[span]{typ: t, greatest: greatest}}
	case t.IsWide():
		return &wideExtreme{extreme[types.Int128]{typ: t, greatest: greatest}}
	case t.Class() == types.Approximate:
		return &numberExtreme[float64]{extreme: extreme[float64]{typ: t, greatest: greatest}, read: (*vector.Vector).Floats, slots: (*vector.Builder).Floats}
	default:
		return &numberExtreme[int64]{extreme: extreme[int64]{typ: t, greatest: greatest}, read: (*vector.Vector).Ints, slots: (*vector.Builder).Ints}
	}
}

type extreme[T any] struct {
	typ      types.Type
	greatest bool
	best     []T
	seen     []bool
}

func (e *extreme[T]) grow(groups int) {
	e.best, e.seen = extend(e.best, groups), extend(e.seen, groups)
}

func (e *extreme[T]) size() int64         { return slab.Size(e.best) + slab.Size(e.seen) }
func (e *extreme[T]) saved() []types.Type { return []types.Type{e.typ} }

type numberExtreme[T kernel.Wide] struct {
	extreme[T]
	read    func(*vector.Vector, *[]T) []T
	slots   func(*vector.Builder, types.Type, int) []T
	scratch []T
}

func (e *numberExtreme[T]) offer(g int32, x T) {
	if !e.seen[g] || (x > e.best[g]) == e.greatest {
		e.best[g], e.seen[g] = x, true
	}
}

func (e *numberExtreme[T]) add(a *assignment, args []*vector.Vector) {
	v := args[0]
	values := e.read(v, &e.scratch)
	if len(a.counts) == 1 {
		lo, hi := kernel.MinMax(values, a.mask)
		e.offer(0, lo)
		e.offer(0, hi)
		return
	}
	rows, groups := a.pairs()
	best, seen, greatest := e.best, e.seen, e.greatest
	for k, row := range rows {
		// This is offer, with its fields in registers.
		if g, x := groups[k], values[row]; !seen[g] || (x > best[g]) == greatest {
			best[g], seen[g] = x, true
		}
	}
}

func (e *numberExtreme[T]) merge(a *assignment, saved []*vector.Vector) { e.add(a, saved) }

func (e *numberExtreme[T]) save(out []vector.Builder, groups []int32) { _ = e.result(&out[0], groups) }

func (e *numberExtreme[T]) result(out *vector.Builder, groups []int32) error {
	slots := e.slots(out, e.typ, len(groups))
	for k, g := range groups {
		slots[k] = e.best[g]
	}
	if e.typ.Class() == types.Exact {
		out.Tighten()
	}
	setUnseen(out, e.seen, groups)
	return nil
}

type wideExtreme struct{ extreme[types.Int128] }

func (e *wideExtreme) offer(g int32, x types.Int128) {
	if !e.seen[g] || e.best[g].Less(x) == e.greatest {
		e.best[g], e.seen[g] = x, true
	}
}

func (e *wideExtreme) add(a *assignment, args []*vector.Vector) {
	v := args[0]
	rows, groups := a.pairs()
	for k, row := range rows {
		e.offer(groups[k], v.Wide(int(row)))
	}
}

func (e *wideExtreme) merge(a *assignment, saved []*vector.Vector) { e.add(a, saved) }

func (e *wideExtreme) save(out []vector.Builder, groups []int32) { _ = e.result(&out[0], groups) }

func (e *wideExtreme) result(out *vector.Builder, groups []int32) error {
	out.Reset(e.typ)
	for _, g := range groups {
		out.AppendWide(e.best[g])
	}
	setUnseen(out, e.seen, groups)
	return nil
}

// A span is a group's room in the arena. Room doubles when it is outgrown, so
// abandoned room never exceeds what is in use.
type span struct {
	at         int
	size, room int32
}

type textExtreme struct {
	extreme[span]
	arena []byte
}

func (e *textExtreme) grow(groups int) {
	if e.extreme.grow(groups); groups == 0 {
		e.arena = e.arena[:0]
	}
}

func (e *textExtreme) size() int64 { return e.extreme.size() + slab.Size(e.arena) }

func (e *textExtreme) text(g int32) []byte { return e.arena[e.best[g].at:][:e.best[g].size] }

func (e *textExtreme) offer(g int32, text []byte) {
	if e.seen[g] {
		if order := bytes.Compare(text, e.text(g)); order == 0 || (order > 0) != e.greatest {
			return
		}
	}
	s := &e.best[g]
	if s.size, e.seen[g] = int32(len(text)), true; s.size > s.room {
		s.at, s.room = len(e.arena), max(s.size, 2*s.room)
		e.arena = slab.Grow(e.arena, int(s.room))[:s.at+int(s.room)]
	}
	copy(e.arena[s.at:], text)
}

func (e *textExtreme) add(a *assignment, args []*vector.Vector) {
	v := args[0]
	rows, groups := a.pairs()
	for k, row := range rows {
		e.offer(groups[k], v.Text(int(row)))
	}
}

func (e *textExtreme) merge(a *assignment, saved []*vector.Vector) { e.add(a, saved) }

func (e *textExtreme) save(out []vector.Builder, groups []int32) { _ = e.result(&out[0], groups) }

func (e *textExtreme) result(out *vector.Builder, groups []int32) error {
	out.Reset(e.typ)
	for _, g := range groups {
		out.AppendText(e.text(g))
	}
	setUnseen(out, e.seen, groups)
	return nil
}
