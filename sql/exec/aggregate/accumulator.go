package aggregate

import (
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// An accumulator holds one function's running value for each group.
type accumulator interface {
	// grow adds empty groups up to this many. With 0 it forgets all and keeps its memory.
	grow(groups int)
	size() int64
	// add takes rows of the call's arguments, with no NULL among its operands.
	add(rows *assignment, args []*vector.Vector)
	// saved returns the types of the columns that hold a running value.
	saved() []types.Type
	// save resets out to the running values of the given groups.
	save(out []vector.Builder, groups []int32)
	// merge folds in rows that were saved, except those whose first column is NULL.
	merge(rows *assignment, saved []*vector.Vector)
	// result resets out to the given groups' values. Calls may be concurrent.
	result(out *vector.Builder, groups []int32) error
}

// newAccumulator leaves DISTINCT to its caller.
func newAccumulator(call plan.Call, result types.Type, pause func() error) accumulator {
	switch call.Func {
	case plan.Count:
		return &count{}
	case plan.Sum:
		if result.Class() == types.Approximate {
			return &floatSum{}
		}
		return &exactSum{typ: result}
	case plan.Min, plan.Max:
		return newExtreme(result, call.Func == plan.Max)
	case plan.MinBy, plan.MaxBy:
		return newExtremeBy(result, call.Func == plan.MaxBy)
	case plan.BitAnd, plan.BitOr, plan.BitXor:
		return &bitwise{function: call.Func, typ: result}
	case plan.ApproxDistinct:
		return &sketches{}
	case plan.Percentile:
		return &percentile{fraction: call.Fraction, pause: pause}
	case plan.Concat:
		return &concat{call: call, typ: result, pause: pause}
	default:
		return &moments{function: call.Func}
	}
}

var (
	bigInt = types.Of(types.BigInt)
	double = types.Of(types.Double)
	// blob is the type of saved bytes, which are not text and only an aggregate reads.
	blob = types.Of(types.String)
)

// extend returns s with n elements, the new ones zero.
func extend[T any](s []T, n int) []T {
	if n <= len(s) {
		return s[:n]
	}
	s = slab.Grow(s, n-len(s))
	clear(s[len(s):n])
	return s[:n]
}
