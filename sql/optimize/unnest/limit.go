package unnest

import (
	"math"

	"github.com/cistern-db/cistern/sql/optimize/scalar"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// A slice is a Limit, with the Sort that says which rows it takes.
type slice struct {
	input         plan.Node
	order         []plan.SortKey
	offset, count int64
	between       []*plan.Project // outermost first
}

func sliceOf(limit *plan.Limit) slice {
	s := slice{input: limit.Input, offset: limit.Offset, count: limit.Count}
	for projects, n := s.between, s.input; ; {
		switch below := n.(type) {
		case *plan.Project:
			projects, n = append(projects, below), below.Input
		case *plan.Limit:
			if below.Fence {
				return s
			}
			s.count = max(min(s.count, below.Count-s.offset), 0)
			s.offset = saturatingSum(s.offset, below.Offset)
			s.input, s.between, n = below.Input, projects, below.Input
		case *plan.Sort:
			s.input, s.between, s.order = below.Input, projects, below.Keys
			return s
		default:
			return s
		}
	}
}

func saturatingSum(a, b int64) int64 { return a + min(b, math.MaxInt64-a) }

// each takes the slice from each partition of rows, which stand for s.input.
// The caller applies s.between.
func (s slice) each(rows plan.Node, partition []plan.Column, ids *plan.IDs) plan.Node {
	number := ids.Column("row_number", types.Of(types.BigInt))
	conditions := []*plan.Expr{plan.Predicate(plan.OpLe, number.Ref(), scalar.Int(saturatingSum(s.offset, s.count)))}
	if s.offset > 0 {
		conditions = append(conditions, plan.Predicate(plan.OpGt, number.Ref(), scalar.Int(s.offset)))
	}
	return filter(&plan.Window{
		Input: rows, Partition: idsOf(partition), Order: s.order,
		Calls: []plan.WindowCall{{Func: plan.RowNumber}}, Columns: []plan.Column{number},
	}, conditions)
}
