package expr

import (
	"math"
	"slices"

	"github.com/cistern-db/cistern/sql/decimal"
	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/kernel"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

var operators = map[plan.Op]struct {
	name  string
	exact func(a, b decimal.Number, scale int) (types.Int128, bool)
}{
	plan.OpAdd:    {"an addition", decimal.Add},
	plan.OpSub:    {"a subtraction", decimal.Sub},
	plan.OpMul:    {"a multiplication", decimal.Mul},
	plan.OpDiv:    {"a division", decimal.Div},
	plan.OpIntDiv: {"a division", decimal.IntDiv},
	plan.OpMod:    {"a remainder", decimal.Mod},
}

func (c *compiler) arithmetic(e *plan.Expr) node {
	if e.Args[0].Type.Class() == types.Approximate {
		return c.call(e, (&floatArithmetic{op: e.Op}).run, operators[e.Op].name)
	}
	return c.call(e, (&exactArithmetic{op: e.Op}).run, operators[e.Op].name)
}

type floatArithmetic struct {
	op   plan.Op
	x, y []float64
}

func (a *floatArithmetic) run(c *function.Call) error {
	x, y := c.Args[0].Floats(&a.x), c.Args[1].Floats(&a.y)
	if a.op >= plan.OpDiv {
		kernel.NotBetween(c.Rows, y, 0, 0)
	}
	if a.op == plan.OpIntDiv {
		return c.Exact(func(row int) (types.Int128, bool) {
			q := math.Trunc(x[row] / y[row])
			return types.Wide(int64(q)), q >= -(1<<63) && q < 1<<63
		})
	}
	out := c.Out.Floats(c.Type, c.Len)
	x, y = x[:len(out)], y[:len(out)]
	switch a.op {
	case plan.OpAdd:
		for i := range out {
			out[i] = x[i] + y[i]
		}
	case plan.OpSub:
		for i := range out {
			out[i] = x[i] - y[i]
		}
	case plan.OpMul:
		for i := range out {
			out[i] = x[i] * y[i]
		}
	case plan.OpDiv:
		for i := range out {
			out[i] = x[i] / y[i]
		}
	default:
		for row := range c.Rows.Rows() {
			out[row] = math.Mod(x[row], y[row])
		}
	}
	return c.CheckFloats(out)
}

// exactArithmetic uses unchecked 64-bit loops whenever the bounds of its
// arguments prove that nothing overflows, whatever the declared precision.
type exactArithmetic struct {
	op   plan.Op
	x, y operand
}

func (a *exactArithmetic) run(c *function.Call) error {
	if a.narrow(c) {
		return nil
	}
	exact, divides := operators[a.op].exact, a.op >= plan.OpDiv
	return c.Exact(func(row int) (types.Int128, bool) {
		x, y := c.Number(0, row), c.Number(1, row)
		if divides && y.Int.IsZero() {
			c.Rows.Clear(row)
			return y.Int, true
		}
		return exact(x, y, int(c.Type.Scale))
	})
}

func (a *exactArithmetic) narrow(c *function.Call) bool {
	x, y := &a.x, &a.y
	scaleX, scaleY := int(c.Args[0].Type.Scale), int(c.Args[1].Type.Scale)
	scale := max(scaleX, scaleY)
	switch a.op {
	case plan.OpMul:
		scale = scaleX + scaleY
	case plan.OpDiv:
		scale = int(c.Type.Scale)
		scaleX = scale + scaleY
	default:
		scaleX, scaleY = scale, scale
	}
	if a.op == plan.OpIntDiv {
		scale = 0
	}
	if scale != int(c.Type.Scale) || !x.set(c.Args[0], scaleX) || !y.set(c.Args[1], scaleY) {
		return false
	}
	lo, hi := a.bounds()
	if least, most := c.Type.Range(); !lo.IsInt64() || !hi.IsInt64() || lo.Less(least) || most.Less(hi) {
		return false
	}
	out := c.Out.Ints(c.Type, c.Len)
	c.Out.SetBounds(lo.Int64(), hi.Int64())
	switch {
	case a.op == plan.OpAdd && x.v.Const && y.factor == 1:
		y.v.IntsPlus(out, x.lo)
	case a.op == plan.OpAdd:
		kernel.Add(out, x.ints(), y.ints())
	case a.op == plan.OpSub:
		kernel.Sub(out, x.ints(), y.ints())
	case a.op == plan.OpMul && x.fits32() && y.fits32():
		kernel.Mul32(out, x.ints(), y.ints())
	case a.op == plan.OpMul:
		multiply(out, x.ints(), y.ints())
	default:
		divide(a.op, out, x.ints(), y.ints(), c.Rows)
	}
	return true
}

func (a *exactArithmetic) bounds() (lo, hi types.Int128) {
	xLo, xHi, yLo, yHi := types.Wide(a.x.lo), types.Wide(a.x.hi), types.Wide(a.y.lo), types.Wide(a.y.hi)
	switch a.op {
	case plan.OpAdd:
		return xLo.Add(yLo), xHi.Add(yHi)
	case plan.OpSub:
		return xLo.Sub(yHi), xHi.Sub(yLo)
	case plan.OpMul:
		var corners [4]types.Int128
		corners[0], _ = xLo.Mul(yLo)
		corners[1], _ = xLo.Mul(yHi)
		corners[2], _ = xHi.Mul(yLo)
		corners[3], _ = xHi.Mul(yHi)
		return slices.MinFunc(corners[:], types.Int128.Cmp), slices.MaxFunc(corners[:], types.Int128.Cmp)
	}
	// No quotient or remainder is further from zero than the dividend.
	hi = magnitude(xLo, xHi)
	if limit := magnitude(yLo, yHi); a.op == plan.OpMod && limit.Less(hi) {
		hi = limit
	}
	if a.x.lo >= 0 && a.y.lo >= 0 {
		return types.Int128{}, hi
	}
	return hi.Neg(), hi
}

func magnitude(lo, hi types.Int128) types.Int128 {
	if hi.Abs().Less(lo.Abs()) {
		return lo.Abs()
	}
	return hi.Abs()
}

func multiply(out, x, y []int64) {
	x, y = x[:len(out)], y[:len(out)]
	for i := range out {
		out[i] = x[i] * y[i]
	}
}

func divide(op plan.Op, out, x, y []int64, rows vector.Bitmap) {
	kernel.NotBetween(rows, y, 0, 0)
	for i := range rows.Rows() {
		q, r := x[i]/y[i], x[i]%y[i]
		switch {
		case op == plan.OpMod:
			q = r
		case op == plan.OpDiv && 2*uint64(max(r, -r)) >= uint64(max(y[i], -y[i])):
			q += (x[i]^y[i])>>63 | 1
		}
		out[i] = q
	}
}

// An operand is a narrow vector seen at a scale no smaller than its own.
type operand struct {
	v              *vector.Vector
	factor, lo, hi int64
	scratch        []int64
	filled         int64 // what scratch is full of, while v is constant
	isFilled       bool
}

// set reports whether all of v fits 64 bits at that scale.
func (o *operand) set(v *vector.Vector, scale int) bool {
	by := scale - ScaleOf(v.Type)
	if !v.Layout.IsNarrow() || by < 0 || by > 18 {
		return false
	}
	o.v, o.factor, o.lo, o.hi = v, types.Pow10(by).Int64(), v.Lo, v.Hi
	if v.Const {
		o.lo, o.hi = v.Int(0), v.Int(0)
	}
	if by > 0 && (o.lo < math.MinInt64/o.factor || o.hi > math.MaxInt64/o.factor) {
		return false
	}
	o.lo, o.hi = o.lo*o.factor, o.hi*o.factor
	return true
}

func (o *operand) fits32() bool { return o.lo >= math.MinInt32 && o.hi <= math.MaxInt32 }

func (o *operand) ints() []int64 {
	if o.v.Const {
		if !o.isFilled || o.filled != o.lo || len(o.scratch) < o.v.Len {
			o.scratch = vector.Resize(o.scratch, o.v.Len)
			kernel.Fill(o.scratch, o.lo)
		}
		o.filled, o.isFilled = o.lo, true
		return o.scratch[:o.v.Len]
	}
	o.isFilled = false
	values := o.v.Ints(&o.scratch)
	if o.factor == 1 {
		return values
	}
	o.scratch = vector.Resize(o.scratch, len(values))
	for i, n := range values {
		o.scratch[i] = n * o.factor
	}
	return o.scratch
}
