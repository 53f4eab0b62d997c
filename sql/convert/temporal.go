package convert

import (
	"bytes"
	"strings"
	"time"

	"github.com/cistern-db/cistern/sql/types"
)

const (
	microsPerSecond = 1_000_000
	secondsPerDay   = types.MicrosPerDay / microsPerSecond
)

var (
	errNotDate   = syntax("not a date; write it like 2024-01-31 or 2024-01-31 23:59:59")
	errDateOrder = syntax("the order of day, month and year is ambiguous; write a four-digit year first, like 2024-01-31")
	errNoSuchDay = syntax("no such day in the calendar")
	errNotTime   = syntax("not a time of day; write it like 2024-01-31 23:59:59, with an optional offset like +02:00")
)

// tick returns the microseconds between neighbouring values of a DATETIME type.
func tick(t types.Type) int64 { return types.Pow10(types.MaxTimeScale - int(t.Scale)).Int64() }

// cursor is the text that is still to be read.
type cursor []byte

// number reads up to limit digits, and says how many there were.
func (c *cursor) number(limit int) (n, digits int) {
	for ; digits < limit && digits < len(*c) && isDigit((*c)[digits]); digits++ {
		n = n*10 + int((*c)[digits]-'0')
	}
	*c = (*c)[digits:]
	return n, digits
}

// skip reads one byte if it is in set.
func (c *cursor) skip(set string) bool {
	if len(*c) == 0 || strings.IndexByte(set, (*c)[0]) < 0 {
		return false
	}
	*c = (*c)[1:]
	return true
}

// word reads w, in any case, if it comes next after any spaces.
func (c *cursor) word(w string) bool {
	rest := bytes.TrimLeft(*c, " ")
	if len(rest) < len(w) || !strings.EqualFold(string(rest[:len(w)]), w) {
		return false
	}
	*c = rest[len(w):]
	return true
}

// monthName reads an English month, in full or by three letters, or returns 0.
func (c *cursor) monthName() int {
	for m := time.January; m <= time.December; m++ {
		if c.word(m.String()) || c.word(m.String()[:3]) {
			return int(m)
		}
	}
	return 0
}

func parseTemporal(t types.Type, text []byte, zone *time.Location) (int64, error) {
	c := cursor(text)
	days, err := c.date()
	if err != nil {
		return 0, err
	}
	seconds := days * secondsPerDay
	var fraction numeral
	if len(c) > 0 {
		sinceMidnight, ok := c.clock(&fraction)
		if !ok {
			return 0, errNotTime
		}
		seconds += sinceMidnight
	}
	if len(c) > 0 {
		offset, ok := c.offset()
		if !ok || len(c) > 0 {
			return 0, errNotTime
		}
		if seconds -= offset; !t.Zoned {
			_, local := time.Unix(seconds, 0).In(zone).Zone()
			seconds += int64(local)
		}
	} else if t.Zoned {
		seconds = time.Date(1970, 1, 1, 0, 0, int(seconds), 0, zone).Unix()
	}
	micros := seconds * microsPerSecond
	if t.Kind == types.DateTime {
		ticks, _, _ := fraction.scaled(int(t.Scale))
		micros += ticks.Int64() * tick(t)
	}
	if !types.Wide(micros).Within(types.DateTimeOf(0).Range()) {
		return 0, ErrRange
	}
	if t.Kind == types.Date {
		days, _ = types.SplitDateTime(micros)
		return days, nil
	}
	return micros, nil
}

// date reads a date whose order is certain: the year comes first, or the month has a name.
func (c *cursor) date() (int64, error) {
	const between = "-/."
	var year, month, day, yearDigits int
	switch first, digits := c.number(8); {
	case digits == 8:
		year, month, day, yearDigits = first/10000, first/100%100, first%100, 4
	case digits == 4 && c.skip(between):
		year, yearDigits = first, 4
		if month, digits = c.number(2); digits == 0 {
			month = c.monthName()
		}
		separated := c.skip(between)
		if day, digits = c.number(2); digits == 0 || !separated || len(*c) > 0 && isDigit((*c)[0]) {
			return 0, errNotDate
		}
	case digits <= 2:
		separated := digits > 0 && c.skip(between)
		if day, month = first, c.monthName(); month == 0 {
			if _, digits = c.number(2); separated && digits > 0 && c.skip(between) {
				return 0, errDateOrder
			}
			return 0, errNotDate
		}
		if digits == 0 && c.skip(between+" ") {
			day, _ = c.number(2)
		}
		for c.skip(between + ", ") {
			year, yearDigits = c.number(5)
			if yearDigits > 0 {
				break
			}
		}
	}
	switch {
	case yearDigits == 2:
		return 0, errDateOrder
	case yearDigits != 4:
		return 0, errNotDate
	case !isDay(year, month, day):
		return 0, errNoSuchDay
	}
	return types.DaysOf(year, month, day), nil
}

func isDay(year, month, day int) bool {
	return month >= 1 && month <= 12 && day >= 1 && (day <= 28 || day <= types.DaysInMonth(year, month))
}

// clock reads what follows a date, up to the offset.
func (c *cursor) clock(fraction *numeral) (seconds int64, ok bool) {
	if !c.skip("Tt") {
		*c = bytes.TrimLeft(*c, " ")
	}
	var hour, minute, second int
	switch first, digits := c.number(6); {
	case digits == 6:
		hour, minute, second = first/10000, first/100%100, first%100
	case digits >= 1 && digits <= 2 && c.skip(":"):
		hour = first
		if minute, digits = c.number(2); digits == 0 {
			return 0, false
		}
		if !c.skip(":") {
			return c.halfDay(hour, minute, 0)
		}
		if second, digits = c.number(2); digits == 0 {
			return 0, false
		}
	default:
		return 0, false
	}
	if c.skip(".,") {
		fraction.fraction, *c = cutDigits(*c)
	}
	return c.halfDay(hour, minute, second)
}

// halfDay reads an optional AM or PM, and checks the time of day.
func (c *cursor) halfDay(hour, minute, second int) (seconds int64, ok bool) {
	ok = hour < 24 && minute < 60 && second < 60
	if c.word("am") {
		hour, ok = hour%12, ok && hour <= 12
	} else if c.word("pm") {
		hour, ok = hour%12+12, ok && hour >= 1 && hour <= 12
	}
	return int64(hour*3600 + minute*60 + second), ok
}

// offset reads Z, UTC, GMT, +hh, +hhmm or +hh:mm, as seconds east of UTC.
func (c *cursor) offset() (seconds int64, ok bool) {
	if c.word("z") || c.word("utc") || c.word("gmt") {
		return 0, true
	}
	sign := 1
	if c.word("-") {
		sign = -1
	} else if !c.word("+") {
		return 0, false
	}
	hours, hourDigits := c.number(2)
	colon := c.skip(":")
	minutes, digits := c.number(2)
	ok = hourDigits > 0 && hours <= 14 && minutes < 60 && (digits == 2 || digits == 0 && !colon)
	return int64(sign * (hours*3600 + minutes*60)), ok
}
