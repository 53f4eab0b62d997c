package bind

import (
	"math/rand/v2"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/function/random"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

var uuidType = types.Type{Kind: types.Varchar, Length: 36}

// drawCall binds RAND, UUID or SLEEP, or returns nil. Like a subquery, the call
// stands in its expression as a column, which may be read any number of times.
func (q *block) drawCall(c *ast.Call) *plan.Expr {
	d, t := &plan.Draw{}, doubleType
	switch n := len(c.Args); {
	case c.Name == "rand" && n == 0:
	case c.Name == "rand" && n == 1:
		d.Arg = coalesce(q.binder, []*plan.Expr{cast(q.expr(c.Args[0]), bigIntType), integer(0)})
		if readsColumn(d.Arg) || q.clause == valueList { // each call starts a sequence
			return q.scalar("$rand", d.Arg)
		}
	case c.Name == "uuid" && n == 0:
		d.Func, t = plan.UUID, uuidType
	case c.Name == "sleep" && n == 1:
		d.Func, d.Arg, t = plan.Sleep, cast(q.expr(c.Args[0]), doubleType), types.Of(types.Int)
	case c.Name == "rand" || c.Name == "uuid" || c.Name == "sleep":
		return q.wrongArgumentCount(c)
	default:
		return nil
	}
	if q.clause == valueList && d.Func == plan.Rand { // such a list is computed just once
		return plan.Const(t, types.Value{Float: rand.Float64()})
	}
	if q.clause == valueList && d.Func == plan.UUID {
		return plan.Const(t, types.Value{Text: random.UUID()})
	}
	d.Column = q.newColumn(c.Name, t)
	return q.addPending(&subquery{draw: d, result: d.Column})
}
