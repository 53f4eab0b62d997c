package dynamic

import (
	"cmp"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/prune"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Prune returns a test of statistics, one for each of columns, by the conditions
// and the filters that are there now. It is nil if there are neither.
func (b *Board) Prune(conditions []*plan.Expr, uses []plan.DynamicUse, columns []plan.Column) func([]types.Stats) bool {
	var tests []func([]types.Stats) bool
	for _, use := range uses {
		f, at := b.Get(use.ID), plan.Position(columns, use.Column)
		if f == nil || !f.fits(columns[at]) {
			continue
		}
		if conditions = append(slices.Clip(conditions), f.Within(columns[at])); f.set == nil || f.hashesSet {
			continue
		}
		tests = append(tests, func(stats []types.Stats) bool {
			s := stats[at]
			known := !s.Min.Null && !s.Max.Null && s.Min.Int.IsInt64() && s.Max.Int.IsInt64()
			return !known || f.nulls && s.Nulls > 0 || f.set.MayMeet(s.Min.Int.Int64(), s.Max.Int.Int64())
		})
	}
	if len(conditions) == 0 {
		return nil
	}
	tests = append(tests, prune.Compile(conditions, columns))
	return func(stats []types.Stats) bool {
		return !slices.ContainsFunc(tests, func(may func([]types.Stats) bool) bool { return !may(stats) })
	}
}

// A filter is judged after each trial of this many rows. If it passed more than
// maxPassed of them it rests, for twice as many batches as last time.
const (
	trialRows = 4 * vector.BatchRows
	maxPassed = 0.75
	firstRest = 16
	maxRest   = 512
)

// Sieve is one worker's way to apply filters to batches.
type Sieve struct {
	board   *Board
	columns []plan.Column
	meshes  []*mesh

	scratch  keyset.Scratch
	narrower keyset.Narrower
	nulls    vector.Bitmap
	rows     []int32
}

// A mesh is one use of a filter.
type mesh struct {
	id     plan.DynamicID
	column [1]int
	filter *Filter // nil if there is none yet
	within expr.Condition
	hasher keyset.Hasher

	in, out       int     // rows in this trial
	price         float64 // of dropping a row, as of the last trial
	resting, rest int
}

// Sieve returns a Sieve for batches that have the given columns.
func (b *Board) Sieve(uses []plan.DynamicUse, columns []plan.Column) *Sieve {
	s := &Sieve{board: b, columns: columns}
	for _, use := range uses {
		s.meshes = append(s.meshes, &mesh{id: use.ID, column: [1]int{plan.Position(columns, use.Column)}})
	}
	return s
}

// Refresh takes up the filters that are there now. Call it for each morsel.
func (s *Sieve) Refresh() {
	for _, m := range s.meshes {
		if f, c := s.board.Get(m.id), s.columns[m.column[0]]; f != m.filter && f != nil && f.fits(c) {
			*m = mesh{id: m.id, column: m.column, filter: f, within: expr.CompileCondition(f.Within(c), s.columns)}
			m.price = m.cost()
		}
	}
}

// cost is the time to test a row, in no unit.
func (m *mesh) cost() float64 {
	switch f := m.filter; {
	case f.hashesSet || f.typ.Class() == types.Text:
		return 30
	case f.set == nil || f.set.Full():
		return 1
	case f.set.Exact():
		return 4
	default:
		return 10
	}
}

// Keep narrows mask to rows of b that may pass. If show is not nil, Keep calls
// it before it reads a column, and only while rows are left.
func (s *Sieve) Keep(b *vector.Batch, mask vector.Bitmap, show func(columns []int) error) error {
	judged := false
	for _, m := range s.meshes {
		if m.resting = max(m.resting-1, 0); m.filter == nil || m.resting > 0 {
			continue
		}
		in := mask.Count(b.Len)
		if in == 0 {
			break
		}
		if show != nil {
			if err := show(m.column[:]); err != nil {
				return err
			}
		}
		if err := s.apply(m, b, mask); err != nil {
			return err
		}
		if m.in, m.out = m.in+in, m.out+mask.Count(b.Len); m.in >= trialRows {
			m.judge()
			judged = true
		}
	}
	if judged {
		slices.SortStableFunc(s.meshes, func(a, b *mesh) int { return cmp.Compare(a.price, b.price) })
	}
	return nil
}

func (m *mesh) judge() {
	passed := float64(m.out) / float64(m.in)
	m.in, m.out, m.price = 0, 0, m.cost()/max(1-passed, 0.01)
	if passed <= maxPassed {
		m.rest = 0
		return
	}
	m.rest = min(max(2*m.rest, firstRest), maxRest)
	m.resting = m.rest
}

func (s *Sieve) apply(m *mesh, b *vector.Batch, mask vector.Bitmap) error {
	f, v := m.filter, b.Columns[m.column[0]]
	if f.set == nil || !f.hashesSet {
		// This is far cheaper than the set, and often settled by the vector's bounds.
		if err := m.within.Keep(b, mask); err != nil || f.set == nil || f.set.Full() && !f.hashesSet {
			return err
		}
	}
	s.nulls = s.nulls.Assign(mask, b.Len)
	v.DropNulls(mask)
	s.nulls.AndNot(mask)
	switch {
	case !mask.Any():
	case f.hashesSet:
		f.set.Keep(&s.scratch, mask, m.hasher.Hash(b.Columns[m.column[0]:][:1], b.Len, mask.List(&s.rows, b.Len)))
	default:
		f.set.Keep(&s.scratch, mask, s.narrower.Narrow(v, mask))
	}
	if f.nulls {
		mask.Or(s.nulls)
	}
	return nil
}
