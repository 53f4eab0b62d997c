package function

import (
	"time"

	"github.com/cistern-db/cistern/sql/types"
)

var calendarFunctions = map[string]function{
	"week":       fixed(intType, byWeek(func(_, week int64) int64 { return week }, 0), temporal, integer).withOptional(1),
	"yearweek":   fixed(intType, byWeek(func(year, week int64) int64 { return year*100 + week }, weekOfItsYear), temporal, integer).withOptional(1),
	"weekofyear": field(func(m moment) int64 { _, week := m.week(3); return week }),
	"dayname":    fixed(stringType, spell(func(m moment) string { return m.goWeekday().String() }), temporal),
	"monthname":  fixed(stringType, spell(func(m moment) string { _, month, _ := m.civil(); return time.Month(month).String() }), temporal),
	"last_day":   fixed(dateType, part(lastDay), temporal).rising(),
	"to_days":    field(func(m moment) int64 { return m.days - types.MinDate }).rising(),
	"to_seconds": fixed(bigIntType, part(func(m moment) int64 { return (m.days-types.MinDate)*86400 + m.micros/microsPerSecond }), temporal).rising(),
	"from_days":  fixed(dateType, fromDays, integer),
	"makedate":   fixed(dateType, makeDate, integer, integer),

	"years_diff":        difference(monthsBetween, 12),
	"quarters_diff":     difference(monthsBetween, 3),
	"months_diff":       difference(monthsBetween, 1),
	"weeks_diff":        difference(microsBetween, 7*types.MicrosPerDay),
	"days_diff":         difference(microsBetween, types.MicrosPerDay),
	"hours_diff":        difference(microsBetween, microsPerHour),
	"minutes_diff":      difference(microsBetween, microsPerMinute),
	"seconds_diff":      difference(microsBetween, microsPerSecond),
	"microseconds_diff": difference(microsBetween, 1),
}

func (m moment) goWeekday() time.Weekday { return time.Weekday((m.weekday() + 1) % 7) }

// The bits of MySQL's week modes.
const (
	weekFromMonday = 1
	weekOfItsYear  = 2 // a week that spans two years belongs to one, so there is no week 0
	weekOtherRule  = 4 // see week
)

// week returns m's week and the year that it counts in. Week 1 is the first with
// four days in the year if weeks start on Monday, and the first whole one if on
// Sunday; weekOtherRule swaps the two.
func (m moment) week(mode int64) (year, week int64) {
	y, _, _ := m.civil()
	if mode&weekOfItsYear != 0 {
		y += int(boolInt(m.days >= firstWeek(y+1, mode)) - boolInt(m.days < firstWeek(y, mode)))
	}
	return int64(y), (m.days - firstWeek(y, mode) + 7) / 7
}

// firstWeek returns the day on which a year's week 1 starts.
func firstWeek(year int, mode int64) int64 {
	day, fromMonday := types.DaysOf(year, 1, 7), mode&weekFromMonday != 0
	if fromMonday != (mode&weekOtherRule != 0) {
		day -= 3
	}
	return day - (moment{days: day}.weekday()+boolInt(!fromMonday))%7
}

func byWeek(f func(year, week int64) int64, always int64) Kernel {
	return func(c *Call) error {
		return c.Ints(func(row int) int64 {
			mode := always
			if len(c.Args) > 1 {
				mode |= c.Args[1].Int(row)
			}
			return f(c.moment(0, row).week(mode))
		})
	}
}

func spell(f func(moment) string) Kernel {
	return func(c *Call) error {
		return c.Texts(func(dst []byte, row int) []byte { return append(dst, f(c.moment(0, row))...) })
	}
}

func lastDay(m moment) int64 {
	year, month, _ := m.civil()
	return types.DaysOf(year, month, types.DaysInMonth(year, month))
}

func fromDays(c *Call) error {
	return c.Exact(func(row int) (types.Int128, bool) { return c.Args[0].Wide(row).Add(types.Wide(types.MinDate)), true })
}

func makeDate(c *Call) error {
	return c.Ints(func(row int) int64 {
		year, day := c.Args[0].Int(row), c.Args[1].Int(row)
		if year >= 0 && year <= 9999 && day >= 1 {
			if first := types.DaysOf(fullYear(int(year)), 1, 1); day-1 <= types.MaxDate-first {
				return first + day - 1
			}
		}
		c.Rows.Clear(row)
		return 0
	})
}

// fullYear reads a year under 100 as one from 1970 to 2069.
func fullYear(year int) int {
	if year >= 100 {
		return year
	}
	return 1970 + (year+30)%100
}

// difference declares the whole units from the second argument to the first.
func difference(between func(from, to moment) int64, unit int64) function {
	return fixed(bigIntType, func(c *Call) error {
		return c.Ints(func(row int) int64 { return between(c.moment(1, row), c.moment(0, row)) / unit })
	}, temporal, temporal)
}

func microsBetween(from, to moment) int64 {
	return (to.days-from.days)*types.MicrosPerDay + to.micros - from.micros
}

func monthsBetween(from, to moment) int64 {
	if microsBetween(from, to) < 0 {
		return -monthsBetween(to, from)
	}
	y1, m1, d1 := from.civil()
	y2, m2, d2 := to.civil()
	return int64((y2-y1)*12+m2-m1) - boolInt(d2 < d1 || d2 == d1 && to.micros < from.micros)
}
