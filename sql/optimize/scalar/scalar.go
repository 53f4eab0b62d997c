// Package scalar simplifies expressions, and tells what a rewrite may assume of them.
package scalar

import (
	"hash/maphash"
	"slices"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// Columns is a set of columns.
type Columns map[plan.ColumnID]bool

// Has reports whether id is in s.
func (s Columns) Has(id plan.ColumnID) bool { return s[id] }

// Lacks reports whether id is not in s.
func (s Columns) Lacks(id plan.ColumnID) bool { return !s[id] }

// Add puts id in s.
func (s Columns) Add(id plan.ColumnID) { s[id] = true }

// Reads reports whether e reads a column for which in is true.
func Reads(e *plan.Expr, in func(plan.ColumnID) bool) bool {
	if e.Op == plan.OpColumn {
		return in(e.Column)
	}
	return slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return Reads(arg, in) })
}

// Sides splits an OpEq or OpSame into an operand that reads only columns of
// the set, and one that reads none of them.
func Sides(e *plan.Expr, set Columns) (inside, outside *plan.Expr, ok bool) {
	if e.Op == plan.OpEq || e.Op == plan.OpSame {
		for i, arg := range e.Args {
			if other := e.Args[1-i]; Reads(arg, set.Has) && !Reads(arg, set.Lacks) && !Reads(other, set.Has) {
				return arg, other, true
			}
		}
	}
	return nil, nil, false
}

// Bindings gives columns their values.
type Bindings map[plan.ColumnID]*plan.Expr

// Bind pairs each of exprs with the column in its place.
func Bind(columns []plan.Column, exprs []*plan.Expr) Bindings {
	b := make(Bindings, len(exprs))
	for i, e := range exprs {
		b[columns[i].ID] = e
	}
	return b
}

// Lacks reports whether id has no value.
func (b Bindings) Lacks(id plan.ColumnID) bool { return b[id] == nil }

// Apply returns e with values in place of the columns that have one.
func (b Bindings) Apply(e *plan.Expr) *plan.Expr {
	if e.Op == plan.OpColumn && b[e.Column] != nil {
		return b[e.Column]
	}
	return mapArgs(e, b.Apply)
}

// mapArgs returns e itself if f changes no argument.
func mapArgs(e *plan.Expr, f func(*plan.Expr) *plan.Expr) *plan.Expr {
	var args []*plan.Expr
	for i, arg := range e.Args {
		if changed := f(arg); changed != arg {
			if args == nil {
				args = slices.Clone(e.Args)
			}
			args[i] = changed
		}
	}
	if args == nil {
		return e
	}
	return e.WithArgs(args)
}

// Refs returns the expressions that read columns.
func Refs(columns []plan.Column) []*plan.Expr {
	refs := make([]*plan.Expr, len(columns))
	for i, c := range columns {
		refs[i] = c.Ref()
	}
	return refs
}

// Bool returns a BOOLEAN constant.
func Bool(b bool) *plan.Expr { return plan.Const(types.Of(types.Boolean), types.BoolValue(b)) }

// Int returns a BIGINT constant.
func Int(n int64) *plan.Expr { return plan.Const(types.Of(types.BigInt), types.IntValue(n)) }

// Size counts the terms of e.
func Size(e *plan.Expr) int {
	size := 1
	for _, arg := range e.Args {
		size += Size(arg)
	}
	return size
}

// Set holds expressions that are not Equal, in the order that they were added.
type Set struct {
	List   []*plan.Expr
	byHash map[uint64][]int
}

var seed = maphash.MakeSeed()

func hash(e *plan.Expr) uint64 {
	h := maphash.Comparable(seed, e.Value) + uint64(e.Op)<<32 + uint64(e.Column)
	for _, arg := range e.Args {
		h = maphash.Comparable(seed, [2]uint64{h, hash(arg)})
	}
	return h
}

// Find returns where e is in the list, or -1.
func (s *Set) Find(e *plan.Expr) int { return s.find(e, hash(e)) }

func (s *Set) find(e *plan.Expr, h uint64) int {
	for _, at := range s.byHash[h] {
		if s.List[at].Equal(e) {
			return at
		}
	}
	return -1
}

// Add returns where e is in the list, appending it if it is new.
func (s *Set) Add(e *plan.Expr) int {
	h := hash(e)
	if at := s.find(e, h); at >= 0 {
		return at
	}
	if s.byHash == nil {
		s.byHash = map[uint64][]int{}
	}
	s.byHash[h], s.List = append(s.byHash[h], len(s.List)), append(s.List, e)
	return len(s.List) - 1
}

// Distinct returns the first of each group of Equal expressions.
func Distinct(exprs []*plan.Expr) []*plan.Expr {
	if len(exprs) < 2 {
		return exprs
	}
	var s Set
	for _, e := range exprs {
		s.Add(e)
	}
	return slices.Clip(s.List)
}

// Name returns a name for a column that holds e.
func Name(e *plan.Expr) string {
	if e.Op == plan.OpColumn {
		return e.Name
	}
	return "expression"
}

// Unvaried returns the columns that have the same value in all sets of n.
func Unvaried(n *plan.Expand) Bindings {
	values := Bindings{}
	for i, c := range n.Columns {
		if !slices.ContainsFunc(n.Sets, func(set []*plan.Expr) bool { return !set[i].Equal(n.Sets[0][i]) }) {
			values[c.ID] = n.Sets[0][i]
		}
	}
	return values
}
