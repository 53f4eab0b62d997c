package function

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/cistern-db/cistern/sql/decimal"
	"github.com/cistern-db/cistern/sql/function/random"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

var numberFunctions = map[string]function{
	"$rand": fixed(doubleType, firstOfSequence, integer),

	"abs":          {params: []param{number}, result: absType, kernel: abs},
	"round":        {params: []param{number, integer}, optional: 1, result: roundType, kernel: round(math.RoundToEven, nearest), monotonic: true},
	"truncate":     {params: []param{number, integer}, optional: 1, result: roundType, kernel: round(math.Trunc, towardsZero), monotonic: true},
	"floor":        {params: []param{number}, result: roundType, kernel: whole(math.Floor, decimal.Number.Floor), monotonic: true},
	"ceil ceiling": {params: []param{number}, result: roundType, kernel: whole(math.Ceil, decimal.Number.Ceil), monotonic: true},
	"sign":         fixed(intType, sign, double),
	"sqrt":         fixed(doubleType, unary(math.Sqrt), double),
	"exp":          fixed(doubleType, unary(math.Exp), double),
	"ln":           fixed(doubleType, logarithm(math.Log), double),
	"log2":         fixed(doubleType, logarithm(math.Log2), double),
	"log10":        fixed(doubleType, logarithm(math.Log10), double),
	"pow power":    fixed(doubleType, ofTwo(math.Pow), double, double),
	"log":          fixed(doubleType, logInBase, double, double).withOptional(1),
	"cbrt":         fixed(doubleType, unary(math.Cbrt), double),
	"sin":          fixed(doubleType, unary(math.Sin), double),
	"cos":          fixed(doubleType, unary(math.Cos), double),
	"tan":          fixed(doubleType, unary(math.Tan), double),
	"cot":          fixed(doubleType, unary(func(x float64) float64 { return 1 / math.Tan(x) }), double),
	"asin":         fixed(doubleType, unary(math.Asin), double),
	"acos":         fixed(doubleType, unary(math.Acos), double),
	"atan":         fixed(doubleType, unary(math.Atan), double),
	"atan2":        fixed(doubleType, ofTwo(math.Atan2), double, double),
	"degrees":      fixed(doubleType, unary(func(x float64) float64 { return x * (180 / math.Pi) }), double),
	"radians":      fixed(doubleType, unary(func(x float64) float64 { return x * (math.Pi / 180) }), double),

	"bitand":          bitwise(func(x, y int64) int64 { return x & y }),
	"bitor":           bitwise(func(x, y int64) int64 { return x | y }),
	"bitxor":          bitwise(func(x, y int64) int64 { return x ^ y }),
	"bit_shift_left":  bitwise(func(x, y int64) int64 { return x << uint64(y) }),
	"bit_shift_right": bitwise(func(x, y int64) int64 { return int64(uint64(x) >> uint64(y)) }),
	"bit_count":       fixed(intType, bitCount, word),
}

func absType(params []types.Type, _ []*plan.Expr) (types.Type, error) {
	return keepIf(!params[0].IsInteger() || params[0].IsWide(), params[0], bigIntType), nil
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
		if digits := args[1]; digits.Op == plan.OpConst && digits.Type.IsInteger() && !digits.Type.IsWide() {
			scale = int(min(max(digits.Value.Int.Int64(), 0), int64(scale)))
		}
	}
	return types.DecimalOf(min(int(t.Precision-t.Scale)+1+scale, types.MaxPrecision), scale), nil
}

func nearest(n decimal.Number, scale int) types.Int128 {
	rounded, _ := n.Rescale(scale)
	return rounded
}

func towardsZero(n decimal.Number, scale int) types.Int128 {
	if n.Scale-scale > types.MaxPrecision {
		return types.Int128{}
	}
	q, _ := n.Int.QuoRem(types.Pow10(n.Scale - scale))
	return q
}

// round keeps as many decimals as its second argument says. MySQL rounds
// approximate numbers half to even, and exact ones half away from zero.
func round(approximate func(float64) float64, exact func(decimal.Number, int) types.Int128) Kernel {
	return func(c *Call) error {
		digits := func(row int) int {
			if len(c.Args) == 1 {
				return 0
			}
			return int(min(max(c.Args[1].Int(row), -400), 400))
		}
		if c.Type.Class() == types.Approximate {
			return c.Floats(func(row int) float64 { return roundFloat(approximate, c.Args[0].Float(row), digits(row)) })
		}
		return c.Exact(func(row int) (types.Int128, bool) {
			n := c.Number(0, row)
			scale := min(digits(row), n.Scale)
			return decimal.Number{Int: exact(n, scale), Scale: scale}.Rescale(int(c.Type.Scale))
		})
	}
}

func roundFloat(whole func(float64) float64, x float64, digits int) float64 {
	unit := math.Pow10(max(digits, -digits))
	switch {
	case digits < 0 && math.IsInf(unit, 0):
		return 0
	case digits < 0:
		return whole(x/unit) * unit
	case math.IsInf(unit, 0) || math.IsInf(x*unit, 0):
		return x
	default:
		return whole(x*unit) / unit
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

func ofTwo(f func(x, y float64) float64) Kernel {
	return func(c *Call) error {
		return c.Floats(func(row int) float64 { return f(c.Args[0].Float(row), c.Args[1].Float(row)) })
	}
}

func logInBase(c *Call) error {
	if len(c.Args) == 1 {
		return logarithm(math.Log)(c)
	}
	return ofTwo(func(base, x float64) float64 {
		if base <= 0 || base == 1 || x <= 0 {
			return math.NaN()
		}
		return math.Log(x) / math.Log(base)
	})(c)
}

// bitwise results are signed, as in Doris.
func bitwise(f func(x, y int64) int64) function {
	return function{params: []param{word, word}, result: wordType, kernel: func(c *Call) error {
		of := func(row int) int64 { return f(c.Args[0].Wide(row).Int64(), c.Args[1].Wide(row).Int64()) }
		if c.Type.Unsigned {
			return c.Exact(func(row int) (types.Int128, bool) { return types.Int128{Lo: uint64(of(row))}, true })
		}
		return c.Ints(of)
	}}
}

// word takes 64 bits, with or without a sign.
func word(t types.Type) types.Type {
	return keepIf(t.Unsigned || t.Binary || t.Kind == types.Set, types.UnsignedOf(types.BigInt), integer(t))
}

func wordType(params []types.Type, _ []*plan.Expr) (types.Type, error) {
	return keepIf(params[0].Unsigned || params[1].Unsigned, types.UnsignedOf(types.BigInt), bigIntType), nil
}

func bitCount(c *Call) error {
	return c.Ints(func(row int) int64 { return int64(bits.OnesCount64(c.Args[0].Wide(row).Lo)) })
}

func firstOfSequence(c *Call) error {
	return c.Floats(func(row int) float64 { return random.Seeded(c.Args[0].Int(row)).Next() })
}
