package function

import (
	"strings"

	"github.com/cistern-db/cistern/sql/decimal"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

var durationFunctions = map[string]function{
	"time":         {params: []param{duration}, result: durationType, kernel: sum(0)},
	"time_to_sec":  fixed(bigIntType, ofDuration(func(micros int64) int64 { return micros / microsPerSecond }), duration),
	"sec_to_time":  {params: []param{exact}, result: durationType, kernel: secondsToTime},
	"maketime":     {params: []param{integer, integer, exact}, result: durationType, kernel: makeTime},
	"timediff":     {params: []param{instantOrDuration, instantOrDuration}, result: durationType, kernel: timeDiff},
	"addtime":      {params: []param{instantOrDuration, duration}, result: sumType, kernel: sum(1)},
	"subtime":      {params: []param{instantOrDuration, duration}, result: sumType, kernel: sum(-1)},
	"time_format":  fixed(stringType, timeFormat, duration, text),
	"$hour":        durationField(moment.hour),
	"$minute":      durationField(moment.minute),
	"$second":      durationField(moment.second),
	"$microsecond": durationField(func(m moment) int64 { return m.micros % microsPerSecond }),
}

func duration(t types.Type) types.Type {
	return types.TimeOf(int(keepIf(t.Class() == types.Exact && t.Scale <= types.MaxTimeScale, t, types.TimeOf(types.MaxTimeScale)).Scale))
}

func instantOrDuration(t types.Type) types.Type {
	return keepIf(t.IsTemporal(), types.DateTimeOf(int(t.Scale)), duration(t))
}

func durationType(params []types.Type, _ []*plan.Expr) (types.Type, error) {
	var scale uint8
	for _, t := range params {
		scale = max(scale, t.Scale)
	}
	return types.TimeOf(min(int(scale), types.MaxTimeScale)), nil
}

func sumType(params []types.Type, _ []*plan.Expr) (types.Type, error) {
	return types.Type{Kind: params[0].Kind, Scale: max(params[0].Scale, params[1].Scale)}, nil
}

func ofDuration(f func(micros int64) int64) Kernel {
	return func(c *Call) error {
		return c.Ints(func(row int) int64 { return f(c.Args[0].Int(row)) })
	}
}

func durationField(f func(moment) int64) function {
	return fixed(intType, ofDuration(func(micros int64) int64 { return f(moment{micros: max(micros, -micros)}) }), duration)
}

// sum adds a multiple of the last argument to the first.
func sum(factor int64) Kernel {
	return func(c *Call) error {
		return c.Exact(func(row int) (types.Int128, bool) {
			return types.Wide(c.Args[0].Int(row) + factor*c.Args[len(c.Args)-1].Int(row)), true
		})
	}
}

// timeDiff is NULL between a TIME and a DATETIME.
func timeDiff(c *Call) error {
	if c.Args[0].Type.Kind != c.Args[1].Type.Kind {
		clear(c.Rows)
	}
	return sum(-1)(c)
}

func secondsToTime(c *Call) error {
	return c.Exact(func(row int) (types.Int128, bool) { return c.Number(0, row).Rescale(types.MaxTimeScale) })
}

// makeTime is NULL for a minute or a second that no clock shows.
func makeTime(c *Call) error {
	return c.Exact(func(row int) (types.Int128, bool) {
		hour, minute := min(max(c.Args[0].Int(row), -1000), 1000), c.Args[1].Int(row)
		micros, ok := c.Number(2, row).Rescale(types.MaxTimeScale)
		if !ok || uint64(minute) > 59 || !micros.Within(types.Int128{}, types.Wide(microsPerMinute-1)) {
			c.Rows.Clear(row)
			return types.Int128{}, true
		}
		return types.Wide(hour*microsPerHour + (hour>>63|1)*(minute*microsPerMinute+micros.Int64())), true
	})
}

// timeFormat is NULL for a format that needs a date.
func timeFormat(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		micros, format := c.Args[0].Int(row), c.Args[1].Text(row)
		if micros < 0 {
			dst, micros = append(dst, '-'), -micros
		}
		for len(format) > 0 {
			m, n := moment{micros: micros}, 1
			if format[0] == '%' && len(format) > 1 {
				switch n = 2; {
				case strings.IndexByte("hIlpr", format[1]) >= 0:
					m.micros %= types.MicrosPerDay
				case strings.IndexByte("YymcMbdejWawDUuVvXx", format[1]) >= 0:
					c.Rows.Clear(row)
				}
			}
			dst, format = appendMoment(dst, m, format[:n]), format[n:]
		}
		return dst
	})
}

// durationDigits reads a TIME as the number hhmmss.
func durationDigits(micros int64) decimal.Number {
	m := moment{micros: micros}
	digits := (m.hour()*1e4+m.minute()*100+m.second())*microsPerSecond + micros%microsPerSecond
	return decimal.Number{Int: types.Wide(digits), Scale: types.MaxTimeScale}
}

// toDuration drops the date of a time, and rounds the fraction.
func toDuration(c *Call) error {
	unit := types.Pow10(types.MaxTimeScale - int(c.Type.Scale))
	return c.Exact(func(row int) (types.Int128, bool) {
		micros := c.Args[0].Int(row)
		if c.Args[0].Type.IsTemporal() {
			micros = c.moment(0, row).micros
		}
		return types.Wide(micros).DivRound(unit).Mul(unit)
	})
}
