package function

import (
	"bytes"
	"strconv"

	"github.com/cistern-db/cistern/sql/types"
)

// A timePart is one field of a compound unit such as DAY_HOUR.
type timePart struct {
	name   string
	within int64 // how many make one of the part before
	digits int64 // 10 to the power of its width
	of     func(moment) int64
}

var timeParts = [][]timePart{
	{
		{"year", 1, 1, func(m moment) int64 { year, _, _ := m.civil(); return int64(year) }},
		{"month", 12, 100, func(m moment) int64 { _, month, _ := m.civil(); return int64(month) }},
	},
	{
		{"day", 1, 1, func(m moment) int64 { _, _, day := m.civil(); return int64(day) }},
		{"hour", 24, 100, moment.hour},
		{"minute", 60, 100, moment.minute},
		{"second", 60, 100, moment.second},
		{"microsecond", microsPerSecond, microsPerSecond, func(m moment) int64 { return m.micros % microsPerSecond }},
	},
}

// intervalFunctions has, for each compound unit, its EXTRACT and the count of its last part in an INTERVAL.
var intervalFunctions = func() map[string]function {
	all := map[string]function{}
	for _, parts := range timeParts {
		for i, first := range parts {
			for j := i + 1; j < len(parts); j++ {
				unit, from := first.name+"_"+parts[j].name, duration
				switch first.name {
				case "year":
					from = temporal
				case "day":
					from = func(t types.Type) types.Type { return keepIf(t.Kind == types.Time, t, temporal(t)) }
				}
				all["$extract_"+unit] = fixed(bigIntType, extractParts(parts[i:j+1]), from)
				all["$count_"+unit] = fixed(bigIntType, countParts(parts[i:j+1]), text)
			}
		}
	}
	return all
}()

func extractParts(parts []timePart) Kernel {
	return func(c *Call) error {
		isTime := c.Args[0].Type.Kind == types.Time
		return c.Ints(func(row int) (n int64) {
			m, sign := c.moment(0, row), int64(1)
			if micros := c.Args[0].Int(row); isTime {
				m, sign = moment{micros: max(micros, -micros)}, micros>>63|1
			}
			for _, p := range parts {
				if !isTime || p.name != "day" {
					n = n*p.digits + p.of(m)
				}
			}
			return sign * n
		})
	}
}

// countParts reads numbers with anything between them. Too few stand for the last parts, and too many give NULL.
func countParts(parts []timePart) Kernel {
	return func(c *Call) error {
		return c.Exact(func(row int) (total types.Int128, _ bool) {
			s := bytes.TrimSpace(c.Args[0].Text(row))
			numbers := bytes.FieldsFunc(s, func(r rune) bool { return r < '0' || r > '9' })
			if len(numbers) > len(parts) {
				c.Rows.Clear(row)
				return total, true
			}
			for i, p := range parts[len(parts)-len(numbers):] {
				n, err := strconv.ParseInt(string(numbers[i]), 10, 64)
				if err != nil {
					return total, false
				}
				if p.within == microsPerSecond { // it is a fraction
					n *= types.Pow10(max(types.MaxTimeScale-len(numbers[i]), 0)).Int64()
				}
				total, _ = total.Mul(types.Wide(p.within)) // 63 bits and a day's 37 fit
				total = total.Add(types.Wide(n))
			}
			if bytes.HasPrefix(s, []byte("-")) {
				total = total.Neg()
			}
			return total, true
		})
	}
}
