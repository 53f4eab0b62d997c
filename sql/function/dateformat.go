package function

import (
	"strconv"
	"time"

	"github.com/cistern-db/cistern/sql/sqlerr"
)

func dateFormat(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		return c.appendMoment(dst, c.moment(0, row), c.Args[1].Text(row))
	})
}

func (c *Call) appendMoment(dst []byte, m moment, format []byte) []byte {
	year, month, day := m.civil()
	weekday := time.Weekday((m.weekday() + 1) % 7)
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i+1 == len(format) {
			dst = append(dst, format[i])
			continue
		}
		switch i++; format[i] {
		case 'Y':
			dst = padded(dst, int64(year), 4)
		case 'y':
			dst = padded(dst, int64(year%100), 2)
		case 'm':
			dst = padded(dst, int64(month), 2)
		case 'c':
			dst = padded(dst, int64(month), 1)
		case 'M':
			dst = append(dst, time.Month(month).String()...)
		case 'b':
			dst = append(dst, time.Month(month).String()[:3]...)
		case 'd':
			dst = padded(dst, int64(day), 2)
		case 'e':
			dst = padded(dst, int64(day), 1)
		case 'j':
			dst = padded(dst, m.dayOfYear(), 3)
		case 'W':
			dst = append(dst, weekday.String()...)
		case 'a':
			dst = append(dst, weekday.String()[:3]...)
		case 'w':
			dst = padded(dst, int64(weekday), 1)
		case 'H':
			dst = padded(dst, m.hour(), 2)
		case 'k':
			dst = padded(dst, m.hour(), 1)
		case 'h', 'I':
			dst = padded(dst, (m.hour()+11)%12+1, 2)
		case 'l':
			dst = padded(dst, (m.hour()+11)%12+1, 1)
		case 'p':
			dst = append(dst, "AP"[m.hour()/12], 'M')
		case 'i':
			dst = padded(dst, m.minute(), 2)
		case 'S', 's':
			dst = padded(dst, m.second(), 2)
		case 'f':
			dst = padded(dst, m.micros%microsPerSecond, 6)
		case 'T':
			dst = c.appendMoment(dst, m, []byte("%H:%i:%s"))
		case 'r':
			dst = c.appendMoment(dst, m, []byte("%h:%i:%s %p"))
		case 'D', 'U', 'u', 'V', 'v', 'X', 'x':
			c.fail(sqlerr.Unsupported("%" + string(format[i]) + " in date_format"))
		default:
			dst = append(dst, format[i])
		}
	}
	return dst
}

func padded(dst []byte, n int64, width int) []byte {
	for limit := int64(10); width > 1; width, limit = width-1, limit*10 {
		if n < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, n, 10)
}
