package function

import (
	"math"

	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// A period is a month as the number YYYYMM or YYMM.
var periodFunctions = map[string]function{
	"period_add":  fixed(bigIntType, periodAdd, integer, integer),
	"period_diff": fixed(bigIntType, periodDiff, integer, integer),
}

// months returns the months from the year 0 to a period.
func (c *Call) months(arg, row int) int64 {
	period := c.Args[arg].Int(row)
	year, month := period/100, period%100
	if month < 1 || month > 12 {
		c.fail(sqlerr.New(sqlerr.WrongArguments, "Incorrect arguments to %s: %d is not YYYYMM or YYMM", c.what, period))
	}
	if year < 100 {
		year = int64(fullYear(int(year)))
	}
	return year*12 + month - 1
}

func periodAdd(c *Call) error {
	return c.Exact(func(row int) (types.Int128, bool) {
		months := c.months(0, row) + c.Args[1].Int(row)
		return types.Wide(months/12*100 + months%12 + 1), months >= 0 && months/12 < math.MaxInt64/100
	})
}

func periodDiff(c *Call) error {
	return c.Ints(func(row int) int64 { return c.months(0, row) - c.months(1, row) })
}
