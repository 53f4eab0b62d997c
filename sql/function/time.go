package function

import (
	"strings"

	"github.com/cistern-db/cistern/sql/kernel"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

const (
	microsPerSecond = 1_000_000
	microsPerMinute = 60 * microsPerSecond
	microsPerHour   = 60 * microsPerMinute
)

var timeFunctions = map[string]function{
	"year":           field(func(m moment) int64 { y, _, _ := m.civil(); return int64(y) }).rising(),
	"quarter":        field(func(m moment) int64 { _, month, _ := m.civil(); return int64(month+2) / 3 }),
	"month":          field(func(m moment) int64 { _, month, _ := m.civil(); return int64(month) }),
	"day dayofmonth": field(func(m moment) int64 { _, _, d := m.civil(); return int64(d) }),
	"dayofyear":      field(moment.dayOfYear),
	"weekday":        field(moment.weekday),
	"dayofweek":      field(func(m moment) int64 { return (m.weekday()+1)%7 + 1 }),
	"hour":           field(moment.hour),
	"minute":         field(moment.minute),
	"second":         field(moment.second),
	"microsecond":    field(func(m moment) int64 { return m.micros % microsPerSecond }),

	"date to_date": fixed(dateType, part(func(m moment) int64 { return m.days }), temporal).rising(),
	"datediff":     fixed(intType, dateDiff, temporal, temporal),
	"date_format":  fixed(stringType, dateFormat, temporal, text),
	"str_to_date":  {params: []param{text, text}, result: strToDateType, kernel: strToDate},
	"date_trunc":   {params: []param{temporal, text}, result: truncType, kernel: dateTrunc, monotonic: true},

	"years_add":        addMonths(12),
	"months_add":       addMonths(1),
	"weeks_add":        addMicros(7 * types.MicrosPerDay),
	"days_add":         addMicros(types.MicrosPerDay),
	"hours_add":        addMicros(microsPerHour),
	"minutes_add":      addMicros(microsPerMinute),
	"seconds_add":      addMicros(microsPerSecond),
	"microseconds_add": addMicros(1),
}

// A moment is a DATE and the microseconds since its midnight.
type moment struct{ days, micros int64 }

func (c *Call) moment(arg, row int) moment {
	v := c.Args[arg]
	if v.Type.Kind == types.Date {
		return moment{days: v.Int(row)}
	}
	days, micros := types.SplitDateTime(v.Int(row))
	return moment{days, micros}
}

// as returns m as a value of a temporal type.
func (m moment) as(t types.Type) int64 {
	if t.Kind == types.Date {
		return m.days
	}
	return m.days*types.MicrosPerDay + m.micros
}

func (m moment) civil() (year, month, day int) { return types.CivilOf(m.days) }
func (m moment) hour() int64                   { return m.micros / microsPerHour }
func (m moment) minute() int64                 { return m.micros / microsPerMinute % 60 }
func (m moment) second() int64                 { return m.micros / microsPerSecond % 60 }

// weekday is 0 on Monday. Day 0 was a Thursday.
func (m moment) weekday() int64 { return (m.days%7 + 7 + 3) % 7 }

func (m moment) dayOfYear() int64 {
	year, _, _ := m.civil()
	return m.days - types.DaysOf(year, 1, 1) + 1
}

func part(f func(moment) int64) Kernel {
	return func(c *Call) error {
		return c.Ints(func(row int) int64 { return f(c.moment(0, row)) })
	}
}

func field(f func(moment) int64) function { return fixed(intType, part(f), temporal) }

func dateDiff(c *Call) error {
	return c.Ints(func(row int) int64 { return c.moment(0, row).days - c.moment(1, row).days })
}

var truncations = map[string]func(moment) moment{
	"year":    startOfMonths(12),
	"quarter": startOfMonths(3),
	"month":   startOfMonths(1),
	"week":    func(m moment) moment { return moment{days: max(m.days-m.weekday(), types.MinDate)} },
	"day":     startOfMicros(types.MicrosPerDay),
	"hour":    startOfMicros(microsPerHour),
	"minute":  startOfMicros(microsPerMinute),
	"second":  startOfMicros(microsPerSecond),
}

func startOfMonths(n int) func(moment) moment {
	return func(m moment) moment {
		year, month, _ := m.civil()
		return moment{days: types.DaysOf(year, month-(month-1)%n, 1)}
	}
}

func startOfMicros(n int64) func(moment) moment {
	return func(m moment) moment { return moment{m.days, m.micros - m.micros%n} }
}

func truncType(params []types.Type, args []*plan.Expr) (types.Type, error) {
	if truncations[strings.ToLower(args[1].Value.Text)] == nil || args[1].Op != plan.OpConst {
		return types.Type{}, sqlerr.New(sqlerr.WrongArguments,
			"date_trunc needs a constant unit: year, quarter, month, week, day, hour, minute or second")
	}
	return types.Of(params[0].Kind), nil
}

var fixedUnits = map[string]int64{"day": types.MicrosPerDay, "hour": microsPerHour, "minute": microsPerMinute, "second": microsPerSecond}

// floorAll divides only when a time leaves the unit of the row before, which
// times that were loaded in order seldom do.
func floorAll(c *Call, size int64) {
	const origin = types.MinDate * types.MicrosPerDay
	out, start := c.Out.Ints(c.Type, c.Len), int64(origin)
	for i, t := range c.Args[0].Ints(&c.ints)[:len(out)] {
		if uint64(t-start) >= uint64(size) {
			start = t - (t-origin)%size
		}
		out[i] = start
	}
	c.Out.SetBounds(kernel.MinMax(out, c.Rows))
}

func dateTrunc(c *Call) error {
	unit := strings.ToLower(string(c.Args[1].Text(0)))
	if size, ok := fixedUnits[unit]; ok && c.Type.Kind == types.DateTime {
		floorAll(c, size)
		return nil
	}
	truncate := truncations[unit]
	return c.Ints(func(row int) int64 { return truncate(c.moment(0, row)).as(c.Type) })
}

// shift declares an addition to a time. A result outside the years 0 to 9999 is an error.
func shift(result param, add func(m moment, n int64) (moment, bool)) function {
	return function{
		params: []param{temporal, integer},
		result: func(params []types.Type, _ []*plan.Expr) (types.Type, error) { return result(params[0]), nil },
		kernel: func(c *Call) error {
			return c.Exact(func(row int) (types.Int128, bool) {
				m, ok := add(c.moment(0, row), c.Args[1].Int(row))
				return types.Wide(m.as(c.Type)), ok
			})
		},
	}
}

func addMonths(unit int64) function {
	const limit = 10000 * 12
	return shift(temporal, func(m moment, n int64) (moment, bool) {
		year, month, day := m.civil()
		months := int64(year*12+month-1) + min(max(n, -limit), limit)*unit
		if months < 0 || months >= limit {
			return m, false
		}
		year, month = int(months/12), int(months%12)+1
		return moment{types.DaysOf(year, month, min(day, types.DaysInMonth(year, month))), m.micros}, true
	})
}

func addMicros(unit int64) function {
	limit := (types.MaxDate - types.MinDate + 1) * types.MicrosPerDay / unit
	result := func(t types.Type) types.Type {
		if unit == 1 {
			return types.DateTimeOf(types.MaxTimeScale)
		}
		return keepIf(unit >= types.MicrosPerDay, t, types.DateTimeOf(int(t.Scale)))
	}
	return shift(result, func(m moment, n int64) (moment, bool) {
		micros := m.micros + n*unit
		return moment{m.days + micros/types.MicrosPerDay, micros % types.MicrosPerDay}, n >= -limit && n <= limit
	}).rising()
}
