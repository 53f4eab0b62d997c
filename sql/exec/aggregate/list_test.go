package aggregate

import (
	"context"
	"errors"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

func TestOrderingALongListSeesCancellation(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for f, typ := range map[plan.AggregateFunc]types.Type{plan.Percentile: double, plan.Concat: blob} {
		values := vector.NewBuilder(typ)
		for range vector.BatchRows {
			values.AppendValue(types.Value{Float: r.Float64(), Text: strconv.Itoa(r.Int())})
		}
		call := plan.Call{Func: f, Arg: plan.Column{Type: typ}.Ref(), Fraction: 0.5}
		a := newAccumulator(call, typ, func() error { return context.Canceled })
		a.grow(1)
		var rows assignment
		rows.assign(nil, nil, &vector.Batch{Len: values.Len()}, true)
		for range 50 {
			a.add(&rows, []*vector.Vector{values.Vector()})
		}
		if err := a.result(new(vector.Builder), []int32{0}); !errors.Is(err, context.Canceled) {
			t.Errorf("%v: %v", f, err)
		}
	}
}
