package function

import (
	"bytes"
	"math"
	"strconv"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/types"
)

var thousandsFunctions = map[string]function{"format": fixed(stringType, withThousands, number, integer)}

// withThousands rounds as ROUND does, and puts commas between groups of three digits.
func withThousands(c *Call) error {
	const mostPlaces = 30
	return c.Texts(func(dst []byte, row int) []byte {
		var spelled []byte
		places := int(min(max(c.Args[1].Int(row), 0), mostPlaces))
		if t := c.Args[0].Type; t.Class() == types.Approximate {
			x, unit := c.Args[0].Float(row), math.Pow10(places)
			if math.Abs(x*unit) < 1<<53 {
				x = math.RoundToEven(x*unit) / unit
			}
			spelled = strconv.AppendFloat(nil, x, 'f', -1, 64)
		} else {
			scale := min(places, int(t.Scale))
			spelled = []byte(convert.Format(types.DecimalOf(types.MaxPrecision, scale), types.Value{Int: nearest(c.Number(0, row), scale)}))
		}
		whole, fraction, _ := bytes.Cut(spelled, []byte("."))
		for i, digit := range whole {
			if dst = append(dst, digit); digit != '-' && i < len(whole)-1 && (len(whole)-1-i)%3 == 0 {
				dst = append(dst, ',')
			}
		}
		if places == 0 {
			return dst
		}
		return append(append(dst, '.'), append(fraction, bytes.Repeat([]byte("0"), places)...)[:places]...)
	})
}
