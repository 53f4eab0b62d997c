package aggregate

import (
	"github.com/cistern-db/cistern/sql/exec/group"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// A shape is what a state groups by and computes.
type shape struct {
	Options
	keys    []types.Type
	calls   []plan.Call
	results []types.Type
	phase   plan.Phase
}

// A state is some groups and their running values. Its partial rows are the keys
// and then what each accumulator saves, and any state of its shape can merge them.
type state struct {
	*shape
	table        *group.Table // nil without keys
	accumulators []accumulator
	partial      []types.Type
	bounds       []int // of each accumulator's columns in partial

	rows   assignment
	subset assignment
	out    output
}

func newState(h *shape) *state {
	s := &state{shape: h, partial: append([]types.Type(nil), h.keys...), bounds: []int{len(h.keys)}}
	for i, call := range h.calls {
		a := newAccumulator(call, h.results[i], h.Pause)
		s.accumulators, s.partial = append(s.accumulators, a), append(s.partial, a.saved()...)
		s.bounds = append(s.bounds, len(s.partial))
	}
	if len(h.keys) > 0 {
		if s.table = group.New(h.keys); h.Collide {
			s.table.Collide()
		}
	}
	s.grow(s.len())
	return s
}

func (s *state) len() int {
	if s.table == nil {
		return 1
	}
	return s.table.Len()
}

func (s *state) size() (size int64) {
	if s.table != nil {
		size = s.table.Size()
	}
	for _, a := range s.accumulators {
		size += a.size()
	}
	return size
}

func (s *state) grow(groups int) {
	for _, a := range s.accumulators {
		a.grow(groups)
	}
}

func (s *state) reset() {
	if s.table != nil {
		s.table.Reset()
	}
	s.grow(0)
	s.grow(s.len())
}

// freeze follows the last rows before a reset.
func (s *state) freeze() {
	if s.table != nil {
		s.table.Freeze()
	}
}

// assign finds the groups of b, whose first columns are the keys, for add and merge.
func (s *state) assign(b *vector.Batch, search bool) {
	s.rows.assign(s.table, b.Columns[:len(s.keys)], b, search)
	if s.table != nil {
		s.grow(s.len())
	}
}

// add gives call i its arguments.
func (s *state) add(i int, args []*vector.Vector) {
	if rows := s.rows.withoutNulls(args[:s.calls[i].Operands()], &s.subset); rows.count > 0 {
		s.accumulators[i].add(rows, args)
	}
}

func (s *state) merge(partial *vector.Batch) {
	for i, a := range s.accumulators {
		saved := partial.Columns[s.bounds[i]:s.bounds[i+1]]
		if rows := s.rows.withoutNulls(saved[:1], &s.subset); rows.count > 0 {
			a.merge(rows, saved)
		}
	}
}

// An output is the memory of a batch that is read from a state.
type output struct {
	builders []vector.Builder
	batch    vector.Batch
	groups   []int32
}

// span returns the groups from up to to.
func (o *output) span(from, to int) []int32 {
	o.groups = vector.Resize(o.groups, to-from)
	for k := range o.groups {
		o.groups[k] = int32(from + k)
	}
	return o.groups
}

func (o *output) begin(s *state, columns int, groups []int32) {
	if len(o.builders) != columns {
		o.builders = make([]vector.Builder, columns)
	}
	for i := range s.keys {
		s.table.Column(&o.builders[i], i, groups)
	}
	o.batch = vector.Batch{Columns: o.batch.Columns[:0], Len: len(groups)}
}

func (o *output) end() *vector.Batch {
	for i := range o.builders {
		o.batch.Columns = append(o.batch.Columns, o.builders[i].Vector())
	}
	return &o.batch
}

// save returns the partial rows of some groups. They last until the next call.
func (s *state) save(groups []int32) *vector.Batch { return s.saveTo(&s.out, groups) }

func (s *state) saveTo(o *output, groups []int32) *vector.Batch {
	o.begin(s, len(s.partial), groups)
	for i, a := range s.accumulators {
		a.save(o.builders[s.bounds[i]:s.bounds[i+1]], groups)
	}
	return o.end()
}

// yield returns the rows that the operator has for some groups.
func (s *state) yield(o *output, groups []int32) (*vector.Batch, error) {
	if s.phase == plan.Partial {
		return s.saveTo(o, groups), nil
	}
	o.begin(s, len(s.keys)+len(s.calls), groups)
	for i, a := range s.accumulators {
		if err := a.result(&o.builders[len(s.keys)+i], groups); err != nil {
			return nil, err
		}
	}
	return o.end(), nil
}

// emit pushes the rows of the groups from up to to. Calls may be concurrent.
func (s *state) emit(o *output, from, to int, push func(*vector.Batch) error) error {
	for ; from < to; from += s.BatchRows {
		b, err := s.yield(o, o.span(from, min(from+s.BatchRows, to)))
		if err != nil {
			return err
		}
		if err := push(b); err != nil {
			return err
		}
	}
	return nil
}
