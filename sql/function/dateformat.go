package function

import (
	"strconv"
	"strings"
	"time"
)

// Doris reads these three in Java's spelling.
var javaFormats = map[string][]byte{
	"yyyyMMdd": []byte("%Y%m%d"), "yyyy-MM-dd": []byte("%Y-%m-%d"), "yyyy-MM-dd HH:mm:ss": []byte("%Y-%m-%d %H:%i:%s"),
}

func standardFormat(format []byte) []byte {
	if len(format) > 0 && format[0] == 'y' && javaFormats[string(format)] != nil {
		return javaFormats[string(format)]
	}
	return format
}

func dateFormat(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		return appendMoment(dst, c.moment(0, row), standardFormat(c.Args[1].Text(row)))
	})
}

func appendMoment(dst []byte, m moment, format []byte) []byte {
	year, month, day := m.civil()
	weekday := m.goWeekday()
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
			dst = appendMoment(dst, m, []byte("%H:%i:%s"))
		case 'r':
			dst = appendMoment(dst, m, []byte("%h:%i:%s %p"))
		case 'D':
			suffix := "th"
			if day%10 >= 1 && day%10 <= 3 && day/10 != 1 {
				suffix = [...]string{1: "st", "nd", "rd"}[day%10]
			}
			dst = append(padded(dst, int64(day), 1), suffix...)
		case 'U', 'u', 'V', 'v':
			_, week := m.week(int64(strings.IndexByte("UuVv", format[i])))
			dst = padded(dst, week, 2)
		case 'X', 'x':
			year, _ := m.week(weekOfItsYear | boolInt(format[i] == 'x'))
			dst = padded(dst, year, 4)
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
