package types

// The calendar is proleptic Gregorian. These two functions stand in for package
// time on per-row paths, where its zones and normalisation cost several times more.

const (
	daysPerEra = 146097 // 400 years
	// Years start in March, so that the leap day is last, and one era early,
	// so that year 0 needs no negative division.
	epochShift = 719468 + daysPerEra
)

// DaysOf returns the DATE of a valid year, month and day.
func DaysOf(year, month, day int) int64 {
	y, m := uint32(year+400), uint32(month)
	if m <= 2 {
		y, m = y-1, m+12
	}
	return int64(y*365+y/4-y/100+y/400+(153*(m-3)+2)/5+uint32(day)-1) - epochShift
}

// CivilOf splits a DATE.
func CivilOf(days int64) (year, month, day int) {
	n := 4*uint32(days+epochShift) + 3
	century, n := n/daysPerEra, n%daysPerEra|3
	y, dayOfYear := century*100+n/1461, n%1461/4
	m := (5*dayOfYear + 2) / 153
	day = int(dayOfYear-(153*m+2)/5) + 1
	if m >= 10 {
		return int(y) - 399, int(m) - 9, day
	}
	return int(y) - 400, int(m) + 3, day
}

// DaysInMonth returns the length of a month from 1 to 12.
func DaysInMonth(year, month int) int {
	if month != 2 {
		return 30 + (month+month/8)&1
	}
	if year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 29
	}
	return 28
}

// SplitDateTime returns a DATETIME's DATE and its microseconds since midnight.
func SplitDateTime(micros int64) (days, sinceMidnight int64) {
	days = (micros-MinDate*MicrosPerDay)/MicrosPerDay + MinDate
	return days, micros - days*MicrosPerDay
}
