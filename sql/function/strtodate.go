package function

import (
	"bytes"
	"regexp"
	"strings"
	"time"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

var timeOfDay, fraction = regexp.MustCompile(`%[HkhIlisSrTp]`), regexp.MustCompile(`%f`)

func strToDateType(_ []types.Type, args []*plan.Expr) (types.Type, error) {
	switch format := standardFormat([]byte(args[1].Value.Text)); {
	case args[1].Op != plan.OpConst || fraction.Match(format):
		return types.DateTimeOf(types.MaxTimeScale), nil
	case timeOfDay.Match(format):
		return types.DateTimeOf(0), nil
	default:
		return dateType, nil
	}
}

// strToDate is NULL for text that does not match, or that names no whole date.
func strToDate(c *Call) error {
	return c.Ints(func(row int) int64 {
		r := timeReader{call: c, rest: c.Args[0].Text(row), year: -1, weekYear: -1, weekday: -1}
		r.read(standardFormat(c.Args[1].Text(row)))
		if r.countDays(); r.failed || r.year < 0 || r.month < 1 || r.day < 1 || r.day > types.DaysInMonth(r.year, r.month) {
			c.Rows.Clear(row)
			return 0
		}
		micros := int64(r.hour)*microsPerHour + int64(r.minute)*microsPerMinute + int64(r.second)*microsPerSecond + int64(r.micros)
		return moment{types.DaysOf(r.year, r.month, r.day), micros}.as(c.Type)
	})
}

type timeReader struct {
	call   *Call
	rest   []byte
	failed bool

	year, month, day, hour, minute, second, micros int

	dayOfYear, week, weekYear int
	weekday                   int // 0 on Sunday
	weekCode, weekYearCode    byte
}

// countDays sets the date from a day of the year, or from a week and its day.
func (r *timeReader) countDays() {
	var days int64
	switch {
	case r.weekCode != 0 && r.weekday >= 0:
		// %V goes with %X and %v with %x; the other two count in %Y.
		mode, year := strings.IndexByte("UuVv", r.weekCode), r.year
		if mode&weekOfItsYear != 0 {
			year = r.weekYear
		}
		r.failed = r.failed || year < 0 || r.weekYearCode != "\x00\x00Xx"[mode]
		days = firstWeek(year, int64(mode)) + int64(7*(r.week-1)+(r.weekday+7-mode&weekFromMonday)%7)
	case r.dayOfYear > 0 && r.year >= 0:
		days = types.DaysOf(r.year, 1, 1) + int64(r.dayOfYear-1)
	default:
		return
	}
	if r.failed = r.failed || days < types.MinDate || days > types.MaxDate; !r.failed {
		r.year, r.month, r.day = types.CivilOf(days)
	}
}

// read stops at the end of the text, so that a missing time of day is midnight.
func (r *timeReader) read(format []byte) {
	for i := 0; i < len(format) && !r.failed; i++ {
		if r.rest = bytes.TrimLeft(r.rest, " "); len(r.rest) == 0 {
			return
		}
		switch {
		case format[i] == ' ':
		case format[i] == '%' && i+1 < len(format):
			i++
			r.field(format[i])
		default:
			r.rest, r.failed = r.rest[1:], r.rest[0] != format[i]
		}
	}
}

func (r *timeReader) field(code byte) {
	before := len(r.rest)
	switch code {
	case 'Y':
		if r.year = r.number(4, 9999); before-len(r.rest) <= 2 {
			r.year = fullYear(r.year)
		}
	case 'y':
		r.year = fullYear(r.number(2, 99))
	case 'm', 'c':
		r.month = r.number(2, 12)
	case 'M', 'b':
		r.month = 1 + r.word(12, code == 'b', func(i int) string { return time.Month(i + 1).String() })
	case 'W', 'a':
		r.weekday = r.word(7, code == 'a', func(i int) string { return time.Weekday(i).String() })
	case 'd', 'e':
		r.day = r.number(2, 31)
	case 'D':
		r.day = r.number(2, 31)
		r.rest = r.rest[min(len("th"), len(r.rest)):]
	case 'j':
		r.dayOfYear = r.number(3, 999)
	case 'w':
		r.weekday = r.number(1, 6)
	case 'U', 'u', 'V', 'v':
		r.week, r.weekCode = r.number(2, 53), code
		r.failed = r.failed || r.week == 0 && (code == 'V' || code == 'v')
	case 'X', 'x':
		r.weekYear, r.weekYearCode = r.number(4, 9999), code
	case 'H', 'k':
		r.hour = r.number(2, 23)
	case 'h', 'I', 'l':
		r.hour = r.number(2, 12) % 12
	case 'p':
		r.failed = r.hour > 11
		r.hour += 12 * r.word(2, false, func(i int) string { return [...]string{"AM", "PM"}[i] })
	case 'i':
		r.minute = r.number(2, 59)
	case 's', 'S':
		r.second = r.number(2, 59)
	case 'f':
		r.micros = r.number(types.MaxTimeScale, microsPerSecond)
		r.micros *= int(types.Pow10(types.MaxTimeScale - (before - len(r.rest))).Int64())
	case 'T':
		r.read([]byte("%H:%i:%s"))
	case 'r':
		r.read([]byte("%h:%i:%s %p"))
	default:
		r.call.fail(sqlerr.Unsupported("%" + string(code) + " in str_to_date"))
	}
}

func (r *timeReader) number(digits, most int) (n int) {
	size := 0
	for ; size < min(digits, len(r.rest)) && r.rest[size]-'0' <= 9; size++ {
		n = n*10 + int(r.rest[size]-'0')
	}
	r.rest, r.failed = r.rest[size:], r.failed || size == 0 || n > most
	return n
}

func (r *timeReader) word(count int, short bool, name func(int) string) int {
	for i := range count {
		word := name(i)
		if short {
			word = word[:3]
		}
		if len(r.rest) >= len(word) && bytes.EqualFold(r.rest[:len(word)], []byte(word)) {
			r.rest = r.rest[len(word):]
			return i
		}
	}
	r.failed = true
	return 0
}
