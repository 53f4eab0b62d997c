package convert

import (
	"bytes"
	"time"

	"github.com/cistern-db/cistern/sql/types"
)

var errNotDuration = syntax("not a time; write it like 23:59:59 or -838:59:59.5")

// parseTime reads a TIME, or the time of day of a DATETIME.
func parseTime(t types.Type, text []byte, zone *time.Location) (int64, error) {
	negative, rest := cutSign(text)
	var fraction numeral
	seconds, ok := duration(rest, &fraction)
	if !ok {
		moment, err := parseTemporal(types.DateTimeOf(int(t.Scale)), text, zone)
		if err != nil || bytes.IndexByte(text, ':') < 0 {
			return 0, errNotDuration
		}
		_, micros := types.SplitDateTime(moment)
		return micros, nil
	}
	ticks, _, _ := fraction.scaled(int(t.Scale))
	micros := seconds*microsPerSecond + ticks.Int64()*tick(t)
	switch {
	case micros > types.MaxTime:
		return 0, ErrRange
	case negative:
		return -micros, nil
	}
	return micros, nil
}

// duration reads [days ]h:m[:s] or [[h]m]s with no colons, then a fraction, or else a time with AM or PM.
func duration(text []byte, fraction *numeral) (seconds int64, ok bool) {
	c := cursor(text)
	if seconds, ok = c.clock(fraction); ok && len(c) == 0 {
		return seconds, true
	}
	c, *fraction = cursor(text), numeral{}
	hour, digits := c.number(7)
	hasDays := c.skip(" ")
	if days := hour; hasDays {
		hour, digits = c.number(2)
		hour += 24 * days
	}
	var minute, second int
	ok = digits > 0
	if c.skip(":") {
		if minute, digits = c.number(2); digits > 0 && c.skip(":") {
			second, digits = c.number(2)
		}
	} else if !hasDays {
		hour, minute, second = hour/10000, hour/100%100, hour%100
	}
	if c.skip(".") {
		fraction.fraction, c = cutDigits(c)
	}
	return int64(hour*3600 + minute*60 + second), ok && digits > 0 && len(c) == 0 && minute < 60 && second < 60
}

func appendTime(dst []byte, t types.Type, micros int64) []byte {
	if micros < 0 {
		dst, micros = append(dst, '-'), -micros
	}
	seconds := micros / microsPerSecond
	dst = appendPadded(dst, seconds/3600, 2)
	dst = appendPair(append(dst, ':'), int(seconds/60%60))
	dst = appendPair(append(dst, ':'), int(seconds%60))
	if t.Scale == 0 {
		return dst
	}
	return appendPadded(append(dst, '.'), micros%microsPerSecond/tick(t), int(t.Scale))
}
