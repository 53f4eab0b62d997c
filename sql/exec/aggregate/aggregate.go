// Package aggregate computes aggregate functions over groups of rows.
//
// Each worker fills a State of its own. States are then merged, part by part.
package aggregate

import (
	"slices"

	"github.com/cistern-db/cistern/sql/exec/group"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// An accumulator holds one function's running value for each group.
type accumulator interface {
	grow(groups int)
	// add takes the rows of v, none of them NULL. v is nil for COUNT(*).
	add(rows *assignment, v *vector.Vector)
	// merge folds other's groups from into the groups to. It does not change other.
	merge(other accumulator, from, to []int32)
	// finish is called once, between the last merge and the first result.
	finish()
	// result resets out to the given groups' values. Calls may be concurrent.
	result(out *vector.Builder, groups []int32) error
}

func newAccumulator(call plan.Call, result types.Type) accumulator {
	switch {
	case call.Distinct && (call.Func == plan.Count || call.Func == plan.Sum):
		call.Distinct = false
		return newDistinct(call.Arg.Type, newAccumulator(call, result))
	case call.Func == plan.Count:
		return &count{}
	case call.Func == plan.Sum && result.Class() == types.Approximate:
		return &floatSum{}
	case call.Func == plan.Sum:
		return &exactSum{typ: result}
	default:
		return newExtreme(result, call.Func == plan.Max)
	}
}

// State is the groups and running values of some of an aggregate's input.
type State struct {
	node         *plan.Aggregate
	table        *group.Table // nil without keys
	accumulators []accumulator
	program      *expr.Program // the keys, then the arguments
	rows, subset assignment
}

// New returns an empty State.
func New(n *plan.Aggregate) *State {
	s := &State{node: n}
	exprs := slices.Clone(n.Keys)
	for i, call := range n.Calls {
		s.accumulators = append(s.accumulators, newAccumulator(call, n.Columns[len(n.Keys)+i].Type))
		if call.Arg != nil {
			exprs = append(exprs, call.Arg)
		}
	}
	s.program = expr.Compile(exprs, n.Input.Output())
	if len(n.Keys) > 0 {
		var keys []types.Type
		for _, key := range n.Keys {
			keys = append(keys, key.Type)
		}
		s.table = group.New(keys)
	}
	s.grow()
	return s
}

// Len returns the number of groups.
func (s *State) Len() int {
	if s.table == nil {
		return 1
	}
	return s.table.Len()
}

func (s *State) grow() {
	for _, a := range s.accumulators {
		a.grow(s.Len())
	}
}

// Add takes the live rows of b.
func (s *State) Add(b *vector.Batch) error {
	b, err := s.program.Run(b)
	if err != nil {
		return err
	}
	keys, args := b.Columns[:len(s.node.Keys)], b.Columns[len(s.node.Keys):]
	s.rows.assign(s.table, keys, b)
	s.grow()
	for i, a := range s.accumulators {
		rows, arg := &s.rows, (*vector.Vector)(nil)
		if s.node.Calls[i].Arg != nil {
			arg, args = args[0], args[1:]
			rows = s.rows.withoutNulls(arg, &s.subset)
		}
		if rows.count > 0 {
			a.add(rows, arg)
		}
	}
	return nil
}

// Partition splits the groups n ways, so that equal keys of all States get the same part.
func (s *State) Partition(n int) [][]int32 {
	if s.table == nil {
		return [][]int32{{0}}
	}
	return s.table.Partition(n)
}

// Merge folds some groups of other into s. Several States may merge from other at once.
func (s *State) Merge(other *State, from []int32) {
	to := make([]int32, len(from))
	if s.table != nil {
		builders := make([]vector.Builder, len(s.node.Keys))
		for at := 0; at < len(from); at += vector.BatchRows {
			some := from[at:min(at+vector.BatchRows, len(from))]
			s.table.Find(to[at:], other.table.Keys(builders, some), vector.Ascending(len(some)))
		}
	}
	s.grow()
	for i, a := range s.accumulators {
		a.merge(other.accumulators[i], from, to)
	}
}

// Finish ends adding and merging.
func (s *State) Finish() {
	for _, a := range s.accumulators {
		a.finish()
	}
}

// Output returns the rows of the given groups, in out, which has a Builder for
// each output column. Calls may be concurrent.
func (s *State) Output(out []vector.Builder, groups []int32) (*vector.Batch, error) {
	b := &vector.Batch{Len: len(groups)}
	if s.table != nil {
		b.Columns = s.table.Keys(out, groups)
	}
	for _, a := range s.accumulators {
		builder := &out[len(b.Columns)]
		if err := a.result(builder, groups); err != nil {
			return nil, err
		}
		b.Columns = append(b.Columns, builder.Vector())
	}
	return b, nil
}

// extend returns s with n elements, the new ones zero.
func extend[T any](s []T, n int) []T { return slab.Grow(s, n-len(s))[:n] }
