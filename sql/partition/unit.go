package partition

import (
	"fmt"
	"time"

	"github.com/cistern-db/cistern/sql/types"
)

// unit is a step of the calendar. Times here are readings of a clock, held as UTC.
type unit struct {
	months  int
	seconds int64
	layout  string // of a name; a week has none
}

const day = 24 * 3600

var units = map[string]unit{
	"year": {months: 12, layout: "2006"}, "quarter": {months: 3, layout: "200601"}, "month": {months: 1, layout: "200601"},
	"week": {seconds: 7 * day}, "day": {seconds: day, layout: "20060102"}, "hour": {seconds: 3600, layout: "2006010215"},
	"minute": {seconds: 60, layout: "200601021504"}, "second": {seconds: 1, layout: "20060102150405"},
}

// IsUnit reports whether values of t can be divided by the unit, which is in lower case.
func IsUnit(name string, t types.Type) bool {
	u, ok := units[name]
	return ok && (t.Kind == types.DateTime || t.Kind == types.Date && u.seconds%day == 0)
}

// floor starts weeks on Monday, as Go's zero time is one.
func (u unit) floor(t time.Time) time.Time {
	if u.months == 0 {
		return t.Truncate(time.Duration(u.seconds) * time.Second)
	}
	return time.Date(t.Year(), t.Month()-(t.Month()-1)%time.Month(u.months), 1, 0, 0, 0, 0, time.UTC)
}

// after adds n units, for an n of 32 bits. A day that the month lacks becomes its last.
func (u unit) after(t time.Time, n int64) time.Time {
	if u.months == 0 {
		return time.Unix(t.Unix()+n*u.seconds, int64(t.Nanosecond())).UTC()
	}
	moved := t.AddDate(0, int(n)*u.months, 0)
	if moved.Day() != t.Day() {
		return moved.AddDate(0, 0, -moved.Day())
	}
	return moved
}

// name spells the unit that starts at t. As in Doris, weeks are counted by their Sundays.
func (u unit) name(t time.Time) string {
	if u.layout != "" {
		return t.Format(u.layout)
	}
	return fmt.Sprintf("%04d_%02d", t.Year(), (t.YearDay()+12-int(t.Weekday()))/7)
}

func timeOf(t types.Type, v types.Value) time.Time {
	if t.Kind == types.Date {
		return time.Unix(v.Int.Int64()*day, 0).UTC()
	}
	return time.UnixMicro(v.Int.Int64()).UTC()
}

var firstTime = time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)

// boundAt returns nil past the end of the calendar.
func boundAt(t types.Type, at time.Time) []types.Value {
	switch {
	case at.Year() > 9999:
		return nil
	case at.Before(firstTime):
		at = firstTime
	}
	n := at.UnixMicro()
	if t.Kind == types.Date {
		n, _ = types.SplitDateTime(n)
	}
	return []types.Value{types.IntValue(n)}
}

func between(t types.Type, from, to time.Time) types.Partition {
	return types.Partition{From: boundAt(t, from), To: boundAt(t, to)}
}

// Run divides a range into steps of some units or, with none, numbers. The last may be shorter.
// It stops after one more than a table may have.
func Run(t types.Type, from, to types.Value, step int64, unitName string) (all []types.Partition) {
	u := units[unitName]
	for lo := from; lo.Compare(to) < 0 && len(all) <= types.MaxPartitions; {
		hi, name := to, ""
		if t.IsTemporal() {
			if end := u.after(timeOf(t, from), step*int64(len(all)+1)); end.Before(timeOf(t, to)) {
				hi = boundAt(t, end)[0]
			}
			name = u.name(timeOf(t, lo))
		} else {
			if end := lo.Int.Add(types.Wide(step)); end.Less(to.Int) {
				hi.Int = end
			}
			name = lo.Int.String() + "_" + hi.Int.String()
		}
		all = append(all, types.Partition{Name: "p_" + name, From: []types.Value{lo}, To: []types.Value{hi}})
		lo = hi
	}
	return all
}
