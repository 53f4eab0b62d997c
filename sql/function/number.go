package function

import (
	"cmp"
	"math"

	"github.com/cistern-db/cistern/sql/decimal"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

var numberFunctions = map[string]function{
	"abs":          {params: []param{number}, result: absType, kernel: abs},
	"round":        {params: []param{number, integer}, optional: 1, result: roundType, kernel: round, monotonic: true},
	"floor":        {params: []param{number}, result: roundType, kernel: whole(math.Floor, decimal.Number.Floor), monotonic: true},
	"ceil ceiling": {params: []param{number}, result: roundType, kernel: whole(math.Ceil, decimal.Number.Ceil), monotonic: true},
	"sign":         fixed(intType, sign, double),
	"sqrt":         fixed(doubleType, unary(math.Sqrt), double),
	"exp":          fixed(doubleType, unary(math.Exp), double),
	"ln":           fixed(doubleType, logarithm(math.Log), double),
	"log2":         fixed(doubleType, logarithm(math.Log2), double),
	"log10":        fixed(doubleType, logarithm(math.Log10), double),
	"pow power":    fixed(doubleType, power, double, double),
}

func absType(params []types.Type, _ []*plan.Expr) (types.Type, error) {
	return keepIf(!params[0].IsInteger(), params[0], bigIntType), nil
}

func abs(c *Call) error {
	if c.Type.Class() == types.Approximate {
		return unary(math.Abs)(c)
	}
	return c.Exact(func(row int) (types.Int128, bool) { return c.Args[0].Wide(row).Abs(), true })
}

// roundType keeps as many decimals as a constant second argument asks for.
func roundType(params []types.Type, args []*plan.Expr) (types.Type, error) {
	t := params[0]
	if t.Kind != types.Decimal {
		return absType(params, args)
	}
	scale := 0
	if len(args) > 1 {
		scale = int(t.Scale)
		if digits := args[1]; digits.Op == plan.OpConst && digits.Type.IsInteger() {
			scale = int(min(max(digits.Value.Int.Int64(), 0), int64(scale)))
		}
	}
	return types.DecimalOf(min(int(t.Precision-t.Scale)+1+scale, types.MaxPrecision), scale), nil
}

func round(c *Call) error {
	digits := func(row int) int {
		if len(c.Args) == 1 {
			return 0
		}
		return int(min(max(c.Args[1].Int(row), -400), 400))
	}
	if c.Type.Class() == types.Approximate {
		return c.Floats(func(row int) float64 { return roundFloat(c.Args[0].Float(row), digits(row)) })
	}
	return c.Exact(func(row int) (types.Int128, bool) {
		n := c.Number(0, row)
		scale := min(digits(row), n.Scale)
		rounded, _ := n.Rescale(scale)
		return decimal.Number{Int: rounded, Scale: scale}.Rescale(int(c.Type.Scale))
	})
}

// roundFloat rounds half to even, as MySQL does for approximate numbers.
func roundFloat(x float64, digits int) float64 {
	unit := math.Pow10(max(digits, -digits))
	switch {
	case digits < 0 && math.IsInf(unit, 0):
		return 0
	case digits < 0:
		return math.RoundToEven(x/unit) * unit
	case math.IsInf(unit, 0) || math.IsInf(x*unit, 0):
		return x
	default:
		return math.RoundToEven(x*unit) / unit
	}
}

func whole(approximate func(float64) float64, exact func(decimal.Number, int) types.Int128) Kernel {
	return func(c *Call) error {
		if c.Type.Class() == types.Approximate {
			return unary(approximate)(c)
		}
		return c.Exact(func(row int) (types.Int128, bool) { return exact(c.Number(0, row), 0), true })
	}
}

func sign(c *Call) error {
	return c.Ints(func(row int) int64 { return int64(cmp.Compare(c.Args[0].Float(row), 0)) })
}

func unary(f func(float64) float64) Kernel {
	return func(c *Call) error {
		out := c.Out.Floats(c.Type, c.Len)
		for i, x := range c.Args[0].Floats(&c.floats)[:len(out)] {
			out[i] = f(x)
		}
		return c.CheckFloats(out)
	}
}

func logarithm(f func(float64) float64) Kernel {
	return unary(func(x float64) float64 {
		if x <= 0 {
			return math.NaN()
		}
		return f(x)
	})
}

func power(c *Call) error {
	return c.Floats(func(row int) float64 { return math.Pow(c.Args[0].Float(row), c.Args[1].Float(row)) })
}
