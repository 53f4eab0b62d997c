package window

import (
	"github.com/cistern-db/cistern/sql/exec/aggregate"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// A statistic is a variance, or a function of two arguments that is made in the same way.
type statistic struct {
	function plan.AggregateFunc
	buffer   *Buffer
	second   int // the column of the last argument
}

func (s statistic) over(x *vector.Vector) fold[aggregate.Moment] {
	y := s.buffer.column(s.second)
	return fold[aggregate.Moment]{
		of: func(row int32) aggregate.Moment {
			if present(x, row)&present(y, row) == 0 {
				return aggregate.Moment{}
			}
			return aggregate.MomentOf(x.Float(int(row)), y.Float(int(row)))
		},
		combine: func(a, b aggregate.Moment) aggregate.Moment {
			if b != (aggregate.Moment{}) {
				a.Merge(b)
			}
			return a
		},
	}
}

func (s statistic) results(out *vector.Builder, _ *vector.Vector, moments []aggregate.Moment) error {
	slots := out.Floats(types.Of(types.Double), len(moments))
	for k, m := range moments {
		x, defined, err := m.Statistic(s.function)
		if err != nil {
			return err
		}
		if slots[k] = x; !defined {
			out.SetNull(k)
		}
	}
	return nil
}
