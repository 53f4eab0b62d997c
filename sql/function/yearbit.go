package function

import (
	"math"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// toYear casts to YEAR. What is none gives NULL, or an error if it is to be stored.
func (k caster) toYear(c *Call) error {
	var text []byte
	return c.Ints(func(row int) int64 {
		text = convert.AppendText(text[:0], c.Args[0], row)
		year, err := k.yearOf(c, row, text)
		if err != nil && k.column != "" {
			c.fail(k.refuse(text, err))
		} else if err != nil {
			c.Rows.Clear(row)
		}
		return year
	})
}

func (k caster) yearOf(c *Call, row int, text []byte) (int64, error) {
	var n types.Int128
	switch {
	case k.from.Class() == types.Text:
		v, err := convert.Parse(k.to, text)
		if err != nil && k.column == "" {
			if v, err = convert.Parse(dateType, text); err == nil {
				year, _, _ := types.CivilOf(v.Int.Int64())
				return wholeYear(int64(year))
			}
		}
		return v.Int.Int64(), err
	case k.from.IsTemporal():
		year, _, _ := c.moment(0, row).civil()
		return wholeYear(int64(year))
	case k.from.Kind == types.Time:
		return 0, convert.ErrSyntax
	default:
		n = types.Wide(int64(math.Round(max(-1, min(floatOf(c, row), types.MaxYear+1)))))
	}
	if year, ok := convert.YearOf(n); ok {
		return year.Int64(), nil
	}
	return 0, convert.ErrRange
}

func wholeYear(year int64) (int64, error) {
	if year < types.MinYear || year > types.MaxYear {
		return 0, convert.ErrRange
	}
	return year, nil
}

// bitsOf reads bytes as a big-endian number.
func bitsOf(c *Call) error {
	return c.Exact(func(row int) (n types.Int128, ok bool) {
		for _, b := range c.Args[0].Text(row) {
			if n.Lo>>56 != 0 {
				c.fail(sqlerr.New(sqlerr.DataTooLong, "Data too long: a BIT holds at most %d bits", types.MaxBits))
				break
			}
			n.Lo = n.Lo<<8 | uint64(b)
		}
		return n, true
	})
}
